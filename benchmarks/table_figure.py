"""The figure of docs/table.md: the shipped tables' mean score in each 1,000 training games."""

from benchmarks.common import print_markdown
from gridq.catalog import load
from gridq.tools.results.curves import scores_by_games
from gridq.tools.results.plots import draw, new_figure


def main() -> None:
    lines = scores_by_games([load("minesweeper-tabular"), load("minesweeper-tabular-7x7")])
    figure, panels = new_figure(2, 0)
    for axes, line in zip(panels, lines, strict=True):
        draw(axes, [line], "games played", "mean score of 1,000 games")
        axes.set(title=line.label, ylim=(2.5, 7.5))
        axes.get_legend().remove()
    figure.savefig("docs/images/table-scores.png", dpi=100)
    rows = [[line.label, f"{line.y[0]:.2f}", f"{line.y[-1]:.2f}"] for line in lines]
    print_markdown(["table", "first 1,000 games", "last 1,000 games"], rows)


if __name__ == "__main__":
    main()
