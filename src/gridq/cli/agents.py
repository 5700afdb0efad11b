"""`gridq agents`."""

from argparse import Namespace

from gridq.catalog import latest_or_shipped
from gridq.cli.output import print_table
from gridq.config.recipes import shipped_configs
from gridq.games import CONFIGS, named_agents


def run(arguments: Namespace) -> None:
    agents = {name: named for name, (_, named) in named_agents().items()}
    listed = {name: x.about for name, x in agents.items() if arguments.all or not x.minor}
    print_table(["agent", "what it is"], listed.items())
    configs = shipped_configs()
    others = [name for name in configs if name not in agents]
    # Those of a user's own game are few, and are what that user came for.
    shown = [x for x in others if arguments.all or not configs[x].is_relative_to(CONFIGS)]
    if shown:
        print("\nOther configs to train:", *shown, sep="\n  ")
    if left_out := len(agents) + len(others) - len(listed) - len(shown):
        print(f"\n--all lists {left_out} more, for baselines, studies, long runs and GPUs.")
    runs = [folder for name in configs if (folder := latest_or_shipped(name, custom=True)) != name]
    if runs:
        print("\nYour latest runs:", *runs, sep="\n  ")
