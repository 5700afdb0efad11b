"""`gridq.evaluate` and `gridq.compare`, which the commands of those names print."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from gridq import catalog, checkpoints
from gridq.adapter import as_player
from gridq.catalog import Loaded, Networks, Source
from gridq.display.progress import say
from gridq.errors import InputError
from gridq.evaluation import compare as paired
from gridq.evaluation import rollout, validation
from gridq.evaluation.lineup import line_up
from gridq.evaluation.tables import Row
from gridq.games import find_game
from gridq.settings import NeuralRecipe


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
    **boards: Any,
) -> Row:
    """Play unseen boards, and return what `gridq evaluate --json` prints.

    `agent` is a name, a checkpoint, a run's folder, `FILE.py:CLASS` or any object with `act`.
    `boards` are its game's options: `board` and `first_click`, or `puzzles` and `givens`.
    """
    if as_validated:
        if seed or any(each is not None for each in (games, opening, *boards.values())):
            raise InputError("--as-validated repeats the run's own games, so it takes no others")
        return _as_validated(agent, catalog.load(agent, 0, network, device))
    lineup = line_up([agent], boards, game, split, seed, network, device, opening)
    (player,), (task, count) = lineup.players, lineup.task(games, boards)
    result = rollout.evaluate(task, player.agent, count, player.name).summary()
    return result | {"source": player.source, **lineup.options_used()}


def _as_validated(source: Source, loaded: Loaded) -> Row:
    """The run's boards, groups and tie seed, and its quick way of playing."""
    recipe, agent = loaded.recipe, loaded.agent
    if recipe is None or not isinstance(source, str | Path):
        raise InputError(f"{loaded.name} was not trained, so it has no validation to repeat")
    task, processes = recipe.validation_task(), 1
    if isinstance(recipe, NeuralRecipe):
        quick = recipe.make_agent(agent.network, 0, quick=True)  # type: ignore[attr-defined]
        agent = as_player(quick, game=task.game)
        saved = checkpoints.load(catalog.find_checkpoint(source))
        processes = saved.get("processes", recipe.trainer.devices * recipe.trainer.num_nodes)
    result = rollout.new_result(task, loaded.agent, loaded.name)
    for rank in range(processes):
        agent.reseed(validation.tie_seed(loaded.steps))
        place = rank, processes, rollout.plays_on_cpu(agent)
        for boards in filter(None, validation.board_groups(recipe.validation.games, *place)):
            for outcome in task.play(agent, boards):
                result.add(outcome)
    return result.summary() | {"source": loaded.source, "split": "validation", "as_validated": True}


def compare(
    agents: Sequence[Source] = (),
    *,
    board: str | Sequence[str] | None = None,
    games: int | None = None,
    split: str = "test",
    seed: int = 0,
    game: str | None = None,
    network: Networks = None,
    device: str | None = None,
    opening: int | None = None,
    latest: bool = False,
    report: str | Path | None = None,
    on_players: Callable[[list[Loaded]], None] | None = None,
    on_rows: Callable[[list[Row]], None] | None = None,
    **boards: Any,
) -> dict[str, list[Row]]:
    """Play several agents on the same boards, and return what `gridq compare --json` prints.

    `report` is a folder for CSV, JSON and an HTML page. `on_players` is called before the games,
    and `on_rows` after those of each board.
    """
    if not isinstance(agents, list | tuple):
        raise InputError(f"compare takes a list of agents, not {agents!r:.80}")
    sources = list(agents) or catalog.default_agents(game and find_game(game).name)
    if latest or not agents:
        sources = [
            catalog.latest_or_shipped(each, bool(network)) if isinstance(each, str) else each
            for each in sources
        ]
    lineup = line_up(
        sources, boards | {"board": board}, game, split, seed, network, device, opening
    )
    players = paired.with_distinct_names(lineup.players)
    chosen = board if isinstance(board, list | tuple) else [] if board is None else [board]
    tasks = [
        lineup.task(games, boards | {"board": x}) for x in chosen or lineup.game.boards or [None]
    ]
    if report:
        Path(report).mkdir(parents=True, exist_ok=True)  # fail now, not after the games

    if on_players:
        on_players(players)
    kinds = [player.recipe and player.recipe.kind for player in players]
    baseline = kinds.index(lineup.game.baseline) if lineup.game.baseline in kinds else 0
    tables = []
    for task, count in tasks:
        rows = paired.compare(players, task, count, lineup.tie_seed, baseline)
        tables.append([row | lineup.options_used() for row in rows])
        if on_rows:
            on_rows(tables[-1])
    if report:
        from gridq.evaluation.report import write_report  # matplotlib is slow to import

        page = write_report(Path(report), players, tables, tasks[-1][0], seed)
        say(f"\nThe report is {page}")
    return {"results": [row for rows in tables for row in rows]}
