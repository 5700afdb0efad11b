"""From the text of a position to advice in words, and as the record of `hint --json`."""

from typing import Any

import numpy as np

from gridq.errors import InputError
from gridq.minesweeper.rules import HIDDEN
from gridq.tools.hints.analysis import Advice
from gridq.tools.hints.formats import Seen, parse_position


def read_position(
    text: str, mines: int | None, source: str, remedy: str = "give the mine total"
) -> tuple[Seen, int]:
    """The position and its total: `mines`, or else the text's. With neither, it asks `remedy`."""
    seen = parse_position(text, source, expect_header=mines is None, mines=mines)
    total = seen.mines if mines is None else mines
    if total is None:
        raise InputError(f"{source} does not say how many mines there are: {remedy}")
    return seen, total


def reading_warnings(seen: Seen, total: int) -> list[str]:
    """What a player must know about how the text was read, in whole sentences."""
    if seen.mines in (None, total):
        return []
    return [f"Using the mine total that you gave, {total}, in place of the text's {seen.mines}."]


def analysis_warnings(seen: Seen, advice: Advice) -> list[str]:
    """What a player must know before trusting the chances or the flags, in whole sentences."""
    warnings = []
    if not advice.exact:
        warnings.append("The chances are estimates, as exact counting would take too long.")
    if (wrong := seen.flags & advice.safe).any():
        warnings.append(f"Wrong flags, on cells that are provably safe: {listed(wrong)}.")
    return warnings


def reason(seen: Seen, advice: Advice) -> str:
    if advice.move is None:
        return "Every hidden cell is a mine, so the game is won"
    if seen.board[advice.move] != HIDDEN:
        return "that cell is open already, so the move does nothing"
    if advice.safe[advice.move]:
        return "certainly safe"
    chance = float(advice.chances[advice.move])
    if np.isnan(chance):
        return "a guess at an unknown risk"
    text = f"a guess at {'a' if advice.exact else 'an estimated'} risk of {percent(chance, 1)}"
    if advice.safe.any():
        return f"{text}, though there is a safe cell"
    if (seen.board == HIDDEN).all():
        return f"{text}, or none if your game's first click is safe"
    if chance > (lowest := np.nanmin(advice.chances)) + 1e-3:
        return f"{text}; the lowest is {percent(lowest, 1)}, but it rates this cell higher"
    return text


def candidates(advice: Advice) -> list[dict[str, Any]]:
    """The close guesses, the agent's first."""
    if advice.guesses is None or advice.move is None:
        return []
    guesses, end_game = advice.guesses, advice.guesses.method == "end game"
    listed = [
        {
            "cell": list(divmod(cell, advice.chances.shape[1])),
            "risk": float(advice.chances.flat[cell]),
            "survival": None if np.isnan(survival) else float(survival),
            "win_chance": float(score) if end_game else None,
        }
        for cell, survival, score in zip(
            guesses.cells.tolist(), guesses.survivals, guesses.scores, strict=True
        )
    ]
    return sorted(listed, key=lambda each: each["cell"] != list(advice.move or ()))


def why(advice: Advice) -> str | None:
    """One line on why the agent takes this guess and not another."""
    if advice.guesses is None or advice.move is None:
        return None
    guesses, columns = advice.guesses, advice.chances.shape[1]

    def name(index: Any) -> str:
        row, column = divmod(int(guesses.cells[index]), columns)
        return f"({row + 1}, {column + 1})"

    if guesses.cells[0] != advice.move[0] * columns + advice.move[1]:
        tied = guesses.cells[guesses.scores > guesses.scores[0] - 1e-9]
        if advice.move[0] * columns + advice.move[1] not in tied:
            return f"it is this agent's own choice; the search would open {name(0)}"
    if guesses.method == "end game":
        best, safest = guesses.scores[0], guesses.risks.argmin()
        text = f"with best play it wins {percent(best, 1)}, and no cell wins more"
        if guesses.scores[safest] < best:
            text += f"; the safest wins {percent(guesses.scores[safest], 1)}"
        return text
    if guesses.method == "fifty-fifty":
        return "it is safe, or in a 50/50 that no number can settle, so waiting gains nothing"
    leader = np.nan_to_num(guesses.survivals).argmax()
    if np.isnan(guesses.survivals[0]):
        return "the position is too large to look ahead in, and this is among its safest cells"
    if guesses.survivals[0] > guesses.survivals[leader] - 1e-9:
        chance = percent(guesses.survivals[0], 1)
        return f"it has the best chance of surviving this move and the next, {chance}"
    discounted = guesses.survivals * guesses.credits
    if discounted[0] > discounted[leader]:
        return f"unlike {name(leader)}, part of its risk is a 50/50 that would come anyway"
    return f"its number is likelier to lead on to more safe cells than that of {name(leader)}"


def as_record(seen: Seen, total: int, advice: Advice) -> dict[str, Any]:
    def grid(values: np.ndarray) -> list[list[float | None]]:
        return [[None if np.isnan(value) else value for value in row] for row in values.tolist()]

    return {
        "mines": total,
        "board": seen.board.tolist(),
        "flags": np.argwhere(seen.flags).tolist(),
        "move": advice.move,
        "certain": advice.move is not None and bool(advice.safe[advice.move]),
        "reason": reason(seen, advice),
        "why": why(advice),
        "candidates": candidates(advice),
        "exact": advice.exact,
        "mine_probability": grid(advice.chances),
        "agent_estimate": grid(advice.estimates),
        "safe_cells": np.argwhere(advice.safe).tolist(),
        "mine_cells": np.argwhere(advice.mines).tolist(),
        "wrong_flags": np.argwhere(seen.flags & advice.safe).tolist(),
        "warnings": reading_warnings(seen, total) + analysis_warnings(seen, advice),
    }


def listed(cells: np.ndarray) -> str:
    """The (row, column) of each true cell of an (H, W) mask, counted from 1."""
    return " ".join(f"({r + 1}, {c + 1})" for r, c in np.argwhere(cells)) or "none"


def percent(chance: float, digits: int) -> str:
    """Never rounds a doubt away to 0% or 100%."""
    least = 10.0 ** -(digits + 2)
    if 0 < chance < least:
        return f"<{least:.{digits}%}"
    return f">{1 - least:.{digits}%}" if 1 - least < chance < 1 else f"{chance:.{digits}%}"
