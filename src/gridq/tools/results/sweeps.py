"""Reading a sweep back as groups of runs that differ only in their seed.

The sweep `sweeps/CONFIG/NAME` is every run in `checkpoints/CONFIG/` called `NAME,...,seed=N`.
Its own table and `compare` both read it here, so they agree on the names and the checkpoint.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gridq import checkpoints
from gridq._support.files import write_whole
from gridq.checkpoints import Progress
from gridq.config.methods import settings_of
from gridq.config.recipes import saved_recipe
from gridq.display.progress import say
from gridq.errors import InputError
from gridq.runs.origin import files_named
from gridq.runs.run import share_validated
from gridq.settings import NeuralRecipe, Recipe

# The best of several validations would flatter a run, and an unsteady method most of all.
CHECKPOINT = "last.ckpt"
_NO_MATTER = ("seed", "threads", "trainer.", "log_every")  # in which one method's runs may differ
_KEPT = ("config", "progress", "history", "init", "origin")


class SavedRun(NamedTuple):
    """What a run's checkpoint says of it, without its weights."""

    folder: Path
    recipe: Recipe
    saved: dict[str, Any]

    @property
    def finished(self) -> bool:
        return share_validated(self.recipe, Progress(**self.saved["progress"])) >= 1

    @property
    def origin(self) -> dict[str, str]:
        """Digests of the user's classes, starting weights and files."""
        return dict(self.saved["origin"])

    @property
    def own(self) -> dict[str, str]:
        """The names of the user's classes and starting agent, where it has any."""
        names = {}
        if isinstance(self.recipe, NeuralRecipe) and self.recipe.learning.algorithm:
            names["algorithm"] = self.recipe.learning.algorithm
        if self.recipe.has_custom_network:
            names["network"] = self.origin.get("network_name", "custom")
        return names | ({"init": self.saved["init"]} if self.saved.get("init") else {})

    def facts(self) -> dict[str, Any]:
        """All that makes it the method that it is, by name."""
        settings = settings_of(self.recipe)
        facts = {key: x for key, x in settings.items() if not key.startswith(_NO_MATTER)}
        if isinstance(self.recipe, NeuralRecipe):
            del facts["learning.algorithm"], facts["network.name"]
            built_in = self.recipe.supervised.__name__ if self.recipe.supervised else "DQN"
            facts = {"algorithm": built_in, "network": self.recipe.network.name} | facts
        versions = {
            f"version of {name}": self.origin[part][:6]
            for part, name in (self.own | files_named(self.recipe)).items()
            if self.origin.get(part)
        }
        return facts | {"init": None} | self.own | versions


class SeedGroup(NamedTuple):
    """The runs of one combination of settings, which results call a method."""

    sweep: Path  # its folder under sweeps/
    stem: str  # its runs' name without the seed
    runs: list[SavedRun]  # that finished
    failed: dict[int, str]  # why the others did not, by seed
    name: str = ""


def note_failure(sweep: Path, run: str, error: str) -> None:
    """Keep why a run failed, as it may have saved nothing. No `error` clears the note."""
    file = sweep / "failed" / f"{run}.txt"
    if error:
        file.parent.mkdir(parents=True, exist_ok=True)
        write_whole(file, error)
    else:
        file.unlink(missing_ok=True)


def failures(sweep: Path) -> dict[str, dict[int, str]]:
    """What `note_failure` has kept, by stem and seed."""
    found = defaultdict[str, dict[int, str]](dict)
    for file in sorted(sweep.glob("failed/*,seed=*.txt")):
        stem, _, seed = file.stem.rpartition("seed=")
        if seed.isdecimal():
            found[stem][int(seed)] = file.read_text("utf-8", "replace")
    return found


def read_run(folder: Path) -> SavedRun:
    saved = checkpoints.load(folder / CHECKPOINT)
    kept = {key: saved[key] for key in _KEPT if key in saved}
    kept["overridden"] = saved.get("resume", {}).get("overridden", [])
    return SavedRun(folder, saved_recipe(saved, folder / CHECKPOINT), kept)


def is_sweep(source: object) -> bool:
    """Whether it is the path `sweeps/CONFIG/NAME`. A stopped sweep has runs, but no folder yet."""
    if not isinstance(source, str | Path):
        return False
    path = Path(os.path.abspath(source))
    if len(Path(source).parts) == 1 and not path.is_dir():  # a name, from whichever folder
        return False
    return path.parts[-3:-2] == ("sweeps",) and not path.is_file() and not any(path.glob("*.ckpt"))


def begun_runs(sweep: Path) -> dict[str, list[Path]]:
    """The folders of a sweep's runs, in order of seed, by their name without the seed."""
    config, name = Path(os.path.abspath(sweep)).parts[-2:]
    runs = Path(os.path.normpath(sweep / "../../../checkpoints"), config)
    # After the name come its settings, or a digest of them if they are too long.
    pattern = re.compile(rf"{re.escape(name)},([^,=]+=[^,]*,)*([0-9a-f]{{12,16}},)?")
    found = defaultdict(list)
    for file in runs.glob(f"*,seed=*/{CHECKPOINT}"):
        stem, _, seed = file.parent.name.rpartition("seed=")
        if seed.isdecimal() and pattern.fullmatch(stem):
            found[stem].append((int(seed), file.parent))
    return {stem: [run for _, run in sorted(found[stem])] for stem in sorted(found, key=_naturally)}


def read_sweep(sweep: Path) -> list[SeedGroup]:
    """Its groups, still without names. A run that is under way is left out, and said to be."""
    begun, noted = begun_runs(sweep), failures(sweep)
    if not (begun or noted):
        raise InputError(f"{sweep} is no sweep: it has no runs in checkpoints/{sweep.parent.name}/")
    groups = []
    for stem in begun | noted:
        finished, failed = [], noted.get(stem, {})
        for run in map(read_run, begun.get(stem, ())):
            if run.finished:
                finished.append(run)
                failed.pop(run.recipe.seed, None)  # it has been resumed by hand
            elif run.recipe.seed not in failed:
                say(f"Warning: {run.folder} has not finished, and is left out.")
        check_alike(finished)
        groups += [SeedGroup(sweep, stem, finished, failed)] if finished or failed else []
    if not groups:
        raise InputError(f"no run of {sweep} has finished: run its gridq sweep command again")
    # By their settings, since a run with many of them is named by a digest.
    return sorted(
        groups, key=lambda x: [(bool(run.own), _naturally(str(run.facts()))) for run in x.runs[:1]]
    )


def check_alike(runs: Sequence[SavedRun]) -> None:
    """Refuse to take runs as the seeds of one method if anything else sets them apart."""
    first: dict[str, tuple[Any, SavedRun]] = {}
    for run in runs:
        for key, value in run.facts().items():
            if (key, value) == ("network", "custom"):  # an older run, which cannot say which
                continue
            if (before := first.setdefault(key, (value, run)))[0] != value:
                raise InputError(
                    f"{before[1].folder} and {run.folder} are not seeds of one method: they have "
                    f"{key} {_text(before[0])} and {_text(value)}"
                )


def named(groups: Sequence[SeedGroup], with_config: bool = False) -> list[SeedGroup]:
    """Each is named by the user's own classes, and by what sets it apart from the others."""
    configs = [Path(os.path.abspath(group.sweep)).parent.name for group in groups]
    facts = [group.runs[0].facts() if group.runs else {} for group in groups]
    values: dict[tuple[str, str], set[str]] = defaultdict(set)
    for config, each in zip(configs, facts, strict=True):
        for key, value in each.items():
            values[config, key].add(_text(value))
    names = []
    for group, config, each in zip(groups, configs, facts, strict=True):
        keys = [key for key in each if len(values[config, key]) > 1 or key in group.runs[0].own]
        words = [f"{key} {_text(each[key])}" for key in keys]
        lead = [config] if with_config or len(set(configs)) > 1 or not words else []
        names.append(", ".join(lead + words))
    counts = Counter(names)
    return [
        x._replace(name=name if counts[name] == 1 and x.runs else f"{name} ({x.stem[:-1]})")
        for x, name in zip(groups, names, strict=True)
    ]


def _text(value: Any) -> str:
    """As it is typed on the command line."""
    if value is None or isinstance(value, bool):
        return str(value).lower()
    return ",".join(map(str, value)) if isinstance(value, list) else str(value).removesuffix(".0")


def _naturally(stem: str) -> list[Any]:
    """8 before 16, and the built-in class before the user's, so that it is the baseline."""
    parts = re.split(r"(\d+(?:\.\d+)?(?:e-?\d+)?)", stem.replace("=built-in,", "=,"))
    return [float(part) if at % 2 else part for at, part in enumerate(parts)]
