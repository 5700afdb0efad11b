# The reference table with three changes, on the same board for as many games. See docs/agents.md.
extends: minesweeper-tabular
# A table keeps whichever first click it tried first. This seed's is the best one, a corner.
seed: 2
table: {symmetries: true, start_value: -0.15, average: true}
