minutes: null
episodes: null
kind: minesweeper-table
method: table
seed: 0
steps: 10
stages: []
log_every: 5
validation:
  times: 2
  games: 3
  keep: last
  board: beginner
game:
  board: 5x5/3
  first_click: safe
  rewards:
    mine: -1.0
    safe: 0.0
    win: 0.0
table:
  learning_rate: 0.1
  gamma: 0.1
  greedy_start: 0.1
  greedy_increase: 0.01
  greedy_stages: 90
  symmetries: false
  start_value: 0.0
  average: false
  window: 3
