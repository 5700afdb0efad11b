# A network with the table's board, rewards and discount, and nothing else to learn from.
kind: minesweeper
method: textbook
steps: 3300
game: {board: 5x5/3}
network: {channels: 24, rounds: 4}
learning:
  optimizer: muon
  learning_rate: 1.0e-2
  batch_size: 64
  gamma: 0.1
  stored_values: true  # at this discount a stale value does little harm, and saves a forward pass
replay: {games: 128, buffer_size: 50000}
exploration: {random_start: 0.05, random_end: 0.01}
validation: {times: 5, games: 200, keep: last}
