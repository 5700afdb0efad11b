# The shipped sudoku-selfplay. It goes on from a run of sudoku-selfplay-long, on a mix of grids:
#   gridq train sudoku-selfplay-mix --init RUN
extends: sudoku-selfplay-long
steps: 3000
game:
  # A grid that is listed twice starts twice as many games.
  grid: [9x9, 9x9, 9x9/diagonal, 9x9/diagonal, 9x9/windoku, 9x9/windoku, 9x9/windoku, 9x9/windoku,
    12x12, 12x12, 12x12/diagonal, 8x8/diagonal, 6x6, 6x6/diagonal, 6x6/diagonal, 4x4/diagonal]
  pool: 3200
  forced_moves: 0.9
learning: {learning_rate: 4.0e-3, batch_size: 24, average: 0.005}
imitation: {batch_size: 18, forced_first: 0.2}
replay: {games: 20, buffer_size: 3000, learning_starts: 300}
validation: {times: 3, games: 45, givens: 0, keep: last}
