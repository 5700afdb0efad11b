kind: sudoku
method: selfplay
steps: 5000
game:
  start: own
  pool: 20000
  forced_moves: 0.75
  rewards: {move: 0, out_of_range: 0, line_clash: 0, box_clash: 0, time_out: 0, complete: 1}
network: {channels: 24, rounds: 5, free_rounds: 6, fit: true}
imitation: {weight: 2, batch_size: 24}
learning: {optimizer: muon, learning_rate: 0.007, batch_size: 32, n_steps: 3, backup: softmax, stored_values: true,
  average: 0.004}
replay: {games: 32, buffer_size: 8000, learning_starts: 1500}
exploration: {temperature: 0.22}
play: {temperature: 0.03, focus: 1}
validation: {times: 2, games: 100, givens: 10, keep: last}
