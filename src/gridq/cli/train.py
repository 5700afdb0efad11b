"""`gridq train`."""

import json
import os
import shlex
from argparse import Namespace

from gridq.cli.output import print_table
from gridq.config.recipes import credited, explained_settings, find_config, recipe_for
from gridq.config.stages import trained_on
from gridq.display.progress import say
from gridq.runs.train import train


def run(arguments: Namespace) -> int:
    if arguments.settings:
        print_settings(
            arguments.config, arguments.overrides, arguments.network, arguments.algorithm
        )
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
        resume_or_start=arguments.resume_or_start,
    )
    if result.folders is None:  # only the first process speaks, and sets the exit status
        return 0
    progress = result.progress
    network = ["--network", arguments.network] if arguments.network else []
    if result.stopped_by:
        again = ["gridq", "train", arguments.config, "--run", result.folders.run, "--resume"]
        again += ["--algorithm", arguments.algorithm] if arguments.algorithm else []
        say(f"Stopped and saved at step {progress.steps:,}. To go on:")
        say(f"  {shlex.join(again + network)}")
        return 128 + result.stopped_by
    recipe, settings = result.recipe, result.recipe.validation
    kept = f"the {settings.keep} agent"
    if settings.keep == "score" and (scores := result.history.get("val/score")):
        kept = f"the best agent scores {max(score for moves, score in scores if moves):,.4g} and"
    name = credited(result.name, recipe, (result.origin or {}).get("network_name"))
    name += f", starting from {result.init}" * bool(result.init)
    print(
        f"{name}: {progress.steps:,} steps and {progress.moves:,} moves in "
        f"{progress.seconds / 60:.1f} min; {kept} wins "
        f"{progress.best_win_rate:.1%} of {settings.games:,} validation games on {recipe.boards()} "
        f"(trained on {trained_on(recipe)})"
    )
    options = [(f"--{key.replace('_', '-')}", str(x)) for key, x in recipe.task_options().items()]
    boards = [word for option in options for word in option]
    command = ["gridq", "evaluate", str(result.folders.checkpoints), *boards, *network]
    print(f"  {shlex.join(command)}")
    return 0


def print_settings(
    source: str, overrides: dict[str, str], network: str | None = None, algorithm: str | None = None
) -> None:
    recipe, _ = recipe_for(find_config(source), overrides, network, algorithm)
    rows = [
        [f"--{key}", json.dumps(value).strip('"'), meaning]
        for key, value, meaning in explained_settings(recipe, network, algorithm)
    ]
    print_table(["setting", "value", "meaning"], rows)
