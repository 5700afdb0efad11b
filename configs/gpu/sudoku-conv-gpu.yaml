# Sized for one GPU. A starting point: it has not been tuned, or run to its end.
extends: sudoku-conv
steps: 20000
game: {pool: 50000}
network: {channels: 32, rounds: 6}
learning: {learning_rate: 3.0e-3, average: 0.01, batch_size: 512}
imitation: {batch_size: 384}
replay: {games: 512, buffer_size: 100000, learning_starts: 4096}
validation: {times: 8, games: 200}
