# Makes the shipped sudoku-conv: the default method, for longer and more gently.
extends: sudoku-conv
steps: 4000
log_every: 100
game: {pool: 20000}
imitation: {weight: 8}
learning: {learning_rate: 8.0e-3, average: 0.003}
replay: {buffer_size: 10000}
exploration: {fraction: 0.02, temperature: 0.02}
validation: {times: 16, games: 50}
