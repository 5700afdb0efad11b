"""Networks that apply one shared round again and again, and so can think longer in play."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

State = tuple[Tensor, ...]


def repeat(one_round: Callable[..., State], count: int, *state: Tensor) -> State:
    """The `state` after so many rounds. An exported program gets a loop in place of copies."""
    if not torch.compiler.is_exporting() or count < 2:
        for _ in range(count):
            state = one_round(*state)
        return state

    def again(done: Tensor, *state: Tensor) -> State:
        return done + 1, *(part.contiguous() for part in one_round(*state))

    start = torch.zeros((), dtype=torch.long, device="cpu"), *(x.contiguous() for x in state)
    return torch.while_loop(lambda done, *_: done < count, again, start)[1:]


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
