"""Sudoku, as the rest of gridq sees it.

Observation: (N, N) digits, 0 for empty. N is 9 unless another `grid.Grid` is chosen.
Action: `(row * N + column) * N + digit - 1`.
Reward: `rules.Rewards`. It ends with a full board, at the time limit, or at a strict dead end.
"""

from gridq.games import Game, Named, later

GAME = Game(
    name="sudoku",
    recipes={
        "sudoku": {
            "textbook": "gridq.sudoku.methods.textbook:Textbook",
            "selfplay": "gridq.sudoku.methods.selfplay:SelfPlay",
            "bounded": "gridq.sudoku.methods.bounded:Bounded",
            "squashed": "gridq.sudoku.methods.squashed:SquashedValues",
            "hindsight": "gridq.sudoku.methods.hindsight:FromSolutions",
        }
    },
    task=later("gridq.sudoku.task:make_task"),
    options=("puzzles", "givens", "grid"),
    adopt=later("gridq.sudoku.agents:as_agent"),
    recognises=later("gridq.sudoku.puzzles.formats:command_for"),
    agents={
        "sudoku-reference": Named("the TensorFlow network, layer for layer; it does not win"),
        "sudoku-conv": Named("the reference's game and idea, with the board kept whole"),
        "sudoku-selfplay": Named(
            "fills empty and open boards, but few puzzles; learns from its own games"
        ),
        "sudoku-dqn": Named(
            "a constraint network that creates boards; learns from rewards", minor=True
        ),
        "sudoku-hindsight": Named(
            "solves puzzles on plain grids up to 10x10; learns from solutions"
        ),
        "sudoku-search": Named(
            "a solver: backtracking, with no network",
            later("gridq.sudoku.puzzles.search_agent:SearchAgent"),
        ),
        "sudoku-random": Named(
            "baseline: any legal move", later("gridq.sudoku.agents:RandomFiller"), minor=True
        ),
        "sudoku-fewest": Named(
            "baseline: a random candidate of the tightest constraint",
            later("gridq.sudoku.agents:FewestAgent"),
            minor=True,
        ),
    },
    compared=("sudoku-fewest", "sudoku-conv", "sudoku-selfplay"),
)
