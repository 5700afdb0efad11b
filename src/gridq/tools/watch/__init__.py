"""`gridq.watch`, which the command of that name calls."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gridq._support.files import check_output
from gridq.catalog import Networks, Source
from gridq.display.notebook import kernel
from gridq.errors import InputError
from gridq.protocols import Frame
from gridq.tools.players import check_whole, set_up
from gridq.tools.watch.replay import Replay, first_frames, legend
from gridq.tools.watch.terminal import show_game

KEPT_CELLS = 250_000  # over all the frames that are returned: enough for any Expert game


def watch(
    agent: Source,
    *,
    puzzle: str | Path | None = None,
    gif: str | Path | None = None,
    delay: int = 300,
    seed: int = 0,
    opening: int | None = None,
    game: str | None = None,
    network: Networks = None,
    device: str | None = None,
    **boards: Any,
) -> Replay:
    """Show one game with the agent's values as a heat map, as `gridq watch` does.

    A terminal plays it live, and a notebook gets buttons to step through it.

    Args:
        agent: a name from `gridq agents`, a checkpoint, a run's folder, `FILE.py:CLASS`, or any
            object with `act`.
        puzzle: a Sudoku as text, or a file whose first puzzle is played. The default is an empty
            board.
        gif: a file to save the game in, in place of playing it at the terminal.
        delay: the milliseconds that each move is shown for.
        seed: picks the board, and breaks the agent's ties.
        opening: a Sudoku network varies its moves until the board has this many digits.
        game: the game of an agent that does not name its own.
        network: your own class, or `FILE.py:CLASS`, if the agent was trained with one.
        device: where a network plays: "cpu" (the default), "cuda", "cuda:N", "mps" or "auto".
        **boards: the game's options, as in `gridq.evaluate`.

    Returns:
        The game, whose `frames` are its boards. Of a very long game it keeps the beginning.
    """
    check_whole("delay", delay, 0, 60_000)
    if puzzle is not None:
        if boards.get("puzzles") is not None:
            raise InputError("give puzzle or puzzles, not both")
        boards["puzzles"] = puzzle
    file = check_output(gif, ".gif", inputs=[agent, *boards.values()]) if gif else None
    setup = set_up([agent], boards, game, "test", seed, network, device, opening)
    (player,), (task, _) = setup.players, setup.task(1, boards)
    if not hasattr(task, "replay"):
        raise InputError(f"{task.game.title()} cannot be watched, as its task has no replay")
    frames = task.replay(player.agent, 0)
    if kernel() and not gif:
        kept = first_frames(frames, KEPT_CELLS)
    else:
        kept = []
        show_game(_keeping(frames, kept), file, delay / 1000)
        kept = first_frames(iter(kept), KEPT_CELLS)
    replay = Replay(player.name, kept, task.game, legend(task, [player]))
    if kernel():
        replay._ipython_display_()
    return replay


def _keeping(frames: Iterator[Frame], kept: list[Frame]) -> Iterator[Frame]:
    for frame in frames:
        if (len(kept) - 1) * sum(map(len, frame.cells)) <= KEPT_CELLS:
            kept.append(frame)
        yield frame
