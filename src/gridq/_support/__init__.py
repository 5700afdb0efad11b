"""Plumbing that belongs to no game and no algorithm."""
