"""Making, printing and solving Sudoku puzzles."""
