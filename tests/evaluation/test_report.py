"""The report and the result tables, also for a game that they have never heard of."""

import csv
import errno
import json
import os
import re
import sys
from html.parser import HTMLParser
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import TINY, curve

import gridq as package
from gridq import InputError, checkpoints, evaluate, train
from gridq.catalog import Loaded, find_checkpoint, load
from gridq.cli.output import print_table
from gridq.config.recipes import find_config, recipe_for
from gridq.minesweeper.task import MinesweeperTask
from gridq.protocols import Cell, Frame, Outcome
from gridq.tools.compare.boards import hold_contest
from gridq.tools.report import write_report
from gridq.tools.report.words import headline
from gridq.tools.results.curves import across_seeds, curve_panels, curve_rows
from gridq.tools.results.plots import Line, chart
from gridq.tools.results.tables import board_tables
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


def player(name, door, worth=(np.nan,) * 4):
    agent = SimpleNamespace(game="doors", aid="", act=id, reseed=id, door=door, worth=worth)
    return Loaded(agent, name, "test", {})


def players():
    return [player("valuing", 0, [0.5, np.nan, 0, 0]), player("blind", 3)]


def column(rows, heading):
    _, header, cells = board_tables(rows)[0]
    return [line[header.index(heading)] for line in cells]


def read(path):
    with open(path, encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_losses_are_shown_as_shares_of_games():
    assert column(hold_contest(players(), Doors(), 7).rows, "forced losses") == ["71.4%", "85.7%"]


class Tiles(Doors):
    """Nobody wins. The score is mostly the board's luck, which pairing cancels."""

    def play(self, agent, numbers):
        return [Outcome(False, 100 * (n + 1) + agent.door * (20 + n), {}) for n in numbers]


def test_score_has_an_interval_and_a_paired_difference():
    contest = hold_contest(players(), Tiles(), 100)
    # Scores of 100, 200, ... and gaps of 60, 63, ... For 1 to 100 the margin is 5.757.
    assert contest.rows[0]["mean_score_ci"] == pytest.approx([5050 - 575.7, 5050 + 575.7], abs=0.1)
    assert column(contest.rows, "score over it") == ["", "+208.5 (+191.2 to +225.8)"]
    assert hold_contest(players(), Tiles(), 99).rows[1]["score_difference_ci"] is None
    assert headline(players(), contest).startswith("“blind” clearly has the best score")


class Coins(Doors):
    """An agent's `door` is its chance of winning any game."""

    def __init__(self):
        self.rng = np.random.default_rng(0)

    def play(self, agent, numbers):
        return [Outcome(x, 0.0, {}) for x in (self.rng.random(len(numbers)) < agent.door).tolist()]


def test_the_headline_seldom_tells_equal_agents_apart():
    equals, task = [player(f"s{number}", 0.5) for number in range(10)], Coins()
    said = [headline(equals, hold_contest(equals, task, 200)) for _ in range(200)]
    assert np.mean([not x.startswith("It would take more games") for x in said]) <= 0.05


def test_the_headline_names_all_who_may_be_the_best_and_no_other():
    rivals = [player("weak", 0.2), player("a", 0.9), player("b", 0.9)]
    said = headline(rivals, hold_contest(rivals, Coins(), 200))
    assert re.match("(“a” or “b”|“b” or “a”) has the best win rate", said)
    assert headline(rivals[:2], hold_contest(rivals[:2], Coins(), 200)).startswith(
        "“a” clearly has"
    )


def test_the_report_opens_with_the_table_and_curves_and_plays_only_the_boards_asked_for(
    monkeypatch,
):
    played, deal = set(), MinesweeperTask.new_game
    monkeypatch.setattr(
        MinesweeperTask, "new_game", lambda task, k: played.add(str(task.board)) or deal(task, k)
    )
    package.compare(
        ["minesweeper-tabular", "minesweeper-random"], board="3x4/2", games=100, report="."
    )
    assert played == {"3x4/2"}
    page = Path("index.html").read_text(encoding="utf-8")
    assert re.findall("<table|<img", page)[:2] == ["<table", "<img"]
    assert "validation win rate" in re.search("<img[^>]*", page)[0]
    assert "Value bias is" in page and "A loss is avoidable" in page
    drawn = re.findall(r'alt="its move wins ([\d.]+)%.*?the best wins ([\d.]+)%', page)
    assert drawn and all(float(own) < float(best) for own, best in drawn)


def test_a_series_is_played_on_request_and_agrees_with_its_board_alone(gridq):
    words = ["minesweeper-optimal", "minesweeper-tabular", "--board=5x5/3", "--games=5", "--series"]
    found = json.loads(gridq("compare", *words, "--json", "--report=.")[1])
    alone = evaluate("minesweeper-tabular", board="9x9/6", games=5)
    rows = {row["board"]: row for row in found["series"]}
    assert rows["9x9/6"]["mean_score"] == alone["mean_score"]
    assert rows["5x5/3"]["mean_score"] == found["results"][1]["mean_score"]
    assert len(read("series.csv")) == 10 and Path("win-rate-by-board-side.pdf").exists()
    assert gridq("compare", "sudoku-random", "--series")[0] == 2


@pytest.mark.slow
def test_a_sudoku_report_says_why_each_agent_lost_the_games_of_its_table():
    agents = ["sudoku-reference", "sudoku-random", "sudoku-conv"]
    rows = package.compare(agents, games=2, opening=7, report=".")["results"]
    page = Path("index.html").read_text(encoding="utf-8")
    assert [row["wins"] for row in rows[:2]] == [0, 0]
    assert "sudoku-reference lost 2 by playing refused moves" in page
    assert "sudoku-random lost 2 by reaching a dead end" in page
    assert all(x in page for x in ("Under strict", "Under reference", "A refused", "has 7 digits"))
    conv = json.loads(re.search(r'json">(.*)</script>', page)[1])[2]["frames"]
    digits = [sum(bool(cell[0]) for row in frame["cells"] for cell in row) for frame in conv[:4]]
    assert digits == [1, 2, 3, 4]  # those that it has placed, and the next


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["minesweeper-tabular", "sudoku-dqn"])
def test_the_page_needs_no_other_file_but_links_to_each_and_keeps_names_as_text(gridq, agent):
    name = '=1+1</script><img src="x">$\\bad{$ 名'
    saved = checkpoints.load(find_checkpoint(agent))
    checkpoints.save(saved | {"name": name, "init": name}, Path("a.ckpt"))
    other = agent.split("-")[0] + "-random"
    boards = ["--board=4x4/2", "--board=beginner"] * agent.startswith("minesweeper")
    assert gridq("compare", "a.ckpt", other, "--games=2", *boards, "--report=out")[0] == 0

    tags, text = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = text.append
    parser.feed(Path("out/index.html").read_text(encoding="utf-8"))
    loaded = [x.get("src") or x.get("href") for tag, x in tags if tag != "a"]
    assert any(loaded) and all(link.startswith("data:") for link in loaded if link)
    assert {x["href"] for tag, x in tags if tag == "a"} == contents("out").keys() - {"index.html"}
    assert name in text
    replays = json.loads(next(part for part in text if part.startswith('[{"name"')))
    assert [replay["name"] for replay in replays] == [name, other]

    tex = Path("out/results.tex").read_text(encoding="utf-8")
    assert r'=1+1\textless{}/script\textgreater{}\textless{}img src="x"\textgreater{}\$' in tex
    assert r"\$\textbackslash{}bad\{\$ 名 &" in tex and "\\bad" not in tex and "\\toprule" in tex

    row = read("out/results.csv")[0]
    recorded = json.loads(Path("out/results.json").read_text())["results"][0]
    assert (row["agent"], row["init"], recorded["agent"]) == (f"'{name}", f"'{name}", name)
    assert float(row["win_rate_ci_high"]) == recorded["win_rate_ci"][1]


def report(folder="paper"):
    return write_report(Path(folder), players(), [hold_contest(players(), Doors(), 7)], [], 0)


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
    assert blind["frames"][0]["cells"] == [[["?", 0]] * 4] and blind["frames"][0]["chosen"] == [
        0,
        3,
    ]
    for each in players():
        show_game(Doors().replay(each.agent, 0), None, 0)
        show_game(Doors().replay(each.agent, 0), Path("game.gif"), 0)
    out = capsys.readouterr().out
    assert out.count("value") == 1 and " ?  ?  ? [?]" in out


def test_the_csv_has_every_logged_curve_with_its_games(caplog):
    train("minesweeper-tabular", TINY["minesweeper-tabular"] | {"steps": 10}, "short")
    train("minesweeper-tabular", {"steps": 12}, "short", resume=True)
    rows = curve_rows(load("checkpoints/minesweeper-tabular/short"))
    assert "out of order" not in caplog.text
    sizes = [(x["moves"], x["value"]) for x in rows if x["curve"] == "train/table_size"]
    assert sizes == curve("minesweeper-tabular", "short", "train/table_size")
    assert [x["games"] for x in rows if x["curve"] == "train/score"][-3:] == [5, 10, 12]

    shipped = load("minesweeper-tabular-7x7")
    games = [x["games"] for x in curve_rows(shipped) if x["curve"] == "train/score"]
    assert games == list(range(1000, 90_001, 1000))
    del shipped.history["train/score"][1::2]  # as a long run thins them out
    assert {x["games"] for x in curve_rows(shipped)} == {None}


RISING = [[0, 0.0], [100, 0.5], [200, 0.9]]
CURVES = dict.fromkeys(("train/score", "val/score", "val/win_rate"), RISING)


def learner(name, config, history=CURVES, init=None, **game):
    settings = {f"game.{key}": value for key, value in game.items()}
    recipe, _ = recipe_for(find_config(config), settings)
    return Loaded(None, name, "", history, recipe=recipe, init=init)


def charted(*learners):
    panels = curve_panels(list(learners), {})
    return [(panel.y_label, [line.label for line in lines]) for panel, lines in panels.items()]


def test_training_scores_share_a_chart_only_on_the_same_boards_and_count_games():
    counted = CURVES | {"train/episodes": [[0, 0], [100, 7], [200, 12]]}
    learners = [
        learner("table", "minesweeper-tabular", counted, board="6x6/6"),
        learner("twin", "minesweeper-dqn", counted, board="6x6/6", extra_mines=0),
        learner("varied", "minesweeper-dqn", counted, board="6x6/6", extra_mines=2),
    ]
    assert charted(*learners) == [
        ("validation win rate", ["table", "twin", "varied"]),
        ("training score", ["table", "twin"]),
        ("training score", ["varied"]),
    ]
    panel, (line,) = curve_panels(learners, {}).popitem()
    assert "6 to 8 mines" in panel.title and (panel.x_label, line.x) == ("games played", [0, 7, 12])
    assert [x["games"] for x in curve_rows(learners[1]) if x["curve"] == "val/score"] == [0, 7, 12]


def test_sudoku_leads_with_cells_filled_and_an_older_runs_score_stands_apart():
    cells = CURVES | dict.fromkeys(("train/cells_filled", "val/cells_filled"), RISING)
    assert charted(learner("old", "sudoku-reference"), learner("new", "sudoku-conv", cells)) == [
        ("validation cells filled", ["new"]),
        ("validation win rate", ["old", "new"]),
        ("training cells filled", ["new"]),
        ("training score", ["old"]),
    ]


def test_a_run_that_began_with_trained_weights_says_so_and_shares_no_chart_with_a_new_one():
    settings = TINY["minesweeper-tabular"] | {"steps": 2}
    new, warm = (
        train("minesweeper-tabular", settings, init=init).folders.last
        for init in (None, "minesweeper-tabular-7x7")
    )
    for panel, (line,) in curve_panels([load(new), load(warm)], {}).items():
        assert ("further" in panel.x_label) == ("from minesweeper-tabular-7x7" in line.label)
    assert {row["init"] for row in curve_rows(load(warm))} == {"minesweeper-tabular-7x7"}
    rows = package.compare([new, warm], games=1, board="8x8/3")["results"]
    assert column(rows, "started from") == ["", "minesweeper-tabular-7x7"]


def test_stages_are_marked_where_they_begin_in_moves_or_in_games():
    stages = {"train/stage": [[0, 1], [100, 2]], "train/episodes": [[100, 7], [200, 12]]}
    learners = [learner("staged", "minesweeper-dqn", CURVES | stages)]
    learners.append(learner("plain", "minesweeper-dqn", CURVES | {"train/episodes": [[200, 9]]}))
    marks = [
        [(text.get_position()[0], text.get_text()) for text in chart(lines, "", "").axes[0].texts]
        for lines in curve_panels(learners, {}).values()
    ]
    assert marks == [[(100, "stage 2")], [(7, "stage 2")], []]


@pytest.mark.parametrize("ends", [(150_000, 500_000), (20_000, 210_000), (300, 7_000_000)])
def test_an_axis_of_moves_begins_at_0_and_has_several_labels(ends):
    lines = [Line("", 0, [0, end], [0, 1]) for end in ends]
    (axes,) = chart(lines, "moves played", "score").axes
    low, high = axes.get_xlim()
    assert low == 0 and sum(low <= tick <= high for tick in axes.get_xticks()) >= 4


def test_a_table_too_wide_for_the_terminal_goes_on_below(capsys, monkeypatch):
    header, row = ["agent", "a" * 40, "b" * 31, "c" * 10], ["one", "1", "2", "3"]
    print_table(header, [row])
    assert [line.split() for line in capsys.readouterr().out.splitlines()] == [header, row]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "80")
    print_table(header, [row])
    lines = re.sub(r"\x1b.*?m", "", capsys.readouterr().out).splitlines()
    assert list(map(str.split, lines)) == [header[:3], row[:3], ["agent", "c" * 10], ["one", "3"]]
