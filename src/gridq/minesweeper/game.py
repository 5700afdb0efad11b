"""Minesweeper, as the rest of gridq sees it.

Observation: (H, W) numbers with -1 for hidden, and the mine total. Action: `row * W + column`.
Reward: -1 for a mine, else 0, unless `game.rewards` says otherwise.
It ends at a mine, or when every safe cell is open.
"""

from gridq.errors import InputError
from gridq.games import Game, Named, later
from gridq.minesweeper.rules import Board, FirstClick
from gridq.protocols import Task


def make_task(
    split: str,
    seed: int,
    games: int | None = None,
    board: str = "beginner",
    first_click: FirstClick = "safe",
    no_guess: bool = False,
) -> Task:
    from gridq.minesweeper.task import MinesweeperTask

    if no_guess not in (True, False):
        raise InputError(f"no_guess is True or False, not {no_guess!r:.40}")
    if no_guess and first_click == "none":
        raise InputError("a no-guess board starts opened, so its first click cannot be a mine")
    parsed = Board.parse(str(board), first_click)
    task = MinesweeperTask(parsed, split, seed, judge_losses=True, no_guess=bool(no_guess))
    task.new_game(0)  # a board that is too dense is refused now, before anything is played
    return task


GAME = Game(
    name="minesweeper",
    recipes={
        "minesweeper": {
            "textbook": "gridq.minesweeper.methods.textbook:Textbook",
            "two_factor": "gridq.minesweeper.methods.two_factor:TwoFactor",
            "hindsight": "gridq.minesweeper.methods.hindsight:FromMines",
            "teacher": "gridq.minesweeper.methods.teacher:Teacher",
        },
        "minesweeper-table": {"table": "gridq.minesweeper.methods.table:Table"},
    },
    task=make_task,
    options=("board", "first_click", "no_guess"),
    adopt=later("gridq.minesweeper.agents:as_agent"),
    agents={
        "minesweeper-tabular": Named(
            "the original's Q-table, as it describes it; trained on 5x5/3"
        ),
        "minesweeper-tabular-7x7": Named("the original's Q-table, trained on 7x7/5", minor=True),
        "minesweeper-tabular-tuned": Named(
            "a Q-table that pools flipped windows and averages its targets", minor=True
        ),
        "minesweeper-dqn": Named("a convolutional network that learns from rewards alone"),
        "minesweeper-dqn-plain": Named(
            "a network with the table's rewards and discount; not shipped", minor=True
        ),
        "minesweeper-twin": Named("a network that trains just as the table does; not shipped"),
        "minesweeper-hindsight": Named(
            "a network with a win value; learns from the mines, and the shipped one from a solver"
        ),
        "minesweeper-lookahead": Named(
            "a solver: exact risks, a look-ahead and an exact end game; no network",
            later("gridq.minesweeper.solvers.lookahead:LookaheadAgent"),
            minor=True,
        ),
        "minesweeper-optimal": Named(
            "a solver: perfect play, on small boards such as 5x5/3 and 7x7/5",
            later("gridq.minesweeper.solvers.optimal:OptimalAgent"),
        ),
        "minesweeper-demo": Named(
            "a small minesweeper-hindsight; trains in seconds, and is not shipped", minor=True
        ),
        "minesweeper-dqn-textbook": Named("the DQN of every course; not shipped", minor=True),
        "minesweeper-random": Named(
            "baseline: any hidden cell", later("gridq.minesweeper.agents:RandomClicker"), minor=True
        ),
        "minesweeper-exact": Named(
            "baseline, a solver: the lowest exact mine probability",
            later("gridq.minesweeper.solvers.agent:ExactAgent"),
        ),
    },
    compared=tuple(
        f"minesweeper-{name}"
        for name in (
            "tabular",
            "tabular-7x7",
            "tabular-tuned",
            "dqn",
            "hindsight",
            "random",
            "exact",
        )
    ),
    boards=("5x5/3", "7x7/5", "beginner"),
    baseline="minesweeper-table",
)
