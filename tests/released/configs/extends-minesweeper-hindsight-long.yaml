extends: minesweeper-hindsight-long
seed: 3
