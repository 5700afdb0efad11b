# The first of the two runs that make the shipped sudoku-selfplay: wider and longer, on 9x9 alone.
extends: sudoku-selfplay
steps: 12000
game: {pool: 20000}
network: {channels: 24}
learning: {learning_rate: 5.0e-3, batch_size: 40, average: 0}
imitation: {batch_size: 32}
replay: {games: 40, buffer_size: 8000}
validation: {times: 8, games: 400, givens: 4}
