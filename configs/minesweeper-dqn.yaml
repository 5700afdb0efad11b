# Learns from rewards alone, with several clicks a look and Q in two factors. See docs/agents.md.
kind: minesweeper
method: two_factor
steps: 2300
game: {board: 10x10/14, extra_mines: 12}
network: {channels: 32, rounds: 3, free_rounds: 4, win_value: true, win_head: true}
learning:
  optimizer: muon
  learning_rate: 2.0e-2
  batch_size: 32
  gamma: 1
  n_steps: 2
  stored_values: true  # the replay is short, so they are fresh
  win_weight: 1
lessons: {later_looks: 12}
replay: {games: 32, buffer_size: 4000}
exploration: {temperature: 0.06, sure_risk: 0.015, scouts: 0.3, scout_chance: 0.2}
play: {sure_risk: 0.002, rounds: 10, symmetries: true, views: 2}
validation: {times: 10, games: 200}
