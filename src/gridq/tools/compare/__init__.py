"""`gridq.compare`, which the command of that name prints."""

from collections.abc import Callable, Sequence
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any

from gridq import catalog
from gridq.catalog import Loaded, Networks, Source
from gridq.display.notebook import Shown
from gridq.display.progress import say
from gridq.errors import InputError
from gridq.games import Game, find_game
from gridq.protocols import Task
from gridq.tools.compare.boards import Contest, hold_contest, with_distinct_names
from gridq.tools.compare.methods import load_sweeps
from gridq.tools.marking import submissions
from gridq.tools.marking.isolation import Isolation
from gridq.tools.players import set_up, with_optimum
from gridq.tools.results.notebook import tables_html
from gridq.tools.results.sweeps import is_sweep
from gridq.tools.results.tables import Row, agents_table, board_tables, interval_note

SECONDS, MOST_SECONDS = 60, 10**6  # for an agent from a file: for 1,000 games, and at most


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
    series: bool = False,
    time_limit: float | None = None,
    on_players: Callable[[list[Loaded]], None] | None = None,
    on_rows: Callable[[list[Row]], None] | None = None,
    **boards: Any,
) -> dict[str, list[Row]]:
    """Play several agents, or the methods of sweeps, on the same boards, as `gridq compare` does.

    Args:
        agents: a list of anything that `gridq.evaluate` plays, and of sweeps' folders. In a sweep,
            the seeds of one setting are one method, and each run plays with its last.ckpt. The
            default is the game's usual agents, each as your latest run if you have one.
            Each `FILE.py:CLASS` plays in a process of its own, and FILE may have a `*` in it.
        board: a Minesweeper board, or a list of them. The default is 5x5/3, 7x7/5 and beginner,
            or for sweeps, the boards that they validated on.
        games: how many each agent, or each run, plays on each board. The default is 1,000.
        split: "test" for a figure to report, or "validation" to choose between agents.
        seed: picks the boards, and breaks the agents' ties.
        game: the game of agents that do not name their own, or of the default agents.
        network: your own class or `FILE.py:CLASS`, or a list of them. Single agents take them in
            order, and a sweep's runs by the class's name.
        device: where networks play: "cpu" (the default), "cuda", "cuda:N", "mps" or "auto".
        opening: a Sudoku network varies its moves until the board has this many digits.
        latest: a config's name means your latest run of it, if you have one.
        report: a folder for an HTML page, LaTeX tables, PDF figures, CSV and JSON.
        series: also play Minesweeper boards of five sizes and of five densities of mines.
        time_limit: the seconds that an agent from a file may take on each kind of board. The
            default is 60, and more in proportion for more than 1,000 games.
        on_players: called with the loaded agents, before the games.
        on_rows: called with each board's rows, after its games.
        **boards: the game's other options, as in `gridq.evaluate`.

    Returns:
        The dictionary that `--json` prints. Its "results" are one row for each agent on each
        board, with the paired `difference` in win rate and `score_difference` from the `baseline`.
        On a board that is small enough for perfect play, the last row is `minesweeper-optimal`.
        With a sweep, a row is a method, and also has its `runs`, how many more `failed`,
        `probability_of_improvement` and `iqm`, which is None under four runs. A figure's 95%
        interval is under the same name with `_ci`. An agent from a file that fails has an `error`
        in place of figures, as has a method whose runs all failed. The rows of a series are
        under "series".
    """
    agents = [agents] if is_sweep(agents) else agents  # type: ignore[list-item]
    if not isinstance(agents, list | tuple):
        raise InputError(f"compare takes a list of agents, not {agents!r:.80}")
    sources = list(submissions.expanded(agents))
    sources = sources or list(catalog.default_agents(game and find_game(game).name))
    if latest or not agents:
        sources = [
            catalog.latest_or_shipped(each, bool(network)) if isinstance(each, str) else each
            for each in sources
        ]
    with Isolation(_seconds(time_limit), submissions.files_of(sources)) as isolation:
        entrants, network, groups = load_sweeps(sources, network, device)
        entrants = submissions.load_submissions(entrants, isolation)
        loaded = catalog.load_all(entrants, 0, network, device)
        options = boards | {"board": board}
        loaded, game = submissions.with_one_game(loaded, game, options)
        setup = set_up(loaded, options, game, split, seed, opening=opening)
        players = with_distinct_names(setup.players)
        tasks = [setup.task(games, x) for x in _boards_to_play(players, setup.game, board, boards)]
        last, last_count = tasks[-1]
        variations = last.variations() if series and hasattr(last, "variations") else {}
        if series and not variations:
            raise InputError(f"{setup.game.name.title()} has no --series of boards")
        if report:
            from gridq.tools import report as reports  # matplotlib is slow to import

            reports.check_report_folder(report, [*sources, *boards.values()])

        if on_players:
            on_players(players)
        usual = (x.name for x in players if x.recipe and x.recipe.kind == setup.game.baseline)
        baseline = next(usual, "")

        def play(entrants: list[Loaded], task: Task, count: int, **more: Any) -> Contest:
            isolation.seconds = _seconds(time_limit, count)
            contest = hold_contest(entrants, task, count, setup.tie_seed, baseline, groups)
            rows = [more | row | setup.options_used() for row in contest.rows]
            if on_rows:
                on_rows(rows)
            return contest._replace(rows=rows)

        contests = [play(with_optimum(players, task), task, count) for task, count in tasks]
        # A series has boards beyond the reach of perfect play.
        able = contests[-1].results.keys() - {getattr(last, "optimal_agent", "")}
        varied = [
            play(
                [player for player in players if player.name in able],
                task,
                last_count,
                series=axis,
                x=x,
            )
            for axis, along in variations.items()
            for x, task in along.items()
            if able
        ]
        results = {"results": [row for each in contests for row in each.rows]}
        results |= {"series": [row for each in varied for row in each.rows]} if series else {}
        if report:
            page = reports.write_report(Path(report), players, contests, varied, setup.tie_seed)
            say(f"\nThe report is {page}")
    shown = [x for each in contests + varied for x in board_tables(each.rows, each.title)]
    note = interval_note(results["results"])
    return Shown(results, partial(tables_html, [agents_table(players), *shown], note))


def _seconds(time_limit: float | None, games: int = 0) -> float:
    if time_limit is None:
        return SECONDS * max(games / 1000, 1)
    if isinstance(time_limit, bool) or not (
        isinstance(time_limit, Real) and 0 < time_limit <= MOST_SECONDS
    ):
        raise InputError(
            f"--time-limit is seconds, above 0 and up to {MOST_SECONDS:,}, not {time_limit!r:.40}"
        )
    return float(time_limit)


def _boards_to_play(
    players: list[Loaded], game: Game, board: str | Sequence[str] | None, options: dict[str, Any]
) -> list[dict[str, Any]]:
    """The game's options for each board. By default, sweeps play their validation's kind."""
    given = {name: value for name, value in options.items() if value is not None}
    usual = [x.recipe.task_options() for x in players if x.runs and x.recipe]
    if given:  # the user's options replace theirs, which might not go with them, but for the size
        usual = [{key: x[key] for key in ("board", *game.as_trained) if key in x} for x in usual]
    named = board if isinstance(board, list | tuple) else [] if board is None else [board]
    chosen = [
        each | given | ({} if name is None else {"board": name})
        for each in usual or [{}]
        for name in named or ([None] if usual else game.boards or [None])
    ]
    return [each for at, each in enumerate(chosen) if each not in chosen[:at]]
