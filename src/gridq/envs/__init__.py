"""Gymnasium: our games as environments, and any environment as a game."""
