"""A report's folder. Its page lists the files that it wrote, and only those are ever replaced."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from gridq._support.files import check_output, same_file
from gridq.errors import InputError

PAGE, TITLE = "index.html", "<title>gridq: agents compared</title>"
NAMES = re.compile(  # all that a report of any release may write
    r"index\.html|results\.(csv|json|tex)|(runs|improvements|series|curves)\.csv"
    r"|(win-rate|mean-score|points-lost|values-and-returns)(-\d+)?\.pdf"
    r"|(curve|win-rate-by)-[a-z0-9-]*\.pdf",
    re.IGNORECASE,
)


def check_report_folder(folder: str | Path, inputs: Iterable[object] = ()) -> Path:
    """Refuse, before the games, a folder in which a report would replace somebody's file or one of
    the command's `inputs`. Otherwise make the folder."""
    folder, inputs = Path(folder), list(inputs)
    if folder.is_file():
        raise InputError(f"{folder} is a file, and a report needs a folder")
    check_output(folder / PAGE, ".html")
    ours = _last_report(folder)
    for path in sorted(folder.iterdir()):
        if NAMES.fullmatch(path.name):
            if any(same_file(path, given) for given in inputs):
                raise InputError(
                    f"a report would replace {path}, which this command reads: use another folder"
                )
            if path not in ours or not path.is_file():
                raise InputError(
                    f"a report would replace {path}, which no report wrote: use another folder"
                )
    return folder


def listing(draft: Path) -> str:
    """The HTML by which a page claims the files beside it."""
    names = sorted(path.name for path in draft.iterdir())
    return " ".join(f'<a href="{name}"><code class="file">{name}</code></a>' for name in names)


@contextmanager
def drafted(folder: Path) -> Iterator[Path]:
    """A folder to write a report in. Only when all of it is there does it replace the last one."""
    check_report_folder(folder)
    with TemporaryDirectory(prefix=".report-", dir=folder) as name:
        try:
            yield Path(name)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(folder)) from error
        # In this order, every file is listed by the page that is there, wherever it stops.
        written = sorted(Path(name).iterdir(), key=lambda path: path.name != PAGE)
        for stale in _last_report(folder) - {folder / path.name for path in written}:
            stale.unlink(missing_ok=True)
        for path in written:
            with suppress(OSError):  # a private report stays private
                shutil.copymode(folder / path.name, path)
            os.replace(path, folder / path.name)


def _last_report(folder: Path) -> set[Path]:
    page = folder / PAGE
    text = page.read_text("utf-8", "replace") if page.is_file() else ""
    listed = [PAGE, *re.findall(r'<code class="file">([^<]+)</code>', text)]
    return {folder / name for name in listed if TITLE in text and NAMES.fullmatch(name)}
