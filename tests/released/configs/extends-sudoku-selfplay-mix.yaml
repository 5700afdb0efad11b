extends: sudoku-selfplay-mix
seed: 3
