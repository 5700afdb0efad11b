"""The shipped Minesweeper agents on test boards, as the tables of docs/results.md."""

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
from gridq.minesweeper.game import make_task
from gridq.tools.results.tables import rate_with_interval

SOLVERS = "exact lookahead"
STRONG = f"{SOLVERS} hindsight dqn"
WEAK = "tabular-tuned tabular tabular-7x7 random"
# Board, first click or "no-guess", games, agents.
PARTS = {
    "small": ("5x5/3", "safe", 2000, f"{STRONG} {WEAK}"),
    "beginner": ("beginner", "safe", 20_000, f"{STRONG} {WEAK}"),
    "intermediate": ("intermediate", "safe", 10_000, f"{STRONG} {WEAK}"),
    "expert": ("expert", "safe", 20_000, f"{STRONG} {WEAK}"),
    "beginner-zero": ("beginner", "zero", 5000, f"{SOLVERS} dqn"),
    "intermediate-zero": ("intermediate", "zero", 2000, f"{SOLVERS} dqn"),
    "expert-zero": ("expert", "zero", 5000, f"{SOLVERS} dqn"),
    "beginner-no-guess": ("beginner", "no-guess", 1000, f"{STRONG} {WEAK}"),
    "intermediate-no-guess": ("intermediate", "no-guess", 500, f"{STRONG} {WEAK}"),
    "expert-no-guess": ("expert", "no-guess", 200, f"{STRONG} {WEAK}"),
}
FEWER_GAMES = {(part, x): 5000 for part in ("intermediate", "expert") for x in ("hindsight", "dqn")}
FEWER_GAMES |= {("expert", "dqn"): 10_000, ("expert-zero", "dqn"): 2000}
FEWER_GAMES |= {("beginner", agent): 10_000 for agent in ["dqn", *WEAK.split()]}
FEWER_GAMES |= {(part, x): 500 for part in ("intermediate", "expert") for x in WEAK.split()}
HEADER = ["agent", "games", "win rate (95%)", "points over exact", "forced", "avoidable"]
HEADER += ["mean score", "ms a game"]


def measure(part: str, agent: str, keep: Path | None, device: str = "cpu") -> dict[str, Any]:
    """What `gridq evaluate --json` prints, each game's result and the CPU time of a game."""
    file = keep / f"{part}-{agent}.json" if keep else None
    if file and file.exists():
        return json.loads(file.read_text())
    board, rule, games, _ = PARTS[part]
    games = FEWER_GAMES.get((part, agent), games)
    task = make_task("test", 0, games, board, rule.replace("no-guess", "safe"), rule == "no-guess")
    player = load(f"minesweeper-{agent}", device=device).agent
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


def difference(row: dict[str, Any], baseline: dict[str, Any] | None) -> str:
    if baseline is None or row is baseline:
        return ""
    shared = min(row["games"], baseline["games"])
    mean, low, high = paired_difference(row["won"][:shared], baseline["won"][:shared])
    return f"{100 * mean:+.1f} ({100 * low:+.1f} to {100 * high:+.1f})"


def table(
    part: str, agents: Sequence[str] = (), keep: Path | None = None, device: str = "cpu"
) -> None:
    board, rule, _, names = PARTS[part]
    rows = {
        name: measure(part, name, keep, device)
        for name in names.split()
        if name in agents or not agents
    }
    print(f"\n{board}, {rule}")
    print_markdown(
        HEADER,
        [
            [name, f"{row['games']:,}", rate_with_interval(row), difference(row, rows.get("exact"))]
            + [f"{row[f'mean_{kind}_losses']:.1%}" for kind in ("forced", "avoidable")]
            + [f"{row['mean_score']:.1f}", f"{row['ms']:.1f}"]
            for name, row in rows.items()
        ],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--agents", nargs="+", choices=f"{STRONG} {WEAK}".split(), default=[])
    parser.add_argument("--keep", type=Path, help="a folder of results: none is played twice")
    parser.add_argument("--device", default="cpu", help="where the networks play")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    print(hardware())
    for part in arguments.only:
        table(part, arguments.agents, arguments.keep, arguments.device)


if __name__ == "__main__":
    main()
