"""The agents of a comparison that come from files. Any of them may be broken."""

from collections.abc import Iterator, Sequence
from glob import glob, has_magic
from pathlib import Path
from statistics import multimode
from types import SimpleNamespace
from typing import Any, NoReturn

from gridq._support.user_code import file_and_class, names_a_class
from gridq.catalog import Loaded, Source
from gridq.display.progress import say
from gridq.errors import InputError
from gridq.evaluation.adapter import as_player
from gridq.evaluation.rollout import check_game
from gridq.games import all_games, find_game
from gridq.tools.marking.isolation import Isolation
from gridq.tools.marking.worker import AgentError

LONGEST_TEXT = 400  # characters of a name or an error


def is_submission(source: object) -> bool:
    return isinstance(source, str) and names_a_class(source)


def expanded(sources: Sequence[Source]) -> Iterator[Any]:
    """A shell leaves `*/agent.py:Agent` as it is, since no file's name ends in the class.

    A folder that lacks the file is a submission too, which has failed.
    """
    for source in sources:
        pattern, _, name = str(source).rpartition(":") if is_submission(source) else ("", "", "")
        if not has_magic(pattern) or Path(pattern).is_file():
            yield source
            continue
        if not (files := sorted(map(Path, glob(pattern)))):
            raise InputError(f"no file matches {pattern}")
        folders = {x for x in map(Path, glob(str(Path(pattern).parent))) if x.is_dir()}
        yield from (f"{file}:{name}" for file in files)
        for folder in sorted(folders - {file.parent for file in files}):
            if not folder.name.startswith("__"):  # __pycache__ and __MACOSX are nobody's
                yield _missing(folder / Path(pattern).name, name)


def _missing(file: Path, name: str) -> Loaded:
    deeper = min(file.parent.rglob(file.name), default=None)
    found = f", only {deeper.relative_to(file.parent)}" if deeper else ""
    return _failed(name, f"{file}:{name}", InputError(f"its folder has no {file.name}{found}"))


def files_of(sources: Sequence[object]) -> list[Path]:
    return [file_and_class(str(x), "agent")[0] for x in sources if is_submission(x)]


def load_submissions(
    sources: Sequence[Source | Loaded], isolation: Isolation
) -> list[Source | Loaded]:
    """The sources, with a stand-in for each `FILE.py:CLASS`."""
    return [_load(str(x), isolation) if is_submission(x) else x for x in sources]


def _load(source: str, isolation: Isolation) -> Loaded:
    name = source.rpartition(":")[2]
    try:
        agent = isolation.stand_in(source)
        name = one_line(getattr(agent, "name", type(agent).__name__))
        agent.aid = one_line(getattr(agent, "aid", None) or "")
        return Loaded(as_player(agent), name, source, {}, isolated=True)
    except Exception as error:
        say(f"gridq: {source} did not load: {cause(error)}")
        return _failed(name, source, error)


def _failed(name: str, source: str, error: Exception) -> Loaded:
    """An agent that fails in the same way whenever it is asked to play."""

    def act(*_: Any, **__: Any) -> NoReturn:
        raise AgentError(cause(error))

    return Loaded(as_player(SimpleNamespace(act=act)), name, source, {}, isolated=True)


def with_one_game(
    players: list[Loaded], game: str | None, options: dict[str, Any]
) -> tuple[list[Loaded], str | None]:
    """The players and their game. A file that names another game has failed.

    The files have the last say, after `game`, the other agents and the boards' `options`.
    """
    given = {name for name, value in options.items() if value not in (None, False)}
    fitting = [name for name, x in all_games().items() if given <= x.named_options.keys()]
    named = [game, *(x.agent.game for x in players if not x.isolated)]
    named += fitting if len(fitting) == 1 else []
    named += multimode(x.agent.game for x in players if x.agent.game in (fitting or all_games()))
    chosen = next((find_game(name).name for name in named if name), None)
    checked = []
    for player in players:
        try:
            if player.isolated and player.agent.game:
                check_game(player.agent, player.name, chosen or find_game(player.agent.game).name)
            checked.append(player)
        except InputError as error:
            checked.append(_failed(player.name, player.source, error))
    return checked, chosen


def cause(error: Exception) -> str:
    return one_line(error if isinstance(error, AgentError | InputError) else repr(error))


def one_line(text: object) -> str:
    """What a file says goes into a table, which a line break or an escape code would spoil."""
    return " ".join("".join(x if x.isprintable() else " " for x in str(text)).split())[
        :LONGEST_TEXT
    ]
