"""The Minesweeper network, its ways of learning, and how it plays."""

from gridq._support.moved import released_names

__getattr__ = released_names(__name__)
