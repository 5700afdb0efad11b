kind: minesweeper
method: two_factor
steps: 16000
game: {board: 16x22/50, extra_mines: 32}
network: {channels: 32, rounds: 3, free_rounds: 10, win_value: true, win_head: true}
learning: {optimizer: muon, learning_rate: 0.0025, batch_size: 24, gamma: 1, n_steps: 2, stored_values: true,
  win_weight: 1, average: 0.001}
lessons: {later_looks: 12}
replay: {games: 24, buffer_size: 8000}
exploration: {temperature: 0.06, sure_risk: 0.003, scouts: 0.2, scout_chance: 0.15}
play: {sure_risk: 0.002, rounds: 10, symmetries: true, views: 2}
validation: {times: 1, games: 300, keep: last}
log_every: 200
