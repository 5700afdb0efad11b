# The reference with one change: it may only choose moves that are accepted.
extends: sudoku-reference
steps: 5000
learning: {mask_actions: true}
