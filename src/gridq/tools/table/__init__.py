"""Looking inside a Q-table."""
