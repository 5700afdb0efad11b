"""Write the folder for today's format version: `python tests/released/add.py`."""

import json
import lzma
import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))

from helpers import TINY  # noqa: E402

import gridq  # noqa: E402
from gridq.checkpoints import VERSION  # noqa: E402

STATEFUL = HERE / "v2/minesweeper-dqn-sprint/mine.py"
STAGED = {"stages": [{"steps": 4, "game": {"grid": "4x4"}}, {"steps": 6, "game": {"grid": "9x9"}}]}
STAGED |= {"validation.givens": 0}
RUNS = {"minesweeper-tabular": None, "minesweeper-dqn": STATEFUL}
RUNS |= {"sudoku-conv": None, "sudoku-selfplay": None}


def add(config, own):
    folder = HERE / f"v{VERSION}" / config
    folder.mkdir(parents=True)  # a released folder is never made again
    algorithm = own and f"{shutil.copy(own, folder)}:Stateful"
    settings = TINY[config] | {"steps": 10} | (STAGED if config == "sudoku-selfplay" else {})
    run = gridq.train(config, settings, "old", algorithm=algorithm)
    (folder / "last.ckpt.xz").write_bytes(lzma.compress(run.folders.last.read_bytes()))
    shutil.copy(run.folders.logs / "config.yaml", folder)
    arguments = json.loads((HERE / "v2" / config / "values.json").read_text())["arguments"]
    values = gridq.load_agent(run.folders.last).values(*map(np.array, arguments)).tolist()
    values = [[round(x, 6) if np.isfinite(x) else None for x in row] for row in values]
    (folder / "values.json").write_text(
        json.dumps({"arguments": arguments, "values": values}) + "\n"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for config, own in RUNS.items():
            add(config, own)
