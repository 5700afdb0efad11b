# Makes the shipped sudoku-conv: the default run, for longer.
extends: sudoku-conv
steps: 4000
game: {pool: 20000}
learning: {learning_rate: 8.0e-3, average: 0.003}
replay: {buffer_size: 10000}
exploration: {fraction: 0.02}
validation: {times: 4, games: 200}
