"""`gridq sweep`."""

from argparse import Namespace
from pathlib import Path

from gridq.cli.train import print_settings
from gridq.display.progress import say
from gridq.errors import InputError
from gridq.runs.sweep import plan, run_all


def run(arguments: Namespace) -> int:
    if arguments.settings:
        print_settings(arguments.config, {})
        return 0
    grid = {key: _values(text) for key, text in arguments.overrides.items()}
    seeds = grid.pop("seed", None) or _values(arguments.seeds)
    if not all(seed.isdecimal() for seed in seeds):
        raise InputError(f"--seeds takes whole numbers with commas, not '{','.join(seeds)}'")
    numbers = list(dict.fromkeys(map(int, seeds)))
    own = {key: x for key in ("network", "algorithm", "init") if (x := getattr(arguments, key))}
    trials = plan(arguments.config, grid, numbers, arguments.name, own)
    try:
        failed = run_all(arguments.config, trials, own, arguments.jobs)
    except KeyboardInterrupt:
        say("Stopped and saved. The same command goes on from here.")
        raise
    if finished := [trial for trial in trials if trial not in failed]:
        from gridq.cli.sweep_report import report  # matplotlib is slow to import

        report(finished, Path("sweeps", trials[0].folders.config, arguments.name))
    if failed:
        say(f"{len(failed)} of {len(trials)} runs failed, and are left out.")
    return int(bool(failed))


def _values(text: str) -> list[str]:
    return list(dict.fromkeys(value.strip() for value in text.split(",")))
