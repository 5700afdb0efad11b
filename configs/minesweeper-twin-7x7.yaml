# The twin of the original's second model.
extends: minesweeper-twin
game: {board: 7x7/5}
