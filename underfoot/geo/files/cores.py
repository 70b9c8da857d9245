"""Tables of cores and trial pits."""

from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import Any

from underfoot.errors import InputError
from underfoot.geo.files.cells import Row
from underfoot.geo.files.numbers import parse_number
from underfoot.geo.files.tables import read_table
from underfoot.geo.notation import Notation
from underfoot.messages import Message


def read_cores(
    path: Path, notation: Notation, depths: Sequence[str], samples: Sequence[str], most: int
) -> Iterator[tuple[Row, dict[str, Any]]]:
    """Each row, with a core's fields. `depths` and `samples` are the asset's, such as asphalt_m and fouling_percent."""
    roles = {name: name.removesuffix("_m") for name in depths}
    headings = [role.replace("_", " ") for role in roles.values()]
    table = read_table(path, f"name,chainage,offset,{headings[0]} (mm),{headings[1]} (mm)")
    if not table.has("chainage") or not any(map(table.has, [*roles.values(), *samples])):
        raise table.lacks(Message("", 'a column "chainage", and "{}" or "{}"', *headings[:2]))
    if len(table.rows) > most:
        raise table.error("it holds over {:,} cores.", most)
    for row in table.rows:
        with row.located():
            if (chainage_m := row.chainage_m("chainage", notation)) is None:
                raise InputError("a core needs a chainage.")
            depths_m = {name: depth_m for name, role in roles.items() if (depth_m := row.metres(role)) is not None}
            if (
                "base_bottom_m" in roles
                and "base_bottom_m" not in depths_m
                and (base_m := row.metres("base_thickness"))
            ):
                if "asphalt_m" not in depths_m:
                    raise InputError("the thickness of the base needs that of the asphalt over it.")
                depths_m["base_bottom_m"] = depths_m["asphalt_m"] + base_m
            place = {"chainage_m": chainage_m, "occurrence": row.whole("occurrence"), "offset_m": row.offset_m()}
            given = place | {"name": row.text("core") or row.text("name"), "depths_m": depths_m, "taken_on": _day(row)}
            given["samples"] = {name: value for name in samples if (value := _percent(row, name)) is not None}
        yield row, given


def _percent(row: Row, role: str) -> float | None:
    text = row.text(role).rstrip("% ")
    return parse_number(text, row.table.marks(role)) if text else None


def _day(row: Row) -> date | None:
    text = row.text("taken_on")
    try:
        return date(*map(int, text.split()[0].replace("/", "-").replace(".", "-").split("-"))) if text else None
    except (TypeError, ValueError, OverflowError):
        raise InputError('"{}" is not a date with its year first, such as 2026-05-31.', text[:40]) from None
