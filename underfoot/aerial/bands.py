"""What a GeoTIFF's bands hold: colour, temperatures, other measurements or elevations."""

import re
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Literal

import numpy as np
import pyproj

from underfoot.aerial.photo import Kind
from underfoot.geo.datums import horizontal
from underfoot.geo.files.columns import words_of
from underfoot.messages import Message
from underfoot.units import FOOT_M

if TYPE_CHECKING:
    from rasterio.io import DatasetReader

_COLOURS = ("red", "green", "blue")
_SAMPLE_PX = 256
_HEIGHT_UNITS_M = {
    r"\b(us)?(ft|foot|feet)": FOOT_M,
    r"\b(cm|centimet)": 0.01,
    r"\b(mm|millimet)": 0.001,
    r"\bm(et|\b)": 1.0,
}
# Whole words of a file's name, or of a band's description or unit. The first kind that matches is taken.
_WORDS: dict[Kind | Literal["terrain"], str] = {
    "terrain": "dem|dsm|dtm|dgm|dhm|mnt|mns|ahn|srtm|lidar|terrain|elev|elevations?|heights?|altitude|高程",
    "thermal": r"therm\w*|lwir|tir|ir|infrared|flir|temp|temperatures?|lst|celsius|kelvin|fahrenheit|deg[cfk]|热红外",
    "multispectral": "ndvi|ndre|ndwi|nir|rededge|edge|reflectance",
}


def raster_kind(raster: "DatasetReader", name: str) -> Kind | Literal["terrain"] | None:
    """A raster's kind. None for one band that does not say: elevations and temperatures can be the same numbers."""
    if len(shown_bands(raster)) == 3:
        return "visible"
    if raster.count - bool(alpha_band(raster)) > 1:
        return "multispectral"
    unit = (raster.units[0] or "").strip().lower()
    stated = _named(f"{raster.descriptions[0] or ''} {unit}")
    if not stated and unit:
        is_height = any(re.search(pattern, unit) for pattern in _HEIGHT_UNITS_M)
        stated = "terrain" if is_height else "thermal" if re.fullmatch("°? ?[cfk]|℃", unit) else None
    kind = stated or _named(PurePosixPath(name).stem)
    return "multispectral" if raster.dtypes[0] == "uint8" and kind != "thermal" else kind


def shown_bands(raster: "DatasetReader") -> list[int]:
    """Red, green and blue; or else the first. GDAL tags three bands as colours by default only at 8 bits."""
    described = [(text or "").strip().lower() for text in raster.descriptions]
    for names in _tagged(raster), described:
        if all(colour in names for colour in _COLOURS):
            return [names.index(colour) + 1 for colour in _COLOURS]
    is_plain = raster.count == 3 or (raster.count == 4 and (raster.dtypes[0] == "uint8" or alpha_band(raster)))
    return [1, 2, 3] if is_plain and not any(map(_named, described)) else [1]


def _tagged(raster: "DatasetReader") -> list[str]:
    return [colour.name for colour in raster.colorinterp]


def alpha_band(raster: "DatasetReader") -> int | None:
    """The alpha band: one tagged so; or a last one, after grey or colours, that is only ever clear or opaque."""
    if "alpha" in (tagged := _tagged(raster)):
        return tagged.index("alpha") + 1
    if raster.count not in (2, 4):
        return None
    top, left = (max((side - _SAMPLE_PX) // 2, 0) for side in raster.shape)
    window = ((top, min(top + _SAMPLE_PX, raster.height)), (left, min(left + _SAMPLE_PX, raster.width)))
    values = raster.read(raster.count, window=window)
    # A window that is all zero may be a hole in any band, so it takes an opaque pixel to tell.
    return raster.count if values.any() and np.isin(values, (0, 255, 65_535)).all() else None


def height_unit(raster: "DatasetReader", crs: pyproj.CRS) -> tuple[float, str | None]:
    """Metres in one unit of a terrain model's heights, and a warning if that is assumed."""
    unit = (raster.units[0] or "").lower()
    for pattern, unit_m in _HEIGHT_UNITS_M.items():
        if re.search(pattern, unit):
            return unit_m, None
    for axis in crs.axis_info:
        if axis.direction == "up":
            return axis.unit_conversion_factor, None
    if crs.is_projected and abs((unit_m := horizontal(crs).axis_info[0].unit_conversion_factor) - FOOT_M) < 1e-3:
        return unit_m, (
            Message(
                "terrain_unit_assumed",
                "lies on a terrain model whose heights were taken to be in feet, as its coordinates are; if they are"
                " metres, set its band's unit to m",
            )
        )
    return 1.0, None


def _named(text: str) -> Kind | Literal["terrain"] | None:
    words = [word for part in words_of(text) for word in re.findall(r"\D+", part)]
    return next((kind for kind, known in _WORDS.items() if any(re.fullmatch(known, word) for word in words)), None)
