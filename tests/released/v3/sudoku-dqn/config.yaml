kind: sudoku
seed: 0
steps: 10
minutes: null
threads: 1
log_every: 5
validation:
  times: 2
  games: 3
  keep: best
  givens: 0
  puzzles: null
trainer:
  accelerator: cpu
  devices: 1
  num_nodes: 1
  strategy: auto
  precision: 32-true
  detect_anomaly: false
network:
  name: constraint
  options: {}
  channels: 8
  rounds: 2
  free_rounds: 0
  dueling: false
  fit: false
  bounded: false
learning:
  target: rewards
  algorithm: null
  options: {}
  loss: cross_entropy
  optimizer: adamw
  learning_rate: 0.006
  schedule: linear
  adam_epsilon: 1.0e-08
  adam_beta2: 0.98
  weight_decay: 0.01
  max_grad_norm: 1.0
  batch_size: 4
  gamma: 1.0
  n_steps: 3
  target_update_interval: 25
  tau: 1.0
  average: 0.0
  stored_values: false
  double_dqn: true
  backup: max
  mask_actions: true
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
  random_end: 0.15
  fraction: 0.2
  temperature: 0.0
  sure_risk: 0.0
  from_empty: 0.0
game:
  grid: 9x9
  rules: strict
  start: partial
  puzzles: null
  pool: 20
  nearly_empty: 0.0
  forced_moves: 0.8
  time_limit: 500
  rewards:
    move: 0.0
    out_of_range: 0.0
    line_clash: 0.0
    box_clash: 0.0
    time_out: 0.0
    complete: 1.0
values:
  squash: 0.0
  advantage: 0.0
imitation:
  weight: 0.0
  batch_size: 16
  order: 0.0
play:
  rounds: null
  opening: 0
  temperature: 0.0
  forced_by_rule: false
  focus: 0.0
  outlying_focus: 0.0
