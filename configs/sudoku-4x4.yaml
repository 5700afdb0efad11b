# For the classroom: sudoku-conv on a 4x4 board, which trains in seconds.
extends: sudoku-conv
steps: 400
game: {grid: 4x4, pool: 500}
play: {opening: 3}
validation: {times: 4, games: 30}
