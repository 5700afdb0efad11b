extends: sudoku-selfplay-long
seed: 3
