from torch import nn

from gridq.protocols import Output


class Mine(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(81, 2), nn.Tanh(), nn.Linear(2, 2 * 729))

    def forward(self, boards):
        q, fits = self.layers(boards.flatten(1) / 9).chunk(2, dim=1)
        return Output(q, drafts=(fits,))
