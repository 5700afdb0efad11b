"""Sudoku: rules, engines, agents, solver, file formats and drawing."""
