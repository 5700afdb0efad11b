"""Playing fixed boards, statistics and the report."""
