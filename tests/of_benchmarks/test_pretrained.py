"""`make pretrained` can make every shipped agent."""

from pathlib import Path

import pytest
from helpers import flags

from benchmarks.pretrained import CONFIGS, main
from gridq import checkpoints
from gridq.config.recipes import find_config, make_recipe
from gridq.config.stages import stages_of
from gridq.games import PRETRAINED

TINY = {"steps": 2, "validation.games": 1, "validation.times": 1}
SMALL = {"learning.batch_size": 2, "replay.games": 2, "replay.learning_starts": 4}


def test_each_shipped_file_has_configs_and_every_budget_is_in_steps():
    assert {path.stem for path in PRETRAINED.glob("*.ckpt")} == set(CONFIGS)
    configs = [find_config(name) for stages in CONFIGS.values() for name in stages]
    assert not [config for config in configs if config.settings.get("minutes")]


@pytest.mark.parametrize("agent", CONFIGS)
def test_a_shipped_file_ended_as_its_config_ends_and_names_no_folder(agent):
    def ending(settings):
        inert = {"validation": True, "replay": {"augment"}}  # Sudoku's files may have that one on
        return stages_of(make_recipe(settings))[-1].model_dump(exclude=inert)

    saved = checkpoints.load(PRETRAINED / f"{agent}.ckpt")
    assert ending(saved["config"]) == ending(find_config(CONFIGS[agent][-1]).settings)
    assert "/" not in (saved.get("init") or "")


@pytest.mark.parametrize(
    ("agent", "settings"),
    [
        ("minesweeper-tabular-tuned", {}),
        ("sudoku-conv", SMALL | {"game.pool": 20, "game.time_limit": 90}),
        ("sudoku-selfplay", SMALL | {"game.pool": 20}),
    ],
)
def test_a_tiny_budget_makes_an_agent_and_leaves_the_shipped_one(agent, settings, gridq):
    assert main([agent, *flags(TINY | settings)]) == 0
    made = Path("checkpoints", "remade", f"{agent}.ckpt")
    assert list(Path("checkpoints").rglob("*.ckpt")) == [made]
    assert bool(checkpoints.load(made).get("init")) == (len(CONFIGS[agent]) > 1)
    assert gridq("evaluate", made, "--games=1")[0] == 0
