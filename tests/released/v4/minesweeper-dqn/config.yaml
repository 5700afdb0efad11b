minutes: null
episodes: null
kind: minesweeper
method: two_factor
seed: 0
steps: 10
stages: []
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
  channels: 8
  rounds: 2
  free_rounds: 2
  dueling: false
  win_value: true
learning:
  algorithm: Stateful
  optimizer: muon
  learning_rate: 0.02
  schedule: linear
  adam_epsilon: 1.0e-08
  adam_beta2: 0.98
  weight_decay: 0.01
  max_grad_norm: 1.0
  batch_size: 4
  gamma: 1.0
  n_steps: 2
  target_update_interval: 0
  tau: 1.0
  average: 0.0
  stored_values: true
  double_dqn: false
  backup: max
  win_weight: 1.0
replay:
  games: 4
  turns_per_update: 1
  buffer_size: 48
  learning_starts: 8
  augment: true
  prioritized: false
exploration:
  random_start: 0.0
  random_end: 0.0
  temperature: 0.06
  sure_risk: 0.03
  scouts: 0.3
  scout_chance: 0.35
game:
  board: 5x5/3
  first_click: safe
  rewards:
    mine: -1.0
    safe: 0.0
    win: 0.0
  extra_mines: 2
play:
  sure_risk: 0.002
  rounds: 10
  symmetries: true
  views: 2
lessons:
  later_looks: 12
