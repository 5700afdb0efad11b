"""Networks that apply one shared round again and again, and so can think longer in play."""

import torch
from torch import nn


class Recurrent(nn.Module):
    """In training, up to `free_rounds` run without gradients before `rounds` run with them.

    Learning to improve on a state of any age is what makes further rounds help in play.
    """

    def __init__(self, rounds: int, free_rounds: int) -> None:
        super().__init__()
        self.rounds, self.free_rounds = rounds, free_rounds

    def plan_rounds(self, rounds: int | None) -> tuple[int, int]:
        """Rounds without and with gradients; out of training they add up to `rounds`.

        The numbers vary, so call this outside what is compiled, and compile one round.
        """
        if self.training and not self.free_rounds:
            return 0, self.rounds
        if self.training:
            # Starts from nothing get an extra share, as every look begins with one.
            extra = self.free_rounds // 8
            # Drawn on the CPU, so no GPU is waited for, and all processes draw the same.
            (free,) = torch.randint(-extra, self.free_rounds + 1, (1,), device="cpu").tolist()
            return max(free, 0), self.rounds
        return (rounds or self.rounds + self.free_rounds // 2) - 1, 1
