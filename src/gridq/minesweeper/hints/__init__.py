"""`gridq hint`: reading a position, analysing it, and putting the result into words."""

from gridq._support.moved import released_names

__getattr__ = released_names(__name__)
