"""`gridq play`: its speed on Expert, its picture, and how many of its Sudokus get finished."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from statistics import median

from playwright.sync_api import CDPSession, Page, expect, sync_playwright

from benchmarks.common import print_markdown, run_parts
from gridq.sudoku.grid import NAMES
from gridq.sudoku.puzzles.grading import levels
from gridq.tools.page.app import create_app

QUIET = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update"
MOVES, SEEDS = 40, 3
# Waits for a key. Gives the milliseconds from it until the player's board has been painted with the
# move, and until all three agents' boards have. A frame's callbacks run before its paint, so the
# clock stops in a task that they post.
STOPWATCH = """() => {
  const [mine, ...agents] = document.querySelectorAll("#minesweeper .grid");
  const cell = mine.querySelector(".cursor");
  window.timed = new Promise((done, fail) => addEventListener("keydown", async ({ timeStamp }) => {
    setTimeout(fail, 30000, new Error("the move was never painted"));
    const painted = async (shown) => {
      do await new Promise(requestAnimationFrame); while (!shown());
      await scheduler.postTask(() => {}, { priority: "user-blocking" });
      return performance.now() - timeStamp;
    };
    const opened = () => cell.dataset.kind !== "hidden";
    const answered = () => opened() && agents.every((grid) => grid.querySelector(".move"));
    done(await Promise.all([painted(opened), painted(answered)]));
  }, { once: true, capture: true }));
}"""
PROPOSAL = """() => {
  const cells = [...document.querySelectorAll("#minesweeper .grid")[3].querySelectorAll("[id]")];
  return cells.findIndex((cell) => cell.matches(".move"));
}"""


@contextmanager
def game(board: str, seed: int, agents: str) -> Iterator[Page]:
    """A new game whose first click opens an area, on a server of its own."""
    command = [sys.executable, "-m", "gridq", "play", "--port", "0", "--no-browser"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    try:
        with sync_playwright() as playwright:
            path = shutil.which("chromium")
            browser = playwright.chromium.launch(executable_path=path, args=QUIET.split())
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.goto(server.stdout.readline().strip())
            part = page.locator("#minesweeper").locator
            part("[name=preset]").select_option(label=board)
            part("[name=first_click]").select_option("zero")
            part("[name=seed]").fill(str(seed))
            page.keyboard.press("Enter")
            for slot, name in enumerate(agents.split()):
                part(".agent select").nth(slot).select_option(f"minesweeper-{name}")
            settle(page)
            yield page
    finally:
        server.kill()


def settle(page: Page) -> None:
    page.wait_for_timeout(1000)
    expect(page.locator("#minesweeper .move")).to_have_count(3, timeout=120_000)


def timed_move(page: Page, meter: CDPSession) -> list[float]:
    """Open the third agent's cell with Enter: the two times, and the page's own CPU time."""

    def busy() -> float:
        metrics = meter.send("Performance.getMetrics")["metrics"]
        return 1000 * next(each["value"] for each in metrics if each["name"] == "TaskDuration")

    board = page.locator("#minesweeper .grid").first
    cell = board.locator("[id]").nth(page.evaluate(PROPOSAL))
    cell.click(button="middle")  # moves the cursor there, and opens nothing
    board.focus()
    page.wait_for_timeout(200)
    page.evaluate(STOPWATCH)
    before = busy()
    page.keyboard.press("Enter")
    return [*page.evaluate("timed"), busy() - before]


def speed() -> None:
    def row(agents: str) -> list[str]:
        with game("Expert", 3, agents) as page:
            meter = page.context.new_cdp_session(page)
            meter.send("Performance.enable", {"timeDomain": "threadTicks"})
            times = [timed_move(page, meter) for _ in range(MOVES)]
        spreads = [f"{median(x):.0f} ms ({max(x):.0f})" for x in zip(*times, strict=True)]
        return [agents.replace(" ", ", "), *spreads]

    header = [f"agents beside Expert, {MOVES} moves", "key to paint: median (most)"]
    header += ["to all three agents painted", "CPU time of the page's thread"]
    print_markdown(header, map(row, ("tabular dqn lookahead", "tabular hindsight lookahead")))


def picture() -> None:
    """A position chosen because the table's next move is a certain mine."""
    with game("Beginner", 19, "tabular dqn lookahead") as page:
        page.locator("#minesweeper .grid").first.get_by_role("gridcell").nth(40).click()
        page.mouse.move(0, 0)
        settle(page)
        page.screenshot(path="docs/images/play.png", full_page=True)


def sudoku() -> None:
    """The preselected agent plays the page's own puzzles, of every level, through its API."""
    client = create_app().test_client()

    def finishes(grid: str, level: str, seed: int) -> tuple[str, bool]:
        game = {"grid": grid, "seed": seed}
        made = client.post("/api/sudoku/new", json=game | {"level": level}).json
        game |= {"givens": made["givens"], "board": [*made["givens"]], "agent": made["suited"]}
        for moves in count():
            answer = client.post("/api/sudoku/think", json=game | {"moves": moves}).json
            if "ending" in answer:
                return made["suited"], answer["ending"] == "complete"
            game["board"][answer["move"]["cell"]] = answer["move"]["digit"]

    def row(grid: str) -> list[str]:
        games = [finishes(grid, level, seed) for level in levels(grid) for seed in range(SEEDS)]
        agents, wins = zip(*games, strict=True)
        return [grid, ", ".join(sorted(set(agents))), f"{sum(wins)} of {len(wins)}"]

    print_markdown(["grid", "preselected", "finished"], map(row, NAMES))


if __name__ == "__main__":
    run_parts(__doc__, {"speed": speed, "picture": picture, "sudoku": sudoku})
