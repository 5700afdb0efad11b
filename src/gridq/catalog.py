"""Names -> parts. The one place that knows both games."""

import importlib.util
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from torch import nn

from gridq import checkpoints
from gridq.config import read_yaml, validate, with_overrides
from gridq.errors import InputError, unknown
from gridq.learning.folders import newest_first
from gridq.minesweeper.agents import ExactAgent, RandomClicker
from gridq.minesweeper.neural import HybridAgent, NetworkAgent
from gridq.minesweeper.recipe import MinesweeperRecipe, TableRecipe
from gridq.protocols import Agent
from gridq.settings import NeuralRecipe, Recipe
from gridq.sudoku.agents import FewestAgent, RandomFiller
from gridq.sudoku.recipe import SudokuRecipe

KINDS: dict[str, type[Recipe]] = {
    "sudoku": SudokuRecipe,
    "minesweeper": MinesweeperRecipe,
    "minesweeper-table": TableRecipe,
}
BASELINES: dict[str, Callable[[int], Agent]] = {
    "sudoku-random": RandomFiller,
    "sudoku-fewest": FewestAgent,
    "minesweeper-random": RandomClicker,
    "minesweeper-exact": ExactAgent,
}
AGENTS = {
    "sudoku-reference": "the TensorFlow network, layer for layer; it does not win",
    "sudoku-dqn": "a constraint network that creates boards; learns from rewards",
    "sudoku-hindsight": "the same, iterated deeper, to solve puzzles; learns from solutions",
    "sudoku-random": "baseline: any legal move",
    "sudoku-fewest": "baseline: a random candidate of the tightest constraint",
    "minesweeper-tabular": "the original's Q-table, as it describes it; trained on 5x5/3",
    "minesweeper-tabular-7x7": "the same, trained on 7x7/5",
    "minesweeper-dqn": "a convolutional network with the table's rewards and discount",
    "minesweeper-hindsight": "the same with a win value; learns from the mines shown at the end",
    "minesweeper-hybrid": "a solver's exact probabilities with minesweeper-hindsight's win value",
    "minesweeper-demo": "a small minesweeper-hindsight that trains in seconds; not shipped",
    "minesweeper-random": "baseline: any hidden cell",
    "minesweeper-exact": "baseline, a solver: the lowest exact mine probability",
}

# A wheel carries these folders inside the package; a checkout has them at its top.
_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parents[1]
CONFIGS, PRETRAINED = _ROOT / "configs", _ROOT / "checkpoints" / "pretrained"


class ConfigFile(NamedTuple):
    name: str
    settings: dict[str, Any]
    shipped: bool


class Loaded(NamedTuple):
    """An agent, where it came from, and its learning curves as [moves, value] pairs."""

    agent: Agent
    name: str
    source: str
    history: dict[str, list[list[float]]]
    custom: bool = False  # it has the user's own network


def shipped_configs() -> dict[str, Path]:
    return {path.stem: path for path in sorted(CONFIGS.rglob("*.yaml"), key=lambda x: x.stem)}


def find_config(source: str) -> ConfigFile:
    """A shipped config by name, or a YAML file. `extends: NAME` starts from a shipped one."""
    shipped = shipped_configs()
    path = shipped.get(source, Path(source))
    if source in BASELINES or source in AGENTS.keys() - shipped.keys():
        raise InputError(f"{source} has nothing to train")
    if not path.is_file() and path.suffix.lower() not in (".yaml", ".yml"):
        raise unknown("config", source, shipped)
    written = read_yaml(path)
    parent = written.pop("extends", None)
    if parent is not None and str(parent) not in shipped:
        raise unknown("config to extend", str(parent), shipped)
    base = find_config(parent).settings if parent else {}
    return ConfigFile(path.stem, with_overrides(base, written), source in shipped)


def make_recipe(settings: dict[str, Any]) -> Recipe:
    if "kind" not in settings:
        raise InputError(f"a config needs 'extends: NAME', or a 'kind': {', '.join(KINDS)}")
    if str(settings["kind"]) not in KINDS:
        raise unknown("kind", str(settings["kind"]), KINDS)
    return validate(KINDS[settings["kind"]], settings)


def saved_recipe(checkpoint: dict[str, Any], path: Path) -> Recipe:
    try:
        return make_recipe(checkpoint["config"])
    except InputError as error:
        raise InputError(f"{path} has settings that this gridq cannot use: {error}") from error


def custom_network(recipe: Recipe, network: str | type | None) -> type | None:
    """The user's class, if the recipe needs one. It comes from the caller, never from a file's
    contents: `network` is the class itself or `FILE.py:CLASS`."""
    if not (isinstance(recipe, NeuralRecipe) and recipe.network.name == "custom"):
        return None
    if network is None:
        raise InputError("this agent has your own network: add --network FILE.py:CLASS")
    if isinstance(network, str):
        file, _, name = network.rpartition(":")
        spec = importlib.util.spec_from_file_location("gridq_custom_network", file)
        if not (spec and spec.loader and Path(file).is_file()):
            raise InputError(f"cannot find network '{network}': write FILE.py:CLASS")
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except Exception as error:
            raise InputError(f"{file} fails to import: {error!r}") from error
        classes = {key: value for key, value in vars(module).items() if isinstance(value, type)}
        if name not in classes:
            raise unknown(f"class in {file}", name, classes)
        network = classes[name]
    if not (isinstance(network, type) and issubclass(network, nn.Module)):
        raise InputError(f"{network} is not a subclass of torch.nn.Module")
    return network


def load(source: str | Path, seed: int = 0, network: str | type | None = None) -> Loaded:
    """A name (always the shipped agent), a checkpoint file, or a run's folder (its best)."""
    return load_all([source], seed, network)[0]


def load_all(sources: Sequence[str | Path], seed: int, network: str | type | None) -> list[Loaded]:
    loaded = [_load(source, seed, network) for source in sources]
    if network is not None and not any(each.custom for each in loaded):
        raise InputError(
            f"your network was not trained into {' or '.join(map(str, sources))}: "
            "give the folder of the run that has it"
        )
    return loaded


def _load(source: str | Path, seed: int, network: str | type | None) -> Loaded:
    named = isinstance(source, str) and source in AGENTS
    if named and source in BASELINES:
        return Loaded(BASELINES[str(source)](seed), str(source), "baseline", {})
    if named and source == "minesweeper-hybrid":
        learned = load("minesweeper-hindsight", seed).agent
        assert isinstance(learned, NetworkAgent)
        return Loaded(HybridAgent(learned, seed), str(source), "shipped", {})
    path = PRETRAINED / f"{source}.ckpt" if named else _checkpoint_at(Path(source))
    if not path.is_file():
        raise InputError(
            f"{source} has no shipped weights: run 'gridq train {source}' and give its folder, "
            f"checkpoints/{source}/RUN"
        )
    checkpoint = checkpoints.load(path)
    recipe = saved_recipe(checkpoint, path)
    custom = custom_network(recipe, network)
    agent = recipe.load_agent(checkpoint["weights"], seed, custom)
    if named:
        return Loaded(agent, str(source), "shipped", checkpoint["history"])
    return Loaded(agent, checkpoint["name"], str(source), checkpoint["history"], bool(custom))


def latest_or_shipped(name: str, custom: bool = False) -> str:
    """The folder of the user's latest run of `name`, or else the name.

    Runs with the user's own network count only if `custom`, as they need its class. A sweep's
    runs never count: the latest of them is an arbitrary point of its grid.
    """
    for file in newest_first(name, "best.ckpt"):
        if re.search(r",seed=\d+$", file.parent.name):
            continue
        if custom or checkpoints.load(file)["config"].get("network", {}).get("name") != "custom":
            return str(file.parent)
    return name


def _checkpoint_at(path: Path) -> Path:
    if path.is_file():
        return path
    if not path.is_dir():
        if path.suffix == ".ckpt" or len(path.parts) > 1:
            raise InputError(f"there is no checkpoint or run at {path}")
        raise unknown("agent", str(path), AGENTS)
    folders = [path]
    absolute = path.resolve()
    if len(absolute.parts) > 3 and absolute.parts[-3] == "logs":  # the same run's other folder
        folders.append(absolute.parents[2].joinpath("checkpoints", *absolute.parts[-2:]))
    for folder in folders:
        for name in ("best.ckpt", "last.ckpt"):
            if (folder / name).is_file():
                return folder / name
    runs = sorted(file.parent for file in path.glob("*/last.ckpt"))
    hint = f"; give one of its runs, such as {runs[-1]}" if runs else ""
    raise InputError(f"{path} holds no best.ckpt or last.ckpt{hint}")
