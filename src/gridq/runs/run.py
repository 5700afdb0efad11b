"""A run's ledger: how far it has come, its curves, and whether a validation is due."""

from dataclasses import asdict
from typing import Any

from gridq._support.folders import RunFolders
from gridq.checkpoints import Progress
from gridq.runs.claim import Claim
from gridq.settings import Recipe

CURVES = [
    f"{split}/{x}" for split in ("train", "val") for x in ("score", "win_rate", "cells_filled")
]
CURVES += ["train/episodes", "train/stage"]
MOST_POINTS = 2000  # per training curve in a checkpoint; TensorBoard gets them all


def share_validated(recipe: Recipe, progress: Progress) -> float:
    """The share of the budget that had been used at the latest validation."""
    counts = progress.validated_steps, progress.validated_seconds, progress.validated_episodes
    return recipe.budget.used(*counts)


class Run:
    """Every process has one, and only the first has `folders`."""

    def __init__(
        self,
        name: str,
        recipe: Recipe,
        overridden: list[str],
        saved: dict[str, Any] | None = None,
        init: str | None = None,
    ) -> None:
        self.name, self.recipe, self.overridden = name, recipe, overridden
        self.folders: RunFolders | None = None
        self.claim: Claim | None = None
        self.has_saved = False
        self.init = init  # the agent that it started from
        self.origin: dict[str, str] | None = {}  # digests of that and of the user's code
        self.progress = Progress()
        self.history: dict[str, list[list[float]]] = {}
        # The last scalars and their move count: a resume purges that step from TensorBoard.
        self.latest: dict[str, Any] = {"moves": -1}
        self.stopped_by = 0  # the signal that all processes agreed to stop for
        if saved:
            self.take_up(saved)

    def take_up(self, saved: dict[str, Any]) -> None:
        """Go on from a `last.ckpt`. An earlier release's has no `origin`."""
        self.has_saved, self.init, self.origin = True, saved.get("init"), saved.get("origin")
        self.progress, self.history = Progress(**saved["progress"]), saved["history"]
        self.latest = saved["resume"]["latest"]

    def _repr_html_(self) -> str:
        """A notebook shows a run as its curves."""
        from gridq.tools.results.notebook import run_html

        return run_html(f"{self.name}: {self.progress.steps:,} steps", self.history, self.init)

    def release(self) -> None:
        if self.claim:
            self.claim.release()
        self.claim = None

    @property
    def used(self) -> float:
        progress = self.progress
        return self.recipe.budget.used(progress.steps, progress.seconds, progress.episodes)

    def validation_due(self) -> bool:
        """Before the first step, and whenever another of the budget's equal shares is used."""
        if not (self.progress.steps or "val/score" in self.history):
            return True
        then, times = share_validated(self.recipe, self.progress), self.recipe.validation.times
        return int(self.used * times + 1e-9) > int(then * times + 1e-9)

    def record(self, scalars: dict[str, float]) -> None:
        for tag in CURVES:
            if tag in scalars:
                curve = self.history.setdefault(tag, [])
                if len(curve) >= MOST_POINTS and tag.startswith("train/"):
                    del curve[1::2]
                curve.append([self.progress.moves, scalars[tag]])
        earlier = self.latest["scalars"] if self.latest["moves"] == self.progress.moves else {}
        self.latest = {"moves": self.progress.moves, "scalars": earlier | scalars}

    def validated(self, win_rate: float) -> bool:
        """Note a validation, and say whether its agent is the one to keep.

        Its figures are in `history` already. A game with no wins has a `win_rate` below 0.
        """
        progress = self.progress
        progress.validated_steps, progress.validated_seconds = progress.steps, progress.seconds
        progress.validated_episodes = progress.episodes
        if not progress.steps:  # this run has learned nothing yet
            return False
        how = self.recipe.validation.keep
        if how == "score" or (how == "best" and max(win_rate, progress.best_win_rate) < 0):
            scores = [score for moves, score in self.history["val/score"] if moves]
            keep = scores[-1] >= max(scores)
        else:
            keep = win_rate >= progress.best_win_rate or how == "last"
        if keep:
            progress.best_win_rate = win_rate
        return keep

    def contents(self) -> dict[str, Any]:
        """What every checkpoint holds beside its weights."""
        known = {"init": self.init, "origin": self.origin}
        return {
            "name": self.name,
            "config": self.recipe.model_dump(),
            "progress": asdict(self.progress),
            "history": self.history,
        } | {key: value for key, value in known.items() if value is not None}
