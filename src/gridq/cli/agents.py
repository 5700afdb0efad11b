"""`gridq agents`."""

from argparse import Namespace

from gridq.catalog import AGENTS, latest_or_shipped, shipped_configs
from gridq.cli.output import print_table


def run(arguments: Namespace) -> None:
    print_table(["agent", "what it is"], AGENTS.items())
    configs = shipped_configs()
    print("\nOther configs to train:")
    for name in sorted(configs.keys() - AGENTS.keys()):
        print(f"  {name}")
    runs = [folder for name in configs if (folder := latest_or_shipped(name, custom=True)) != name]
    if runs:
        print("\nYour latest runs:", *runs, sep="\n  ")
