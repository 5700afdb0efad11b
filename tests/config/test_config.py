"""A config's values mean what they would on the command line, and no config can hang."""

from pathlib import Path

import pytest

from gridq import InputError
from gridq.config.parsing import read_yaml, with_overrides
from gridq.config.recipes import find_config, make_recipe


def recipe(text):
    Path("c.yaml").write_text(f"extends: sudoku-dqn\n{text}")
    return make_recipe(find_config("c.yaml").settings)


def nested_aliases(uses):
    levels = [f"l{n + 1}: &l{n + 1} " + uses.replace("@", f"*l{n}") for n in range(40)]
    return "\n".join(["l0: &l0 {a: 1}", *levels])


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("010", 10),
        ("1_000", 1000),
        ("0x10", 16),
        ("-1.5e-3", -0.0015),
        ("-.inf", float("-inf")),
        ("[010, 2.5]", [10, 2.5]),
        ("1:30", "1:30"),
        ("1:30.5", "1:30.5"),
        ("2026-02-04", "2026-02-04"),
        ("off", False),
    ],
)
def test_values(written, value):
    Path("c.yaml").write_text(f"a: {written}")
    assert read_yaml(Path("c.yaml")) == {"a": value}


def test_aliases_of_an_ordinary_size_work():
    made = recipe("seed: &n 012\nsteps: *n\nlearning: {<<: {batch_size: *n}}")
    assert (made.seed, made.steps, made.learning.batch_size) == (12, 12, 12)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("minutes: 1:30", "minutes.*'1:30'"),
        ("seed: 2026-13-45", "seed.*'2026-13-45'"),
        ("seed: " + "7" * 5000, "seed"),
        ("seed: " + "7" * 4000, "seed"),
        ("seed: 0x" + "f" * 5000, "seed"),
        ("minutes: " + "7" * 5000, "minutes"),
        ("seed: !!int seven", "seed"),
        ("seed: !!bool maybe", "not valid YAML"),
        ("seed: !!map [1]", "YAML|line 2"),
        ('seed: "\\UFFFFFFFF"', "not valid YAML"),
        ("? " + "a." * 5000 + "\n: 1", "unknown setting"),
        ("seed: &a [*a]", "aliases"),
        (nested_aliases("[@, @, @]"), "aliases"),
        (nested_aliases("{a: @, b: @}"), "aliases"),
        (nested_aliases("{<<: [@, @]}"), "aliases"),
    ],
    ids=lambda text: text[:24],
)
def test_bad_values_get_a_short_message(text, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        recipe(text)
    assert len(str(refusal.value)) < 160


@pytest.mark.parametrize("seed", ["7" * 5000, 10**5000], ids=["command line", "Python"])
def test_a_huge_seed_as_an_override(seed):
    with pytest.raises(InputError, match=r"^setting seed: .{,140}$"):
        make_recipe(with_overrides(find_config("sudoku-dqn").settings, {"seed": seed}))
