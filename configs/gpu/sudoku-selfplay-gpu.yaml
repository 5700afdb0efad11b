# Sized for one GPU. A starting point: it has not been tuned, or run to its end.
extends: sudoku-selfplay
steps: 8000
game: {pool: 50000}
network: {channels: 32, rounds: 6, free_rounds: 8}
learning: {learning_rate: 6.0e-3, average: 0.01, batch_size: 768}
imitation: {batch_size: 512}
replay: {games: 768, buffer_size: 50000, learning_starts: 30000}
validation: {games: 500}
