"""`gridq train`."""

import json
import os
import shlex
from argparse import Namespace

from gridq.cli.output import print_table
from gridq.config.recipes import credited, explained_settings, find_config, recipe_for
from gridq.config.stages import trained_on
from gridq.display.progress import say
from gridq.runs.run import Run
from gridq.runs.train import train


def run(arguments: Namespace) -> int:
    if arguments.settings:
        own = arguments.network, arguments.algorithm, arguments.env
        print_settings(arguments.config, arguments.overrides, *own)
        return 0
    if "GRIDQ_SWEEP" in os.environ:  # this is one of a sweep's runs
        from gridq.tools.sweep.jobs import stop_with_sweep

        stop_with_sweep()
    result = train(
        arguments.config,
        arguments.overrides,
        arguments.run,
        arguments.resume,
        arguments.network,
        algorithm=arguments.algorithm,
        init=arguments.init,
        env=arguments.env,
        resume_or_start=arguments.resume_or_start,
    )
    if result.folders is None:  # only the first process speaks, and sets the exit status
        return 0
    progress = result.progress
    network = ["--network", arguments.network] if arguments.network else []
    if result.stopped_by:
        again = ["gridq", "train", arguments.config, "--run", result.folders.run, "--resume"]
        again += ["--algorithm", arguments.algorithm] if arguments.algorithm else []
        again += ["--env", arguments.env] if arguments.env else []
        say(f"Stopped and saved at step {progress.steps:,}. To go on:")
        say(f"  {shlex.join(again + network)}")
        return 128 + result.stopped_by
    recipe, settings = result.recipe, result.recipe.validation
    name = credited(result.name, recipe, (result.origin or {}).get("network_name"))
    name += f", starting from {result.init}" * bool(result.init)
    print(
        f"{name}: {progress.steps:,} steps and {progress.moves:,} moves in "
        f"{progress.seconds / 60:.1f} min; {_kept(result)} {settings.games:,} validation games "
        f"on {recipe.boards()} (trained on {trained_on(recipe)})"
    )
    chosen = recipe.task_options() | ({"env": arguments.env} if arguments.env else {})
    options = [(f"--{key.replace('_', '-')}", str(x)) for key, x in chosen.items()]
    boards = [word for option in options for word in option]
    command = ["gridq", "evaluate", str(result.folders.checkpoints), *boards, *network]
    print(f"  {shlex.join(command)}")
    return 0


def _kept(run: Run) -> str:
    """How the agent in best.ckpt did, in the words that come before the number of games."""
    keep, rate = run.recipe.validation.keep, run.progress.best_win_rate
    scores = [score for moves, score in run.history.get("val/score", ()) if moves]
    if not scores or (rate >= 0 and keep != "score"):
        return f"the {keep} agent wins {rate:.1%} of"
    which, score = ("last", scores[-1]) if keep == "last" else ("best", max(scores))
    return f"the {which} agent scores {score:,.4g} " + (
        f"and wins {rate:.1%} of" if rate >= 0 else "in"
    )


def print_settings(
    source: str,
    overrides: dict[str, str],
    network: str | None = None,
    algorithm: str | None = None,
    env: str | None = None,
) -> None:
    recipe, _ = recipe_for(find_config(source), overrides, network, algorithm, env)
    rows = [
        [f"--{key}", json.dumps(value).strip('"'), meaning]
        for key, value, meaning in explained_settings(recipe, network, algorithm)
    ]
    print_table(["setting", "value", "meaning"], rows)
