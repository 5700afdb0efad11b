# Learns from rewards alone: several clicks a look, and Q in two factors. See docs/agents.md.
kind: minesweeper
steps: 800
game: {board: 8x8/8, extra_mines: 7}
network: {channels: 24, rounds: 3, free_rounds: 4, win_value: true, win_head: true}
learning:
  optimizer: muon
  learning_rate: 1.2e-2
  batch_size: 32
  gamma: 1
  n_steps: 5
  stored_values: true
  win_weight: 1
lessons: {later_looks: 4}
replay: {games: 32, buffer_size: 5000, learning_starts: 200}
exploration: {temperature: 0.015, sure_risk: 0.02, scouts: 0.3}
play: {sure_risk: 0.002, rounds: 10}
validation: {times: 5, games: 1000}
