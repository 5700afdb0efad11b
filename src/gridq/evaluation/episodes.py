"""Games played in batches, and what is measured of each. Validation needs no more than this."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from gridq.errors import InputError
from gridq.protocols import Frame, Outcome
from gridq.seeds import derive_seed

AT_ONCE, AT_ONCE_ON_GPU = 100, 2000  # games
REGRET = ("opening", "missed_safe_cell", "worse_guess")


def turns(
    agent: Any, games: Sequence[Any], observe: Callable[[Any], Any]
) -> Iterator[tuple[list[int], np.ndarray]]:
    """Until all `games` are done: which of them to show the agent, and their (N, ...) positions.

    For an agent that `remembers`, a row stays the same game. A finished game then repeats the
    position of its last move, and the caller ignores the answer.
    """
    seen: dict[int, Any] = {}
    while playing := [at for at, game in enumerate(games) if not game.done]:
        now = {at: observe(games[at]) for at in playing}
        seen = seen | now if getattr(agent, "remembers", False) else now
        yield list(seen), np.array(list(seen.values()), np.int8)


class Mistake(NamedTuple):
    position: Hashable  # with the move; the same for the same mistake in another game
    cost: float  # in games
    draw: Callable[[], tuple[Frame, Frame]]  # the agent's move, and the best one


class Episode(NamedTuple):
    """One game, measured. Its arrays are (moves,), and may hold only a fair sample of the moves."""

    outcome: Outcome
    values: np.ndarray = np.zeros(0)  # of the moves that were played; NaN for no opinion
    returns: np.ndarray = np.zeros(0)  # that followed them
    truths: np.ndarray | None = None  # their true Q
    stands_for: float = 1.0  # the moves that each of the sample stands for
    costs: Mapping[str, float] = {}  # the chance of winning that its moves gave away, by cause
    mistakes: Sequence[Mistake] = ()
    dead_end: Mapping[str, float] = {}  # figures on the first move that left no way to win

    def sums(self) -> dict[str, float]:
        """What is to be added up over the games. A mean over moves is a ratio of two such sums."""
        known = np.isfinite(self.values)
        moves = {"moves": known.sum(), "value_bias": (self.values - self.returns)[known].sum()}
        if self.truths is not None:
            errors = (self.values - self.truths)[known]
            moves |= {"q_bias": errors.sum(), "q_error": abs(errors).sum()}
        sums = {key: float(self.stands_for * total) for key, total in moves.items()}
        return sums | {"games": 1.0, **self.costs}


def means(sums: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """From each game's `Episode.sums`: errors for each move, and costs for each game."""
    total: Counter[str] = Counter()
    for each in sums:
        total.update(each)
    moves, games = total.pop("moves", 0), total.pop("games", 0)
    errors = {key: total.pop(key) for key in ("value_bias", "q_bias", "q_error") if key in total}
    found = {key: cost / games for key, cost in total.items()}
    if "opening" in found:
        found["regret"] = sum(found[cause] for cause in REGRET)
    return found | {key: error / moves for key, error in errors.items() if moves}


def sample_of(moves: int, most: int, number: int) -> np.ndarray:
    """Up to `most` evenly spaced moves of game `number`. Each move is as likely as any other, and
    the draw is the game's own, so it does not matter how the games were grouped."""
    count = min(most, moves)
    return (np.arange(count) * moves + derive_seed("moves", number) % moves) // count


def discount_of(agent: Any) -> float | None:
    """None unless the agent says that its values are Q."""
    discount = getattr(agent, "discount", None)
    if discount is not None and not (isinstance(discount, Real) and 0 <= float(discount) <= 1):
        raise InputError(f"an agent's discount is a number from 0 to 1, not {discount!r:.40}")
    return None if discount is None else float(discount)


def returns_of(rewards: Sequence[float], discount: float) -> np.ndarray:
    """Each move's reward, plus the discounted rewards of the moves after it."""
    returns, later = np.zeros(len(rewards)), 0.0
    for move in reversed(range(len(rewards))):
        returns[move] = later = rewards[move] + discount * later
    return returns
