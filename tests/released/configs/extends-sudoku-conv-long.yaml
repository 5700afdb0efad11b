extends: sudoku-conv-long
seed: 3
