"""`gridq play`. The page keeps each game and sends it whole, so the server keeps none."""
