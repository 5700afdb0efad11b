# The original's second model.
extends: minesweeper-tabular
game: {board: 7x7/5}
