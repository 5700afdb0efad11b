"""`gridq agents`."""

from argparse import Namespace

from gridq.catalog import latest_or_shipped
from gridq.cli.output import print_table
from gridq.config.recipes import shipped_configs
from gridq.games import named_agents


def run(arguments: Namespace) -> None:
    agents = {name: named.about for name, (_, named) in named_agents().items()}
    print_table(["agent", "what it is"], agents.items())
    configs = shipped_configs()
    print("\nOther configs to train:")
    for name in sorted(configs.keys() - agents.keys()):
        print(f"  {name}")
    runs = [folder for name in configs if (folder := latest_or_shipped(name, custom=True)) != name]
    if runs:
        print("\nYour latest runs:", *runs, sep="\n  ")
