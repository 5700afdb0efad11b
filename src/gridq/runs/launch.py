"""Checks on how the processes were started. With the wrong number, Lightning would wait."""

import os
import sys

from gridq.errors import InputError
from gridq.settings import NeuralRecipe, Recipe


def check_launcher(recipe: Recipe) -> None:
    trainer, given = recipe.trainer, os.environ
    devices, nodes = trainer.devices, trainer.num_nodes
    asked = f"trainer.devices x trainer.num_nodes is {devices} x {nodes}"
    if not isinstance(recipe, NeuralRecipe):
        devices, nodes, asked = 1, 1, "this agent trains in one"
    # As Lightning decides it: torchrun comes first, and an interactive job is no launch.
    by_slurm = "SLURM_NTASKS" in given and "TORCHELASTIC_RUN_ID" not in given
    by_slurm = by_slurm and given.get("SLURM_JOB_NAME") not in ("bash", "interactive")
    by_slurm = by_slurm and devices * nodes > 1  # else each task may train a run of its own
    started = given.get("WORLD_SIZE", given["SLURM_NTASKS"] if by_slurm else None)
    if started not in (None, str(devices * nodes)):
        raise InputError(f"{started} process(es) were started, and {asked}")
    if by_slurm:
        counts = given.get("SLURM_NTASKS"), given.get("SLURM_NTASKS_PER_NODE")
        if counts != (str(devices * nodes), str(devices)):
            raise InputError(f"{asked}: give SLURM --nodes={nodes} --ntasks-per-node={devices}")
    # As Lightning tells a notebook or a Python prompt, where it has no script to start again.
    if (hasattr(sys, "ps1") or sys.flags.interactive) and devices * nodes > 1:
        raise InputError(f"{asked}: from a notebook, train with !gridq train, or in a script")
    if nodes > 1 and not (started or "MASTER_ADDR" in given):
        raise InputError("trainer.num_nodes above 1 needs torchrun or srun to start the processes")
