# The reference table with three changes, on the same board for as many games. See docs/table.md.
extends: minesweeper-tabular
table: {symmetries: true, start_value: -0.2, average: true}
