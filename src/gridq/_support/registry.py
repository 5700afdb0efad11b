"""Where installed packages announce their games. Reading the names imports none of them."""

import re
from importlib.metadata import entry_points

import gymnasium

from gridq.protocols import GROUP


def register_environments() -> None:
    """Ours, and one for each installed game: `gridq/LightsOut-v0` for `lights-out`."""
    environments: dict[str, tuple[str, dict[str, str]]] = {
        "Sudoku": ("gridq.sudoku.env:SudokuEnv", {}),
        "Minesweeper": ("gridq.minesweeper.env:MinesweeperEnv", {}),
    }
    for point in entry_points(group=GROUP):
        if name := "".join(map(str.capitalize, re.findall(r"[^\W_]+", point.name))):
            environments.setdefault(
                name, ("gridq.envs.installed:make_environment", {"game": point.name})
            )
    for name, (make, arguments) in environments.items():
        if f"gridq/{name}-v0" not in gymnasium.registry:
            gymnasium.register(f"gridq/{name}-v0", make, kwargs=arguments)
