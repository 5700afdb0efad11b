"""`gridq table`."""

import json
from argparse import Namespace

from gridq.display.progress import say
from gridq.tools.table.inspection import describe_table
from gridq.tools.table.text import table_text


def run(arguments: Namespace) -> None:
    record = describe_table(
        arguments.agent, window=arguments.window, top=arguments.top, csv=arguments.csv
    )
    if arguments.csv:
        say(f"The table is in {arguments.csv}")
    if arguments.json:
        print(json.dumps(record))
    else:
        print(table_text(record))
