kind: sudoku
seed: 0
steps: 1400
minutes: null
threads: 1
log_every: 100
validation:
  times: 2
  games: 3
  keep: best
  givens: 0
  puzzles: null
trainer:
  accelerator: auto
  devices: 1
  num_nodes: 1
  strategy: auto
  precision: 32-true
  detect_anomaly: false
network:
  name: conv
  options: {}
  channels: 8
  rounds: 2
  free_rounds: 0
  dueling: false
  fit: true
  bounded: true
learning:
  target: rewards
  algorithm: null
  options: {}
  loss: huber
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
  stored_values: false
  double_dqn: false
  backup: softmax
  mask_actions: false
  win_weight: 0.1
replay:
  games: 4
  turns_per_update: 1
  buffer_size: 48
  learning_starts: 8
  augment: true
  prioritized: false
  priority_alpha: 0.6
  priority_beta: 0.4
exploration:
  random_start: 1.0
  random_end: 0.005
  fraction: 0.05
  temperature: 0.02
  sure_risk: 0.0
  from_empty: 0.0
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
values:
  squash: 20.0
  advantage: 0.6
imitation:
  weight: 8.0
  batch_size: 12
  order: 0.0
play:
  rounds: null
  opening: 10
  temperature: 0.0
  forced_by_rule: false
  focus: 1.0
  outlying_focus: 0.0
