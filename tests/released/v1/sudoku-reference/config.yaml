kind: sudoku
seed: 0
steps: 10
minutes: null
threads: 1
log_every: 5
validation:
  times: 2
  games: 3
  keep: last
trainer:
  accelerator: cpu
  devices: 1
  num_nodes: 1
  strategy: auto
  precision: 32-true
  detect_anomaly: false
network:
  name: reference
  options: {}
  channels: 32
  rounds: 3
  free_rounds: 0
learning:
  target: rewards
  loss: mse
  learning_rate: 0.01
  schedule: constant
  adam_epsilon: 1.0e-07
  adam_beta2: 0.999
  weight_decay: 0.0
  max_grad_norm: 0.0
  batch_size: 4
  gamma: 0.95
  n_steps: 1
  target_update_interval: 7
  double_dqn: false
  mask_actions: false
  win_weight: 0.1
replay:
  games: 4
  turns_per_update: 3
  buffer_size: 48
  learning_starts: 8
exploration:
  random_start: 1.0
  random_end: 0.05
  fraction: 0.5
  temperature: 0.0
  sure_risk: 0.0
game:
  rules: reference
  start: empty
  pool: 5000
  forced_moves: 0.0
  time_limit: 12
  rewards:
    move: -1.0
    out_of_range: -200.0
    line_clash: -100.0
    box_clash: -50.0
    time_out: -1000.0
    complete: 1000.0
play:
  rounds: null
  opening: 0
  forced_by_rule: false
