"""Counts what a training step asks of a device. It runs on an earlier release's source too.

`python benchmarks/counting.py [--compile] [--lines] CONFIG...` gives the counts for each file.
"""

import argparse
import json
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any
from unittest import mock

import lightning as L
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import gridq
from gridq._support.devices import gpu_path
from gridq.config.recipes import find_config
from gridq.runs.fit import quiet

# The counts do not depend on a layer's width or on the batch, so these are cut down. Only a loop
# that runs until every game is done with it grows a little with the number of games.
SMALL = {"network.channels": 16, "learning.batch_size": 4, "replay.games": 32}
SMALL |= {"replay.buffer_size": 1000, "replay.learning_starts": 200}
NO_WORK = {"empty", "empty_like", "empty_strided", "new_empty", "_unsafe_view", "promote_types"}
WAITS = {"_local_scalar_dense", "equal", "nonzero", "masked_select", "bincount", "_unique2"}
ON_THE_HOST = ("recurrent.py", "optim/adam.py")  # their numbers are CPU tensors on a GPU too


class Count(TorchDispatchMode):
    """Operations that do work, which views do not, and those that make the host wait."""

    def __init__(self, lines: bool = False) -> None:
        super().__init__()
        self.lines, self.depth = lines, 0
        self.outside: Counter[str] = Counter()  # by the file that asked for them
        self.waits: Counter[str] = Counter()
        self.inside = self.graphs = 0
        self.nodes: list[range] = []  # of the backward pass, that belong to a network

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        return True

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        name = function.overloadpacket.__name__
        if function.namespace == "aten" and not function.is_view and name not in NO_WORK:
            indices = args[1] if name in ("index", "index_put", "index_put_") else ()
            masked = any(index is not None and index.dtype == torch.bool for index in indices)
            self.note(name in WAITS or masked)
        return function(*args, **kwargs or {})

    def note(self, waits: bool) -> None:
        node = torch._C._current_autograd_node()
        leaf = node and type(node).__name__ == "AccumulateGrad"
        inside = self.depth or (node and any(node._sequence_nr() in x for x in self.nodes))
        if inside and not waits:
            self.inside += 1
            return
        frame, files = sys._getframe(1), []
        while frame and f"{Path(gridq.__file__).parent}" not in frame.f_code.co_filename:
            files.append(Path(frame.f_code.co_filename).as_posix())
            frame = frame.f_back
        place = frame.f_code.co_filename.rpartition("gridq/")[2] if frame else "Lightning"
        if waits and any(file.endswith(ON_THE_HOST) for file in (*files, place)):
            return
        place += f":{frame.f_lineno}" if frame and self.lines else ""
        place = "summing gradients" if leaf else "backward pass" if node else place
        self.waits[place] += waits
        self.outside[place] += not inside
        self.inside += bool(inside)

    @contextmanager
    def within(self) -> Iterator[None]:
        self.depth += 1
        try:
            yield
        finally:
            self.depth -= 1

    def watch(self, network: torch.nn.Module) -> None:
        """Count its forward and backward passes as inside."""
        name = "judge" if hasattr(network, "judge") else "forward"  # sudoku-conv trains by that
        forward = getattr(network, name)

        def watched(*arguments: Any, **named: Any) -> Any:
            first = torch.autograd._get_sequence_nr()
            with self.within():
                output = forward(*arguments, **named)
            self.nodes = [*self.nodes[-8:], range(first, torch.autograd._get_sequence_nr())]
            return output

        setattr(network, name, watched)

    def backend(self) -> Callable[..., Any]:
        """For `torch.compile`: runs each graph as it is, and counts it as inside."""
        from functorch.compile import make_boxed_func
        from torch._dynamo.backends.common import aot_autograd

        def as_it_is(graph: Any, _: Any) -> Any:
            def run(*arguments: Any) -> Any:
                self.graphs += 1
                with self.within():
                    return graph(*arguments)

            return make_boxed_func(run)

        return aot_autograd(fw_compiler=as_it_is, keep_inference_input_mutations=True)


@contextmanager
def as_on_a_gpu(count: Count) -> Iterator[None]:
    """gridq's forms for a GPU, torch's optimiser for one, and copies to the host seen as waits."""
    with ExitStack() as stack:
        stack.enter_context(gpu_path())
        devices = "torch.optim.optimizer._get_foreach_kernels_supported_devices"
        stack.enter_context(mock.patch(devices, lambda: ["cpu"]))

        def noted(copy: Callable[[torch.Tensor], Any]) -> Callable[[torch.Tensor], Any]:
            return lambda tensor: count.note(waits=True) or copy(tensor)

        for name in ("tolist", "numpy"):
            copy = noted(getattr(torch.Tensor, name))
            stack.enter_context(mock.patch.object(torch.Tensor, name, copy))
        yield


def small_module(config: str, settings: dict[str, Any]) -> tuple[Any, str]:
    """The config's module, cut down, and its precision."""
    written = find_config(config).settings
    settings = SMALL | ({"game.pool": 64} if "pool" in written["game"] else {}) | settings
    settings |= {"imitation.batch_size": 4} if "imitation" in written else {}
    with warnings.catch_warnings(action="ignore"):  # that there is no GPU
        module, _ = gridq.build(config, settings)
    return module, written.get("trainer", {}).get("precision", "32-true")


def fit(module: Any, precision: str, steps: int, after_step: Callable[[int], None]) -> None:
    hook = L.pytorch.callbacks.LambdaCallback(
        on_train_batch_end=lambda trainer, *_: after_step(trainer.global_step)
    )
    with quiet():
        L.Trainer(
            accelerator="cpu",
            precision=precision,
            max_steps=steps + 1,  # the last step logs, and is left out
            log_every_n_steps=steps + 1,
            limit_val_batches=0,
            callbacks=[hook],
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        ).fit(module)


def count_step(
    config: str,
    compile: bool,
    lines: bool = False,
    steps: int = 10,
    settings: dict[str, Any] | None = None,
) -> dict[str, Any]:
    """The means over `steps` steps after the first two, under a Trainer."""
    count = Count(lines)
    module, precision = small_module(config, {"trainer.compile": compile} | (settings or {}))
    for network in (
        ()
        if compile
        else filter(None, (module.network, getattr(module.algorithm, "target_network", None)))
    ):
        count.watch(network)
    stance = torch.compiler.set_stance(force_backend=count.backend()) if compile else nullcontext()
    with ExitStack() as counting, as_on_a_gpu(count), stance:

        def after_step(step: int) -> None:
            if step == 2:
                count.outside.clear(), count.waits.clear()
                count.graphs = count.inside = 0
                counting.enter_context(count)
            if step == 2 + steps:
                counting.close()
                result.update(outside=+count.outside, waits=+count.waits)
                result.update(inside=count.inside, graphs=count.graphs)

        result: dict[str, Any] = {}
        fit(module, precision, 2 + steps, after_step)
    places = {key: dict(result[key].most_common()) for key in ("outside", "waits")}
    return {key: result[key] / steps for key in ("inside", "graphs")} | {
        key: {place: n / steps for place, n in each.items()} for key, each in places.items()
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("configs", nargs="+")
    parser.add_argument("--compile", action="store_true", help="with trainer.compile")
    parser.add_argument("--lines", action="store_true", help="by line, and not by file")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    for name in arguments.configs:
        print(json.dumps(count_step(name, arguments.compile, arguments.lines)), flush=True)
