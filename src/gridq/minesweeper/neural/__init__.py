"""The Minesweeper network, its ways of learning, and how it plays."""
