"""What stands on the core: comparing, marking, sweeps, the report, the page, hints and puzzles."""
