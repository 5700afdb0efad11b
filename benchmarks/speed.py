"""`make benchmark`: speed as ratios, measured side by side on one thread. Use an idle machine."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from copy import deepcopy
from statistics import median
from typing import Any

import numpy as np
import torch

from benchmarks import commands, page
from benchmarks.common import print_markdown, run_parts
from benchmarks.learning import PEER, learning, recipe_of, train_ours
from benchmarks.peer import train_peer
from benchmarks.solving import solving
from gridq import load_agent
from gridq.evaluation.rollout import evaluate
from gridq.learning.optimizers import make_optimizer
from gridq.minesweeper.batched import MinesweeperGames
from gridq.minesweeper.rules import Board, Minesweeper
from gridq.minesweeper.task import MinesweeperTask
from gridq.sudoku.batched import SudokuGames
from gridq.sudoku.rules import Sudoku, legal_moves
from gridq.sudoku.task import SudokuTask

BEGINNER = Board.parse("beginner")


def seconds_of(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def bare_step(recipe: Any, steps: int) -> float:
    """Seconds for the network calls of `steps` training steps, on fixed boards."""
    network = recipe.make_network()
    player = deepcopy(network).eval()
    optimizer = make_optimizer(
        network.parameters(), recipe.learning, "32-true", torch.device("cpu")
    )
    seen = recipe.example()[0]
    playing, batch = (
        [part[[0] * size] for part in seen]
        for size in (recipe.replay.games, recipe.learning.batch_size)
    )

    def work() -> None:
        for _ in range(steps):
            with torch.no_grad():
                player(*playing)  # neither recipe needs a second pass for its targets
            output = network(*batch)
            optimizer.zero_grad()
            sum(
                x.mean()
                for x in (output.q, output.win, output.fits, *output.drafts)
                if x is not None
            ).backward()
            optimizer.step()

    return seconds_of(work)


def steps() -> None:
    """Each round times every side in turn, so that a slow spell hits them all."""

    def spread(ratios: np.ndarray) -> str:
        return "{:.2f} ({:.2f} to {:.2f})".format(*np.percentile(ratios, [50, 25, 75]))

    rows, budget = [], {"steps": 150}
    for config in ("minesweeper-dqn-plain", "minesweeper-hindsight"):
        recipe, with_peer = recipe_of(config, budget), config == "minesweeper-dqn-plain"
        rounds = [
            (
                train_ours(config, budget)[1],
                bare_step(recipe, recipe.steps),
                train_peer(recipe_of(config, PEER | budget))[1] if with_peer else np.nan,
            )
            for _ in range(9)
        ]
        ours, bare, peer = np.transpose(rounds)
        over_peer = spread(peer / ours) if with_peer else ""
        rows.append([config, f"{recipe.steps / median(ours):.1f}", over_peer, spread(ours / bare)])
    header = ["config", "updates/s", "times the peer's", "step time over bare network calls"]
    print_markdown(header, rows)


def batched_speed(games: Any, turns: int) -> float:
    """Moves per second in `step` alone, on random legal moves."""
    spent = 0.0
    for _ in range(turns):
        legal = games.legal(games.observe())
        action = (torch.rand(legal.shape) + legal).argmax(dim=1)
        spent += seconds_of(lambda action=action: games.step(action))
    return games.count * turns / spent


def plain_speed(new_game: Callable[[], Any], legal: Callable[[Any], np.ndarray]) -> float:
    rng, spent, moves = np.random.default_rng(0), 0.0, 5000
    game = None
    for _ in range(moves):
        if game is None or game.done:
            began = time.perf_counter()
            game = new_game()
            spent += time.perf_counter() - began
        action = int(rng.choice(np.flatnonzero(legal(game))))
        spent += seconds_of(lambda game=game, action=action: game.step(action))
    return moves / spent


def engines() -> None:
    rng, generator, sizes = np.random.default_rng(0), torch.Generator(), (1024, 4096, 10_000)
    both = {
        "Minesweeper, beginner": (
            lambda count: MinesweeperGames(BEGINNER, count, generator),
            lambda: Minesweeper(BEGINNER, rng.permutation(81).tolist()),
            lambda game: np.array(game.view) < 0,
        ),
        "Sudoku, strict": (
            lambda count: SudokuGames(count, generator, strict=True),
            lambda: Sudoku(strict=True),
            lambda game: legal_moves(game.board),
        ),
    }
    rows = []
    for name, (batched, *plain) in both.items():
        rounds = [
            [plain_speed(*plain), *(batched_speed(batched(size), 30) for size in sizes)]
            for _ in range(7)
        ]
        one, *many = np.median(rounds, axis=0)
        rows.append([name, f"{one:,.0f}", *(f"{x:,.0f} ({x / one:.1f}x)" for x in many)])
    print_markdown(["moves/s", "one board", *(f"{size:,} games" for size in sizes)], rows)


def playing() -> None:
    def rows() -> Iterator[list[str]]:
        for name, task, games in (
            ("minesweeper-tabular", MinesweeperTask(BEGINNER), 2000),
            ("minesweeper-dqn", MinesweeperTask(BEGINNER), 400),
            ("minesweeper-hindsight", MinesweeperTask(BEGINNER), 400),
            ("minesweeper-hindsight", MinesweeperTask(Board.parse("expert")), 20),
            ("minesweeper-exact", MinesweeperTask(BEGINNER), 2000),
            ("sudoku-dqn", SudokuTask(), 100),
        ):
            agent, began = load_agent(name), time.perf_counter()
            board = evaluate(task, agent, games).about["board"]
            yield [name, board, f"{games / (time.perf_counter() - began):,.1f}"]

    print_markdown(["agent", "board", "games/s"], rows())


def memory() -> None:
    # VmHWM, since ru_maxrss would inherit this process's own peak.
    child = "import re, sys, gridq.cli; gridq.cli.main(sys.argv[1:]); "
    child += "print(re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1])"

    def peak(command: str) -> list[str]:
        words = [sys.executable, "-c", child, *command.split()]
        out = subprocess.run(words, capture_output=True, text=True, check=True).stdout
        return [f"`gridq {command}`", f"{int(out.split()[-1]) / 1000:.0f}"]

    usual = recipe_of("minesweeper-demo", {}).steps
    commands = [f"train minesweeper-demo --steps {usual * times}" for times in (1, 10)]
    commands += [f"evaluate minesweeper-dqn --games {1000 * times}" for times in (1, 10)]
    if sys.platform == "linux":
        print_markdown(["command", "peak MB"], map(peak, commands))


PARTS = {part.__name__: part for part in (learning, steps, engines, playing, memory)}
PARTS |= {"commands": commands.main, "puzzles": solving, "page": page.speed}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        run_parts(__doc__, PARTS, with_bank=["puzzles"], folder=scratch)
