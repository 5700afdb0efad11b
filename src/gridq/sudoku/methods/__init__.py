"""The ways to learn Sudoku. Each file has a method's settings and its own parts."""
