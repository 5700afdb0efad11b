"""`gridq.evaluate`, which the command of that name prints."""

from functools import partial
from math import inf
from pathlib import Path
from typing import Any

from gridq import catalog, checkpoints
from gridq._support.user_env import registered
from gridq.catalog import Loaded, Networks, Source
from gridq.config.stages import stages_of
from gridq.display.notebook import Shown, html_table
from gridq.errors import InputError
from gridq.evaluation import rollout, validation
from gridq.evaluation.adapter import as_player
from gridq.evaluation.diagnosis import diagnosis
from gridq.settings import NeuralRecipe
from gridq.tools.diagnose import episodes_of
from gridq.tools.players import set_up, title_of
from gridq.tools.results.sweeps import begun_runs, is_sweep
from gridq.tools.results.tables import Row
from gridq.tools.results.wording import result_figures

MOST_DIAGNOSED = 20_000  # games
USUAL_LAYOUTS = 5000  # up to so many, all are played unless the user says how many games


def evaluate(
    agent: Source,
    *,
    games: int | None = None,
    split: str = "test",
    seed: int = 0,
    game: str | None = None,
    network: Networks = None,
    device: str | None = None,
    opening: int | None = None,
    as_validated: bool = False,
    diagnose: bool = False,
    **boards: Any,
) -> Row:
    """Play one agent on test boards, as `gridq evaluate` does.

    Args:
        agent: a name from `gridq agents`, a checkpoint, a run's folder (its best.ckpt),
            `FILE.py:CLASS`, or any object with `act`.
        games: how many to play. The default is 1,000, or all the puzzles of a file.
        split: "test" for a figure to report, or "validation" to choose between agents.
        seed: picks the boards, and breaks the agent's ties.
        game: the game of an agent that does not name its own, such as "sudoku".
        network: your own class, or `FILE.py:CLASS`, if the agent was trained with one.
        device: where a network plays: "cpu" (the default), "cuda", "cuda:N", "mps" or "auto".
        opening: a Sudoku network varies its moves until the board has this many digits.
        as_validated: repeat the run's own validation exactly, in place of other boards.
        diagnose: also measure its values against the returns that followed, and its moves
            against the best ones. docs/experiments.md explains the figures.
        **boards: the game's options. Minesweeper has `board` ("beginner", "intermediate",
            "expert" or "ROWSxCOLUMNS/MINES"), `first_click` ("safe", "zero" or "none") and
            `no_guess` (True for boards that logic alone clears). Sudoku has `grid` (such as "6x6"
            or "9x9/diagonal"), and `puzzles` (a file, or "generated") or `givens` (a number of
            random digits); without these two, its boards are empty. A gym-dqn agent has `env` (a
            Gymnasium id, a class or `FILE.py:CLASS`) and `max_moves`. Your own game has its own.

    Returns:
        The dictionary that `--json` prints, with `win_rate` and `mean_score`. Each has its 95%
        interval under the same name with `_ci`. An environment with no `is_success` has no wins.
    """
    if is_sweep(agent) and begun_runs(Path(str(agent))):
        raise InputError(f"{agent} is a sweep of several runs: give it to compare")
    if as_validated:
        if diagnose:
            raise InputError(
                "--diagnose plays games of its own, so it cannot go with --as-validated"
            )
        if env := boards.pop("env", None):  # a user's own must be given again
            registered(env)
        if seed or any(each is not None for each in (games, opening, *boards.values())):
            raise InputError("--as-validated repeats the run's own games, so it takes no others")
        result = _as_validated(agent, catalog.load(agent, 0, network, device))
        return Shown(result, partial(_html, result, result["board"]))
    setup = set_up([agent], boards, game, split, seed, network, device, opening)
    (player,), (task, count) = setup.players, setup.task(games, boards)
    result = rollout.evaluate(task, player.agent, count, player.name).summary()
    result |= {"source": player.source, **setup.options_used()}
    if diagnose:
        player.agent.reseed(setup.tie_seed)  # so that it plays the same games again
        count = min(count, MOST_DIAGNOSED)
        whole = getattr(task, "layouts", inf) <= (count if games else USUAL_LAYOUTS)
        episodes, every_layout = episodes_of(player, task, range(count), boards, whole)
        optimum = task.optimum() if hasattr(task, "optimum") else None
        result |= diagnosis(episodes, optimum, every_layout)
    return Shown(result, partial(_html, result, title_of(task, player.agent)))


def _html(result: Row, board: str) -> str:
    caption = f"{result['agent']} ({result['source']}) on {board}, rules: {result['rules']}"
    return html_table(caption, ["measure", "value"], result_figures(result))


def _as_validated(source: Source, loaded: Loaded) -> Row:
    """The run's boards, groups and tie seed, and its quick way of playing."""
    recipe, agent = loaded.recipe, loaded.agent
    if recipe is None or not isinstance(source, str | Path):
        raise InputError(f"{loaded.name} was not trained, so it has no validation to repeat")
    task, processes = recipe.validation_task(), 1
    if isinstance(recipe, NeuralRecipe):
        saved = checkpoints.load(catalog.find_checkpoint(source))
        stage = stages_of(recipe)[saved["progress"]["stage"]]
        quick = stage.make_agent(agent.network, 0, quick=True)  # type: ignore[attr-defined]
        agent = as_player(quick, game=task.game)
        processes = saved.get("processes", recipe.trainer.devices * recipe.trainer.num_nodes)
    result = rollout.new_result(task, loaded.agent, loaded.name)
    for rank in range(processes):
        agent.reseed(validation.tie_seed(loaded.steps))
        place = rank, processes, rollout.plays_on_cpu(agent)
        groups = validation.board_groups(recipe.validation.games, *place)
        for boards in filter(None, (validation.among(task, each) for each in groups)):
            for outcome in task.play(agent, boards):
                result.add(outcome)
    return result.summary() | {"source": loaded.source, "split": "validation", "as_validated": True}
