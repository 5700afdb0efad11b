# The original Q-table, exactly as docs/specification.md gives it. Do not tune this file.
kind: minesweeper-table
method: table
steps: 90000
log_every: 1000
game: {board: 5x5/3}
table: {learning_rate: 0.1, gamma: 0.1, greedy_start: 0.1, greedy_increase: 0.01, greedy_stages: 90}
validation: {games: 500, keep: last}
