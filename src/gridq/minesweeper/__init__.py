"""Minesweeper: rules, engines, agents, file formats and drawing."""
