minutes: null
episodes: null
kind: sudoku
method: selfplay
seed: 0
steps: 10
stages:
- steps: 4
  game.grid: 4x4
- steps: 6
  game.grid: 9x9
threads: 1
log_every: 5
validation:
  times: 2
  games: 3
  keep: best
  givens: 0
trainer:
  accelerator: cpu
  devices: 1
  num_nodes: 1
  strategy: auto
  precision: 32-true
  detect_anomaly: false
network:
  name: constraint
  channels: 8
  rounds: 2
  free_rounds: 2
  dueling: false
  fit: true
learning:
  algorithm: null
  loss: cross_entropy
  optimizer: muon
  learning_rate: 0.01
  schedule: linear
  adam_epsilon: 1.0e-08
  adam_beta2: 0.98
  weight_decay: 0.01
  max_grad_norm: 1.0
  batch_size: 4
  gamma: 1.0
  n_steps: 3
  target_update_interval: 0
  average: 0.01
  stored_values: true
  backup: softmax
  mask_actions: true
replay:
  games: 4
  turns_per_update: 3
  buffer_size: 48
  learning_starts: 48
  prioritized: false
exploration:
  random_start: 0.0
  random_end: 0.0
  temperature: 0.22
  from_empty: 0.0
game:
  grid: 9x9
  rules: strict
  start: own
  puzzles: null
  pool: 20
  forced_moves: 0.75
  time_limit: 500
  rewards:
    move: 0.0
    time_out: 0.0
    complete: 1.0
play:
  rounds: null
  opening: 0
  temperature: 0.03
  forced_by_rule: false
  focus: 1.0
  outlying_focus: 0.0
imitation:
  weight: 2.0
  batch_size: 3
  order: 0.0
