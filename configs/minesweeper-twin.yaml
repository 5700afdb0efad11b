# The reference table's neural twin: its board, games, rewards, discount and schedule of exploration.
kind: minesweeper
method: textbook
episodes: 90000
log_every: 20
game: {board: 5x5/3}
network: {channels: 24, rounds: 4}
learning:
  optimizer: muon
  learning_rate: 1.0e-2
  batch_size: 64
  gamma: 0.1
  stored_values: true  # at this discount a stale value does little harm, and saves a forward pass
replay: {games: 128, buffer_size: 50000}
exploration: {random_start: 0.9, random_end: 0.01, fraction: 1}
validation: {times: 10, games: 200, keep: last}
