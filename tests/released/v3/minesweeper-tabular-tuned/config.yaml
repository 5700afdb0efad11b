kind: minesweeper-table
seed: 2
steps: 10
minutes: null
threads: 1
log_every: 5
validation:
  times: 2
  games: 3
  keep: last
  board: beginner
trainer:
  accelerator: auto
  devices: 1
  num_nodes: 1
  strategy: auto
  precision: 32-true
  detect_anomaly: false
game:
  board: 5x5/3
  first_click: safe
  rewards:
    mine: -1.0
    safe: 0.0
    win: 0.0
    repeat: 0.0
table:
  learning_rate: 0.1
  gamma: 0.1
  greedy_start: 0.1
  greedy_increase: 0.01
  greedy_stages: 90
  symmetries: true
  start_value: -0.15
  average: true
  window: 3
