"""A trained network as a file that runs without gridq: a `torch.export` program, or ONNX."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from copy import deepcopy
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from torch import Tensor, nn
from torch.export import Dim

from gridq import catalog
from gridq._support.devices import gpu_path
from gridq.errors import InputError
from gridq.learning.policy import as_output
from gridq.settings import Exportable, NeuralRecipe


class QValues(nn.Module):
    """The network's inputs -> (batch, actions) Q-values in reward units."""

    def __init__(self, network: nn.Module, recipe: NeuralRecipe, told: dict[str, Any]) -> None:
        super().__init__()
        self.network, self.recipe, self.told = network, recipe, told

    def forward(self, *observation: Tensor) -> Tensor:
        return self.recipe.to_values(as_output(self.network(*observation, **self.told)).q)


def export(
    agent: Any, path: str | Path, *, grid: Any = None, network: str | type | None = None
) -> Path:
    """Write an agent's network as a program that needs no gridq, and return the file's path.

    The program takes what the network takes, in a batch of any size, and returns Q in reward
    units, (batch, actions). It scores every move, so mask the illegal ones yourself. The rest of
    an agent's play stays behind: forced moves, long thought, extra views, the win value and noise.

    Args:
        agent: a name, a checkpoint, a run's folder, or what `load_agent` gave for one.
        path: FILE.pt2 for `torch.export.load`, or FILE.onnx, which needs `gridq[onnx]`.
        grid: the one grid that a Sudoku program plays. The default is 9x9.
        network: your own class, or `FILE.py:CLASS`, if the agent was trained with one.
    """
    path = Path(path)
    as_onnx = path.suffix.lower() == ".onnx"
    if not as_onnx and path.suffix.lower() != ".pt2":
        raise InputError(f"the file's name must end in .pt2 or .onnx, unlike {path}")
    if as_onnx and not (find_spec("onnx") and find_spec("onnxscript")):
        raise InputError("ONNX needs two more packages: pip install 'gridq[onnx]'")
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"cannot write {path}: name a file in a folder that exists")

    loaded = catalog.load(agent, network=network)
    recipe = loaded.recipe or getattr(loaded.agent, "recipe", None)
    model = getattr(loaded.agent, "network", None)
    if not isinstance(recipe, NeuralRecipe) or model is None:
        raise InputError(f"{loaded.name} is not a network, so there is nothing to export")
    how = recipe.exportable(grid)
    values = QValues(deepcopy(model).cpu(), recipe, how.told).eval().requires_grad_(False)

    # It is written beside its place, so that a failure leaves an earlier file as it was.
    with TemporaryDirectory(dir=path.parent) as folder, _quietly():
        program, written = _traced(values, how), Path(folder, f"program{path.suffix.lower()}")
        if as_onnx:
            names = {"input_names": how.inputs or None, "output_names": ["q"]}
            # A runtime optimises the graph as it loads it, and far more quickly.
            plain = {"external_data": False, "optimize": False, "verbose": False}
            torch.onnx.export(program, f=written, **plain, **names)  # type: ignore[arg-type]
        else:
            torch.export.save(program, written)
        written.replace(path)
    return path


def _traced(values: QValues, how: Exportable) -> torch.export.ExportedProgram:
    # A user's network may know only one board size, which AUTO allows.
    shapes = tuple(
        {0: Dim.DYNAMIC} | dict.fromkeys(range(1, part.ndim) if how.any_size else (), Dim.AUTO)
        for part in how.example
    )
    try:
        with gpu_path() if how.fixed_shapes else nullcontext():
            return torch.export.export(values, how.example, dynamic_shapes=(shapes,))
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"torch cannot export {type(values.network).__name__}: {cause}") from error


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
