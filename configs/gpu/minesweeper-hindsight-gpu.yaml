# Sized for one GPU. A starting point: it has not been tuned, or run to its end.
extends: minesweeper-hindsight
steps: 60000
game: {board: 16x16/30, extra_mines: 30}
network: {channels: 96, rounds: 4, free_rounds: 16}
learning: {learning_rate: 2.0e-3, batch_size: 512}
replay: {games: 512, buffer_size: 500000, learning_starts: 4096}
play: {rounds: 20}
validation: {times: 20, games: 2000, keep: last}
trainer: {precision: bf16-mixed}
