"""`gridq solve`."""

import json
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator

from gridq.catalog import load
from gridq.cli.output import show
from gridq.errors import InputError
from gridq.evaluation.play import require
from gridq.progress import say
from gridq.render import to_text
from gridq.sudoku.agents import SudokuAgent
from gridq.sudoku.drawing import board_frame
from gridq.sudoku.formats import Entry, read_puzzles
from gridq.sudoku.grid import to_line
from gridq.sudoku.solving import Answer, solve


def run(arguments: Namespace) -> int:
    name = arguments.agent or "sudoku-hindsight"
    agent = require(load(name, 0, arguments.network).agent, name, SudokuAgent)
    cut_short: list[InputError] = []

    def entries() -> Iterator[Entry]:
        try:
            yield from read_puzzles(arguments.puzzles)
        except InputError as error:  # the puzzles read so far still get their answers
            cut_short.append(error)

    tally: Counter[str] = Counter()
    for answer in solve(entries(), agent, search=not arguments.no_search):
        print_answer(answer, arguments.json)
        tally.update(all=1, solved=answer.solution is not None, searched=answer.searched)
        tally.update(unreadable=answer.status == "unreadable")
    if cut_short:
        raise cut_short[0]
    if tally["unreadable"] == tally["all"]:
        return 2
    aid = f" ({agent.aid})" if agent.aid else ""
    say(
        f"Solved {tally['solved']:,} of {tally['all']:,}: {tally['solved'] - tally['searched']:,} "
        f"by {name} without search{aid}, {tally['searched']:,} with search."
    )
    return int(tally["solved"] < tally["all"])


def print_answer(answer: Answer, as_json: bool) -> None:
    entry, solution = answer.entry, answer.solution
    notes = [answer.message, "search was needed" if answer.searched else ""]
    note = " ".join(f"{entry.place}: {'; '.join(filter(None, notes))}".splitlines())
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
    elif sys.stdout.isatty():
        if solution is not None:
            caption = note if any(notes) else f"{entry.place}: no search needed"
            show(to_text(board_frame(solution, entry.board, caption + "\n")))
        else:
            print(f"# {note}\n")
        return
    else:
        print(f"# {note}" if solution is None else to_line(solution))
    if any(notes):
        say(note)
