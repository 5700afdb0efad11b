"""Minesweeper, as the rest of gridq sees it.

Observation: (H, W) numbers with -1 for hidden, and the mine total. Action: `row * W + column`.
Reward: -1 for a mine, else 0, unless `game.rewards` says otherwise.
It ends at a mine, or when every safe cell is open.
"""

from gridq.games import Game, Named, later
from gridq.minesweeper.recipe import MinesweeperRecipe, TableRecipe
from gridq.minesweeper.rules import Board, FirstClick
from gridq.protocols import Task


def make_task(
    split: str,
    seed: int,
    games: int | None = None,
    board: str = "beginner",
    first_click: FirstClick = "safe",
) -> Task:
    from gridq.minesweeper.task import MinesweeperTask

    return MinesweeperTask(Board.parse(str(board), first_click), split, seed, judge_losses=True)


GAME = Game(
    name="minesweeper",
    recipes={"minesweeper": MinesweeperRecipe, "minesweeper-table": TableRecipe},
    task=make_task,
    options=("board", "first_click"),
    adopt=later("gridq.minesweeper.agents:as_agent"),
    agents={
        "minesweeper-tabular": Named(
            "the original's Q-table, as it describes it; trained on 5x5/3"
        ),
        "minesweeper-tabular-7x7": Named("the original's Q-table, trained on 7x7/5"),
        "minesweeper-dqn": Named("a convolutional network with the table's rewards and discount"),
        "minesweeper-hindsight": Named(
            "a network with a win value; learns from the mines, and the shipped one from a solver"
        ),
        "minesweeper-lookahead": Named(
            "a solver: exact risks, a look-ahead and an exact end game; no network",
            later("gridq.minesweeper.solvers.lookahead:LookaheadAgent"),
        ),
        "minesweeper-hybrid": Named(
            "that search with minesweeper-hindsight's win value, or with :RUN, your run's",
            later("gridq.minesweeper.solvers.hybrid:HybridAgent"),
            uses="minesweeper-hindsight",
        ),
        "minesweeper-demo": Named(
            "a small minesweeper-hindsight that trains in seconds; not shipped"
        ),
        "minesweeper-random": Named(
            "baseline: any hidden cell", later("gridq.minesweeper.agents:RandomClicker")
        ),
        "minesweeper-exact": Named(
            "baseline, a solver: the lowest exact mine probability",
            later("gridq.minesweeper.agents:ExactAgent"),
        ),
    },
    compared=tuple(
        f"minesweeper-{name}"
        for name in ("tabular", "tabular-7x7", "dqn", "hindsight", "random", "exact")
    ),
    boards=("5x5/3", "7x7/5", "beginner"),
    baseline="minesweeper-table",
)
