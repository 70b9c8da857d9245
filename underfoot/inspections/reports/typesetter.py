"""A program that sets a batch of a PDF, or joins the batches. It ends each time, so its memory goes back to the system.

python -m underfoot.inspections.reports.typesetter set SOURCE.typ OUT.pdf
python -m underfoot.inspections.reports.typesetter join OUT.pdf BATCH.pdf...
"""

import re
import sys
from io import BytesIO
from pathlib import Path
from typing import Any, cast

import pikepdf

from underfoot.lettering import FONTS


def set_batch(source: str, target: str) -> None:
    """Prints how many pages it has. The source can read the files beside it, and no others."""
    import typst

    # Tags for screen readers would not survive the joining.
    pages = typst.compile(source, font_paths=[str(FONTS)], ignore_system_fonts=True, pdf_tags=False)
    with pikepdf.open(BytesIO(pages)) as batch:
        _put_in_pictures(batch, Path(source).parent)
        batch.save(target, stream_decode_level=pikepdf.StreamDecodeLevel.none, fix_metadata_version=False)
        print(len(batch.pages))


def _put_in_pictures(batch: pikepdf.Pdf, folder: Path) -> None:
    """Each replaces its stand-in of one pixel, whose colour is its number."""
    names = (re.fullmatch(r"(\d+)-(\d+)x(\d+)\.picture", path.name) for path in folder.iterdir())
    pictures = {int(name[1]).to_bytes(3): name for name in names if name}
    for one in batch.objects:
        is_a_pixel = isinstance(one, pikepdf.Stream) and (one.get("/Width"), one.get("/Height")) == (1, 1)
        if is_a_pixel and (name := pictures.get(one.read_bytes())):
            one.write((folder / name[0]).read_bytes(), filter=pikepdf.Name.DCTDecode)
            one.Width, one.Height = int(name[2]), int(name[3])


def join(target: str, first: str, *others: str) -> None:
    """qpdf's own job copies pictures from file to file, but keeps the bookmarks of the first batch alone."""
    pikepdf.Job(["qpdf", first, "--pages", ".", *others, "--", target]).run()
    with pikepdf.open(target) as joined:
        with joined.open_outline() as outline:
            outline.root[:] = _bookmarks([first, *others])
        joined.save(f"{target}.marked")
    Path(f"{target}.marked").replace(target)


def _bookmarks(batches: list[str]) -> list[pikepdf.OutlineItem]:
    """The bookmarks of the top level."""
    found, pages_before = [], 0
    for name in batches:
        with pikepdf.open(name) as batch:
            for item in batch.open_outline().root:
                page = pikepdf.Page(cast(Any, item.destination)[0])
                found.append(pikepdf.OutlineItem(item.title, pages_before + page.index))
            pages_before += len(batch.pages)
    return found


if __name__ == "__main__":
    steps: dict[str, Any] = {"set": set_batch, "join": join}
    steps[sys.argv[1]](*sys.argv[2:])
