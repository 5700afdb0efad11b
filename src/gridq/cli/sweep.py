"""`gridq sweep`."""

import shlex
from argparse import Namespace

from gridq.cli.train import print_settings
from gridq.display.progress import say
from gridq.runs.sweep import sweep
from gridq.runs.sweep.combinations import classes_of, variants


def run(arguments: Namespace) -> int:
    if arguments.settings:
        for each in variants(arguments.configs, arguments.algorithm, arguments.network, None):
            say(f"\n{each.config.name} {each.label[:-1]}".rstrip())
            print_settings(each.source, {}, **each.own)
        return 0
    options = ("seeds", "name", "jobs", "algorithm", "network", "init")
    given = {option: getattr(arguments, option) for option in options}
    result = sweep(arguments.configs, arguments.overrides, **given)

    from gridq.cli.sweep_report import print_results  # matplotlib is slow to import

    print_results(result["results"], result["folders"])
    networks = [f"--network={each}" for each in classes_of(arguments.network) if each]
    command = shlex.join(["gridq", "compare", *result["folders"], *networks])
    say(f"To compare the same checkpoints on test boards:\n  {command}")
    return int(bool(result["failed"]))
