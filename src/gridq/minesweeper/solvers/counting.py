"""Counting a position's layouts in microseconds, for a search that does it hundreds of times.

This is the method of exact.py a second time, because the look-ahead needs speed above all. Numba
has no whole numbers of any size, so this count is in floating point, and its tables have fixed
limits. Past them it says "too hard", and the search asks exact.py, which is slower but takes wider
positions and names the number that makes a position impossible. The tests hold the two together.

It has no deadline: each count is charged to `work`, a one-element array, and gives up when that
runs out.

A `state` is the flat board with a border of one cell, so a row is `stride` cells long. An open
cell holds the mines that it still needs among its UNKNOWN neighbours.
"""

import math
from typing import NamedTuple

import numpy as np

from gridq._support.compiled import compiled

UNKNOWN = -1
SETTLED = -2  # a mine, the border, or a number with no unknown neighbour
CLEAR = -3  # proven safe, but not yet opened

SLOTS = 15  # numbers that can be partly decided at once: their needs take 4 bits each of a key
CAPACITIES = (512, 8192, 131_072)  # edges; nearly every count fits the first
WAYS = np.array([[math.comb(cells, mines) for mines in range(9)] for cells in range(9)], float)
TINY, NEARLY_ONE = 1e-300, math.nextafter(1, 0)  # rounding stops here, as 0 and 1 are proofs


class Count(NamedTuple):
    """A layout is a path through a graph that decides one group of cells at each step."""

    log_layouts: float  # -inf if the position is impossible, NaN if it is too hard
    risks: np.ndarray  # like `state`; 0 or 1 only if proven, and 0 where it is not UNKNOWN
    cells: np.ndarray  # the unknown cells, group by group; the last group touches no number
    starts: np.ndarray  # where each group begins in `cells`
    edges: np.ndarray  # rows of: node before, node after, group, mines in the group
    at: np.ndarray  # `onward[at[node] + used]` weighs the ways to finish from a node ...
    onward: np.ndarray  # ... that was reached with `used` mines


@compiled
def around(stride: int) -> tuple[int, ...]:
    """The steps from a cell to its eight neighbours."""
    return (-stride - 1, -stride, -stride + 1, -1, 1, stride - 1, stride, stride + 1)


@compiled
def decide(state: np.ndarray, stride: int, cell: int, mine: bool) -> None:
    """Mark a cell as safe, or as a mine that the numbers round it no longer need."""
    state[cell] = SETTLED if mine else CLEAR
    if mine:
        for step in around(stride):
            if state[cell + step] > 0:
                state[cell + step] -= 1


@compiled
def unknown_beside(state: np.ndarray, stride: int, cell: int) -> int:
    found = 0
    for step in around(stride):
        found += state[cell + step] == UNKNOWN
    return found


@compiled
def can_be_mine(state: np.ndarray, stride: int, cell: int) -> bool:
    """False if a number beside it has all its mines already."""
    met = 0
    for step in around(stride):
        met += state[cell + step] == 0
    return not met


@compiled
def deduce(state: np.ndarray, stride: int, mines: int) -> int:
    """Apply what single numbers prove. Returns the mines left, or -1 on a contradiction."""
    changed = True
    while changed:
        changed = False
        for cell in range(len(state)):
            if state[cell] < 0:
                continue
            need, room = state[cell], unknown_beside(state, stride, cell)
            if need > room:
                return -1
            if need == 0 or need == room:
                for step in around(stride):
                    if state[cell + step] == UNKNOWN:
                        if need and not can_be_mine(state, stride, cell + step):
                            return -1
                        decide(state, stride, cell + step, need > 0)
                        changed = True
                mines -= need
                state[cell] = SETTLED
    return mines


@compiled
def settle(state: np.ndarray, stride: int, mines: int, counted: Count) -> int:
    """Apply what a count proves. Returns the mines left."""
    for cell in counted.cells:
        if counted.risks[cell] == 0 or counted.risks[cell] == 1:
            decide(state, stride, cell, counted.risks[cell] == 1)
            mines -= counted.risks[cell] == 1
    return mines


@compiled
def _groups(state: np.ndarray, stride: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`Count.cells`, `Count.starts`, and each number's room: its unknown neighbours.

    The number that is nearest to done is finished first, so that few are begun at a time.
    """
    room = np.zeros(len(state), np.int8)
    touches = np.zeros(len(state), np.int32)  # a bit for each number, unique within 5x5 cells
    numbers, total = np.empty(len(state), np.int64), 0
    for cell in range(len(state)):
        if state[cell] >= 0:
            numbers[total], total = cell, total + 1
            bit = 1 << (cell // stride % 5 * 5 + cell % stride % 5)
            for step in around(stride):
                if state[cell + step] == UNKNOWN:
                    room[cell] += 1
                    touches[cell + step] |= bit

    left = room.copy()
    cells, placed = np.empty(len(state), np.int64), 0
    starts, groups = np.empty(len(state), np.int64), 0
    begun = np.empty(total + 1, np.int64)
    for first in numbers[:total]:
        begun[0], waiting = first, 1
        while waiting:
            best = 0
            for index in range(waiting):
                if left[begun[index]] < left[begun[best]]:
                    best = index
            number = begun[best]
            if left[number] == 0:
                begun[best], waiting = begun[waiting - 1], waiting - 1
                continue
            starts[groups], groups, same = placed, groups + 1, 0
            for step in around(stride):
                cell = number + step
                if touches[cell] > 0 and (same == 0 or touches[cell] == same):
                    same, touches[cell] = touches[cell], -1
                    cells[placed], placed = cell, placed + 1
            for step in around(stride):
                beside = cells[placed - 1] + step
                if state[beside] >= 0:
                    if left[beside] == room[beside] and beside != first:
                        begun[waiting], waiting = beside, waiting + 1
                    left[beside] -= placed - starts[groups - 1]
    starts[groups] = placed
    for cell in range(len(state)):
        if state[cell] == UNKNOWN and touches[cell] == 0:
            cells[placed], placed = cell, placed + 1
    starts[groups + 1] = placed
    return cells[:placed], starts[: groups + 2], room


@compiled
def _graph(
    state: np.ndarray,
    stride: int,
    cells: np.ndarray,
    starts: np.ndarray,
    room: np.ndarray,
    capacity: int,
) -> tuple[np.ndarray, int]:
    """`Count.edges` and the number of nodes: 0 if there is no path, -1 past `capacity` edges.

    A node stands for the needs of the numbers that are partly decided.
    """
    edges, made = np.empty((capacity, 4), np.int32), 0
    keys, table = np.empty(capacity + 1, np.int64), np.zeros(2 * capacity, np.int32)
    keys[0], layer, nodes = 0, 0, 1
    left, shifts, taken = room.copy(), np.empty(len(state), np.int64), 0
    touched = np.empty(8, np.int64)
    for group in range(len(starts) - 2):
        size, count, new_needs, ones = starts[group + 1] - starts[group], 0, 0, 0
        for step in around(stride):
            number = cells[starts[group]] + step
            if state[number] >= 0:
                if left[number] == room[number]:
                    shift = 0
                    while shift < 4 * SLOTS and taken >> shift & 1:
                        shift += 4
                    if shift == 4 * SLOTS:
                        return edges[:0], -1
                    shifts[number], taken = shift, taken | 1 << shift
                    new_needs += int(state[number]) * (1 << shift)
                left[number] -= size
                ones += 1 << shifts[number]
                touched[count], count = number, count + 1

        next_layer = nodes
        for node in range(layer, next_layer):
            needs, fewest, most = keys[node] + new_needs, 0, size
            for index in range(count):
                need = needs >> shifts[touched[index]] & 15
                fewest, most = max(fewest, need - left[touched[index]]), min(most, need)
            for here in range(fewest, most + 1):
                if made == capacity:
                    return edges[:0], -1
                key = needs - here * ones
                slot = (key * 0x2545F4914F6CDD1D >> 44) & (len(table) - 1)
                while table[slot] >= next_layer and keys[table[slot]] != key:
                    slot = (slot + 1) & (len(table) - 1)
                if table[slot] < next_layer:  # free, or left over from an earlier layer
                    keys[nodes], table[slot], nodes = key, nodes, nodes + 1
                edges[made, 0], edges[made, 1] = node, table[slot]
                edges[made, 2], edges[made, 3] = group, here
                made += 1
        if nodes == next_layer:
            return edges[:0], 0
        layer = next_layer
        for index in range(count):
            if left[touched[index]] == 0:
                taken -= 1 << shifts[touched[index]]
    return edges[:made], nodes


@compiled
def count(state: np.ndarray, stride: int, mines: int, work: np.ndarray) -> Count:
    """Count the layouts of `mines` mines on the unknown cells."""
    cells, starts, room = _groups(state, stride)
    for capacity in CAPACITIES:
        edges, nodes = _graph(state, stride, cells, starts, room, capacity)
        work[0] -= 4 * len(state) + 20 * (capacity if nodes < 0 else len(edges))
        if nodes >= 0 or work[0] < 0:
            break

    low, high = np.empty(max(nodes, 1), np.int64), np.zeros(max(nodes, 1), np.int64)
    low[0], low[1:] = 0, len(state)
    for edge in range(len(edges)):
        before, after, here = edges[edge, 0], edges[edge, 1], edges[edge, 3]
        low[after] = min(low[after], low[before] + here)
        high[after] = max(high[after], high[before] + here)
        work[0] -= 2 * (high[before] - low[before] + 1)
    risks, at, stored = np.zeros(len(state)), np.empty(len(low), np.int64), 0
    if nodes <= 0 or work[0] < 0:
        return Count(-np.inf if nodes == 0 else np.nan, risks, cells, starts, edges, at, risks)
    for node in range(nodes):
        at[node], stored = stored - low[node], stored + high[node] - low[node] + 1

    ways_to, onward = np.zeros(stored), np.zeros(stored)
    ways_to[0] = 1
    for edge in range(len(edges)):
        before, after, group, here = edges[edge, 0], edges[edge, 1], edges[edge, 2], edges[edge, 3]
        ways = WAYS[starts[group + 1] - starts[group], here]
        for used in range(low[before], high[before] + 1):
            ways_to[at[after] + used + here] += ways * ways_to[at[before] + used]

    # The ways to lay the other mines outside, relative to the first, as they outgrow a float.
    laid, spared = np.zeros(len(starts) - 1), np.zeros(len(starts) - 1)
    last, outside, ways, total = nodes - 1, starts[-1] - starts[-2], 1.0, 0.0
    fewest = max(low[last], mines - outside)
    for used in range(fewest, min(high[last], mines) + 1):
        rest, mass = mines - used, ways * ways_to[at[last] + used]
        onward[at[last] + used], total = ways, total + mass
        laid[-1] += rest * mass
        spared[-1] += (outside - rest) * mass
        ways = max(ways * (rest / (outside - rest + 1)), TINY)
    if not 0 < total < 1e300:
        return Count(-np.inf if total == 0 else np.nan, risks, cells, starts, edges, at, onward)

    for edge in range(len(edges) - 1, -1, -1):
        before, after, group, here = edges[edge, 0], edges[edge, 1], edges[edge, 2], edges[edge, 3]
        size, mass = starts[group + 1] - starts[group], 0.0
        for used in range(low[before], high[before] + 1):
            ways = WAYS[size, here] * onward[at[after] + used + here]
            onward[at[before] + used] += ways
            mass += ways * ways_to[at[before] + used]
        laid[group] += here * mass
        spared[group] += (size - here) * mass
    for group in range(len(laid)):
        if starts[group] < starts[group + 1]:
            if not np.isfinite(laid[group] + spared[group]):  # a dead end outgrew a float
                return Count(np.nan, risks, cells, starts, edges, at, onward)
            risk = laid[group] / (laid[group] + spared[group])
            if laid[group] > 0 and spared[group] > 0:
                risk = min(max(risk, TINY), NEARLY_ONE)
            for index in range(starts[group], starts[group + 1]):
                risks[cells[index]] = risk
    rest = mines - fewest
    first = math.lgamma(outside + 1) - math.lgamma(rest + 1) - math.lgamma(outside - rest + 1)
    return Count(math.log(total) + first, risks, cells, starts, edges, at, onward)
