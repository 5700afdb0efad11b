# A small minesweeper-hindsight that trains in seconds.
extends: minesweeper-hindsight
steps: 800
log_every: 25
game: {board: 8x8/8, extra_mines: 5}
network: {channels: 16, rounds: 3, free_rounds: 0, win_value: false}
learning: {learning_rate: 1.5e-2, batch_size: 16}
replay: {games: 16, buffer_size: 2000, learning_starts: 32}
exploration: {temperature: 0, sure_risk: 0.02}
play: {rounds: null, symmetries: false}
validation: {times: 3, games: 300}
