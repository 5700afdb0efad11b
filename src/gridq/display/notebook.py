"""What results look like in Jupyter. Nothing here imports IPython unless it is running."""

import sys
from collections.abc import Callable, Iterable, Sequence
from html import escape
from typing import Any

import yaml


def kernel() -> Any:
    """The IPython shell of the notebook that this runs in, or None."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None


class Shown(dict[str, Any]):
    """A result that is a plain dictionary to a program, and that a notebook shows as `html()`."""

    def __init__(self, result: Any = (), html: Callable[[], str] | None = None) -> None:
        super().__init__(result)
        self._html = html

    def _repr_html_(self) -> str | None:
        return self._html() if self._html else None

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return dict, (dict(self),)


# PyYAML looks types up exactly, and would refuse a subclass.
for _dumper in (yaml.SafeDumper, yaml.Dumper):
    _dumper.add_representer(Shown, yaml.SafeDumper.represent_dict)


def html_text(text: str) -> str:
    """Escaped, and with each dollar sign apart, or a notebook would read two as a formula."""
    return escape(text).replace("$", "<span>$</span>")


def html_table(caption: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        marked = (f'<{tag} style="text-align: left">{html_text(text)}</{tag}>' for text in cells)
        return f"<tr>{''.join(marked)}</tr>"

    body = "".join(line("td", row) for row in rows)
    return (
        f"<p><b>{html_text(caption)}</b></p>"
        f"<table><thead>{line('th', header)}</thead><tbody>{body}</tbody></table>"
    )


class LiveOutput:
    """A part of a cell's output that is drawn again in place. It needs no widget extension."""

    def __init__(self) -> None:
        self.handle: Any = None

    def show(self, html: str, text: str) -> None:
        from IPython.display import display

        bundle = {"text/html": html, "text/plain": text}
        if self.handle:
            self.handle.update(bundle, raw=True)
        else:
            self.handle = display(bundle, raw=True, display_id=True)

    def clear(self) -> None:
        if self.handle:
            self.show("", "")
