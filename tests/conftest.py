import gc
from concurrent.futures import Future, ThreadPoolExecutor

import pytest
import torch
from hypothesis import settings

from gridq.cli import main

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")
gc.set_threshold(50_000)  # torch brings so many objects that each full collection is slow


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    """Runs write under the current folder, so every test gets an empty one."""
    monkeypatch.chdir(tmp_path)
    torch.set_num_threads(1)


@pytest.fixture
def swept_here(monkeypatch):
    """Run a sweep's commands in this process, to save the imports, and list them."""
    seen = []

    def submit(_, function, job):
        seen.append(job.words)
        (future := Future()).set_result((main(list(job.words)), ""))
        return future

    monkeypatch.setattr(ThreadPoolExecutor, "submit", submit)
    return seen


@pytest.fixture
def gridq(capsys):
    """Call the command line in this process: (exit status, stdout, stderr)."""

    def call(*words):
        capsys.readouterr()
        status = main([str(word) for word in words])
        return status, *capsys.readouterr()

    return call
