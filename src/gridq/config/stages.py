"""A run in stages. Each changes the settings of the one before, and the weights go on."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, TypeVar

from gridq.config.parsing import BUDGET, flatten, parse_value, validate, with_overrides
from gridq.errors import InputError
from gridq.settings import Recipe

Kind = TypeVar("Kind", bound=Recipe)
MOST_STAGES = 100
# These hold for a whole run: they say what it is, how it is judged, or what its state means.
RUNS_OWN = (
    *("kind", "method", "seed", "stages", "threads", "log_every", "trainer.", "validation."),
    *("network.name", "network.options", "learning.algorithm", "learning.options"),
    *("learning.optimizer", "game.env", "game.puzzles", "table.window", "table.symmetries"),
)


def stages_of(recipe: Kind) -> list[Kind]:
    """Each stage's own recipe. A config with no `stages` has one, which is itself."""
    settings: dict[str, Any] = recipe.model_dump() | {"stages": []}
    made = []
    for number, changes in enumerate(recipe.stages, start=1):
        if key := next((key for key in changes if key.startswith(RUNS_OWN)), None):
            raise InputError(f"stage {number} cannot change {key}, which holds for the whole run")
        settings = with_overrides(settings, changes)
        try:
            made.append(validate(type(recipe), settings))
        except InputError as error:
            raise InputError(f"stage {number}: {error}") from error
    return made or [recipe]


def locate(stages: Sequence[Recipe], progress: float) -> tuple[int, float]:
    """With the share `progress` of the run over: its stage, and the share of that which is over.

    The stages' own budgets count only as proportions, so another total scales them all alike.
    """
    sizes = [next(filter(None, stage.budget)) for stage in stages]
    starts = [start / sum(sizes) for start in accumulate(sizes, initial=0)]
    number = min(bisect_right(starts, progress), len(stages)) - 1
    return number, (progress - starts[number]) / (starts[number + 1] - starts[number])


def trained_on(recipe: Recipe) -> str:
    """The training boards of all the stages, in words."""
    return ", then ".join(dict.fromkeys(stage.training_boards() for stage in stages_of(recipe)))


def written_out(stages: Any, run: dict[str, Any]) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """A config's `stages` with dotted names and a budget each, and the sum of those budgets.

    `run` has the settings that the first stage changes.
    """
    if not (isinstance(stages, list) and all(isinstance(stage, dict) for stage in stages)):
        raise InputError("stages is a list of settings in a file, such as [{steps: 100}, ...]")
    if len(stages) > MOST_STAGES:
        raise InputError(f"a run may have up to {MOST_STAGES} stages")
    budget, whole = _budget(run) or {"steps": Recipe.model_fields["steps"].default}, []
    for stage in map(flatten, stages):
        budget = _budget(stage) or budget
        whole.append(stage | budget)
    if len({unit for stage in whole for unit in _budget(stage)}) > 1:
        raise InputError(f"the stages' budgets must all be in one of {', '.join(BUDGET)}")
    sizes = [parse_value(size) for stage in whole for size in _budget(stage).values()]
    countable = sizes and all(isinstance(size, int | float) and size > 0 for size in sizes)
    return whole, dict.fromkeys(budget, sum(sizes)) if countable else {}


def _budget(settings: dict[str, Any]) -> dict[str, Any]:
    """The one that is in force. `steps` gives way to the other two."""
    given = [key for key in ("minutes", "episodes", "steps") if settings.get(key) is not None]
    return {key: settings[key] for key in given[:1]}
