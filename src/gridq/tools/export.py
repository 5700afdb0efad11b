"""A trained agent as a file that runs without gridq: a `torch.export` program, or ONNX."""

import io
import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.export import Dim

from gridq import catalog
from gridq._support.files import check_output, write_whole
from gridq.display.progress import say
from gridq.errors import InputError
from gridq.learning.policy import Program, as_output
from gridq.settings import NeuralRecipe

MOST_TRIED = 32  # the side of a board


class Traced(nn.Module):
    """Holds the network's weights, for a function that uses them."""

    def __init__(self, network: nn.Module, function: Callable[..., Tensor]) -> None:
        super().__init__()
        self.network, self.function = network, function

    def forward(self, *observation: Tensor) -> Tensor:
        return self.function(*observation)


def export(
    agent: Any, path: str | Path, *, grid: Any = None, network: str | type | None = None
) -> Path:
    """Write an agent as a program that needs no gridq, and return the file's path.

    The program takes what the network takes, in a batch of any size, and returns the agent's
    `preferences`, (batch, actions). It scores every move, so take the best legal one yourself.

    Args:
        agent: a name, a checkpoint, a run's folder, or what `load_agent` gave for one.
        path: FILE.pt2 for `torch.export.load`, or FILE.onnx, which needs the extra `onnx`.
        grid: the one grid that a Sudoku program plays. The default is 9x9.
        network: your own class, or `FILE.py:CLASS`, if the agent was trained with one.
    """
    path = check_output(path, ".pt2", ".onnx", inputs=[agent])
    as_onnx = path.suffix.lower() == ".onnx"
    if as_onnx and not (find_spec("onnx") and find_spec("onnxscript")):
        raise InputError("ONNX needs two more packages: pip install onnx onnxscript")

    loaded = catalog.load(agent, network=network)
    recipe = getattr(loaded.agent, "recipe", None) or loaded.recipe
    if not isinstance(recipe, NeuralRecipe) or not hasattr(loaded.agent, "network"):
        raise InputError(f"{loaded.name} is not a network, so no program can play as it does")
    if grid is not None and recipe.game_name != "sudoku":
        raise InputError(f"--grid is for Sudoku, and this agent plays {recipe.game_name}")
    player: Any = deepcopy(loaded.agent) if hasattr(type(loaded.agent), "program") else None
    model = (player.network if player else deepcopy(loaded.agent.network)).cpu()

    def values(*observation: Tensor) -> Tensor:
        """The agent of a user's own game is taken to play its best Q."""
        return recipe.to_values(as_output(model(*observation)).q)

    how = player.program(grid) if player else Program(values, recipe.example()[0])
    with _quietly():
        program = _traced(Traced(model, how.function).eval().requires_grad_(False), how)
        write_whole(path, _as_onnx(program, how) if as_onnx else _as_pt2(program))
        say(f"Wrote {path}, which takes {_sizes(program, how, recipe.has_custom_network)}.")
    return path


def _sizes(program: torch.export.ExportedProgram, how: Program, custom: bool) -> str:
    """In words. A user's network may halve the board or the like, so its program is tried."""
    boards, *rest = how.example
    if not how.any_size:
        sizes = ("x".join(map(str, part.shape[1:])) for part in how.example if part.ndim > 1)
        return f"only inputs of size {' and '.join(sizes)}"
    run, sides = program.module(), []
    for side in range(1, MOST_TRIED + 1) if custom else ():
        with suppress(Exception):
            run(boards[:, :1, :1].repeat(1, side, side), *rest)
            sides.append(side)
    if not custom or len(sides) == MOST_TRIED:
        return "boards of any size"
    unbroken = sides and sides == [*range(sides[0], MOST_TRIED + 1)]
    listed = f"{sides[0]} or more" if unbroken else ", ".join(map(str, sides)) or "none"
    return f"only some boards; of the squares up to {MOST_TRIED}x{MOST_TRIED}, sides of {listed}"


def _traced(module: Traced, how: Program) -> torch.export.ExportedProgram:
    shapes = tuple(
        {0: Dim.DYNAMIC} | dict.fromkeys(range(1, part.ndim) if how.any_size else (), Dim.AUTO)
        for part in how.example
    )
    try:
        return torch.export.export(module, how.example, dynamic_shapes=(shapes,))
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"torch cannot export {type(module.network).__name__}: {cause}") from error


def _as_pt2(program: torch.export.ExportedProgram) -> memoryview:
    torch.export.save(program, data := io.BytesIO())
    return data.getbuffer()


def _as_onnx(program: torch.export.ExportedProgram, how: Program) -> bytes:
    names = {"input_names": how.inputs or None, "output_names": ["q"]}
    # A runtime optimises the graph as it loads it, and far more quickly.
    made: Any = torch.onnx.export(program, optimize=False, verbose=False, **names)  # type: ignore[arg-type]
    return made.model_proto.SerializeToString()


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporters report on their own workings, such as optional packages that they lack."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
