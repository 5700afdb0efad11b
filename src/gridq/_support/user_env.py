"""The Gymnasium environment that a user names. Settings hold only its plain id."""

from importlib import import_module

import gymnasium

from gridq._support.user_code import names_a_class, user_class
from gridq.errors import InputError


def registered(env: str | type) -> str:
    """The plain id of an id, `MODULE:ID`, `FILE.py:CLASS` or a class, which is `own/CLASS`.

    It imports what `env` names, so that must come from the caller, and never from a file.
    """
    if isinstance(env, str) and not names_a_class(env):
        if env.endswith(".py"):
            raise InputError(f"name the class too: {env}:CLASS")
        module, _, name = env.rpartition(":")
        try:
            if module:
                import_module(module)
        except Exception as error:
            raise InputError(f"cannot import {module}: {error!r}") from error
        return name
    kind = user_class(env, "environment", gymnasium.Env)
    name = f"own/{kind.__name__}"
    gymnasium.registry.pop(name, None)  # an edited class takes its earlier self's place
    gymnasium.register(name, lambda **named: kind(**named))  # `make` refuses a Wrapper itself
    return name
