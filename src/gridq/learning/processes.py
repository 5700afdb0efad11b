"""Passing Python values between the processes of a run."""

import atexit
from contextlib import suppress
from typing import Any

import torch.distributed as dist
from lightning.fabric.utilities.apply_func import move_data_to_device


class Processes:
    """All of them must make each call. With one process, nothing is sent."""

    def __init__(self, count: int = 1) -> None:
        self.count = count
        # Through the CPU: NCCL would stage every process's replay on the first GPU.
        self.group = dist.new_group(backend="gloo") if count > 1 else None
        if count > 1:
            atexit.register(self._close)

    def _close(self) -> None:
        """A thread of Gloo's that frees a tensor while Python shuts down aborts the process."""
        with suppress(ValueError):  # the user's script has closed it already
            dist.destroy_process_group(self.group)
        self.group = None  # its threads end with the last reference

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Processes, ()  # a group cannot be copied; `setup` makes the next one

    def share(self, value: Any) -> list[Any]:
        """Every process's value, for all."""
        values = [value] * self.count
        if self.count > 1:
            dist.all_gather_object(values, value, self.group)
        return values

    def total(self, count: Any) -> int:
        """The sum of every process's number, or tensor of one number."""
        return sum(self.share(int(count)))

    def collect(self, state: Any) -> list[Any]:
        """Every process's tensors on the CPU. Only the first process gets the others'."""
        states = [move_data_to_device(state, "cpu")] * self.count
        if self.count > 1:
            dist.gather_object(states[0], None if dist.get_rank() else states, 0, self.group)
        return states
