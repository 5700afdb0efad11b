"""The end game, played out on every layout that is left.

All layouts are equally likely, so the best play is the one that loses the fewest of them. A layout
is the bits of one integer, and a position is the set of layouts that fit it. Opening a cell loses
those with a mine there, and splits the others by the number that it shows. Three facts keep the
search small:

- a safe cell is never a mistake, so only guesses have rivals;
- a guess loses at least its own risk, and then the lowest risk of each guess that it leads to;
- many orders of clicks lead to the same position, or to its mirror image.
"""

from typing import NamedTuple

import numpy as np

from gridq._support.compiled import compiled
from gridq.minesweeper.solvers.counting import Count, around

MOST_CELLS = 62
LOW_BITS = (1 << 23) - 1  # of a memo's entry: twice the losses, plus 1 if they are only a bound
ENDLESS = 1 << 60
PROBED = 30  # layouts, above which it pays to bound all of a guess's outcomes before solving one
KEYS = np.random.default_rng(0).integers(-(2**63), 2**63, (MOST_CELLS, 9))  # by cell and number


@compiled
def layouts(counted: Count, mines: int) -> np.ndarray:
    """Every layout, with bit k set for a mine on `counted.cells[k]`."""
    edges, starts = counted.edges, counted.starts
    total = round(np.exp(counted.log_layouts))
    # Rows of: node, mines used, bits. Only paths that can be finished are kept.
    paths, made = np.zeros((total, 3), np.int64), 1
    longer, first_edge = np.zeros((total, 3), np.int64), np.zeros(len(counted.at), np.int64)
    for edge in range(len(edges) - 1, -1, -1):
        first_edge[edges[edge, 0]] = edge
    for group in range(len(starts) - 1):
        size, outside, kept = starts[group + 1] - starts[group], group == len(starts) - 2, 0
        for path in range(made):
            node, used, bits = paths[path, 0], paths[path, 1], paths[path, 2]
            edge = first_edge[node]
            while outside or (edge < len(edges) and edges[edge, 0] == node):
                after, here = (node, mines - used) if outside else (edges[edge, 1], edges[edge, 3])
                chosen = (1 << here) - 1
                while chosen < 1 << size and (
                    outside or counted.onward[counted.at[after] + used + here] > 0
                ):
                    longer[kept, 0], longer[kept, 1] = after, used + here
                    longer[kept, 2], kept = bits | chosen << starts[group], kept + 1
                    if here == 0:
                        break
                    lowest = chosen & -chosen  # Gosper's step to the next set of as many bits
                    chosen = (chosen + lowest) | (((chosen + lowest) ^ chosen) >> 2) // lowest
                if outside:
                    break
                edge += 1
        paths, longer, made = longer, paths, kept
    return paths[:made, 2]


@compiled
def moved(bits: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The layouts, with bit k of each moved to `places[k]`."""
    result = np.zeros_like(bits)
    for index in range(len(bits)):
        left = bits[index]
        while left:
            result[index] |= 1 << places[_lowest(left)]
            left &= left - 1
    return result


@compiled
def neighbour_bits(cells: np.ndarray, stride: int) -> np.ndarray:
    """For each of the `cells` of a `counting` state, the bits of those among them that touch it."""
    near = np.zeros(len(cells), np.int64)
    for index in range(len(cells)):
        for other in range(len(cells)):
            if cells[other] - cells[index] in around(stride):
                near[index] |= 1 << other
    return near


@compiled
def _ones(bits: int) -> int:
    count = 0
    while bits:  # which compiles to one instruction
        bits, count = bits & (bits - 1), count + 1
    return count


@compiled
def _lowest(bits: int) -> int:
    return _ones((bits & -bits) - 1)


class Scratch(NamedTuple):
    """What the search knows of the cells, and the memory that it reuses at every depth."""

    near: np.ndarray  # (cells,): the bits of each one's neighbours
    keys: np.ndarray  # (mirror images, cells, 9): rows of KEYS, where each image moves the cells
    memo: np.ndarray  # an entry is a position's key, with its losses in place of LOW_BITS
    stack: np.ndarray  # sets of layouts, each a part of one before it
    parts: np.ndarray  # (cells opened, 9, 3): for each number shown, a start, an end and losses
    risks: np.ndarray  # (cells opened, cells)
    work: np.ndarray


@compiled
def _safe_cell(scratch: Scratch, start: int, end: int, opened: int) -> tuple[int, int, int]:
    """A safe cell whose number is unknown, or -1. Then `opened`, with the safe cells whose
    numbers are known, and the bits of the cells in doubt."""
    stack, near, some, every = scratch.stack, scratch.near, 0, -1
    for at in range(start, end):
        some, every = some | stack[at], every & stack[at]
    doubt, safe, found = some & ~every, ~(some | opened) & (1 << len(near)) - 1, -1
    while safe and found < 0:
        cell, safe = _lowest(safe), safe & (safe - 1)
        at, shown = start + 1 if near[cell] & doubt else end, _ones(stack[start] & near[cell])
        while at < end and _ones(stack[at] & near[cell]) == shown:
            at += 1
        opened, found = (opened, cell) if at < end else (opened | 1 << cell, -1)
    return found, opened, doubt


@compiled
def _split(scratch: Scratch, start: int, end: int, top: int, cell: int, depth: int) -> int:
    """Copy the layouts that survive `cell` to `top`, by the number shown. Returns the new top."""
    stack, parts, near = scratch.stack, scratch.parts, scratch.near[cell]
    for shown in range(9):
        parts[depth, shown, 1] = parts[depth, shown, 2] = 0
    for at in range(start, end):
        parts[depth, _ones(stack[at] & near), 1] += ~stack[at] >> cell & 1
    for shown in range(9):
        size = parts[depth, shown, 1]
        parts[depth, shown, 0] = parts[depth, shown, 1] = top
        top += size
    for at in range(start, end):
        if not stack[at] >> cell & 1:
            shown = _ones(stack[at] & near)
            stack[parts[depth, shown, 1]] = stack[at]
            parts[depth, shown, 1] += 1
    return top


@compiled
def _key(scratch: Scratch, opened: int, layout: int) -> int:
    """A hash of the numbers on the `opened` cells, which is the same for mirror images."""
    keys, near, least = scratch.keys, scratch.near, 2**63 - 1
    for image in range(len(keys)):
        key, left = 0, opened
        while left:
            cell, left = _lowest(left), left & (left - 1)
            key += keys[image, cell, _ones(layout & near[cell])]
        least = min(least, key)
    return least


@compiled
def _weigh(scratch: Scratch, start: int, end: int, doubt: int, depth: int) -> None:
    """A guess weighs 16 for each layout that it loses, and 1 for each neighbour in doubt, since
    a corner tells most. One with no such neighbour can tell nothing, so it waits for ever."""
    stack, near, risks = scratch.stack, scratch.near, scratch.risks
    for cell in range(len(near)):
        telling = doubt >> cell & 1 and near[cell] & doubt
        risks[depth, cell] = _ones(near[cell] & doubt) if telling else ENDLESS
    for at in range(start, end):
        mines = stack[at] & doubt
        while mines:
            risks[depth, _lowest(mines)] += 16
            mines &= mines - 1


@compiled
def _fewest_losses(
    scratch: Scratch, start: int, end: int, top: int, opened: int, cell: int, limit: int
) -> int:
    """How many of the layouts `stack[start:end]` the best play loses, opening `cell` first if
    that is not negative. The bits of `opened` are cells that can tell no more.

    An answer of `limit` or more is only a lower bound, so a limit of 0 asks for a quick one.
    """
    size, doubt = end - start, 0
    scratch.work[0] -= 50 + 4 * size
    if cell < 0:
        cell, opened, doubt = _safe_cell(scratch, start, end, opened)
    depth = _ones(opened)
    if cell >= 0:
        free, opened = _split(scratch, start, end, top, cell, depth), opened | 1 << cell
        lost = size - (free - top)
        for probing in range(lost > 0 and size > max(limit, PROBED), -1, -1):
            for turn in range(9):
                shown = (turn + probing) % 9  # a 0 takes longest to probe, and adds the least
                begin, finish = scratch.parts[depth, shown, 0], scratch.parts[depth, shown, 1]
                if finish - begin > 1 and (lost < limit or limit == 0):
                    known = scratch.parts[depth, shown, 2]
                    room = 0 if probing else max(limit - lost + known, 0)
                    found = _fewest_losses(scratch, begin, finish, free, opened, ~cell, room)
                    scratch.parts[depth, shown, 2] = found
                    lost += max(found - known, 0)
        return lost
    if size == 2 or scratch.work[0] < 0:
        return 1

    key = _key(scratch, opened, scratch.stack[start])
    slot = key & (len(scratch.memo) - 1)
    entry = scratch.memo[slot] ^ (key & ~LOW_BITS)
    if 0 < entry <= LOW_BITS and (entry & 1 == 0 or entry >> 1 >= limit):
        return int(entry >> 1)
    _weigh(scratch, start, end, doubt, depth)
    scratch.work[0] -= 200 + 10 * size
    best = size - 1
    while True:
        cell = int(scratch.risks[depth].argmin())
        risk, scratch.risks[depth, cell] = int(scratch.risks[depth, cell] >> 4), ENDLESS
        if risk >= min(best, limit):
            best = min(best, risk)
            break
        best = min(best, _fewest_losses(scratch, start, end, top, opened, cell, min(best, limit)))
    scratch.memo[slot] = key & ~LOW_BITS | best << 1 | (best >= limit)
    return best


class EndGame:
    """The best play on the (layouts,) `bits`, for cells with the (cells,) neighbours `near`.

    `images` is (mirror images, cells), and says where each symmetry of the game moves the cells.
    `memo` may be shared by all the positions of one game.
    """

    def __init__(
        self,
        bits: np.ndarray,
        near: np.ndarray,
        images: np.ndarray,
        memo: np.ndarray,
        work: int = ENDLESS,
    ) -> None:
        self.total, cells = len(bits), len(near)
        stack = np.empty(self.total * (cells + 1), np.int64)  # only what is written takes memory
        stack[: self.total] = bits
        parts, risks = np.empty((cells + 1, 9, 3), np.int64), np.empty((cells + 1, cells), np.int64)
        self.scratch = Scratch(near, KEYS[images], memo, stack, parts, risks, np.array([work]))

    @property
    def out_of_work(self) -> bool:
        """If so, its last answer means nothing."""
        return bool(self.scratch.work[0] < 0)

    def wins(self, first: int, to_beat: int) -> int:
        """The layouts won by opening the cell `first`, and then playing best.

        An answer of `to_beat` or less is only an upper bound.
        """
        total = self.total
        return total - _fewest_losses(self.scratch, 0, total, total, 0, first, total - to_beat)
