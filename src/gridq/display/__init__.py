"""Showing things: progress, boards in a terminal, pictures and GIFs."""
