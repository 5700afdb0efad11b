"""`gridq solve`."""

import json
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

from gridq.display.progress import say
from gridq.errors import InputError
from gridq.sudoku.grid import Grid, as_grid, to_line
from gridq.sudoku.puzzles.formats import Entry, read_puzzles
from gridq.tools.puzzles.solving import AT_ONCE, Answer, by_forced_moves, solve

if TYPE_CHECKING:
    from gridq.sudoku.agents import SudokuAgent

DEFAULT, SEARCH = "sudoku-hindsight", "sudoku-search"
BY_RULE = "forced moves are played by rule"
LONG_SECONDS = 10


def run(arguments: Namespace) -> int:
    name, grid, search = (
        arguments.agent or DEFAULT,
        as_grid(arguments.grid),
        not arguments.no_search,
    )
    if name == SEARCH and not search:
        raise InputError(f"{SEARCH} does nothing but search: leave out --no-search")
    plays, aid = name != SEARCH or bool(arguments.network), BY_RULE
    source = Source(arguments.puzzles, grid, advise=plays and search)

    def answers() -> Iterator[Answer]:
        nonlocal aid
        entries, agent = iter(source), None
        if name == DEFAULT and not (arguments.network or arguments.device):
            # It plays forced moves by rule, so easy puzzles need not wait for its network.
            for entry in entries:
                if not (answer := by_forced_moves(entry, grid)):
                    entries = chain([entry], entries)
                    break
                yield answer
            else:
                return
        if plays:
            aid = (agent := load_player(name, arguments)).aid
        yield from solve(entries, agent, search, grid)

    count = solved = searched = unreadable = 0
    drawn = sys.stdout.isatty() and not arguments.json
    for answer in answers():
        source.advise_if_long()
        note = answer.message
        if answer.searched and plays:
            note = "; ".join(filter(None, (note, "search was needed")))
        note = note and " ".join(f"{answer.entry.place}: {note}".splitlines())
        if drawn:
            draw_answer(answer, note, grid)
        else:
            print_answer(answer, note, arguments.json)
        count += 1
        solved += answer.solution is not None
        searched += answer.searched
        unreadable += answer.status == "unreadable"

    if source.solutions:
        say(f"Printed solutions skipped: {source.solutions:,}, from {source.first_solution}.")
    if source.error:
        raise source.error
    if unreadable == count:
        return 2
    how = f" by {name}, a solver"
    if plays:
        aid = aid and f" ({aid})"
        how = f": {solved - searched:,} by {name} without search{aid}, {searched:,} with search"
    say(f"Solved {solved:,} of {count:,}{how}.")
    return int(solved < count)


def load_player(name: str, arguments: Namespace) -> "SudokuAgent":
    from gridq.catalog import load
    from gridq.evaluation.rollout import require
    from gridq.sudoku.agents import SudokuAgent

    return require(load(name, 0, arguments.network, arguments.device).agent, name, SudokuAgent)


class Source:
    """The user's puzzles, and what there is to say about them."""

    def __init__(self, puzzles: str, grid: Grid, advise: bool) -> None:
        self.puzzles, self.grid, self.advise = puzzles, grid, advise
        self.long_after = time.monotonic() + LONG_SECONDS
        self.count = self.solutions = 0
        self.first_solution = ""
        self.error: InputError | None = None

    def __iter__(self) -> Iterator[Entry]:
        try:
            for entry in read_puzzles(self.puzzles, self.skip, self.grid):
                self.count += not entry.problem
                self.advise_if_long()
                yield entry
        except InputError as error:  # the puzzles read so far still get their answers
            self.error = error

    def skip(self, solution: Entry) -> None:
        self.solutions += 1
        self.first_solution = self.first_solution or solution.place

    def advise_if_long(self) -> None:
        if self.advise and (self.count >= AT_ONCE or time.monotonic() > self.long_after):
            say(f"For the answers alone, --agent {SEARCH} solves thousands a second.")
            self.advise = False


def print_answer(answer: Answer, note: str, as_json: bool) -> None:
    entry, solution = answer.entry, answer.solution
    if as_json:
        record = {
            "place": entry.place,
            "puzzle": None if entry.problem else to_line(entry.board),
            "solution": None if solution is None else to_line(solution),
            "status": answer.status,
            "searched": answer.searched,
            "message": answer.message,
        }
        print(json.dumps(record))
    else:
        sys.stdout.write(f"# {note}\n" if solution is None else f"{to_line(solution)}\n")
    if note:
        say(note)


def draw_answer(answer: Answer, note: str, grid: Grid) -> None:
    from gridq.display.output import show
    from gridq.display.render import to_text
    from gridq.sudoku.drawing import board_frame

    if answer.solution is None:
        print(f"# {note}\n")
    else:
        caption = note or answer.entry.place + ("" if answer.searched else ": no search needed")
        show(to_text(board_frame(answer.solution, answer.entry.board, caption + "\n", grid)))
