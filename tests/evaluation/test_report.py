"""The report and the result tables, also for a game that they have never heard of."""

import csv
import errno
import json
import os
import re
import sys
from base64 import b64decode
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import TINY, curve

from gridq import InputError, evaluate, train
from gridq.catalog import Loaded, load
from gridq.cli.output import print_table
from gridq.minesweeper.task import MinesweeperTask
from gridq.protocols import Cell, Frame, Outcome
from gridq.tools.compare.boards import compare
from gridq.tools.report import write_report
from gridq.tools.report.summary import summary
from gridq.tools.results.curves import across_seeds, games_played
from gridq.tools.results.tables import result_table
from gridq.tools.watch.replay import replay_html
from gridq.tools.watch.terminal import show_game


class Doors:
    """Board k is won through door k % 4. It hands NumPy's numbers and NaN to its frames."""

    game = "doors"

    def describe(self, agent):
        return {"board": "four doors", "rules": "one try"}

    def play(self, agent, numbers):
        wins = [number % 4 == agent.door for number in numbers]
        return [Outcome(won, 2.0 * won, {"forced_losses": float(not won)}) for won in wins]

    def replay(self, agent, number):
        cells = [Cell("?", value) for value in np.float32(agent.worth)]
        yield Frame([cells], "choosing", (0, np.int64(agent.door)))
        yield Frame([[Cell("x")] * 4], "over")

    def variations(self):
        return {}


def players():
    def player(name, door, worth):
        agent = SimpleNamespace(game="doors", aid="", act=id, reseed=id, door=door, worth=worth)
        return Loaded(agent, name, "test", {})

    return [player("valuing", 0, [0.5, np.nan, 0, 0]), player("blind", 3, [np.nan] * 4)]


def test_losses_are_shown_as_shares_of_games():
    header, cells = result_table(compare(players(), Doors(), 7))
    assert header[3:5] == ["mean score (95%)", "forced losses"]
    assert [row[4] for row in cells] == ["71.4%", "85.7%"]


class Tiles(Doors):
    """Nobody wins. The score is mostly the board's luck, which pairing cancels."""

    def play(self, agent, numbers):
        return [Outcome(False, 100 * (n + 1) + agent.door * (20 + n), {}) for n in numbers]


def test_score_has_an_interval_and_a_paired_difference():
    rows = compare(players(), Tiles(), 100)
    # Scores of 100, 200, ... and gaps of 60, 63, ... For 1 to 100 the margin is 5.757.
    assert rows[0]["mean_score_ci"] == pytest.approx([5050 - 575.7, 5050 + 575.7], abs=0.1)
    assert result_table(rows)[1][1][-1] == "+208.5 (+191.2 to +225.8)"
    assert compare(players(), Tiles(), 99)[1]["score_difference_ci"] is None
    words = summary(players(), [rows], ["tiles"], [[]])
    assert "blind (a user's own agent) came first, with a mean score of 5258.5" in words
    assert "chance" not in words


def test_the_summary_claims_only_what_the_figures_show():
    words = summary(players(), [compare(players(), Doors(), 7)], ["doors"], [[]])
    assert "valuing" in words.split("came first")[0] and "may be chance" in words
    assert "came level" in summary(players(), [compare(players(), Doors(), 8)], ["doors"], [[]])


def test_the_report_explains_the_clear_gap_by_what_it_measured(gridq, monkeypatch):
    monkeypatch.setattr(MinesweeperTask, "variations", lambda _: {})
    agents = [f"minesweeper-{name}" for name in ("lookahead", "exact", "random")]
    assert gridq("compare", *agents, "--board", "3x4/2", "--games", 40, "--report", ".")[0] == 0
    page = Path("index.html").read_text(encoding="utf-8")
    found = {x["agent"]: x for x in json.loads(Path("results.json").read_text())["diagnosis"]}
    alone = evaluate("minesweeper-random", board="3x4/2", diagnose=True)
    assert found["minesweeper-random"]["regret_by"] == alone["regret_by"]
    words = re.search('id="summary">(.*)</p>', page)[1]
    lost = 100 * alone["regret_by"]["missed_safe_cell"]
    assert f"random loses {lost:.1f} points by guessing with a safe cell in sight" in words
    assert f"Perfect play wins {alone['optimum']:.1%}" in words
    assert "games that each agent loses, by cause" in re.search("<img[^>]*", page)[0]
    drawn = re.findall(r'alt="its move wins ([\d.]+)%.*?the best wins ([\d.]+)%', page)
    assert drawn and all(float(own) < float(best) for own, best in drawn)


def report(folder="paper"):
    return write_report(Path(folder), players(), [compare(players(), Doors(), 7)], Doors(), 0)


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize("name", ["index.html", "results.csv", "results.tex", "win-rate.pdf"])
def test_a_report_replaces_no_file_that_no_report_wrote(name, gridq):
    Path("paper").mkdir()
    Path("paper", name).write_text("mine")
    status, out, err = gridq("compare", "minesweeper-random", "--report", "paper")
    assert (status, out) == (2, "") and name in err
    with pytest.raises(InputError, match="no report wrote"):
        report()
    assert contents("paper") == {name: b"mine"}


def test_a_report_is_refreshed_whole_or_not_at_all_and_never_over_its_input(gridq, monkeypatch):
    page = report()
    page.write_text(page.read_text("utf-8") + '<code class="file">win-rate-9.pdf</code>', "utf-8")
    for name in ("win-rate-9.pdf", "mine.pdf"):
        Path("paper", name).touch()
    Path("paper/results.csv").write_text("0" * 81)
    before = contents("paper")
    words = ["sudoku-random", "--puzzles", "paper/results.csv", "--report", "paper"]
    assert "this command reads" in gridq("compare", *words)[2]

    left = iter(range(2))

    def fills_up(file):
        if next(left, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="paper'"):
        patch.setattr(os, "fsync", fills_up)
        report()
    assert contents("paper") == before
    report()
    assert contents("paper").keys() == before.keys() - {"win-rate-9.pdf"}
    assert b"valuing" in contents("paper")["results.csv"]


def test_a_band_is_students_interval_over_seeds_even_where_their_points_differ():
    line = across_seeds("", 0, [[[10, 0], [20, 1]], [[12, 2], [22, 5]]])
    assert (line.x, line.y) == ([11, 21], [1, 3])
    assert line.band[0] == pytest.approx((1 - 12.706, 1 + 12.706), abs=1e-3)
    line = across_seeds("", 0, [[[0, 0], [40, 4]], [[10, 3], [20, 4], [30, 5]]])
    assert (line.x, line.y) == ([10, 30], [2, 4])


def test_a_replay_draws_regions_and_further_units():
    cells = [[Cell(region=int(r + c > 1), shaded=r == c) for c in range(3)] for r in range(3)]
    (replay,) = json.loads(
        re.search('json">(.*)</script>', replay_html({"a": [Frame(cells, "")]}))[1]
    )
    assert replay["borders"][0][:2] == ["top left unit", "top right bottom"]
    assert replay["borders"][1][1] == "top left unit"


def test_the_report_and_watch_serve_another_game_and_an_agent_without_values(capsys):
    page = report()
    text = page.read_text(encoding="utf-8")
    assert not re.search("(?i)sudoku|mine|NaN", text)
    valuing, blind = json.loads(re.search(r'json">(.*)</script>', text)[1])
    assert [len(cell) for cell in valuing["frames"][0]["cells"][0]] == [5, 2, 5, 5]
    assert (blind["frames"][0]["span"], blind["frames"][0]["chosen"]) == (None, [0, 3])
    for player in players():
        show_game(Doors().replay(player.agent, 0), None, 0)
        show_game(Doors().replay(player.agent, 0), Path("game.gif"), 0)
    out = capsys.readouterr().out
    assert out.count("value") == 1 and " ?  ?  ? [?]" in out


def test_the_report_has_every_curve_as_csv_and_a_tables_score_by_games(gridq, caplog):
    train("minesweeper-tabular", TINY["minesweeper-tabular"] | {"steps": 10}, "short")
    train("minesweeper-tabular", {"steps": 12}, "short", resume=True)
    run = "checkpoints/minesweeper-tabular/short"
    agents = [run, "minesweeper-tabular-7x7", "minesweeper-dqn"]
    assert gridq("compare", *agents, "--board", "5x5/3", "--games", 1, "--report", ".")[0] == 0
    assert "out of order" not in caplog.text
    with open("curves.csv", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    loaded = [load(agent) for agent in agents]
    shipped = [row for row in rows if row["agent"] != loaded[0].name]
    assert len(shipped) == sum(len(x) for each in loaded[1:] for x in each.history.values())
    sizes = [(int(x["moves"]), float(x["value"])) for x in rows if x["curve"] == "train/table_size"]
    assert sizes == curve("minesweeper-tabular", "short", "train/table_size")
    short, shipped, network = (
        [row for row in rows if (row["agent"], row["curve"]) == (x.name, "train/score")]
        for x in loaded
    )
    assert [row["games"] for row in short] == ["5", "10", "12"]
    logged = curve("minesweeper-tabular", "short", "train/score")
    assert np.allclose([(int(row["moves"]), float(row["value"])) for row in short], logged)
    assert [int(row["games"]) for row in shipped] == list(range(1000, 90_001, 1000))
    assert {row["games"] for row in network} == {""}
    page = Path("index.html").read_text(encoding="utf-8")
    drawn = b64decode(re.search(r'against games played" src=".*?,(.*?)"', page)[1]).decode()
    assert re.findall(r"on (\dx\d)\D+(\d)", drawn) == [("5x5", "3"), ("7x7", "5")]
    assert "dqn" not in drawn

    thinned = loaded[1]
    del thinned.history["train/score"][1::2]
    assert games_played(thinned, "train/score") == []


def test_a_table_too_wide_for_the_terminal_goes_on_below(capsys, monkeypatch):
    header, row = ["agent", "a" * 40, "b" * 31, "c" * 10], ["one", "1", "2", "3"]
    print_table(header, [row])
    assert [line.split() for line in capsys.readouterr().out.splitlines()] == [header, row]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "80")
    print_table(header, [row])
    lines = re.sub(r"\x1b.*?m", "", capsys.readouterr().out).splitlines()
    assert list(map(str.split, lines)) == [header[:3], row[:3], ["agent", "c" * 10], ["one", "3"]]
