# Fills empty and open boards. It learns from its own games: no solver, no generated grid.
kind: sudoku
method: selfplay
steps: 1100
log_every: 25
game:
  start: own
  pool: 2000
  forced_moves: 0.75
  rewards: {move: 0, out_of_range: 0, line_clash: 0, box_clash: 0, time_out: 0, complete: 1}
network: {channels: 16, rounds: 3, free_rounds: 6, fit: true}
imitation: {weight: 2}
learning:
  optimizer: muon
  learning_rate: 1.5e-2
  batch_size: 24
  n_steps: 3
  backup: softmax
  stored_values: true
  average: 0.01
replay: {games: 24, buffer_size: 3000, learning_starts: 1500}
exploration: {temperature: 0.22, from_empty: 0.3}
# Greedy play follows one route, which may lead into a trap. So it plays with a little noise.
play: {temperature: 0.03, focus: 1}
validation: {times: 8, games: 12, givens: 10, keep: last}
