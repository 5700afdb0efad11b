"""A run in stages is one run, and a budget may be in games."""

import signal
from pathlib import Path

import lightning as L
import pytest
import yaml
from helpers import TINY, curve, flags, last, same, start
from lightning.pytorch.callbacks import LambdaCallback

import gridq
from gridq import InputError, QLearner
from gridq.config.recipes import find_config, recipe_for
from gridq.config.stages import stages_of

MINES = [
    {"steps": 4},
    {
        "steps": 6,
        "game": {"board": "6x7/5"},
        "network": {"free_rounds": 5},
        "learning": {"learning_rate": 1e-3, "average": 0.5, "target_update_interval": 2},
        "replay": {"games": 3},
    },
    {"steps": 2, "exploration": {"random_start": 0.8}, "learning": {"n_steps": 3}},
]
GRIDS = [{"steps": 4, "game": {"grid": "4x4"}}, {"steps": 8, "game": {"grid": ["6x6", "4x4"]}}]
TABLE = [{"steps": 4}, {"steps": 8, "game": {"board": "7x7/5"}, "table": {"gamma": 0.5}}]
STAGES = {"minesweeper-dqn": MINES, "sudoku-selfplay": GRIDS, "minesweeper-tabular": TABLE}


def staged(config="minesweeper-dqn", stages=None):
    settings = {"extends": config, **TINY[config], "stages": stages or STAGES[config]}
    settings |= {"validation.givens": 0} if "sudoku" in config else {}
    Path("staged.yaml").write_text(yaml.safe_dump(settings))
    return "staged.yaml"


def stop_at(step):
    return LambdaCallback(
        on_train_batch_end=lambda t, *_: setattr(t, "should_stop", t.global_step == step)
    )


def test_each_stage_has_its_own_boards_replay_and_schedules():
    seen = []

    def note(trainer, module, batch, _):
        rate = trainer.optimizers[0].param_groups[0]["lr"]
        sizes = batch.observation[0].shape[1:], module.data.buffer.games, module.network.free_rounds
        seen.append((sizes, rate, module.algorithm.epsilon, module.algorithm.progress))

    run = gridq.train(staged(), callbacks=[LambdaCallback(on_train_batch_start=note)])
    sizes, rates, epsilons, progress = zip(*seen, strict=True)
    assert sizes == (((5, 5), 4, 2),) * 4 + (((6, 7), 3, 5),) * 8
    first = find_config("minesweeper-dqn").settings["learning"]["learning_rate"]
    schedule = [(first, 4), (1e-3, 6), (1e-3, 2)]
    expected = [
        top * (1 - n / steps if n else 0.01) for top, steps in schedule for n in range(steps)
    ]
    assert rates == pytest.approx(expected) and epsilons == pytest.approx([0] * 10 + [0.8, 0])
    assert progress == pytest.approx([n / 12 for n in range(12)])

    marks = run.history["train/stage"]
    assert [stage for _, stage in marks] == [1, 2, 3]
    assert 0 == marks[0][0] < marks[1][0] < marks[2][0] < run.progress.moves
    assert curve("staged", run.folders.run, "train/stage") == list(map(tuple, marks))
    assert gridq.load_agent(run.folders.last).network.free_rounds == 5
    again = gridq.evaluate(run.folders.last, as_validated=True)
    assert (again["board"], again["mean_score"]) == (
        "5x5/3",
        pytest.approx(run.history["val/score"][-1][1]),
    )


def test_the_first_stage_is_the_run_that_it_would_be_alone():
    gridq.train(staged(), run_name="a", callbacks=[stop_at(4)])
    gridq.train("minesweeper-dqn", TINY["minesweeper-dqn"] | {"steps": 4, "stages": []}, "a")
    assert same(last("staged", "a")["weights"], last("minesweeper-dqn", "a")["weights"])


@pytest.mark.parametrize("config", STAGES)
def test_it_resumes_bit_for_bit_before_on_and_after_a_boundary(config, monkeypatch):
    gridq.train(staged(config), run_name="whole")
    for stop in (3, 5, 10) if "tabular" in config else (3, 4, 5, 10):
        with monkeypatch.context() as patch:
            patch.setattr(
                "gridq.runs.monitor.Monitor.tick", interrupting(stop - ("tabular" in config))
            )
            run = gridq.train("staged.yaml", run_name="broken", resume_or_start=True)
        assert run.progress.steps == stop
    gridq.train("staged.yaml", run_name="broken", resume=True)
    whole, broken = last("staged", "whole"), last("staged", "broken")
    assert same(whole["weights"], broken["weights"]) and whole["history"] == broken["history"]
    assert curve("staged", "whole", "train/stage") == curve("staged", "broken", "train/stage")


def interrupting(step):
    def tick(monitor):
        if monitor.run.progress.steps == step:
            signal.raise_signal(signal.SIGINT)

    return tick


def test_a_users_trainer_gives_the_same_weights_and_scales_the_stages():
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    gridq.train(staged(), {"steps": 24}, "a")
    module, data = gridq.build("staged.yaml")
    first = L.Trainer(max_steps=24, accelerator="cpu", callbacks=[stop_at(9)], **quiet)
    first.fit(module, data)
    first.save_checkpoint("nine.ckpt")
    assert data.stage == QLearner.load_from_checkpoint("nine.ckpt").data.stage == 1
    module, data = gridq.build("staged.yaml")
    L.Trainer(max_steps=24, accelerator="cpu", **quiet).fit(module, data, ckpt_path="nine.ckpt")
    assert same(dict(module.played.state_dict()), last("staged", "a")["weights"])


def test_a_resume_keeps_what_the_command_gave_and_refuses_an_edited_stage():
    gridq.train(staged(), {"replay.games": 2, "game.board": "4x4/2"}, "a", callbacks=[stop_at(2)])
    assert gridq.train("staged.yaml", resume=True).progress.steps == 12
    with pytest.raises(InputError, match="cannot resume with stages"):
        gridq.train(staged(stages=MINES[:2]), {"steps": 20}, resume=True)


def test_a_setting_that_is_given_holds_in_every_stage():
    recipe, _ = recipe_for(find_config(staged()), {"game.board": "4x4/2", "replay.games": 2})
    assert {(x.training_boards(), x.replay.games) for x in stages_of(recipe)} == {("4x4/2", 2)}


@pytest.mark.parametrize(
    ("stage", "reason"),
    [
        ({"network": {"channels": 16}}, "stage 2: its network cannot take .* first, "),
        ({"game": {"board": "2x2/9"}}, "stage 2: "),
        ({"replay": {"buffer_size": 10**13}}, "stage 2: a replay of"),
        ({"learning": {"gama": 0.5}}, "stage 2: unknown setting"),
        ({"replay": {"priority_alpha": 0.1}}, "no effect"),
        ({"seed": 1}, "whole run"),
        ({"validation": {"board": "3x3/1"}}, "whole run"),
        ({"minutes": 1}, "all be in one of"),
        ({"steps": 0}, "stage 2: setting steps"),
        (7, "list of settings"),
    ],
)
def test_a_stage_that_cannot_be_reached_is_refused_before_the_first_step(stage, reason):
    with pytest.raises(InputError, match=reason):
        gridq.train(staged(stages=[{"steps": 2}, stage]))
    assert not Path("checkpoints").exists()


def test_a_sweep_trains_every_stage_on_each_seed(swept_here):
    gridq.sweep(staged(), seeds=[0, 1])
    gridq.train("staged.yaml", {"seed": 1}, "alone")
    runs = [last("staged", name) for name in ("sweep,seed=0", "sweep,seed=1", "alone")]
    assert [run["progress"]["stage"] for run in runs] == [2, 2, 2]
    assert [same(run["weights"], runs[2]["weights"]) for run in runs[:2]] == [False, True]


@pytest.mark.slow
def test_two_processes_go_through_the_stages_on_a_budget_in_games():
    process = start("train", staged(), "--trainer.devices=2", "--episodes=200", "--run=a")
    assert process.communicate()[1].count("Warning") == process.returncode == 0
    saved = last("staged", "a")
    assert saved["progress"]["stage"] == 2 and saved["progress"]["episodes"] >= 200
    assert [x["data"]["games"]["view"].shape for x in saved["resume"]["ranks"]] == [(3, 6, 7)] * 2


@pytest.mark.parametrize("config", ["minesweeper-dqn-plain", "minesweeper-tabular"])
def test_a_budget_in_games_ends_with_the_step_that_reaches_it(config, gridq):
    words = flags(TINY[config] | {"log_every": 1})
    assert gridq("train", config, *words, "--episodes=30", "--run=a")[0] == 0
    games = [count for _, count in curve(config, "a", "train/episodes")]
    assert games[-2] < 30 <= games[-1] == last(config, "a")["progress"]["episodes"]
    assert gridq("train", config, "--resume", "--episodes=20")[0] == 2
    assert gridq("train", config, "--resume", "--episodes=40")[0] == 0
    assert 40 <= last(config, "a")["progress"]["episodes"] < 44
