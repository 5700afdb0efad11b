kind: minesweeper
method: two_factor
steps: 27000
game: {board: 11x11/16, extra_mines: 12}
network: {channels: 32, rounds: 3, free_rounds: 10, win_value: true, win_head: true}
learning: {optimizer: muon, learning_rate: 0.007, batch_size: 48, gamma: 1, n_steps: 2, stored_values: true,
  win_weight: 1, average: 0.002}
lessons: {later_looks: 12}
replay: {games: 48, buffer_size: 12000}
exploration: {temperature: 0.08, sure_risk: 0.01, scouts: 0.25}
play: {sure_risk: 0.002, rounds: 10, symmetries: true, views: 2}
validation: {times: 6, games: 300, keep: last}
log_every: 200
