"""`gridq sweep`."""

import logging
import shlex
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from gridq.cli.output import print_table
from gridq.cli.train import print_settings
from gridq.display.progress import say
from gridq.errors import InputError
from gridq.tools.sweep import sweep
from gridq.tools.sweep.combinations import classes_of, variants

CONNECT_SECONDS = 5.0


def run(arguments: Namespace) -> int:
    if arguments.settings:
        for each in variants(arguments.configs, arguments.algorithm, arguments.network):
            say(f"\n{each.config.name} {each.label[:-1]}".rstrip())
            print_settings(each.source, {}, **each.own, env=arguments.env)
        return 0
    options = ("seeds", "name", "jobs", "algorithm", "network", "init", "env")
    given = {option: getattr(arguments, option) for option in options}
    with cluster_at(arguments.scheduler) as executor:
        result = sweep(arguments.configs, arguments.overrides, executor=executor, **given)

    from gridq.tools.sweep.results import sweep_table  # matplotlib is slow to import

    table = sweep_table(result["results"])
    print_table(table.header, table.cells)
    print(table.caption)
    say(f"The table and the curves are in {' and '.join(result['folders'])}")
    networks = [f"--network={each}" for each in classes_of(arguments.network) if each]
    env = [f"--env={arguments.env}"] if arguments.env else []
    command = shlex.join(["gridq", "compare", *result["folders"], *networks, *env])
    say(f"To compare the same checkpoints on test boards:\n  {command}")
    return int(bool(result["failed"]))


@contextmanager
def cluster_at(address: str | None) -> Iterator[Executor | None]:
    if address is None:
        yield None
        return
    if not address.strip():  # as from a shell's variable that was never set
        raise InputError("--scheduler needs an address, such as tcp://127.0.0.1:8786")
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask's scheduler: pip install distributed") from error
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # it logs tracebacks
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot reach a Dask scheduler at '{address}': "
            "give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786"
        ) from error
    with client:
        if not client.nthreads():
            say("The cluster has no worker yet. The runs will wait for one.")
        yield client.get_executor()
