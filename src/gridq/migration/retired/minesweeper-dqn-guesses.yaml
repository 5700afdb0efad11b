kind: minesweeper
method: two_factor
steps: 1800
game: {board: 9x9/8, extra_mines: 5}
network: {channels: 32, rounds: 3, free_rounds: 10, win_value: true, win_head: true}
learning: {optimizer: muon, learning_rate: 0.0003, batch_size: 32, gamma: 1, n_steps: 16, stored_values: true,
  win_weight: 1, average: 0.005}
lessons: {later_looks: 12}
replay: {games: 32, buffer_size: 3000}
exploration: {temperature: 0.01, sure_risk: 0.002, scouts: 0.05, scout_chance: 0.15}
play: {sure_risk: 0.002, rounds: 10, symmetries: true, views: 2}
validation: {times: 1, games: 300, keep: last}
log_every: 200
