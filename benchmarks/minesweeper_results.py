"""The shipped Minesweeper agents on test boards, as the tables of docs/results-minesweeper.md."""

import argparse
import json
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from benchmarks.common import hardware, print_markdown
from gridq.catalog import load
from gridq.evaluation.rollout import evaluate
from gridq.evaluation.statistics import paired_difference
from gridq.evaluation.tables import rate_with_interval
from gridq.minesweeper.rules import Board
from gridq.minesweeper.task import MinesweeperTask

STRONG = "exact lookahead hybrid hindsight"
WEAK = "dqn tabular tabular-7x7 random"
# Board, first click, games, agents. Differences are taken from the first agent.
PARTS = {
    "small": ("5x5/3", "safe", 2000, f"{STRONG} {WEAK}"),
    "beginner": ("beginner", "safe", 20_000, f"{STRONG} {WEAK}"),
    "intermediate": ("intermediate", "safe", 10_000, STRONG),
    "expert": ("expert", "safe", 20_000, STRONG),
    "beginner-zero": ("beginner", "zero", 5000, STRONG),
    "intermediate-zero": ("intermediate", "zero", 2000, STRONG),
    "expert-zero": ("expert", "zero", 5000, STRONG),
}
FEWER_GAMES = {("expert", "hindsight"): 10_000, ("expert-zero", "hindsight"): 2000}
FEWER_GAMES |= {("beginner", agent): 10_000 for agent in WEAK.split()}
HEADER = ["agent", "games", "win rate (95%)", "points over exact", "forced", "avoidable"]
HEADER += ["mean score", "ms a game"]


def measure(part: str, agent: str, keep: Path | None) -> dict[str, Any]:
    """What `gridq evaluate --json` prints, each game's result and the CPU time of a game."""
    file = keep / f"{part}-{agent}.json" if keep else None
    if file and file.exists():
        return json.loads(file.read_text())
    board, rule, games, _ = PARTS[part]
    games = FEWER_GAMES.get((part, agent), games)
    task = MinesweeperTask(Board.parse(board, rule), judge_losses=True)
    player = load(f"minesweeper-{agent}").agent
    replace(task, split="validation").play(player, range(20))  # compiling is not timed
    player.reseed(0)
    start = time.process_time()
    result = evaluate(task, player, games, agent)
    ms = 1000 * (time.process_time() - start) / games
    row = result.summary() | {"won": list(result.won), "ms": ms}
    if file:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(row))
    return row


def difference(row: dict[str, Any], baseline: dict[str, Any]) -> str:
    shared = min(row["games"], baseline["games"])
    mean, low, high = paired_difference(row["won"][:shared], baseline["won"][:shared])
    return "" if row is baseline else f"{100 * mean:+.1f} ({100 * low:+.1f} to {100 * high:+.1f})"


def table(part: str, agents: Sequence[str] = (), keep: Path | None = None) -> None:
    board, rule, _, names = PARTS[part]
    rows = {
        name: measure(part, name, keep)
        for name in names.split()
        if name in ("exact", *agents) or not agents
    }
    print(f"\n{board}, {rule} first click")
    print_markdown(
        HEADER,
        [
            [name, f"{row['games']:,}", rate_with_interval(row), difference(row, rows["exact"])]
            + [f"{row[f'mean_{kind}_losses']:.1%}" for kind in ("forced", "avoidable")]
            + [f"{row['mean_score']:.1f}", f"{row['ms']:.1f}"]
            for name, row in rows.items()
        ],
    )
    if "hybrid" in rows and "lookahead" in rows:
        print(f"\nhybrid over lookahead: {difference(rows['hybrid'], rows['lookahead'])}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--agents", nargs="+", choices=f"{STRONG} {WEAK}".split(), default=[])
    parser.add_argument("--keep", type=Path, help="a folder of results: none is played twice")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    print(hardware())
    for part in arguments.only:
        table(part, arguments.agents, arguments.keep)


if __name__ == "__main__":
    main()
