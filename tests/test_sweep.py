import csv
from pathlib import Path

import pytest
from helpers import last

COMMAND = ["sweep", "minesweeper-tabular", "--seeds", "0,1", "--jobs", 2, "--steps", 300]
COMMAND += ["--validation.board", "4x4/2", "--validation.games", 50, "--validation.times", 2]


def test_a_sweep_shows_every_seed_and_skips_what_is_finished(gridq):
    assert gridq(*COMMAND, "--game.board", "4x4/2")[0] == 0
    done = {file: file.stat().st_mtime_ns for file in Path("checkpoints").rglob("last.ckpt")}
    status, out, err = gridq(*COMMAND, "--game.board", "4x4/2,3x3/1")
    assert status == 0 and "4 runs, of which 2 are finished" in err and "game.board 3x3/1" in out
    assert len(done) == 2 and all(file.stat().st_mtime_ns == when for file, when in done.items())

    finals = {}
    for run in Path("checkpoints/minesweeper-tabular").iterdir():
        saved = last("minesweeper-tabular", run.name)
        key = saved["config"]["game"]["board"], saved["config"]["seed"]
        finals[key] = saved["history"]["val/win_rate"][-1][1]
    folder = Path("sweeps/minesweeper-tabular/sweep")
    rows = list(csv.DictReader((folder / "results.csv").read_text().splitlines()))
    assert len(rows) == 2 and (folder / "curves.png").exists()
    for row in rows:
        rates = [finals[row["game.board"], seed] for seed in (0, 1)]
        assert [float(row["seed_0"]), float(row["seed_1"])] == rates
        assert float(row["win_rate"]) == pytest.approx(sum(rates) / 2)
        assert float(row["win_rate_ci_low"]) <= min(rates)
    assert len((folder / "curves.csv").read_text().splitlines()) == 1 + 4 * 2
