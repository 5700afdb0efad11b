"""How far a run has come. Its schedules and its stages follow from that."""

from gridq.config.stages import locate, stages_of
from gridq.settings import NeuralRecipe

AGREE_EVERY = 10  # steps between several processes' looks at the time and at the games played


class Clock:
    def __init__(self, recipe: NeuralRecipe) -> None:
        self.follow(recipe)
        self.budget = recipe.budget  # until a Trainer has limits of its own
        self.steps, self.seconds, self.episodes = 0, 0.0, 0

    def follow(self, recipe: NeuralRecipe) -> None:
        self.stages = stages_of(recipe)

    @property
    def progress(self) -> float:
        """The share of the whole run's budget that is used."""
        return self.budget.used(self.steps, self.seconds, self.episodes)

    def place(self) -> tuple[int, float]:
        """The stage of the coming step, and the share of that stage which is over."""
        return locate(self.stages, self.progress)
