# Teaches the weights of minesweeper-hindsight-long (--init) the look-ahead's risks and guesses.
extends: minesweeper-hindsight
method: teacher
steps: 11600
game: {board: 11x11/15, extra_mines: 13}
network: {free_rounds: 12, adviser_channels: 32}
learning: {learning_rate: 3.0e-3, weight_decay: 0.03, batch_size: 80, n_steps: 16, win_weight: 1}
replay: {games: 24, buffer_size: 50000, learning_starts: 500}
play: {rounds: 10, views: 2}
validation: {times: 4, games: 100, keep: last}
trainer: {precision: bf16-mixed}  # slow on a CPU without bfloat16: use 32-true there
