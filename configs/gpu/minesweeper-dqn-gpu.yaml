# Sized for one GPU. A starting point: it has not been tuned, or run to its end.
extends: minesweeper-dqn
steps: 40000
game: {board: 9x9/10, extra_mines: 10}
network: {channels: 64, rounds: 4, free_rounds: 12}
learning: {learning_rate: 2.0e-3, batch_size: 1024}
replay: {games: 1024, buffer_size: 200000, learning_starts: 8192}
validation: {times: 20}
trainer: {precision: bf16-mixed}
