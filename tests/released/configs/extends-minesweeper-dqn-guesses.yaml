extends: minesweeper-dqn-guesses
seed: 3
