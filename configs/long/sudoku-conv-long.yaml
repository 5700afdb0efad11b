# The shipped sudoku-conv: the default run, for longer. Each seed falls into its own order of the
# cells, and some orders are better, so this one was chosen on validation boards.
extends: sudoku-conv
seed: 103
steps: 2500
learning: {average: 0.003}
validation: {times: 1, games: 300}
