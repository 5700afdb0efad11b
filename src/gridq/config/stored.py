"""Finding a trained agent's checkpoint."""

from pathlib import Path
from typing import Any

from gridq import checkpoints
from gridq._support.folders import checkpoint_at
from gridq.config.recipes import saved_recipe
from gridq.errors import InputError, unknown
from gridq.games import named_agents
from gridq.settings import NeuralRecipe, Recipe


def find_checkpoint(source: str | Path) -> Path:
    """The file of a trained agent: a shipped name, a checkpoint or a run's folder."""
    if not isinstance(source, str | Path):
        raise InputError(f"a trained agent is a name, a file or a folder, not {source!r:.80}")
    if isinstance(source, Path) or source not in named_agents():
        path = Path(source)
        if not (path.suffix == ".ckpt" or len(path.parts) > 1 or path.exists()):
            if path.suffix == ".py":
                raise InputError(f"name the class too: {path}:CLASS")
            raise unknown("agent", str(source), named_agents())
        return checkpoint_at(path)
    game, named = named_agents()[source]
    path = game.weights / f"{source}.ckpt"
    if named.make:
        raise InputError(f"{source} has no trained weights of its own")
    if not path.is_file():
        raise InputError(
            f"{source} has no shipped weights: run 'gridq train {source}' and give its folder, "
            f"checkpoints/{source}/RUN"
        )
    return path


def initial_weights(recipe: Recipe, init: str | Path) -> tuple[dict[str, Any], Recipe]:
    """The weights of the agent `init`, and the recipe that they were trained by."""
    path = find_checkpoint(init)
    saved = checkpoints.load(path)
    theirs = saved_recipe(saved, path)
    alike = isinstance(theirs, NeuralRecipe) == isinstance(recipe, NeuralRecipe)
    if theirs.game_name != recipe.game_name or not alike:
        raise InputError(f"cannot start a {recipe.kind} run from {init}, a {theirs.kind} agent")
    return saved["weights"], theirs
