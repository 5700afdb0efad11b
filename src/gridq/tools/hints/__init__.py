"""`gridq hint`: reading a position, analysing it, and putting the result into words."""
