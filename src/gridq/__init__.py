"""gridq: deep Q-learning for Sudoku and Minesweeper."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gridq._support.registry import register_environments
from gridq.errors import InputError

if TYPE_CHECKING:
    from gridq.learning.build import build
    from gridq.learning.data import ReplayData
    from gridq.learning.module import QLearner
    from gridq.protocols import Player
    from gridq.runs.train import train
    from gridq.tools.compare import compare
    from gridq.tools.evaluate import evaluate
    from gridq.tools.export import export
    from gridq.tools.sweep import sweep
    from gridq.tools.watch import watch

__all__ = [
    "InputError",
    "QLearner",
    "ReplayData",
    "build",
    "compare",
    "evaluate",
    "export",
    "load_agent",
    "sweep",
    "table",
    "train",
    "watch",
]

# Loaded on first use, so that `import gridq` and `gridq --help` do not wait for torch.
_HOMES = {
    "QLearner": "learning.module",
    "ReplayData": "learning.data",
    "build": "learning.build",
    "compare": "tools.compare",
    "evaluate": "tools.evaluate",
    "export": "tools.export",
    "sweep": "tools.sweep",
    "train": "runs.train",
    "watch": "tools.watch",
}

register_environments()


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gridq' has no attribute '{name}'")
    return getattr(import_module(f"gridq.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def load_agent(
    agent: str | Path, seed: int = 0, network: str | type | None = None, device: str | None = None
) -> "Player":
    """Load an agent to play with in your own program.

    In Sudoku, `act(boards)` takes (N, S, S) digits with 0 for empty, and returns (N,) actions
    `(row * S + column) * S + digit - 1`. A variant needs `grid=` too, such as "9x9/diagonal". In
    Minesweeper, `act(boards, mines=M)` takes (N, H, W) numbers with -1 for hidden, and returns
    `row * W + column`. `values` takes the same arguments, and returns (N, actions).

    Args:
        agent: a name from `gridq agents`, a checkpoint file, or a run's folder (its best.ckpt).
        seed: breaks ties between equally good moves.
        network: your own class, or `FILE.py:CLASS`, if the agent was trained with one.
        device: where its network runs: "cpu" (the default), "cuda", "cuda:N", "mps" or "auto".
    """
    from gridq import catalog

    return catalog.load(agent, seed, network, device).agent


def table(
    agent: "str | Path | Player" = "minesweeper-tabular",
    *,
    window: str | None = None,
    top: int | None = None,
    csv: str | Path | None = None,
) -> dict[str, Any]:
    """Look inside a Minesweeper Q-table, as `gridq table` does.

    Args:
        agent: a table's name, checkpoint or run's folder, or what `load_agent` gave for one.
        window: the key of one window to look up, such as "0.0.-1.1.1.-1.E.E.-1".
        top: without `window`, how many of the most and the least practised to list (default 5).
        csv: a file to write every window to.

    Returns:
        The dictionary that `--json` prints. A notebook shows it as the command draws it.
    """
    from gridq.display.notebook import Shown, html_text
    from gridq.tools.table.inspection import describe_table
    from gridq.tools.table.text import table_text

    record = describe_table(agent, window=window, top=top, csv=csv)
    return Shown(record, lambda: f"<pre>{html_text(table_text(record))}</pre>")
