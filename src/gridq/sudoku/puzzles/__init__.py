"""Puzzles: reading, solving, generating, grading and printing them."""
