# A small minesweeper-hindsight that trains in seconds.
extends: minesweeper-hindsight
steps: 400
log_every: 20
game: {board: 7x7/6, extra_mines: 4}
network: {channels: 16, rounds: 3, free_rounds: 0, win_value: false}
learning: {learning_rate: 3.0e-2, batch_size: 48}
replay: {buffer_size: 2000, learning_starts: 64}
exploration: {temperature: 0, sure_risk: 0.02}
play: {rounds: null, symmetries: false}
validation: {times: 4, games: 100, keep: last}
