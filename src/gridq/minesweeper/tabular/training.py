"""Connects a table to a training run, and to a checkpoint's tensors."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import repeat
from math import inf, isqrt
from typing import Any

import torch

from gridq.errors import InputError
from gridq.minesweeper.rules import Board, Minesweeper
from gridq.minesweeper.tabular.agent import TableAgent
from gridq.minesweeper.tabular.table import QTable, Table, greedy_chance
from gridq.minesweeper.tabular.tuned import TunedTable
from gridq.seeds import derive_seed


def pack(table: QTable) -> dict[str, Any]:
    """The keys as text, and the finite values in order; a key tells where the -inf are."""
    finite = [value for values in table.q.values() for value in values if value > -inf]
    weights: dict[str, Any] = {
        "keys": " ".join(table.q),
        "values": torch.tensor(finite, dtype=torch.float64),
        "updates": torch.tensor([table.updates.get(key, 0) for key in table.q], dtype=torch.int32),
    }
    if table.symmetries:  # the keys alone would not show it
        weights["symmetries"] = True
    if isinstance(table, TunedTable) and table.tries:
        tries = [
            count
            for key, values in table.q.items()
            for value, count in zip(values, table.tries.get(key, repeat(0)), strict=False)
            if value > -inf
        ]
        weights["tries"] = torch.tensor(tries, dtype=torch.int32)
    return weights


def unpack(weights: dict[str, Any]) -> tuple[Table, dict[str, int]]:
    """The table, and how often each state was updated."""
    with _or_damaged():
        keys = weights["keys"].split()
        sizes = {key.count(".") + 1 for key in keys}
        if not (weights["values"].isfinite().all() and (sizes <= {9} or sizes == {25})):
            raise ValueError
        updates = dict(zip(keys, weights["updates"].tolist(), strict=True))
        return _by_window(keys, weights["values"], -inf), updates


def restore(table: QTable, weights: dict[str, Any]) -> None:
    """Fill an empty table from `pack`'s result."""
    table.q, table.updates = unpack(weights)
    if not table.q:
        return
    side = isqrt(len(next(iter(table.q.values()))))
    symmetries = bool(weights.get("symmetries"))
    if (side, symmetries) != (table.side, table.symmetries):
        raise InputError(
            f"the saved table needs table.window {side} and table.symmetries "
            f"{str(symmetries).lower()}, as those decide what its keys mean"
        )
    if isinstance(table, TunedTable) and table.average and "tries" in weights:
        with _or_damaged():
            if (weights["tries"] < 0).any():
                raise ValueError
            table.tries = _by_window(list(table.q), weights["tries"], 0)


def _by_window(keys: list[str], numbers: torch.Tensor, filler: float) -> dict[str, list[Any]]:
    """Deal `numbers` to the hidden cells of each key. The other cells get `filler`."""
    left = iter(numbers.tolist())
    return {key: [next(left) if x == "E" else filler for x in key.split(".")] for key in keys}


@contextmanager
def _or_damaged() -> Iterator[None]:
    try:
        yield
    except (KeyError, AttributeError, StopIteration, TypeError, ValueError) as error:
        raise InputError("the checkpoint's table is damaged") from error


class TableTraining:
    """A step is one game."""

    def __init__(
        self,
        table: QTable,
        board: Board,
        schedule: tuple[float, float, int],  # of `greedy_chance`
        seed: int,
        state: dict[str, Any] | None = None,
    ) -> None:
        self.table, self.board, self.schedule, self.seed = table, board, schedule, seed
        self.greedy = schedule[0]
        self.tally = dict.fromkeys(("moves", "games", "wins", "score"), 0)
        try:
            self.tally = {key: int(state["tally"][key]) if state else 0 for key in self.tally}
        except (KeyError, TypeError, ValueError) as error:
            raise InputError("the checkpoint is damaged: its 'resume' is incomplete") from error

    @property
    def moves(self) -> int:
        return self.tally["moves"]

    def step(self, number: int, progress: float) -> None:
        rng = self.table.rng
        rng.seed(derive_seed("table", self.seed, number))  # so there is no state to save
        self.greedy = greedy_chance(progress, *self.schedule)
        cells = self.board.cells
        order = rng.sample(range(cells), min(self.board.mines + 9, cells))
        game = Minesweeper(self.board, order, self.table.rewards)
        self.tally["moves"] += self.table.learn_from_game(game, self.greedy)
        self.tally["games"] += 1
        self.tally["wins"] += game.won
        self.tally["score"] += game.score

    def agent(self, seed: int) -> TableAgent:
        return TableAgent(self.table, seed)

    def weights(self) -> dict[str, Any]:
        return pack(self.table)

    def resume_state(self) -> dict[str, Any]:
        return {"tally": self.tally}

    def drain(self) -> dict[str, float]:
        tally = self.tally
        self.tally = dict.fromkeys(tally, 0) | {"moves": tally["moves"]}
        return {
            "train/score": tally["score"] / tally["games"],
            "train/win_rate": tally["wins"] / tally["games"],
            "train/epsilon": 1 - self.greedy,  # the chance of a random move, as for the networks
            "train/greedy_chance": self.greedy,
            "train/table_size": len(self.table.q),
        }
