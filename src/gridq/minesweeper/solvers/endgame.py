"""The end game, played out on every layout that is left.

All layouts are equally likely, so the best play is the one that wins the most of them.
"""

import math
from typing import NamedTuple

import numpy as np

from gridq._support.compiled import compiled
from gridq.minesweeper.solvers.counting import Count, around

MOST_CELLS = 62  # a layout is the bits of one integer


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
def outcomes(counted: Count, stride: int, mines: int) -> np.ndarray:
    """(layouts, cells): 0 for a mine, and otherwise 1 << the mines on unknown cells round it."""
    cells, bits = counted.cells, layouts(counted, mines)
    bit_of = np.zeros(len(counted.risks), np.int64)
    for index in range(len(cells)):
        bit_of[cells[index]] = 1 << index
    shows = np.zeros((len(bits), (len(cells) + 15) // 16 * 16), np.int16)  # whole vectors
    for index in range(len(cells)):
        beside = 0
        for step in around(stride):
            beside |= bit_of[cells[index] + step]
        for layout in range(len(bits)):
            near, shown = bits[layout] & beside, 1
            while near:
                near, shown = near & (near - 1), shown << 1
            shows[layout, index] = 0 if bits[layout] >> index & 1 else shown
    return shows


class Scratch(NamedTuple):
    """The memory that the search for the best play reuses at every depth."""

    rows: np.ndarray  # a stack of sets of layouts, each a part of the one before
    tallies: np.ndarray  # (depth, 2, cells): each cell's safe layouts, and the numbers it shows
    memo: np.ndarray  # rows of: a set's hash, and its wins, negative if only an upper bound
    work: np.ndarray


@compiled
def _most_wins(
    shows: np.ndarray, scratch: Scratch, start: int, end: int, first: int, to_beat: int, depth: int
) -> int:
    """How many of the layouts `rows[start:end]` the best play wins, opening `first` first if
    that is not negative. An answer of `to_beat` or less is only an upper bound."""
    rows, tallies, memo, work = scratch
    size = end - start
    if first >= 0:  # split the layouts by the number shown, and hope to win all until proven wrong
        seen, possible = 0, 0
        for row in range(start, end):
            seen |= shows[rows[row], first]
            possible += shows[rows[row], first] != 0
        work[0] -= 4 * size
        while seen and possible > to_beat:
            shown, top = seen & -seen, end
            seen -= shown
            for row in range(start, end):
                rows[top] = rows[row]
                top += shows[rows[row], first] == shown
            if top - end > 1:
                others = possible - (top - end)
                wins = _most_wins(shows, scratch, end, top, ~first, to_beat - others, depth + 1)
                possible = others + wins
        return possible

    key = 0
    for row in range(start, end):
        mixed = (rows[row] + 1) * 0x2545F4914F6CDD1D
        key += (mixed ^ mixed >> 29) * 0x3C79AC492BA7B653 ^ mixed >> 37
    slot = (key >> 20) & (len(memo) - 1)
    if memo[slot, 0] == key and (memo[slot, 1] > 0 or -memo[slot, 1] <= to_beat):
        return abs(memo[slot, 1])
    work[0] -= 100 + 10 * size
    if work[0] < 0:
        return 0

    safe, numbers = tallies[depth, 0], tallies[depth, 1]
    safe[:], numbers[:] = 0, 0
    for row in range(start, end):
        layout = rows[row]
        for cell in range(len(safe)):
            safe[cell] += shows[layout, cell] != 0
            numbers[cell] |= shows[layout, cell]
    for cell in range(len(safe)):
        if numbers[cell] & (numbers[cell] - 1) == 0:  # it tells nothing, so it can wait
            safe[cell] = 0

    best = 1
    while True:
        choice = int(safe.argmax())
        survivors, safe[choice] = int(safe[choice]), 0
        if survivors <= max(best, to_beat):
            best = max(best, survivors)
            break
        best = max(best, _most_wins(shows, scratch, start, end, choice, max(best, to_beat), depth))
        if survivors == size:  # a safe cell is never a mistake
            break
    memo[slot, 0], memo[slot, 1] = key, best if best > to_beat else -best
    return best


def winning_chances(
    shows: np.ndarray, choices: np.ndarray, slack: float, work: np.ndarray
) -> np.ndarray:
    """The chance of winning after opening each of the columns `choices` of `outcomes`.

    It is 0 for one that falls more than the share `slack` short of an earlier one, and NaN from
    the one at which the work ran out.
    """
    total, cells = shows.shape
    scratch = Scratch(
        rows=np.empty(total * (cells + 2) + 1, np.int64),
        tallies=np.empty((cells + 2, 2, cells), np.int16),
        memo=np.zeros((256 if total < 30 else 65_536, 2), np.int64),
        work=work,
    )
    scratch.rows[:total] = np.arange(total)
    chances, best = np.full(len(choices), np.nan), 0
    for index, choice in enumerate(choices.tolist()):
        to_beat = max(math.ceil(best * (1 - slack)) - 1, 0)
        wins = _most_wins(shows, scratch, 0, total, choice, to_beat, 0)
        if work[0] < 0:
            break
        chances[index], best = wins / total if wins > to_beat else 0, max(best, wins)
    return chances
