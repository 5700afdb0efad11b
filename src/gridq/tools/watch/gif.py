"""Writing a GIF one picture at a time. Pillow's own `save_all` holds them all in memory."""

import io
from collections.abc import Iterable
from itertools import chain, pairwise
from pathlib import Path

from PIL import GifImagePlugin, Image, ImageChops

from gridq._support.files import write_whole

LAST_MILLISECONDS = 2500


def write_gif(pictures: Iterable[Image.Image], path: Path, milliseconds: int) -> None:
    """RGB pictures of one size, in a loop. `path` is not touched until the last has come."""
    with io.BytesIO() as draft:
        before = None
        for picture, following in pairwise(chain(pictures, [None])):
            assert picture is not None
            if before is None:
                draft.writelines(GifImagePlugin.getheader(picture.quantize(), info={"loop": 0})[0])
                changed = (0, 0, *picture.size)
            else:
                changed = ImageChops.difference(before, picture).getbbox() or (0, 0, 1, 1)
            data = GifImagePlugin.getdata(
                picture.crop(changed).quantize(),
                changed[:2],
                duration=LAST_MILLISECONDS if following is None else milliseconds,
                include_color_table=True,
            )
            draft.writelines(data)
            data.clear()  # or it would wait for the garbage collector
            before = picture
        draft.write(b";")
        write_whole(path, draft.getvalue())
