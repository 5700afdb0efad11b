"""Playing numbered boards, and the statistics of the outcomes."""
