extends: minesweeper-dqn-long
seed: 3
