# The first of the two runs that make the shipped minesweeper-dqn. It learns from rewards alone,
# with several clicks a look and a second head for what a safe click leads to.
extends: minesweeper-dqn
steps: 8000
log_every: 200
game: {board: 10x10/12, extra_mines: 12}
network: {rounds: 3, free_rounds: 8, win_value: true}
learning:
  learning_rate: 7.0e-3
  batch_size: 256  # it learns from a quarter of these
  gamma: 1
  n_steps: 5
  win_weight: 1
  average: 0.01
replay: {games: 64, buffer_size: 100000, learning_starts: 500}
exploration: {random_start: 0, random_end: 0, temperature: 0.015, sure_risk: 0.02, scouts: 0.6}
play: {sure_risk: 0.002, rounds: 10, near_tie: 0.4}
validation: {times: 4, games: 500, keep: last}
