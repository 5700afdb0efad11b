# Sized for one GPU. A starting point: it has not been tuned, or run to its end.
extends: sudoku-hindsight
steps: 30000
game: {pool: 200000}
network: {channels: 96, rounds: 12, free_rounds: 64}
learning: {learning_rate: 2.0e-3, batch_size: 256}
replay: {games: 128, buffer_size: 100000, learning_starts: 8192}
validation: {times: 20, games: 1000}
trainer: {precision: bf16-mixed}
