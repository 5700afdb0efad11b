kind: minesweeper
seed: 0
steps: 10
minutes: null
threads: 1
log_every: 5
validation:
  times: 2
  games: 3
  keep: best
  board: 5x5/3
trainer:
  accelerator: cpu
  devices: 1
  num_nodes: 1
  strategy: auto
  precision: 32-true
  detect_anomaly: false
network:
  name: convolutional
  options: {}
  channels: 8
  rounds: 2
  free_rounds: 2
  win_value: true
  win_head: false
  adviser_channels: 0
  dueling: false
learning:
  target: hindsight
  algorithm: null
  options: {}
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
  n_steps: 5
  target_update_interval: 0
  tau: 1.0
  average: 0.0
  stored_values: false
  double_dqn: false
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
  random_start: 0.0
  random_end: 0.0
  fraction: 0.5
  temperature: 0.015
  sure_risk: 0.005
  scouts: 0.0
  scout_chance: 0.35
game:
  board: 5x5/3
  first_click: safe
  rewards:
    mine: -1.0
    safe: 0.0
    win: 0.0
    repeat: 0.0
  extra_mines: 2
teacher: false
lessons:
  later_looks: 0
play:
  sure_risk: 0.001
  rounds: 12
  symmetries: true
  views: 8
  near_tie: 0.0
