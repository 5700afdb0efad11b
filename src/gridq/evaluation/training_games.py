"""Measuring an agent's values in a user's game, whose task tells of no rewards."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gridq.evaluation.episodes import Episode, discount_of, returns_of
from gridq.protocols import Games, Observation, Outcome
from gridq.seeds import derive_seed
from gridq.settings import NeuralRecipe, Recipe

MOST_MOVES = 10_000  # of a training game, in case it has no limit of its own


def in_training_games(agent: Any, recipe: Recipe | None, games: int, split: str) -> list[Episode]:
    """None at all, unless the agent has Q-values."""
    if not isinstance(recipe, NeuralRecipe) or not (found := _q_values(agent, recipe)):
        return []
    import torch

    generator, episodes = (
        torch.Generator().manual_seed(derive_seed("diagnosis", split)),
        list[Episode](),
    )
    with torch.no_grad():
        while len(episodes) < games:
            episodes += _first_games(agent, recipe.make_games(generator), *found)
    return episodes[:games]


def _q_values(agent: Any, recipe: NeuralRecipe) -> tuple[Callable[..., Any], float] | None:
    """A function from an observation to (N, actions) Q-values, and their discount. An agent that
    names no discount has Q-values all the same if gridq's own DQN trained its `network`."""
    network: Any = getattr(agent, "network", None)
    discount, learning = discount_of(agent), recipe.learning
    if discount is not None and getattr(agent, "values", None):
        return lambda seen: agent.values(*(part.numpy().copy() for part in seen)), discount
    if not hasattr(network, "parameters") or learning.algorithm or recipe.supervised:
        return None

    def values(seen: Observation) -> Any:
        device = next(network.parameters()).device
        output = network(*(part.to(device) for part in seen))
        return recipe.to_values(getattr(output, "q", output)).cpu()

    return values, learning.gamma


def _first_games(
    agent: Any, games: Games, ask: Callable[..., Any], discount: float
) -> list[Episode]:
    """Only the first game in each place counts, or short games would count too often."""
    import torch

    count, values, rewards = len(games.observe()[0]), [], list[np.ndarray]()
    lengths, won, playing = np.zeros(count, int), np.zeros(count, bool), np.ones(count, bool)
    while playing.any() and len(rewards) < MOST_MOVES:
        seen = games.observe()
        actions = torch.as_tensor(agent.act(*(part.numpy().copy() for part in seen))).long().cpu()
        values.append(np.array(ask(seen).tolist())[np.arange(count), actions.numpy()])
        step = games.step(actions)
        rewards.append(step.reward.numpy().copy())
        lengths, won = lengths + playing, won | (playing & step.won.numpy())
        playing &= ~step.done.numpy()
    by_game = zip(np.transpose(values), np.transpose(rewards), lengths, won.tolist(), strict=True)
    return [
        Episode(
            Outcome(win, paid[:moves].sum(), {}), own[:moves], returns_of(paid[:moves], discount)
        )
        for own, paid, moves, win in by_game
    ]
