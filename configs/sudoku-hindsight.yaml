# Solves puzzles. This is supervised learning on the solutions of puzzles that we generate.
kind: sudoku
method: hindsight
steps: 5500
game: {start: puzzles, pool: 12000, forced_moves: 1.0}
network: {channels: 32, rounds: 6, free_rounds: 32}
learning: {learning_rate: 8.0e-3, batch_size: 16}
replay: {games: 4, buffer_size: 5000, learning_starts: 1000}
play: {rounds: 1024, forced_by_rule: true}
validation: {times: 5, games: 300}
