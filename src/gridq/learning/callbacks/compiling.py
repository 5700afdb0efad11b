"""`trainer.compile`. A user's `torch.compile` of the module or of its network is taken as that."""

from contextlib import ExitStack, suppress
from typing import Any

from lightning import Callback, Trainer
from lightning.pytorch.utilities.compile import to_uncompiled

from gridq._support.torch_compile import Compiler, make_compilable, unwrapped


class Compile(Callback):
    def __init__(self) -> None:
        self.compiler: Compiler | None = None
        self.active = ExitStack()

    def on_fit_start(self, trainer: Trainer, module: Any) -> None:
        self.compiler = Compiler() if module.recipe.trainer.compile else None
        with suppress(ValueError):  # it is not compiled
            to_uncompiled(module)  # a whole step plays games and counts, so it would never settle
            self.compiler = Compiler()
        if unwrapped(module.network) is not module.network:
            self.compiler = Compiler(module.network.dynamo_ctx)
        for network in (module.network, getattr(module.algorithm, "target_network", None)):
            if self.compiler and network is not None:
                make_compilable(unwrapped(network))

    def on_train_batch_start(self, *_: Any, **__: Any) -> None:
        if self.compiler:
            self.active.enter_context(self.compiler.active())

    def on_before_backward(self, *_: Any, **__: Any) -> None:
        self.active.close()

    on_train_batch_end = on_exception = on_before_backward
