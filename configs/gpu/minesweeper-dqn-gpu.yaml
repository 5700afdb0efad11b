# Sized for one GPU. A starting point: it has not been tuned, or run to its end.
extends: minesweeper-dqn
steps: 40000
game: {board: 12x12/16, extra_mines: 16}
network: {channels: 64, rounds: 8}
learning: {learning_rate: 2.0e-3, batch_size: 1024}
replay: {games: 1024, buffer_size: 1000000, learning_starts: 8192}
validation: {times: 20}
trainer: {precision: bf16-mixed}
