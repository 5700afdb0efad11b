# The TensorFlow original, exactly as docs/specification.md gives it. Do not tune this file.
kind: sudoku
method: textbook
steps: 100000
log_every: 500
game: {rules: reference, start: empty, time_limit: 500}
network: {name: reference}
learning:
  loss: mse
  learning_rate: 0.01
  schedule: constant
  adam_epsilon: 1.0e-7
  adam_beta2: 0.999
  weight_decay: 0
  max_grad_norm: 0
  batch_size: 50
  gamma: 0.95
  target_update_interval: 25
  mask_actions: false
replay: {games: 1, turns_per_update: 3, buffer_size: 10000, learning_starts: 1000}
exploration: {random_start: 1.0, random_end: 0.05, fraction: 0.5}
validation: {games: 10, keep: last}
