from itertools import combinations

import numpy as np
import pytest
import torch
from helpers import NOT_SHIPPED

from gridq import InputError, load_agent
from gridq.evaluation.rollout import evaluate
from gridq.minesweeper.agents import RandomClicker
from gridq.minesweeper.game import GAME
from gridq.minesweeper.player import MinesweeperAgent
from gridq.minesweeper.rules import Board, neighbours
from gridq.minesweeper.solvers.agent import ExactAgent
from gridq.minesweeper.task import MinesweeperTask

TASK = MinesweeperTask(Board(4, 4, 3), judge_losses=True)


class FirstHidden:
    def act(self, boards, mines):
        cells = (boards < 0).reshape(len(boards), -1).argmax(axis=1)
        boards[:], mines[:] = 8, 0  # they are its own to spoil
        return cells


class Subclass(MinesweeperAgent):
    act = FirstHidden.act


class Answers:
    def __init__(self, answer):
        self.answer = answer

    def act(self, boards, mines):
        return self.answer


def by_hand(number):
    game = TASK.new_game(number)
    while not game.done:
        game.step(game.view.index(-1))
    return game


@pytest.mark.parametrize("agent", [FirstHidden(), Subclass()])
def test_any_object_with_act_plays_and_is_watched(agent):
    games = [by_hand(number) for number in range(60)]
    assert [x[:2] for x in TASK.play(agent, range(60))] == [(x.won, x.score) for x in games]
    assert list(TASK.replay(agent, 0))[-1].caption.endswith(f"score {games[0].score}")


def test_losses_are_split_as_brute_force_splits_them():
    seen = set()
    for number, outcome in enumerate(TASK.play(FirstHidden(), range(80))):
        view = by_hand(number).view
        hidden = {cell for cell in range(16) if view[cell] < 0}
        safe = set(hidden)
        for layout in map(set, combinations(hidden, 3)):
            shown = [len(layout.intersection(around)) for around in neighbours(4, 4)]
            if all(view[cell] in (-1, shown[cell]) for cell in range(16)):
                safe -= layout
        split = (0, 0) if outcome.won else (0, 1) if safe else (1, 0)
        assert (outcome.details["forced_losses"], outcome.details["avoidable_losses"]) == split
        seen.add(split)
    assert len(seen) == 3


@pytest.mark.parametrize("answer", [[0], torch.tensor([0])])
def test_repeating_a_useless_move_loses_at_the_limit(answer):
    (outcome,) = TASK.play(Answers(answer), [0])
    assert not outcome.won and outcome.details["avoidable_losses"] == 1
    frames = list(TASK.replay(Answers(answer), 0))
    assert len(frames) == 33 and frames[-1].caption == "out of moves, score 1"


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        (Answers([16, 0]), "cell 16"),
        (Answers([0, -1]), "cell -1"),
        (Answers([0]), r"shape \(2,\)"),
        (Answers([[0, 0], [1, 1]]), r"row \* 4"),
        (Answers([0.5, 1]), "whole number"),
        (Answers(None), "not None"),
        (Answers([[0], [1, 2]]), "unequal"),
        (object(), "needs act"),
        (FirstHidden, "is a class"),
        (type("Blind", (), {"act": lambda self, boards: 0})(), r"must take \(boards, mines\)"),
    ],
)
def test_a_wrong_answer_is_named(agent, cause):
    with pytest.raises(InputError, match=cause):
        TASK.play(agent, [0, 1])


def test_an_agent_may_require_the_rule_and_is_refused_by_its_own_name():
    class Needs(FirstHidden):
        def act(self, boards, mines, first_click):
            return super().act(boards, mines)

        def values(self, boards, mines, first_click):
            return np.ones((len(boards), 16))

    assert next(TASK.replay(Needs(), 0)).cells[0][0].value == 1
    with pytest.raises(InputError, match=r"^Answers\.act chose cell 99"):
        evaluate(TASK, Answers([99]), 1)


def test_the_rule_reaches_the_agents_that_ask_for_it():
    told = set()

    class Asks(FirstHidden):
        def act(self, boards, mines, first_click=None):
            told.add(first_click)
            return super().act(boards, mines)

    task = MinesweeperTask(Board(9, 9, 10, "zero"))
    assert task.play(Asks(), [0]) == task.play(FirstHidden(), [0]) and told == {"zero"}

    boards = np.full((2, 16, 30), -1)
    boards[1, 0, 0] = 0
    agent = ExactAgent()
    assert agent.act(boards, 99, "zero")[0] in (0, 29, 450, 479)
    agent.opens_by_rule = True
    first, later = agent.act(boards, 99, "zero")
    assert first == 3 * 30 + 3 and later in (1, 30, 31)
    assert agent.act(boards, 99, "safe")[0] in (0, 29, 450, 479)
    with pytest.raises(InputError, match="safe, zero or none"):
        agent.act(boards, 99, "lucky")


@pytest.mark.parametrize(("boards", "mines"), [([[[-1, -1], [-1]]], 1), ([[[-1]]], [1, [1]])])
def test_ragged_input_is_refused(boards, mines):
    with pytest.raises(InputError, match="equal length"):
        RandomClicker().act(boards, mines)


@pytest.mark.parametrize("name", [x for x in GAME.agents if x not in NOT_SHIPPED])
def test_every_agent_plays_the_smallest_boards(name):
    agent = load_agent(name)
    tiny = [([[-1]], 0), ([[-1]], 1), ([[-1, -1]], 0), ([[-1], [-1]], 2), ([[1, -1, -1]], 1)]
    for board, mines in [*tiny, ([[0, 0], [0, -1]], 0)]:
        boards = np.array([board])
        assert boards.flat[agent.act(boards, mines)[0]] == -1
        assert agent.values(boards, mines).shape == (1, boards.size)


def test_a_board_is_named_as_people_name_it():
    titles = [MinesweeperTask(Board.parse(text)).title for text in ("9x9/10", "2x3/1")]
    assert titles == ["Beginner: 9x9, 10 mines", "2x3, 1 mine"]
