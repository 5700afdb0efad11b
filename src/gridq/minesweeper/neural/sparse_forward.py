"""A quick look for sure cells, which spends its later rounds only where the network is undecided.

After a few rounds it has made up its mind about most of a board. Those cells then keep their state,
and the same weights go on working on the rest. The network's own logits say which cells those are.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gridq.minesweeper.batched import window_sum
from gridq.minesweeper.neural.layers import Clues
from gridq.minesweeper.neural.network import MinesweeperNetwork

WHOLE_ROUNDS = 4  # with fewer, cells rest too soon and mislead their neighbours
STIR = 0.25  # a logit that moves less in a round has come to rest
PROMISING = 3.5  # above this logit a cell never rests, as early confidence often fades


@torch.no_grad()
def skim(network: MinesweeperNetwork, boards: Tensor, mines: Tensor, rounds: int) -> Tensor:
    """(N, H, W) boards and (N,) mine totals -> (N, H * W) logits of being safe."""
    clues = Clues(boards, mines)
    seen, state, safe = network.begin(clues)
    for _ in range(min(WHOLE_ROUNDS, rounds)):
        before = safe
        mixed, state, safe = network.round(clues, seen, state, safe)

    # From here a tensor is a list of cells. The convolutions' inputs have a border of zeros.
    border = (0, 0, 1, 1, 1, 1)
    known = F.pad(torch.cat([state, clues.checks(clues.risk(safe))], dim=-1), border)
    places = torch.arange(known[..., 0].numel(), device=boards.device).view(known.shape[:3])
    steps = places[0, :3, :3].flatten() - places[0, 1, 1]
    places = places[:, 1:-1, 1:-1].flatten()
    known, mixed, seen = (part.flatten(0, 2) for part in (known, F.pad(mixed, border), seen))
    frontier = (clues.hidden * window_sum(clues.open)).bool()
    relevant = frontier | clues.open.bool()

    for _ in range(rounds - WHOLE_ROUNDS):
        stirring = frontier & (((safe - before).abs() > STIR) | (safe > PROMISING))
        cells = (window_sum(stirring) * relevant).flatten().nonzero()[:, 0]
        if not len(cells):
            break
        at = places[cells]
        around = (at[:, None] + steps).flatten()
        own = known.index_select(0, at)
        own[:, network.width :] = (
            clues.checks(clues.risk(safe)).flatten(0, 2).index_select(0, cells)
        )
        known.index_copy_(0, at, own)
        first = _convolve(network.first, known, around) + seen.index_select(0, cells)
        mixed.index_copy_(0, at, first.relu_())
        state = network.norm(own[:, : network.width] + _convolve(network.second, mixed, around))
        own[:, : network.width] = state
        known.index_copy_(0, at, own)
        before, safe = (
            safe,
            safe.flatten().index_copy(0, cells, network.logits(state)).view_as(safe),
        )
    return safe.flatten(1)


def _convolve(layer: nn.Conv2d, cells: Tensor, around: Tensor) -> Tensor:
    """The layer at K cells only: (all cells, inputs) and their (K * 9,) windows -> (K, outputs)."""
    weight = layer.weight.permute(0, 2, 3, 1).flatten(1)
    return F.linear(cells.index_select(0, around).view(-1, weight.shape[1]), weight, layer.bias)
