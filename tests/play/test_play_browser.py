"""`gridq play` and the report in a real browser. CI sets GRIDQ_NEEDS_BROWSER to forbid a skip."""

import os
import re
import shutil
import signal
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from helpers import board_of, pattern_board, start
from playwright.sync_api import expect, sync_playwright

from gridq.games import PRETRAINED
from gridq.minesweeper.rules import Board
from gridq.minesweeper.task import MinesweeperTask
from gridq.sudoku.grid import as_grid, is_solution, to_line
from gridq.tools.puzzles.sheet import sheet

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
QUIET = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update"
PATIENCE = 120_000  # milliseconds; only a failure waits that long
MARKUP = "<img src=x onerror=fail()>"
SOLVED = to_line(pattern_board())
PUZZLE = "53..7....6..195....98....6.8...6...34..8.3..17...2...6.6....28....419..5....8..79"
UNSOLVABLE = PUZZLE.replace("53.", "532", 1)

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not (CHROMIUM or os.environ.get("GRIDQ_NEEDS_BROWSER")),
        reason="the browser tests need chromium on PATH",
    ),
]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("play")
    (run := folder / "checkpoints" / "own" / MARKUP).mkdir(parents=True)
    shutil.copy(PRETRAINED / "minesweeper-dqn.ckpt", run / "best.ckpt")
    server = start("play", "--port", 0, "--no-browser", cwd=folder)
    try:
        yield server.stdout.readline().strip()
        server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.communicate(timeout=60)[1]
        assert server.returncode == -signal.SIGINT
    finally:
        server.kill()


@pytest.fixture(scope="module")
def shared_tab():
    assert CHROMIUM, "chromium is not on PATH"
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET.split())
        context = browser.new_context(has_touch=True, reduced_motion="reduce")
        context.set_default_timeout(PATIENCE)
        yield context.new_page()


@pytest.fixture
def tab(shared_tab, address):
    """A tab with no games. A script error, or a request to anywhere else, fails the test."""
    page, context, errors, requests = shared_tab, shared_tab.context, [], []
    page.set_viewport_size({"width": 1366, "height": 768})
    page.goto(f"{address}static/page.css")  # which shares the page's storage, and runs nothing
    page.evaluate("sessionStorage.clear()")
    page.evaluate("sessionStorage['agent 1'] = JSON.stringify('minesweeper-random')")  # quicker
    listeners = {
        "weberror": lambda x: errors.append(x.error),
        "request": lambda x: requests.append(x.url),
    }
    for event, listener in listeners.items():
        context.on(event, listener)
    yield page
    for event, listener in listeners.items():
        context.remove_listener(event, listener)
    page.unroute_all(behavior="ignoreErrors")
    assert not errors
    assert all(url.startswith((address, "file:", "data:")) for url in requests)


class View:
    def __init__(self, page, address, name):
        page.goto(f"{address}#{name}")
        self.page, self.part = page, page.locator(f"#{name}").locator
        self.board, self.status = self.part(".grid").first, self.part(".status")
        self.cells = self.board.get_by_role("gridcell")
        expect(self.cells.first).to_be_visible()

    def press(self, name, nth=0):
        self.page.get_by_role("button", name=name, exact=True).nth(nth).click()

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def paste(self, text):
        if not self.part("dialog").is_visible():
            self.press("Paste…")
        self.part("textarea").fill(text)
        self.part("dialog .primary").click()

    def shows(self, game):
        texts = ["" if shown <= 0 else str(shown) for shown in game.view]
        expect(self.cells).to_have_text(texts)
        expect(self.board.locator("[data-kind~=open]")).to_have_count(81 - game.view.count(-1))

    def says(self, text):
        expect(self.status).to_have_text(text)

    def field(self, name):
        return self.part(f".toolbar [name={name}]")

    def start(self, **settings):
        for name, value in settings.items():
            self.field(name).fill(str(value))
        self.press("New game")
        expect(self.part(".draft")).to_have_count(0)

    @contextmanager
    def slow(self, path):
        """The next request to `path` is answered only after the block. Gives a wait for it."""
        held = []
        self.page.route(f"**/api/{path}", lambda route: held.append(route), times=1)

        def sent():
            while not held:
                self.page.wait_for_timeout(10)

        yield sent
        sent()
        request = held[0].request
        held[0].fulfill(response=held[0].fetch())
        if not request.failure:  # the page may have withdrawn it
            request.response()
        self.page.evaluate("fetch('api/setup').then((reply) => reply.json()).then(() => {})")


def begun(page, address):
    """Beginner with seed 3, opened in the middle, and the same game in Python."""
    view = View(page, address, "minesweeper")
    view.part("[name=first_click]").select_option("zero")
    view.part("[name=seed]").fill("3")
    view.cells.nth(40).click()  # which starts the game that the toolbar describes
    game = MinesweeperTask(Board(9, 9, 10, "zero"), "test", 3).new_game(0)
    game.step(40)
    view.shows(game)
    return view, game


def test_mouse_and_keyboard_play_and_a_reload_or_a_second_tab_loses_nothing(tab, address):
    view, game = begun(tab, address)
    assert 73 in game.mines and game.view[63] == 1 and game.view[72] == -1
    view.cells.nth(73).click(button="right")
    expect(view.status).to_contain_text("9 mines left")
    view.keys("ArrowLeft", "ArrowUp", "Enter")  # a chord on the 1
    game.step(72)
    view.shows(game)

    other = View(tab.context.new_page(), address, "minesweeper")
    expect(other.status).to_have_text("10 mines left · score 0")
    other.cells.first.click()
    expect(other.status).to_contain_text("score 1")
    other.page.close()
    tab.reload()
    view.shows(game)

    view.board.focus()
    view.keys(*["ArrowDown"] * 9, "ArrowRight", "f", "Enter")
    expect(view.status).to_have_text("Hit a mine at row 9, column 2")
    view.keys("u", "u")
    expect(view.status).to_have_text("9 mines left · score 2")
    view.part("[name=mines]").fill("80")
    view.keys("Enter")
    refusal = "That game is impossible: a board of 9x9 holds 1 to 72 mines when the first click"
    expect(tab.locator("#alert")).to_contain_text(refusal)
    view.shows(game)


def test_a_refused_setting_wipes_no_other(tab, address):
    view = View(tab, address, "minesweeper")
    typed = {"rows": "12", "columns": "20", "mines": "400", "seed": "77"}
    for name, text in typed.items():
        view.field(name).fill(text)
    view.press("New game")
    expect(tab.locator("#alert")).to_contain_text("holds 1 to 239 mines")
    assert {name: view.field(name).input_value() for name in typed} == typed
    view.field("mines").fill("40")
    view.press("New game")
    expect(view.cells).to_have_count(240)
    expect(view.field("seed")).to_have_value("77")

    view = View(tab, address, "sudoku")
    view.field("grid").select_option("4x4")
    view.field("seed").fill("x7")
    view.press("New puzzle")
    expect(tab.locator("#alert")).to_contain_text("A seed is a whole number")
    view.press("Restart")
    assert [view.field(name).input_value() for name in ("grid", "seed")] == ["4x4", "x7"]


def test_a_seed_outlasts_a_reload_and_reaches_an_agents_first_move(tab, address):
    for name in ("sudoku", "minesweeper"):
        view = View(tab, address, name)
        drawn = view.field("seed").input_value()
        tab.reload()
        expect(view.field("seed")).to_have_value(drawn)
        view.field("seed").fill("3")
        with tab.expect_request(lambda x: "think" in x.url and x.post_data_json["seed"] == "3"):
            view.part(".step").last.click()
        view.says(re.compile("score 1|80 cells"))
        expect(view.part(".draft")).to_have_count(0)


def test_a_flag_or_a_digit_of_the_players_does_not_stop_a_typed_seed(tab, address):
    view = View(tab, address, "minesweeper")
    view.field("first_click").select_option("zero")
    view.cells.nth(73).click(button="right")
    view.field("seed").fill("3")
    view.cells.nth(12).click(button="right")
    view.says("8 mines left · score 0")
    view.cells.nth(40).click()
    game = MinesweeperTask(Board(9, 9, 10, "zero"), "test", 3).new_game(0)
    game.step(40)
    view.shows(game)
    view.says("8 mines left · score 1")

    view = View(tab, address, "sudoku")
    view.part(".agent select").select_option("sudoku-random")
    view.field("seed").fill("3")
    view.cells.first.click()
    view.keys("5")
    with tab.expect_request("**/sudoku/think") as asked:
        view.press("Move")
    assert (asked.value.post_data_json["seed"], asked.value.post_data_json["board"][0]) == ("3", 5)


def test_a_drop_down_keeps_its_letters_and_a_chord_stops_an_agent_and_counts(tab, address):
    view, game = begun(tab, address)
    view.field("speed").press("f")
    expect(view.field("speed")).to_have_value("0")
    view.part(".agent select").first.press("n")
    expect(view.part(".agent select").first).to_have_value("")
    view.cells.nth(73).click(button="right")
    view.says("9 mines left · score 1")

    with view.slow("minesweeper/game") as sent:
        view.part(".run").last.click()
        sent()
        view.cells.nth(63).click()
    game.step(72)
    view.shows(game)
    expect(view.part(".run").last).to_have_text("Play on")


def test_settings_wait_for_a_new_game_and_undo_brings_back_the_last_one(tab, address):
    view, game = begun(tab, address)
    view.field("rows").fill("5")
    view.field("seed").fill("77")
    view.cells.nth(73).click(button="right")  # the game on show goes on
    view.says("9 mines left · score 1")
    expect(view.part(".draft")).to_have_count(2)

    view.press("New game")
    expect(view.cells).to_have_count(45)
    expect(view.field("seed")).to_have_value("77")
    view.keys("n")  # with the focus on a button
    expect(view.field("seed")).not_to_have_value("77")
    view.press("Undo")
    expect(view.field("seed")).to_have_value("77")
    view.keys("Control+z")
    view.shows(game)
    view.press("Restart")
    view.says("10 mines left · score 0")
    tab.reload()
    view.press("Undo")
    view.says("9 mines left · score 1")
    view.keys("Control+z")
    view.says("10 mines left · score 1")
    expect(view.field("seed")).to_have_value("3")

    view.field("no_guess").check()
    view.press("Restart")
    view.shows(MinesweeperTask(Board(9, 9, 10), "test", 3, no_guess=True).new_game(0))


def test_no_move_is_played_unasked(tab, address):
    view, game = begun(tab, address)
    solver = view.part(".agent").nth(2).locator
    view.cells.nth(73).click(button="right")  # so that a chord on cell 63 would open cell 72
    view.says("9 mines left · score 1")
    with view.slow("minesweeper/game") as sent:
        solver(".run").click()
        sent()
        view.press("Pause")
    with view.slow("minesweeper/game") as sent:
        solver(".run").click()
        sent()
        solver("select").select_option("minesweeper-random")
        expect(solver(".run")).to_have_text("Play on")
    view.shows(game)

    with view.slow("minesweeper/think") as sent:
        solver("select").select_option("minesweeper-exact")
        sent()
        solver(".step").click()
        expect(solver(".next")).to_have_text("Thinking…")
        view.press("Restart")
    expect(solver(".remark")).to_contain_text("The first click is safe anywhere")
    view.says("10 mines left · score 0")


def test_a_double_click_is_no_chord_and_a_lost_chord_keeps_the_position_before_it(tab, address):
    view, game = begun(tab, address)
    assert {9, 12} <= game.mines and not {10, 11, 13} & game.mines
    view.cells.nth(12).click(button="right")
    view.cells.nth(13).dblclick(delay=150)  # a 1, which would have its flag
    view.cells.nth(11).click(button="right")
    view.says("8 mines left · score 2")
    game.step(13)
    view.shows(game)

    view.cells.nth(12).click(button="right")
    view.cells.nth(20).click()  # it opens cell 10 before the mine
    view.says("Hit a mine at row 2, column 4")
    view.shows(game)
    expect(view.cells.nth(11)).to_have_accessible_name("row 2, column 3: wrong flag")
    solver = view.part(".agent").nth(2)
    expect(solver.locator(".next")).to_contain_text("It would have opened")
    solver.get_by_label("Value", exact=True).check()
    expect(solver.get_by_role("gridcell").nth(10)).to_have_accessible_name(re.compile("0.000$"))


def test_a_finger_flags_and_points_and_the_game_stays_in_sight(tab, address):
    tab.set_viewport_size({"width": 683, "height": 400})
    view, _ = begun(tab, address)
    view.press("Flag")
    view.cells.nth(73).tap()
    view.says("9 mines left · score 1")
    view.press("Flag")
    view.cells.nth(73).evaluate("(cell) => cell.scrollIntoView({block: 'center'})")
    box, touch = view.cells.nth(73).bounding_box(), tab.context.new_cdp_session(tab)
    finger = [{"x": box["x"] + 9, "y": box["y"] + 9}]
    touch.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": finger})
    view.says("10 mines left · score 1")  # a long press
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    solver = view.part(".agent").nth(2).locator
    solver("[role=gridcell]").nth(73).tap()
    expect(solver(".parts")).to_contain_text(re.compile(r"\(9, 2\).*Value\S+\u22121.000"))
    view.says("10 mines left · score 1")

    view.board.focus()
    for key, edge in (("ArrowUp", 0), ("ArrowDown", 400)):
        view.keys(*[key] * 8)
        box = view.board.locator(".cursor").bounding_box()
        assert 0 < box["y"] < 400 and abs(box["y"] + box["height"] / 2 - edge) > 2 * box["height"]

    view.field("speed").select_option(label="20 a second")
    solver(".run").evaluate(
        """(button) => {
          const place = () => button.getBoundingClientRect().top + scrollY;
          window.places = new Set([place()]);
          new MutationObserver(() => places.add(place()))
            .observe(document.body, { subtree: true, childList: true });
        }"""
    )
    solver(".run").click()
    view.says(re.compile("Won|Hit a mine"))
    expect(view.status).to_be_in_viewport(ratio=1)
    assert tab.evaluate("places.size") == 1


def test_the_banner_goes_when_the_server_is_back_and_the_game_is_kept(tab, address):
    view, game = begun(tab, address)
    tab.route("**/api/**", lambda route: route.abort())
    view.cells.nth(72).click()
    port = address.strip("/").rpartition(":")[2]
    expect(tab.locator("#alert")).to_contain_text(f"gridq play --port {port}")
    tab.unroute("**/api/**")
    expect(tab.locator("#alert")).to_be_hidden()
    view.shows(game)


def test_agents_show_values_and_windows_and_play_the_move_they_show(tab, address):
    view, game = begun(tab, address)
    table, _, exact = (view.part(".agent").nth(slot).locator for slot in range(3))
    view.cells.nth(73).hover()
    expect(exact(".parts")).to_contain_text(re.compile(r"\(9, 2\).*Value\S+\u22121.000"))
    expect(table(".window")).to_contain_text(re.compile(r"((-1|\d|E)\.){8}.+Updated [\d,]+ time"))
    view.part("h2").hover()
    expect(table(".window")).to_contain_text("The window it used")
    expect(table(".remark")).to_have_text(re.compile("at random among.+never have been tried"))
    expect(view.part(".compared tr")).to_have_count(3)

    row, column = map(int, re.findall(r"\d+", exact(".next").inner_text()))
    exact(".step").click()
    game.step(9 * (row - 1) + column - 1)
    view.shows(game)

    view.part("[name=speed]").select_option(label="1 move a second")
    exact(".run").click()
    view.press("Pause")
    expect(exact(".run")).to_have_text("Play on")
    view.part("[name=speed]").select_option(label="Fastest")
    exact(".run").click()
    expect(view.status).to_have_text(re.compile("Won|Hit a mine"))
    expect(exact(".run")).to_have_text("Play on")


def test_a_card_shows_what_decides_and_its_parts_and_owns_up_to_another_move(tab, address):
    def answer(route):
        wayward = route.request.post_data_json["agent"] == "minesweeper-random"
        layers = {"risk": [0.2, 0.1, 0.25], "win_if_safe": [0.9, 0.5, None]}
        layers |= {"values": [-0.3, -0.5, -0.2]} | ({} if wayward else {"preferences": [3, 1, 2]})
        route.fulfill(json={"move": int(wayward), "layers": layers, "aid": "a rule of thumb"})

    view = View(tab, address, "minesweeper")
    card = view.part(".agent").nth(2)
    part, cells = card.locator, card.get_by_role("gridcell")
    view.field("first_click").select_option("zero")
    view.press("Restart")
    part("select").select_option("minesweeper-dqn")
    expect(part(".remark")).to_contain_text("a rule picks that click")
    expect(cells.first).to_have_accessible_name(re.compile("no value"))

    tab.route("**/minesweeper/think", answer)
    view.field("first_click").select_option("safe")
    view.start(rows=1, columns=3, mines=1)
    expect(part(".move")).to_have_accessible_name("row 1, column 1: 3.000")
    expect(card).to_contain_text("a rule of thumb")
    expect(card).not_to_contain_text("picks that click")
    cells.nth(1).hover()
    rows = ["Preference3.0001.000", "Risk20.0%10.0%", "if safe90.0%50.0%", "Truly wins100%50.0%"]
    expect(part(".parts tr")).to_contain_text(rows)
    card.get_by_label("Risk").check()
    expect(cells.nth(1)).to_have_accessible_name("row 1, column 2: 10.0%")
    expect(part(".remark")).to_contain_text("goes by its preference, not by these numbers")

    part("select").select_option("minesweeper-random")
    expect(part(".remark")).to_contain_text("own best value, which is in row 1, column 3")
    expect(card.get_by_label("Value", exact=True)).to_be_checked()
    expect(part(".cost")).to_have_text("That costs 50.0 points: it wins 50.0%, not 100%.")
    expect(view.cells).to_have_text(["100", "50.0", "100"])
    view.part(".truly input").uncheck()
    expect(view.cells).to_have_text([""] * 3)
    view.cells.nth(1).click()
    expect(view.part(".paid")).to_contain_text("Your move in row 1, column 2 costs 50.0 points")


def test_no_figure_of_an_earlier_position_looks_current(tab, address):
    """On 1x3/1 the middle leaves a 50/50, where the ends won for certain."""
    view = View(tab, address, "minesweeper")
    view.start(rows=1, columns=3, mines=1)
    card, truths = view.part(".agent").nth(2), view.part(".parts tr:last-child td:nth-child(2)")
    card.get_by_label("Truly wins").check()
    with view.slow("minesweeper/truth"):
        view.cells.nth(1).click()
        expect(truths).to_have_text(["…"] * 3)
        expect(card.get_by_role("gridcell").first).to_have_accessible_name(re.compile("no value"))
        expect(view.cells).to_have_text(["", "1", ""])
    expect(truths).to_have_text(["50.0%"] * 3)

    tab.route("**/minesweeper/think", lambda route: None)  # which is never answered
    view.press("Undo")
    for figures in (".grid", ".legend", ".parts", ".cost", ".window"):
        expect(view.part(".agent").first.locator(figures)).not_to_have_css("opacity", "1")


def test_a_no_guess_board_is_given_no_true_chance(tab, address):
    def claims(name):
        expect(tab.locator(f"#{name} .next").last).to_contain_text("Next move")
        expect(tab.locator(f"#{name} .reckoning")).to_have_count(0)
        return re.findall("Truly|true chance|best move|costs", tab.inner_text(f"#{name}"))

    view = View(tab, address, "minesweeper")
    view.field("no_guess").check()
    view.start(rows=5, columns=5, mines=3, seed=2)
    view.cells.nth(7).click()
    view.says("3 mines left · score 1")
    assert not claims("minesweeper")
    view.press("Analyse")
    assert not claims("position")
    expect(tab.locator(".advice")).to_contain_text("those of an ordinary board")


def test_only_an_exact_value_reads_as_a_whole_number(tab, address):
    """The board is a canvas, so this notes what is written on it."""
    values = [0, -0.004, -0.0004, -0.25, -0.996, -1]
    answer = {"move": 0, "layers": {"values": values + [None] * 75}}
    tab.route("**/minesweeper/think", lambda route: route.fulfill(json=answer))
    view = View(tab, address, "minesweeper")
    cells = view.part(".agent").first.get_by_role("gridcell")
    expect(cells.nth(0)).to_have_accessible_name("row 1, column 1: 0.000")
    expect(cells.nth(2)).to_have_accessible_name("row 1, column 3: ≈0")
    tab.evaluate(
        """() => {
          window.written = [];
          document.querySelector("canvas").getContext("2d").fillText = (x) => written.push(x);
        }"""
    )
    tab.set_viewport_size({"width": 500, "height": 900})  # which paints it anew
    tab.wait_for_function("() => written.length")
    assert tab.evaluate("written")[:6] == ["0", "≈0", "≈0", "\u2212.25", "≈\u22121", "\u22121"]


def test_a_position_is_pasted_and_painted_and_a_runs_name_stays_text(tab, address):
    view = View(tab, address, "position")
    view.part(".agent select").first.select_option(f"own/{MARKUP}")
    expect(view.part(".about").first).to_contain_text(MARKUP)
    expect(view.part(".compared")).to_contain_text(MARKUP)
    view.paste("2x2x1\n1?\n?<")
    expect(view.part("dialog .problem")).to_contain_text("line 3")
    view.paste("2x2x1\n1?\n??")
    expect(view.cells).to_have_text(["1", "33", "33", "33"])
    view.cells.nth(1).click()
    expect(view.cells).to_have_text(["1", "1", "50", "50"])
    view.keys("8")
    expect(view.part(".advice .problem")).to_contain_text("row 1, column 2")
    view.keys("u")
    tab.reload()
    expect(view.part(".advice")).to_contain_text("a guess at a risk of 50.0%")
    view.part("summary").click()
    expect(view.part("details tr").nth(1)).to_have_text(re.compile(r"\(2, \d\)50.0%50.0%"))
    expect(view.part(".agent .next").last).to_contain_text("Next move: row 2")


def test_the_advice_and_the_cards_agree_and_an_old_complaint_goes(tab, address):
    view = View(tab, address, "position")
    view.field("rows").fill("99")
    view.keys("Tab")
    expect(tab.locator("#alert")).to_contain_text("Rows must be a whole number from 1 to 50")
    view.paste("6x4x4\n001???\n012???\n01????\n01F???")
    expect(view.cells).to_have_count(24)
    expect(tab.locator("#alert")).to_be_hidden()
    advised = re.search(r"row \d, column \d", view.part(".advice .best").inner_text())[0]
    expect(view.part(".agent .next").last).to_have_text(f"Next move: {advised}")

    view.paste("2x2x1\n1?\n11")
    expect(view.part(".advice")).to_contain_text("the game is won")
    expect(view.part(".agent .next")).to_have_text(["No move: only mines are left."] * 3)
    expect(view.part(".move")).to_have_count(0)


def test_a_total_belongs_to_one_paste_and_a_stroke_is_one_step(tab, address):
    view, rows = View(tab, address, "position"), "01??\n02??\n01??"
    view.press("Paste…")
    view.part("dialog [name=mines]").fill("2")
    view.paste(f"4x3x4\n{rows}")
    expect(view.part(".advice")).to_contain_text("that you gave, 2, in place of the text's 4")
    view.paste(f"4x3x4\n{rows}")
    expect(view.cells.nth(3)).to_have_text("67")
    expect(view.part(".advice .problem")).to_have_count(0)

    start, end = (view.cells.nth(cell).bounding_box() for cell in (0, 3))
    view.part(".brushes [value='8']").check()
    tab.mouse.move(start["x"] + 9, start["y"] + 9)
    tab.mouse.down()
    tab.mouse.move(end["x"] + 9, end["y"] + 9)  # in one jump
    tab.mouse.up()
    expect(view.board.locator("[data-kind~=n8]")).to_have_count(4)
    expect(view.part(".advice")).to_contain_text("Impossible position: no layout of mines fits")
    view.keys("Control+z")
    expect(view.board.locator("[data-kind~=n8]")).to_have_count(0)
    expect(view.cells.nth(3)).to_have_text("67")


def test_sudoku_shows_clashes_rewards_and_refusals_and_an_agent_finishes(tab, address):
    view = View(tab, address, "sudoku")
    view.part(".agent select").select_option("sudoku-reference")
    view.press("Move")
    view.press("Move")
    refusal = r"Refused: the cell already holds that digit \(.*box clash\)\u2212151$"
    paid = [re.compile(refusal), re.compile(r"column \d\u22121$")]
    expect(view.part(".log li")).to_have_text(paid)
    view.part(".agent select").select_option("sudoku-random")
    view.press("Move")
    expect(view.part(".log li")).to_have_count(1)
    expect(view.part("h3")).to_have_text("Moves of random")

    view.paste("." * 12 + SOLVED[12:])
    expect(view.status).to_have_text("12 cells to fill")
    view.cells.first.click()
    view.keys(SOLVED[18], "ArrowDown", "ArrowDown", "1")  # a clash, then a given
    expect(view.board.locator("[data-kind~=clash]")).to_have_count(2)
    tab.reload()
    expect(view.status).to_contain_text("twice")
    view.press("Undo")
    view.part(".agent select").select_option("sudoku-fewest")
    view.press("Values")
    expect(view.part(".next")).to_contain_text("Next move")
    view.part("[name=speed]").select_option(label="Fastest")
    view.press("Play on")
    expect(view.status).to_have_text("Complete")
    view.cells.first.click()
    view.keys("Enter", "Space")
    expect(view.cells).to_have_text(list(SOLVED))


def test_sudoku_says_when_there_is_no_solution_and_when_a_move_is_forced(tab, address):
    view = View(tab, address, "sudoku")
    view.paste(UNSOLVABLE)
    view.says(re.compile("^This puzzle has no solution"))
    view.paste("1" + "." * 80)
    view.says("80 cells to fill · this puzzle has several solutions")
    view.paste(PUZZLE)
    view.says("51 cells to fill")
    view.cells.nth(2).click()
    view.keys("2")
    view.says("The 2 in row 1, column 3 leaves no solution.")
    view.keys("u", *["ArrowDown"] * 4, "5")  # the only digit that fits the middle cell
    view.says(re.compile(r"^Dead end: no digit fits row 5, column 5\."))
    expect(view.board.locator(".stuck")).to_have_accessible_name("row 5, column 5: empty")
    view.press("Restart")

    view.part(".agent select").select_option("sudoku-hindsight")
    view.press("Values")
    expect(view.part(".remark")).to_contain_text("The move is forced: ")
    expect(view.board.locator(".move")).to_have_count(1)
    expect(view.board.locator("span")).to_have_count(0)


def test_a_dead_end_is_left_by_going_back_or_by_search_and_the_players_digits_stay(tab, address):
    view, picker = View(tab, address, "sudoku"), tab.locator("#sudoku .agent select")
    expect(picker).to_have_value("sudoku-selfplay")
    view.paste(PUZZLE)
    expect(picker).to_have_value("sudoku-hindsight")
    view.cells.nth(3).click()
    view.keys("6")  # which is right, as is the 8 below
    for cell, digit in ((2, 2), (10, 7)):  # an agent's wrong digit, and a later one
        move = {"cell": cell, "digit": digit, "refused": [], "reward": -1}
        answer = {"move": move, "strict": True}
        tab.route(
            "**/sudoku/think", lambda route, _, json=answer: route.fulfill(json=json), times=1
        )
        view.press("Move")
        expect(view.cells.nth(cell)).to_have_text(str(digit))
    view.cells.nth(5).click()
    view.keys("8")
    view.press("Go back to before the 2")
    view.says("49 cells to fill")
    expect(view.board.locator("[data-kind=typed]")).to_have_text(["6", "8"])
    expect(view.part(".rescue")).to_be_hidden()

    view.press("Undo")
    view.press("Finish by search")
    view.says("Completed by search")
    expect(view.board.locator("[data-kind=typed]")).to_have_text(["6", "8"])
    assert is_solution(board_of("".join(view.cells.all_inner_texts())), board_of(PUZZLE))
    view.press("Undo")
    expect(view.cells.nth(2)).to_have_text("2")

    picker.select_option("sudoku-fewest")  # a choice of the user's stands
    view.press("Empty board")
    view.says("81 cells to fill")
    expect(picker).to_have_value("sudoku-fewest")


def test_going_back_brings_back_no_digit_that_was_replaced(tab, address):
    view = View(tab, address, "sudoku")
    view.paste(PUZZLE)
    view.says("51 cells to fill")
    view.cells.nth(3).click()
    view.keys("5", "ArrowLeft", "3", "2")  # the 5 and the 3 clash
    move = {"cell": 3, "digit": 6, "refused": [], "reward": -1}
    tab.route("**/sudoku/think", lambda route: route.fulfill(json={"move": move}))
    view.press("Move")
    expect(view.cells.nth(3)).to_have_text("6")
    view.press("Go back to before the 2")
    view.says("51 cells to fill")


def test_after_going_back_an_agent_avoids_the_digit_while_it_is_fatal(tab, address):
    """The reference has one idea, whatever the seed, and the solver is made to call it fatal."""
    view = View(tab, address, "sudoku")
    view.part(".agent select").select_option("sudoku-reference")
    view.cells.last.click()
    view.keys("1")
    view.press("Values")
    expect(view.part(".next")).to_contain_text("Next move")
    wish = view.part(".next").inner_text()
    digit, row, column = map(int, re.findall(r"\d+", wish))
    spoiler = {"cell": 9 * (row - 1) + column - 1, "digit": digit, "message": "it is fatal"}
    tab.route("**/sudoku/solutions", lambda route: route.fulfill(json={"spoiler": spoiler}))
    view.press("Move")
    view.press(f"Go back to before the {digit}")
    view.says("80 cells to fill")
    expect(view.part(".next")).to_have_text(re.compile(f"^(?!{wish})Next move"))
    expect(view.part(".remark")).to_be_empty()  # the move is the best of the values on show

    view.cells.last.click()
    view.keys("Delete")
    expect(view.part(".next")).to_have_text(wish)


def test_a_card_recommends_one_agent(tab, address):
    view = View(tab, address, "sudoku")
    view.part(".agent select").select_option("sudoku-reference")
    view.field("grid").select_option("4x4")
    view.paste("12343412214343..")
    expect(view.part(".next")).to_contain_text("cannot play 4x4")
    said = view.part(".next").inner_text() + view.part(".about").inner_text()
    assert re.findall("selfplay|hindsight|search", said) == ["hindsight"]


def test_the_status_says_when_an_agent_runs_out_of_moves(tab, address):
    def late(route):
        route.continue_(post_data=route.request.post_data_json | {"moves": 499})

    view = View(tab, address, "sudoku")
    view.part(".agent select").select_option("sudoku-reference")
    tab.route("**/sudoku/think", late)
    view.press("Move")
    view.says("The agent ran out of moves, 80 cells short.")
    view.press("Finish by search")
    view.says("Completed by search")


def test_sudoku_on_other_grids_and_a_late_puzzle_replaces_no_later_game(tab, address):
    view = View(tab, address, "sudoku")
    view.field("grid").select_option("4x4/diagonal")
    view.field("seed").fill("5")
    view.press("New puzzle")
    expect(view.part("h2")).to_have_text("Easy, seed 5 · 4x4 diagonal")
    expect(view.board.locator(".shaded")).to_have_count(8)
    expect(view.part(".rule")).to_contain_text("box and shaded diagonal holds 1 to 4")
    paint = "all => new Set(all.map((x) => getComputedStyle(x).background)).size"
    assert view.board.locator("[role=gridcell]:not(.shaded)").evaluate_all(paint) == 1
    givens = view.cells.all_inner_texts()

    with view.slow("sudoku/new") as sent:
        view.keys("n")
        sent()
        view.field("grid").select_option("12x12")
        view.press("Empty board")
    view.keys("c", "d", "ArrowRight")
    for number in ("10", "11", "17", "1"):
        tab.keyboard.type(number)
        view.keys("ArrowRight")
    view.keys("2")
    view.says("139 cells to fill")
    assert view.cells.all_inner_texts()[:6] == ["C", "A", "B", "", "1", "2"]
    view.part(".agent select").select_option("sudoku-reference")
    expect(view.part(".next")).to_contain_text("9x9 by specification")
    view.paste("12343412" + "." * 8)
    expect(view.part("dialog .problem")).to_contain_text("looks like a 4x4 Sudoku")
    view.press("Cancel")

    view.keys(*"uuuuuu")
    expect(view.cells).to_have_text(givens)
    expect(view.field("grid")).to_have_value("4x4/diagonal")


def overflowing(page, selector):
    return page.eval_on_selector_all(
        selector, "all => all.filter(x => x.scrollWidth > x.clientWidth + 1).map(x => x.innerText)"
    )


def test_every_view_fits_wide_and_narrow_windows(tab, address):
    view = View(tab, address, "minesweeper")
    tab.set_viewport_size({"width": 1280, "height": 800})
    for preset, cells in (("Intermediate", 256), ("Expert", 480)):
        view.field("preset").select_option(label=preset)
        view.press("New game")
        expect(view.cells).to_have_count(cells)
        for board in view.part(".grid").all():
            expect(board).to_be_in_viewport(ratio=1)
    for name in ("minesweeper", "position", "sudoku"):
        View(tab, address, name)
        for width in (320, 700, 1000, 1366):
            tab.set_viewport_size({"width": width, "height": 768})
            assert not overflowing(tab, "html, .card" + ", .board" * (width > 320))


def test_the_longest_status_and_the_ways_out_stay_in_the_bar_and_move_nothing(tab, address):
    def boxes():
        tab.evaluate("scrollTo(0, 0)")
        return [view.part(name).first.bounding_box() for name in (".bar", ".board", ".pad")]

    view, calm = View(tab, address, "sudoku"), {}
    for width in (320, 340, 390, 520, 850, 1030):
        tab.set_viewport_size({"width": width, "height": 750})
        calm[width] = boxes()
    spoiler = {"cell": 0, "digit": 8, "message": "the 8 in row 16, column 16 leaves no solution"}
    stuck = {"cells": [], "message": "anti-diagonal has no place left for its 8"}
    move = {"cell": 0, "digit": 8, "refused": [], "reward": -1, "last": True}
    answer = {"spoiler": spoiler, "stuck": stuck, "move": move}
    tab.route("**/api/sudoku/*", lambda route: route.fulfill(json=answer))
    view.press("Move")
    view.says(re.compile("^Dead end.+no solution"))
    for width, (bar, *_) in calm.items():
        tab.set_viewport_size({"width": width, "height": 750})
        assert boxes() == calm[width]
        assert not overflowing(tab, "html, .bar, .bar button")
        for name in (".status", ".back", ".finish"):
            box = view.part(name).bounding_box()
            assert bar["y"] <= box["y"] <= bar["y"] + bar["height"] - box["height"]


def test_chances_are_legible_and_fit_their_cells_on_a_wide_board(tab, address):
    def check(cells):
        expect(cells.first).to_be_visible()
        for width in (390, 850, 1366):
            tab.set_viewport_size({"width": width, "height": 768})
            size = cells.first.evaluate("(x) => parseFloat(getComputedStyle(x).fontSize)")
            assert size >= 12 and not overflowing(tab, "html, [role=gridcell]:not(.move)")

    view = View(tab, address, "minesweeper")
    view.start(rows=1, columns=16, mines=2)
    check(view.part("[data-kind~=truth]"))
    view = View(tab, address, "position")
    view.paste("30x16x99\n" + "\n".join(["1" + "?" * 29] + ["?" * 30] * 15))
    expect(view.cells).to_have_count(480)
    check(view.part("[data-kind~=chance]"))


def test_a_sheets_puzzles_fill_one_page_and_each_states_its_rule(tab):
    tab.goto("about:blank")
    for size, count in {4: 6, 6: 6, 9: 6, 10: 6, 12: 2, 16: 2}.items():
        board, grid = np.ones((size, size), np.int8), as_grid(f"{size}x{size}/diagonal")
        tab.set_content(sheet([(board, board)] * count, "A title", grid))
        bottom = tab.locator("section").first.evaluate("(x) => x.getBoundingClientRect().bottom")
        assert 215 < bottom * 25.4 / 96 < 254  # millimetres; Letter has 279, less two margins
        expect(tab.locator(".puzzles table")).to_contain_text(["shaded diagonal holds"] * count)


def test_the_report_shows_every_column_and_steps_through_its_replay(tab, gridq):
    agents = ["minesweeper-tabular-7x7", "minesweeper-exact", "minesweeper-random"]
    assert gridq("compare", *agents, "--board", "5x5/3", "--games", 2, "--report", "out")[0] == 0
    tab.goto(Path("out/index.html").resolve().as_uri())
    tab.locator("summary").first.click()
    for width in (360, 700, 900, 1190):
        tab.set_viewport_size({"width": width, "height": 768})
        assert not overflowing(tab, "html, [role=region]")
    tab.keyboard.press("ArrowRight")
    expect(tab.locator("#count")).to_have_text(re.compile("^1 / "))
