"""Which algorithm trains a run: the user's, or else its method's."""

from torch import nn

from gridq._support.options import make_with_options
from gridq._support.user_code import user_class
from gridq.errors import InputError
from gridq.learning.algorithm import Algorithm
from gridq.learning.dqn import DQN
from gridq.settings import NeuralRecipe


def algorithm_class(recipe: NeuralRecipe, given: str | type | None = None) -> type[Algorithm]:
    """`given` is a class or `FILE.py:CLASS`."""
    if given is not None:
        return user_class(given, "algorithm", Algorithm)
    if recipe.learning.algorithm:
        raise InputError(
            f"this run has your own algorithm, {recipe.learning.algorithm}: name it with "
            "--algorithm FILE.py:CLASS, or algorithm= in Python"
        )
    return recipe.supervised or DQN


def make_algorithm(
    recipe: NeuralRecipe, network: nn.Module, given: str | type | None = None
) -> Algorithm:
    kind, options = algorithm_class(recipe, given), recipe.learning.options
    return make_with_options(kind, "learning.options", options, recipe, network)
