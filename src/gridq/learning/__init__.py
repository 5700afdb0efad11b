"""Training. Nothing here names a game."""
