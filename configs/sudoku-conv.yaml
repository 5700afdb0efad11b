# The original's game, rewards and discount, with no mask. The network keeps the board whole.
kind: sudoku
method: bounded
steps: 850
log_every: 25
# Random play never earns the 1,000 for a full board, so games start from partly filled ones.
game: {rules: reference, start: practice, pool: 1000, nearly_empty: 0.4}
network: {name: conv, channels: 16, rounds: 4, fit: true}
values: {advantage: 0.6}
imitation: {weight: 16, batch_size: 12}
learning:
  optimizer: muon
  learning_rate: 1.7e-2
  batch_size: 16
  gamma: 0.95
  n_steps: 8
  target_update_interval: 5
  backup: softmax
  mask_actions: false
  average: 0.02
replay: {games: 16, buffer_size: 4000}
exploration: {random_start: 1.0, random_end: 0.005, fraction: 0.05, temperature: 0.012}
# Greedy play would follow one route, so the first ten moves vary.
play: {opening: 10, focus: 1.0}
# A game that is lost goes on for 500 moves, so each validation is dear.
validation: {times: 5, games: 12, keep: last}
