"""Connects the reference table to a training run, and to a checkpoint's tensors."""

import random
from math import inf
from typing import Any

import torch

from gridq.errors import InputError
from gridq.minesweeper.agents import TableAgent
from gridq.minesweeper.rules import DEFAULT_REWARDS, Board, Minesweeper, Rewards
from gridq.minesweeper.tabular.settings import TableSettings
from gridq.minesweeper.tabular.table import QTable, Table, first_values, greedy_chance
from gridq.seeds import derive_seed


def pack(table: QTable) -> dict[str, Any]:
    """The keys as text, and the finite values in order; a key tells where the -inf are."""
    finite = [value for values in table.q.values() for value in values if value > -inf]
    return {
        "keys": " ".join(table.q),
        "values": torch.tensor(finite, dtype=torch.float64),
        "updates": torch.tensor([table.updates.get(key, 0) for key in table.q], dtype=torch.int32),
    }


def unpack(weights: dict[str, Any]) -> tuple[Table, dict[str, int]]:
    """The table, and how often each state was updated."""
    try:
        keys, finite = weights["keys"].split(), iter(weights["values"].tolist())
        if not (weights["values"].isfinite().all() and all(key.count(".") == 8 for key in keys)):
            raise ValueError
        q = {key: [-inf if zero else next(finite) for zero in first_values(key)] for key in keys}
        return q, dict(zip(keys, weights["updates"].tolist(), strict=True))
    except (KeyError, AttributeError, StopIteration, TypeError, ValueError) as error:
        raise InputError("the checkpoint's table is damaged") from error


def table_agent(weights: dict[str, Any], seed: int) -> TableAgent:
    q, updates = unpack(weights)
    agent = TableAgent(q, seed)
    agent.table.updates = updates
    return agent


class TableTraining:
    """A step is one game."""

    def __init__(
        self,
        settings: TableSettings,
        board: Board,
        seed: int,
        weights: dict[str, Any] | None = None,
        state: dict[str, Any] | None = None,
        rewards: Rewards = DEFAULT_REWARDS,
    ) -> None:
        self.settings, self.board, self.seed, self.rewards = settings, board, seed, rewards
        self.table = QTable(random.Random(), settings.learning_rate, settings.gamma)
        self.greedy = settings.greedy_start
        self.tally = dict.fromkeys(("moves", "games", "wins", "score"), 0)
        if weights:
            self.table.q, self.table.updates = unpack(weights)
        try:
            self.tally = {key: int(state["tally"][key]) if state else 0 for key in self.tally}
        except (KeyError, TypeError, ValueError) as error:
            raise InputError("the checkpoint is damaged: its 'resume' is incomplete") from error

    @property
    def moves(self) -> int:
        return self.tally["moves"]

    def step(self, number: int, progress: float) -> None:
        settings, rng = self.settings, self.table.rng
        rng.seed(derive_seed("table", self.seed, number))  # so there is no state to save
        self.greedy = greedy_chance(
            progress, settings.greedy_start, settings.greedy_increase, settings.greedy_stages
        )
        cells = self.board.cells
        order = rng.sample(range(cells), min(self.board.mines + 9, cells))
        game = Minesweeper(self.board, order, self.rewards)
        self.tally["moves"] += self.table.learn_from_game(game, self.greedy)
        self.tally["games"] += 1
        self.tally["wins"] += game.won
        self.tally["score"] += game.score

    def agent(self, seed: int) -> TableAgent:
        return TableAgent(self.table.q, seed)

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
