"""`--diagnose`: having an agent measured by its task, or else in its game's training games."""

from collections.abc import Sequence
from typing import Any

from gridq.catalog import Loaded
from gridq.config.parsing import with_overrides
from gridq.config.recipes import find_config, make_recipe
from gridq.display.progress import ProgressBar
from gridq.evaluation.episodes import AT_ONCE, Episode
from gridq.evaluation.training_games import in_training_games
from gridq.games import find_game
from gridq.settings import NeuralRecipe, Recipe


def episodes_of(
    player: Loaded, task: Any, numbers: Sequence[int], options: dict[str, Any], whole: bool
) -> tuple[list[Episode], bool]:
    """An episode for each of the numbered boards, or else, if the `whole` is asked for and gives
    exact figures, for every layout. Then, whether it was that."""
    if not hasattr(task, "diagnose"):
        recipe = _recipe_for(player.recipe, task.game, options)
        return in_training_games(player.agent, recipe, len(numbers), "test"), False
    episodes = []
    with ProgressBar(f"diagnosing {player.name}") as bar:
        # These come first, so that the agent breaks its ties as it did for its win rate.
        for start in range(0, len(numbers), AT_ONCE):
            episodes += task.diagnose(player.agent, numbers[start : start + AT_ONCE])
            bar.update(len(episodes) / len(numbers))
        exact = task.diagnose_every_layout(player.agent) if whole else []
    return exact or episodes, bool(exact)


def _recipe_for(recipe: Recipe | None, game: str, options: dict[str, Any]) -> Recipe | None:
    """The agent's own, or else the game's first that trains a network. A board's option that is
    also a setting under `game` takes that one's place, as in the game's Gymnasium environment."""
    if not isinstance(recipe, NeuralRecipe):
        files = sorted(find_game(game).configs.rglob("*.yaml"))
        recipes = (make_recipe(find_config(file).settings) for file in files)
        fitting = (x for x in recipes if isinstance(x, NeuralRecipe) and x.game_name == game)
        if (recipe := next(fitting, None)) is None:
            return None
    settings = recipe.model_dump()
    own = {key: x for key, x in options.items() if x and key in settings.get("game", ())}
    return make_recipe(with_overrides(settings, {f"game.{key}": x for key, x in own.items()}))
