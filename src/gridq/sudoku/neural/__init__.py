"""The three Sudoku networks, and the algorithms that are particular to them."""
