"""Settings that are keyword arguments of a user's own class, such as `learning.options.NAME`."""

from inspect import Parameter, signature
from typing import Any

from gridq.errors import InputError, unknown


def option_defaults(
    kind: type, section: str, options: dict[str, Any], given: int = 0
) -> dict[str, Any]:
    """The settings that `kind` takes after its first `given` arguments, with their defaults.

    Refuses `options` that do not fit them. A class with `**kwargs` may take any name.
    """
    arguments = signature(kind).parameters.values()
    placed = [x for x in arguments if x.kind <= Parameter.POSITIONAL_OR_KEYWORD][:given]
    starred = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
    defaults = {x.name: x.default for x in arguments if x.kind not in starred and x not in placed}
    takes_any = any(x.kind is Parameter.VAR_KEYWORD for x in arguments)
    for name, value in options.items():
        if name not in defaults and not takes_any:
            raise _unknown(kind, section, name, list(defaults))
        if isinstance(value, str) and isinstance(default := defaults.get(name), int | float):
            wanted = "true or false" if isinstance(default, bool) else "a number"
            raise InputError(f"setting {section}.{name}: it must be {wanted}, not {value!r:.40}")
    for name, default in defaults.items():
        if default is Parameter.empty and name not in options:
            raise InputError(f"{kind.__name__} needs a value for {section}.{name}")
    return {
        f"{section}.{name}": default if isinstance(default, int | float | str | None) else "..."
        for name, default in defaults.items()
    }


def make_with_options(kind: type, section: str, options: dict[str, Any], *given: Any) -> Any:
    """`kind(*given, **options)`, with a plain message for an option that it does not take."""
    known = option_defaults(kind, section, options, len(given))
    try:
        return kind(*given, **options)
    except TypeError as error:  # `**kwargs` passed it on to a base class, which refused it
        for name in options:
            if f"unexpected keyword argument '{name}'" in str(error):
                names = [key.removeprefix(f"{section}.") for key in known]
                raise _unknown(kind, section, name, names) from error
        raise


def _unknown(kind: type, section: str, name: str, names: list[str]) -> InputError:
    error = unknown("option", name, names)
    return InputError(f"setting {section}.{name}: for {kind.__name__}, {error}")
