"""The sections of settings that all of Sudoku's methods share."""

import os
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from gridq.errors import InputError
from gridq.settings import Network, Replay, Section, Validation, fixed
from gridq.sudoku.grid import as_grid
from gridq.sudoku.mix import parse_grids
from gridq.sudoku.rules import SCORE, TIME_LIMIT

FilePath = Annotated[
    str | None, BeforeValidator(lambda x: os.fspath(x) if isinstance(x, os.PathLike) else x)
]


class RewardSettings(Section):
    move: float = Field(default=SCORE.move, description="every action")
    out_of_range: float = Field(default=SCORE.out_of_range, description="or on a given")
    line_clash: float = Field(default=SCORE.line_clash, description="digit in that row or column")
    box_clash: float = Field(default=SCORE.box_clash, description="digit in that box")
    time_out: float = Field(default=SCORE.time_out, description="or a dead end")
    complete: float = Field(default=SCORE.complete, description="the win")


class GameSettings(Section):
    grid: str = Field(
        default="9x9", description="such as 6x6 or 9x9/diagonal; several with commas are a mix"
    )
    rules: Literal["reference", "strict"] = Field(default="strict", description="the rules")
    start: Literal["empty", "partial", "practice", "puzzles", "own"] = Field(
        default="empty",
        description="training starts: partly filled boards, short games with few or many "
        "cells to fill, stuck puzzles, or random digits and parts of its own wins",
    )
    puzzles: FilePath = Field(
        default=None, description="a file of puzzles to start from, in place of generated ones"
    )
    pool: int = Field(
        default=5000, ge=1, le=2_000_000, description="starting boards to make or read"
    )
    nearly_empty: float = Field(
        default=0.0, ge=0, le=1, description="share of the practice starts that have few digits"
    )
    forced_moves: float = Field(
        default=0.0, ge=0, le=1, description="chance that training plays forced moves for free"
    )
    time_limit: int = Field(
        default=TIME_LIMIT, ge=1, le=100_000, description="actions per game; more above 9x9"
    )
    rewards: RewardSettings = RewardSettings()

    @field_validator("grid", mode="before")
    @classmethod
    def _as_text(cls, given: Any) -> str:
        """A name, a Grid or a list of them, as the text that a checkpoint can hold."""
        if isinstance(given, str):
            given = [name.strip(" '\"") for name in given.strip("[] ").split(",")]
        grids = given if isinstance(given, list | tuple) and given else [given]
        try:
            text = ",".join(as_grid(str(x) if x is None else x).text for x in grids)
            parse_grids(text)
        except InputError as error:
            raise ValueError(f"setting game.grid: {error}") from error
        return text


class NetworkSettings(Network):
    name: Literal["constraint", "conv", "reference", "custom"] = Field(
        default="constraint", description="--network makes it custom"
    )
    channels: int = Field(default=32, ge=2, le=1024, description="per candidate")
    rounds: int = Field(default=3, ge=1, le=256, description="rounds with gradients, or layers")
    free_rounds: int = Field(default=0, ge=0, le=1024, description="most rounds before those")
    dueling: bool = Field(default=False, description="Q is the board's value plus an advantage")
    fit: bool = fixed(False)  # a second output, for the methods that train one


class SudokuReplay(Replay):
    augment: bool = fixed(False)  # our networks have the symmetries built in


class ValidationSettings(Validation):
    givens: int = Field(default=0, ge=0, le=255, description="random digits on each board")
    puzzles: FilePath = Field(
        default=None, description="a file to validate on; else a tenth of game.puzzles is held out"
    )


class Play(Section):
    rounds: int | None = Field(
        default=None, ge=1, le=100_000, description="most rounds of thought; null is as in training"
    )
    opening: int = Field(
        default=0, ge=0, le=256, description="below this many digits, near-best moves count as ties"
    )
    temperature: float = Field(default=0.0, ge=0, description="noise among near-equal moves")
    forced_by_rule: bool = Field(default=False, description="the network picks only free moves")
