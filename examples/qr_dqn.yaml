# The settings for qr_dqn.py.
kind: minesweeper
method: textbook
steps: 1500
game: {board: 5x5/3}
learning:
  loss: huber
  optimizer: muon
  learning_rate: 4.0e-3
  batch_size: 96
  gamma: 0.7
  target_update_interval: 20
replay: {games: 64, buffer_size: 50000}
exploration: {random_start: 0.2, random_end: 0.02}
validation: {board: 5x5/3, times: 3, games: 1000, keep: last}
