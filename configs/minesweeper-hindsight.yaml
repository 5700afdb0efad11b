# Learns every hidden cell's risk from the mines that a finished game shows, and a win value.
kind: minesweeper
method: hindsight
steps: 4500
game: {board: 9x9/9, extra_mines: 10}
network: {channels: 32, rounds: 3, free_rounds: 8, win_value: true}
learning: {optimizer: muon, learning_rate: 1.0e-2, batch_size: 32, n_steps: 5}
replay: {games: 32, buffer_size: 10000}
exploration: {temperature: 0.015, sure_risk: 0.005}
play: {sure_risk: 0.001, rounds: 12, symmetries: true}
validation: {times: 5, games: 2000}
