"""An environment's numbered episodes. A number stands for a seed of `reset`."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from gridq._support.user_env import registered
from gridq.envs.flat import FlatEnv, reset_seed, stacked
from gridq.errors import InputError
from gridq.evaluation.adapter import as_player
from gridq.evaluation.episodes import Episode, discount_of, returns_of
from gridq.protocols import Agent, Cell, Frame, Outcome


def make_task(
    split: str,
    seed: int,
    games: int | None,
    env: str | type | None = None,
    max_moves: int | None = None,
) -> "GymTask":
    if env is None:
        raise InputError("name the environment: --env ID or --env FILE.py:CLASS")
    if not (max_moves is None or (isinstance(max_moves, int) and max_moves > 0)):
        raise InputError(f"--max-moves is a whole number from 1, not {max_moves!r:.40}")
    return GymTask(registered(env), max_moves, split, seed)


class GymTask:
    game = "gym"
    values_mean = "Each cell is one action."

    def __init__(self, name: str, max_moves: int | None, split: str, seed: int = 0) -> None:
        self.name, self.split, self.seed = name, split, seed
        self.limit = max_moves
        with self._begun([0]) as (env,):  # so that a bad one is refused before anything is played
            self.limit = env.limit

    def describe(self, agent: Agent) -> dict[str, str]:
        return {"board": self.name, "rules": f"at most {self.limit:,} moves"}

    def play(self, agent: Agent, numbers: Sequence[int]) -> list[Outcome]:
        return [episode.outcome for episode in self._play(agent, numbers, None)]

    def episodes(self, agent: Agent, numbers: Sequence[int]) -> list[Episode]:
        """With the agent's values and the returns that followed, if those values are Q."""
        return self._play(agent, numbers, discount_of(agent))

    diagnose = episodes

    def _play(self, agent: Agent, numbers: Sequence[int], discount: float | None) -> list[Episode]:
        with self._begun(numbers) as envs:
            moves: dict[FlatEnv, list[tuple[float, float]]] = {env: [] for env in envs}
            while playing := [env for env in envs if not env.done]:
                answers = _ask(agent, playing, valued=discount is not None)
                for env, action, values in zip(playing, *answers, strict=True):
                    reward = env.step(action)
                    # What would have followed a cut is unknown, so its own value stands in.
                    moves[env].append((values[action], values[action] if env.cut else reward))
        episodes = []
        for env in envs:
            (values, rewards), outcome = np.transpose(moves[env]), Outcome(env.won, env.score, {})
            episodes.append(Episode(outcome, values, returns_of(rewards, discount or 0.0)))
        return episodes

    def replay(self, agent: Agent, number: int) -> Iterator[Frame]:
        with self._begun([number]) as (env,):
            move = 0
            while not env.done:
                (action,), (values,) = _ask(agent, [env], valued=True)
                move += 1
                yield _frame(env, f"move {move}", np.where(env.mask, values, np.nan), action)
                env.step(action)
            ending = "won" if env.won else "cut short" if env.cut else "over"
            yield _frame(env, ending, np.full(env.actions, np.nan), None)

    @contextmanager
    def _begun(self, numbers: Sequence[int]) -> Iterator[list[FlatEnv]]:
        with ExitStack() as opened:
            envs = [FlatEnv(self.name, self.limit) for _ in numbers]
            for env, number in zip(envs, numbers, strict=True):
                opened.enter_context(env.env)
                env.reset(reset_seed(self.split, self.seed, number))
            yield envs


def _ask(agent: Agent, envs: list[FlatEnv], valued: bool) -> tuple[list[int], np.ndarray]:
    """The N actions, and the (N, actions) values, which are NaN unless they are asked for."""
    player: Any = as_player(agent, game="gym")
    seen, mask = stacked(envs)
    actions = player.actions_for(seen, "counted from 0", mask=mask).tolist()
    if not valued:
        return actions, np.full(mask.shape, np.nan)
    return actions, player.values_for("values", seen, mask.shape[1], mask=mask)


def _frame(env: FlatEnv, caption: str, values: np.ndarray, action: int | None) -> Frame:
    """A board that has an action for each cell, or else a row of the actions."""
    caption, shape = f"{caption}, score {env.score:g}", env.space.shape or ()
    if len(shape) == 2 and env.inputs == env.actions:
        width, texts = shape[1], [f"{x:.2g}" for x in env.seen]
    else:
        width, texts = env.actions, list(map(str, range(env.actions)))
        caption += ", sees " + " ".join(f"{x:.2g}" for x in env.seen) if env.inputs <= 16 else ""
    cells = [Cell(text, float(value)) for text, value in zip(texts, values, strict=True)]
    rows = [cells[start : start + width] for start in range(0, len(cells), width)]
    return Frame(rows, caption, None if action is None else divmod(action, width))
