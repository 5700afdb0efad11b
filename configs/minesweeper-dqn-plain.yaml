# The table's neural replacement: the same rewards and discount, and nothing else to learn from.
kind: minesweeper
method: textbook
steps: 4500
game: {board: 8x8/7, extra_mines: 7}
network: {channels: 24, rounds: 4}
learning:
  optimizer: muon
  learning_rate: 1.0e-2
  batch_size: 32
  gamma: 0.1
  stored_values: true  # at this discount a stale value does little harm, and saves a forward pass
replay: {games: 32, buffer_size: 50000}
exploration: {random_start: 0.05, random_end: 0.01}
validation: {times: 5, games: 1000}
