kind: sudoku
method: selfplay
steps: 8000
game:
  start: own
  pool: 3000
  forced_moves: 0.9
  rewards: {move: 0, out_of_range: 0, line_clash: 0, box_clash: 0, time_out: 0, complete: 1}
  grid: [9x9, 9x9, 9x9/diagonal, 9x9/diagonal, 9x9/windoku, 9x9/windoku, 9x9/windoku, 9x9/windoku,
    12x12, 12x12, 8x8/diagonal, 6x6, 6x6/diagonal, 6x6/diagonal, 6x6/diagonal, 4x4/diagonal]
network: {channels: 24, rounds: 5, free_rounds: 6, fit: true}
imitation: {weight: 2, batch_size: 20}
learning: {optimizer: muon, learning_rate: 0.0035, batch_size: 24, n_steps: 5, backup: softmax, stored_values: true,
  average: 0.002}
replay: {games: 24, buffer_size: 20000, learning_starts: 1500}
exploration: {temperature: 0.12, from_empty: 0.4}
play: {temperature: 0.03, focus: 1, outlying_focus: 3}
validation: {times: 1, games: 60, givens: 0, keep: last}
