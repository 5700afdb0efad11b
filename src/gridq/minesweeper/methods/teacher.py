"""The method `teacher`. It is supervised: a solver plays the training games and gives the targets.

They are exact risks and the worth of each close guess, free of the luck in a game's result. The
solver takes no part when the trained agent plays.
"""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gridq.errors import InputError
from gridq.learning.algorithm import Algorithm, Choice
from gridq.learning.policy import Output
from gridq.minesweeper.batched import window_sum
from gridq.minesweeper.methods.hindsight import FromMines, SureMoves
from gridq.minesweeper.rules import HIDDEN
from gridq.minesweeper.solvers.lookahead import Search
from gridq.protocols import Batch, Observation
from gridq.settings import needing

TEMPERATURE = 0.02  # a guess that is worth 2% less is e times less likely in the target
RISK_WEIGHT, FAR_WEIGHT = 10, 0.2  # of a cell's risk, and of that for one beside no number
# Games skip from guess to guess, but stop this often at an obvious safe cell, or a counted one.
STOP_OBVIOUS, STOP_COUNTED = 0.02, 0.2
EARLY, REPEATS = 4, 0.1  # boards with fewer cells open recur so often that this share will do


class Lesson(NamedTuple):
    action: int
    risk: np.ndarray  # (cells,), exact
    choice: np.ndarray  # (cells,) chances that sum to 1, or all 0 if there is nothing to choose


def lesson(board: np.ndarray, total: int) -> Lesson:
    """What the look-ahead makes of one (H, W) board."""
    search, choice = Search(board, total), np.zeros(board.size)
    if safe := search.safe_cells():
        return Lesson(safe[0], search.risks(), choice)
    guesses = search.guesses()
    # A fifty-fifty is played early only to get it over with, and an estimate is no teacher.
    if guesses.method in ("look-ahead", "end game") and guesses.scores[0] > 0:
        choice[guesses.cells] = (guesses.scores / guesses.scores[0]) ** (1 / TEMPERATURE)
        choice /= choice.sum()
    return Lesson(int(guesses.cells[0]), search.risks(), choice)


def sequel(
    board: np.ndarray, total: int, cell: int, numbers: np.ndarray, draws: list[float]
) -> np.ndarray:
    """The (H, W) cells open once the solver has gone on from `cell` to a guess or a drawn stop."""
    board, cells = board.copy(), [cell]
    for draw in draws:
        board.flat[cells] = numbers.flat[cells]
        search = Search(board, total)
        stop = STOP_OBVIOUS if search.cleared() else STOP_COUNTED
        if draw < stop or not (cells := search.safe_cells()):
            break
    return np.asarray(board != HIDDEN)


class Teaching(Algorithm):
    """A turn is one move and the safe moves that follow it."""

    recipe: Any

    def explore(self, observation: Observation, allowed: Tensor) -> Choice:
        boards, totals = observation
        lessons = zip(*map(lesson, boards.cpu().numpy(), totals.tolist()), strict=True)
        # Apple's GPUs have no float64, so the numbers shrink before they move.
        action, risk, choice = (
            torch.tensor(np.array(x), dtype=kind, device=boards.device)
            for x, kind in zip(lessons, (torch.long, torch.float, torch.float), strict=True)
        )
        wanted = ((~allowed).sum(dim=1) >= EARLY) | (self.data.noise(len(action)) < REPEATS)
        notes = {"risk": risk.nan_to_num(), "choice": choice, "wanted": wanted}
        return Choice(action, notes)

    warm_up = explore

    def turn(self, choose: Callable[[Observation, Tensor], Choice]) -> None:
        games: Any = self.data.games
        boards, totals = observation = games.observe()
        allowed = self.data.allowed(observation)
        action, notes = choose(observation, allowed)

        # The real numbers stand in for the game, which then opens all the cells in one step.
        mines, begun = games.state["mines"], ~allowed.all(dim=1)
        going = begun & ~mines.flatten(1).gather(1, action[:, None])[:, 0]
        seen, numbers = boards.cpu().numpy(), window_sum(mines).cpu().numpy()
        opened, draws = np.zeros(seen.shape, bool), self.data.noise(*allowed.shape).tolist()
        for n in going.nonzero()[:, 0].tolist():
            opened[n] = sequel(seen[n], int(totals[n]), int(action[n]), numbers[n], draws[n])
        step = games.step(action, torch.as_tensor(opened, device=boards.device))

        if games.board.first_click != "none":  # the solver does not know that it is safe
            notes["risk"] = notes["risk"] * begun[:, None]
        self.data.store(observation, action, step, notes | {"survived": step.won | ~step.done})

    def select(self, batch: Batch) -> Batch:
        """The half of the batch that has most to teach."""
        return batch.rows(batch.notes["wanted"].float().topk((len(batch.action) + 1) // 2).indices)

    def target(self, batch: Batch) -> Tensor:
        return batch.notes["choice"]

    def loss(self, batch: Batch, target: Tensor) -> Tensor:
        safe, win, drafts, _ = self.ask(batch.observation)
        legal = self.data.allowed(batch.observation)
        assert win is not None
        logits, exact = torch.stack([*drafts, safe]).float(), 1 - batch.notes["risk"]
        errors = F.binary_cross_entropy_with_logits(
            logits, exact.expand_as(logits), reduction="none"
        )
        errors = errors + exact.xlogy(exact) + (1 - exact).xlogy(1 - exact)  # 0 at its best
        near = window_sum(batch.observation[0] != HIDDEN).flatten(1) > 0
        risk_losses = (errors * legal * torch.where(near, 1, FAR_WEIGHT)).sum(dim=2).mean(dim=1)

        # Detached, so that the win value makes the choice and the risks stay true.
        ranks = F.logsigmoid(logits[-1].detach()) + F.logsigmoid(win.float())
        choice_loss = F.cross_entropy(ranks.masked_fill(~legal, -1e3) / TEMPERATURE, target)

        # The choice says only how cells differ. The level comes from how the game ended.
        played = win.gather(1, batch.action[:, None])[:, 0].float()
        errors = F.binary_cross_entropy_with_logits(played, batch.won.float(), reduction="none")
        win_loss = (errors * batch.ended * batch.notes["survived"]).mean()

        self.record(risk_loss=risk_losses[-1], choice_loss=choice_loss)
        weighted = RISK_WEIGHT * risk_losses.sum() + self.recipe.learning.win_weight * win_loss
        return weighted + choice_loss

    @classmethod
    def check_output(cls, output: Output) -> None:
        if output.win is None:
            raise InputError("teacher needs a network that returns a win value")

    @classmethod
    def note_bytes(cls, actions: int) -> int:
        return 8 * actions + 2


class Teacher(FromMines):
    supervised: ClassVar[type] = Teaching

    def unused(self) -> dict[str, str]:
        exploring = (f"exploration.{name}" for name in SureMoves.model_fields)
        return super().unused() | needing((False, "a method that plays its own games", *exploring))
