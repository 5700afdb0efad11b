"""Exact mine probabilities, by counting every layout that fits a position.

The counts are whole numbers, so "safe" is proven and not rounded, and the count can stop at a
deadline. Hidden cells that touch the same numbers form a group. Groups are decided one by one,
and layouts that leave the same needs open are counted together.

counting.py repeats this method in compiled floating point, for the look-ahead's many counts. This
one stays because it is the proof: it is short, rounds nothing, and needs no compiling.
"""

import math
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gridq.errors import InputError
from gridq.minesweeper.rules import HIDDEN, neighbours

SECONDS = 10.0
MOST_COUNTS = 2_000_000  # bounds the memory, as the deadline bounds the time

Needs = tuple[int, ...]  # mines still owed to each number that is partly decided
Counts = dict[Needs, dict[int, int]]  # needs -> mines used -> layouts


class TooHardError(Exception):
    """Counting would take too long or too much memory."""


@dataclass
class Number:
    """An open cell, as a constraint on its neighbours."""

    cell: int
    hidden: set[int]  # its neighbours that are still in doubt
    need: int  # the mines among those


class Position:
    """A board after the simple deductions: a number that is met, or that needs all its cells."""

    def __init__(self, board: np.ndarray) -> None:
        self.shape = rows, columns = board.shape
        view, around = board.ravel().tolist(), neighbours(rows, columns)
        self.hidden = [cell for cell, shown in enumerate(view) if shown == HIDDEN]
        self.known: dict[int, int] = {}  # cell -> 1 for a mine, 0 for safe
        touching: dict[int, list[Number]] = defaultdict(list)
        numbers = {cell: Number(cell, set(), shown) for cell, shown in enumerate(view) if shown > 0}
        for cell in self.hidden:
            for beside in around[cell]:
                if view[beside] != HIDDEN:
                    number = numbers.setdefault(beside, Number(beside, set(), 0))
                    number.hidden.add(cell)
                    touching[cell].append(number)

        waiting = list(numbers.values())
        while waiting:
            number = waiting.pop()
            if not 0 <= number.need <= len(number.hidden):
                raise self.contradiction(number.cell)
            if number.need in (0, len(number.hidden)):
                mine = int(number.need > 0)
                for cell in list(number.hidden):
                    self.known[cell] = mine
                    for other in touching.pop(cell):
                        other.hidden.remove(cell)
                        other.need -= mine
                        waiting.append(other)
        self.numbers = {cell: number for cell, number in numbers.items() if number.hidden}
        self.groups: dict[tuple[int, ...], list[int]] = defaultdict(list)  # numbers -> cells
        for cell, touched in touching.items():
            self.groups[tuple(number.cell for number in touched)].append(cell)
        self.outside = [c for c in self.hidden if c not in self.known and c not in touching]

    def contradiction(self, cell: int) -> InputError:
        row, column = divmod(cell, self.shape[1])
        return InputError(
            f"impossible position: no layout of mines fits the number in row {row + 1}, "
            f"column {column + 1} and those round it"
        )

    def check_total(self, mines: int) -> None:
        """Refuse a total that is impossible by bounds which need no counting."""
        low = high = sum(self.known.values())
        apart: set[int] = set()  # cells of numbers that share none
        covered: set[int] = set()
        for number in self.numbers.values():
            if apart.isdisjoint(number.hidden):
                apart |= number.hidden
                low += number.need
            high += min(number.need, len(number.hidden - covered))
            covered |= number.hidden
        high += len(self.outside)
        if not low <= mines <= high:
            bound = f"at least {low}" if mines < low else f"at most {high}"
            raise InputError(f"impossible mine total {mines}: this position holds {bound} mines")

    def ordered_groups(self) -> Iterator[tuple[int, ...]]:
        """Finish the number that is nearest to done, so that few are open at a time."""
        left: dict[int, list[tuple[int, ...]]] = {cell: [] for cell in sorted(self.numbers)}
        for group in self.groups:
            for cell in group:
                left[cell].append(group)
        begun: dict[int, None] = {}
        while left:
            number = min(begun, key=lambda cell: len(left[cell])) if begun else next(iter(left))
            group = left[number][0]
            yield group
            for cell in group:
                left[cell].remove(group)
                begun[cell] = None
                if not left[cell]:
                    del left[cell], begun[cell]


def mine_probabilities(position: Position, mines: int, seconds: float = SECONDS) -> np.ndarray:
    """(H, W) chances, NaN on open cells. Exactly 0 or 1 only where that is proven."""
    deadline = time.monotonic() + seconds
    layers, final = _count_forward(position, deadline)

    outside, known = len(position.outside), sum(position.known.values())
    # For each number of mines on the frontier, the ways to lay the rest outside it.
    ways_outside = {
        used: math.comb(outside, rest) if (rest := mines - known - used) >= 0 else 0
        for used in final
    }
    total = sum(final[used] * ways_outside[used] for used in final)
    if not total:
        low, high = known + min(final), known + max(final) + outside
        fits = f"{low} to {high}" if low != high else f"exactly {low}"
        gap = f", but not {mines}" if low < mines < high else ""
        raise InputError(f"impossible mine total {mines}: this position holds {fits} mines{gap}")

    chances = np.full(position.shape, np.nan)
    chances.flat[list(position.known)] = list(position.known.values())
    laid = sum(final[used] * ways_outside[used] * (mines - known - used) for used in final)
    chances.flat[position.outside] = _ratio(laid, total * outside)
    after: Counts = {(): ways_outside}
    for cells, before, moves in reversed(layers):
        laid, completions = 0, {needs: dict.fromkeys(counts, 0) for needs, counts in before.items()}
        for needs, here, ways, next_needs in moves:
            _check_clock(deadline)
            for used, layouts in before[needs].items():
                onward = ways * after[next_needs][used + here]
                completions[needs][used] += onward
                laid += here * layouts * onward
        chances.flat[cells] = _ratio(laid, total * len(cells))
        after = completions
    return chances


def rough_risks(position: Position, mines: int) -> np.ndarray:
    """(H * W,) by each cell's worst number, for a position that is too hard to count."""
    risks = np.full(position.shape, np.nan).ravel()
    risks[position.hidden] = max(mines, 1) / len(position.hidden)
    for group, cells in position.groups.items():
        numbers = [position.numbers[cell] for cell in group]
        risks[cells] = max(number.need / len(number.hidden) for number in numbers)
    risks[list(position.known)] = list(position.known.values())
    return risks


def has_safe_cell(board: np.ndarray, mines: int) -> bool:
    """Whether some hidden cell is proven safe. The count has no deadline, so this repeats."""
    position = Position(board)
    if 0 in position.known.values():
        return True
    try:
        return bool((mine_probabilities(position, mines, math.inf) == 0).any())
    except TooHardError:
        return False


Layer = tuple[list[int], Counts, list[tuple[Needs, int, int, Needs]]]


def _count_forward(position: Position, deadline: float) -> tuple[list[Layer], dict[int, int]]:
    """Per group: its cells, the counts before it, and its moves (needs, mines, ways, new needs).

    Also the frontier's layouts by the number of mines that they use.
    """
    room = {cell: len(number.hidden) for cell, number in position.numbers.items()}
    counts: Counts = {(): {0: 1}}
    layers, stored = [], 0
    begun: list[int] = []
    for group in position.ordered_groups():
        cells = position.groups[group]
        new = [cell for cell in group if cell not in begun]
        first_needs = tuple(position.numbers[cell].need for cell in new)
        begun += new
        for cell in group:
            room[cell] -= len(cells)
        touched = [(begun.index(cell), room[cell]) for cell in group]
        kept = [(at, cell in group) for at, cell in enumerate(begun) if room[cell]]

        moves = []
        after: Counts = defaultdict(lambda: defaultdict(int))
        for needs, by_used in counts.items():
            _check_clock(deadline)
            owed = needs + first_needs
            fewest = max(0, *(owed[at] - space for at, space in touched))
            most = min(len(cells), *(owed[at] for at, _ in touched))
            for here in range(fewest, most + 1):
                ways = math.comb(len(cells), here)
                next_needs = tuple([owed[at] - here * inside for at, inside in kept])
                moves.append((needs, here, ways, next_needs))
                for used, layouts in by_used.items():
                    after[next_needs][used + here] += ways * layouts
                stored += len(by_used) + 3
            if stored > MOST_COUNTS:
                raise TooHardError
        if not after:
            raise position.contradiction(group[0])
        layers.append((cells, counts, moves))
        counts, begun = after, [cell for cell in begun if room[cell]]
    return layers, counts[()]


def _check_clock(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise TooHardError


def _ratio(part: int, whole: int) -> float:
    if part in (0, whole):
        return float(part > 0)
    return min(max(part / whole, 1e-300), math.nextafter(1, 0))
