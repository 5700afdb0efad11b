"""Where perfect play is in reach. Asking loads no Numba."""

REACH = "boards of up to 16 cells, boards up to 7x7 with up to 4 mines, and 6x6 to 7x7 with 5"


def in_reach(rows: int, columns: int, mines: int) -> bool:
    """Narrow boards are the hardest for their size, as they are full of fifty-fifties."""
    short, long = sorted((rows, columns))
    return rows * columns <= 16 or (long <= 7 and mines <= (5 if short >= 6 else 4))
