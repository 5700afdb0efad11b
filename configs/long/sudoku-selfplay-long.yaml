# The first of the two runs that make the shipped sudoku-selfplay: wider and longer, on 9x9 alone.
extends: sudoku-selfplay
steps: 5000
game: {pool: 20000}
network: {channels: 24}
learning: {learning_rate: 7.0e-3, batch_size: 32, average: 0.004}
imitation: {batch_size: 24}
replay: {games: 32, buffer_size: 8000}
validation: {times: 2, keep: last}
