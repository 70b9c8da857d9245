"""The copies of GEOS and GDAL inside wheels, so that Django needs neither from the system."""

import ctypes
import os
from importlib.util import find_spec
from pathlib import Path

import shapely  # which loads what its GEOS depends on, and must come before GDAL's own GEOS


def geos() -> str | None:
    return _bundled(Path(shapely.__file__).parent, "libgeos_c")


def gdal() -> str | None:
    """pyogrio's, told where its coordinate systems are. Importing pyogrio would do that, but brings pandas with it."""
    folder = Path(getattr(find_spec("pyogrio"), "origin", "")).parent
    if path := _bundled(folder, "libgdal"):
        ctypes.CDLL(path).OSRSetPROJSearchPaths((ctypes.c_char_p * 2)(os.fsencode(folder / "proj_data"), None))
    return path


def _bundled(package: Path, name: str) -> str | None:
    found = [*package.parent.glob(f"{package.name}.libs/{name}[-.]*"), *package.glob(f".dylibs/{name}.*")]
    return str(found[0]) if found else None
