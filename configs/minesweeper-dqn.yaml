# The table's neural replacement: the same rewards and discount, and nothing else to learn from.
kind: minesweeper
steps: 6000
game: {board: 8x8/7, extra_mines: 7}
network: {channels: 24, rounds: 4}
learning:
  learning_rate: 6.0e-3
  batch_size: 32
  gamma: 0.1
  target_update_interval: 100
replay: {games: 32, buffer_size: 50000}
exploration: {random_start: 0.05, random_end: 0.01}
validation: {times: 5, games: 1000}
