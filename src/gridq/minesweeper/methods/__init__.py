"""The ways to learn Minesweeper. Each file has a method's settings and its own parts."""
