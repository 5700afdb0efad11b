minutes: null
episodes: null
kind: sudoku
method: bounded
seed: 0
steps: 10
stages: []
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
  name: conv
  channels: 8
  rounds: 2
  fit: true
learning:
  algorithm: null
  optimizer: muon
  learning_rate: 0.01
  schedule: linear
  adam_epsilon: 1.0e-08
  adam_beta2: 0.98
  weight_decay: 0.01
  max_grad_norm: 1.0
  batch_size: 4
  gamma: 0.95
  n_steps: 8
  target_update_interval: 5
  tau: 1.0
  average: 0.01
  double_dqn: false
  backup: softmax
  mask_actions: false
replay:
  games: 4
  turns_per_update: 1
  buffer_size: 48
  learning_starts: 8
  prioritized: false
exploration:
  random_start: 1.0
  random_end: 0.005
  fraction: 0.05
  temperature: 0.02
game:
  grid: 9x9
  rules: reference
  start: practice
  puzzles: null
  pool: 20
  nearly_empty: 0.4
  forced_moves: 0.0
  time_limit: 20
  rewards:
    move: -1.0
    out_of_range: -200.0
    line_clash: -100.0
    box_clash: -50.0
    time_out: -1000.0
    complete: 1000.0
play:
  opening: 10
  temperature: 0.0
  forced_by_rule: false
  focus: 1.0
  outlying_focus: 0.0
imitation:
  weight: 8.0
  batch_size: 12
  order: 0.0
values:
  squash: 20.0
  advantage: 0.6
