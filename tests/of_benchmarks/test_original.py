"""`make compare-original`."""

from pathlib import Path

import pytest

from benchmarks import original
from gridq.config.recipes import find_config, make_recipe
from gridq.minesweeper.tabular.table import greedy_chance


def test_a_point_is_the_mean_score_of_its_own_games(monkeypatch):
    monkeypatch.setattr(original, "POINTS", 2)
    games = [[10, 1], [20, 4], [25, 4], [30, 8]]  # no game ended between moves 20 and 25
    history = {"train/episodes": games, "train/score": [[10, 6], [20, 2], [30, 5]]}
    assert original.mean_scores(history, 8) == [[4, (6 + 3 * 2) / 4], [8, 5]]


@pytest.mark.parametrize("ending", original.BOARDS.values())
def test_the_twin_has_the_tables_experiment(ending):
    table, twin = (
        make_recipe(find_config(x + ending).settings) for x in original.LEARNERS.values()
    )
    assert (twin.episodes, twin.learning.gamma) == (table.steps, table.table.gamma)
    assert (twin.training_boards(), twin.game.rewards) == (table.game.board, table.game.rewards)
    own, random = table.table, twin.exploration
    for share in (0, 0.3, 0.7, 0.999):
        greedy = greedy_chance(share, own.greedy_start, own.greedy_increase, own.greedy_stages)
        epsilon = random.random_start + share * (random.random_end - random.random_start)
        assert random.fraction == 1 and epsilon == pytest.approx(1 - greedy, abs=0.011)


@pytest.mark.slow
def test_it_ends_with_the_charts_and_the_wins_beside_the_originals(swept_here, monkeypatch, capsys):
    monkeypatch.setattr(original, "GAMES", 5)
    assert original.main(["--episodes=900"]) == 0
    rows = [x.split(" | ") for x in capsys.readouterr().out.splitlines() if " 5x5/3 " in x]
    assert [(row[0], row[-1]) for row in rows[-2:]] == [
        ("| the table", "16 |"),
        ("| its neural twin", " |"),
    ]
    assert Path("reports/original.png").read_bytes().startswith(b"\x89PNG")
