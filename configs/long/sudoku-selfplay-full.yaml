# Makes the shipped sudoku-selfplay: wider and for longer, first on 9x9 and then on a mix of grids.
extends: sudoku-selfplay
seed: 1  # the best of seeds 0 to 2 on validation boards
log_every: 100
network: {channels: 24, rounds: 5, free_rounds: 6}
validation: {times: 13, games: 60}
stages:
  - steps: 5000
    game: {pool: 20000}
    learning: {learning_rate: 7.0e-3, batch_size: 32, average: 0.004}
    imitation: {batch_size: 24}
    replay: {games: 32, buffer_size: 8000}
    exploration: {from_empty: 0}
  - steps: 8000
    game:
      # A grid that is listed twice starts twice as many games.
      grid: [9x9, 9x9, 9x9/diagonal, 9x9/diagonal, 9x9/windoku, 9x9/windoku, 9x9/windoku,
        9x9/windoku, 12x12, 12x12, 8x8/diagonal, 6x6, 6x6/diagonal, 6x6/diagonal, 6x6/diagonal,
        4x4/diagonal]
      pool: 3000
      forced_moves: 0.9
    play: {outlying_focus: 3}
    learning: {learning_rate: 3.5e-3, batch_size: 24, n_steps: 5, average: 0.002}
    imitation: {batch_size: 20}
    replay: {games: 24, buffer_size: 20000, learning_starts: 1500}
    exploration: {temperature: 0.12, from_empty: 0.4}
