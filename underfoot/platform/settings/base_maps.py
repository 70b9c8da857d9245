"""The base maps that browsers may fetch: the one of UNDERFOOT_BASEMAP, and those in the file of UNDERFOOT_BASEMAPS."""

import os
import re
import tomllib
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

from underfoot.errors import InputError
from underfoot.geo.records import from_json

_OPENSTREETMAP = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"
_ADDRESS = re.compile(r"(?:(https?:)?//((?:\{s\}\.)?[\w.-]+(?::\d+)?))?(?:[/?]\S*)?")


@dataclass(frozen=True)
class BaseMap:
    """XYZ tiles; or, with `layers`, a WMS."""

    name: str
    url: str
    layers: str = ""
    format: str = "image/jpeg"
    credit: str = ""
    max_zoom: int = 19

    @property
    def host(self) -> str:
        """As a content security policy names it. Empty for a path on this server."""
        scheme, host = found.groups("") if (found := _ADDRESS.fullmatch(self.url)) else ("", "")
        return (f"{scheme}//{host}" if scheme else host).replace("{s}", "*")

    def for_leaflet(self) -> dict[str, Any]:
        options = {
            "attribution": self.credit,
            "maxNativeZoom": self.max_zoom,
            "referrerPolicy": "origin",  # OpenStreetMap refuses a request with no Referer, which Django would strip.
        }
        wms = {"layers": self.layers, "format": self.format} if self.layers else None
        return {"name": self.name, "url": self.url, "options": options, "wms": wms}


def configured() -> list[BaseMap]:
    """The first is shown until a user chooses another."""
    listed = _read(Path(name)) if (name := os.environ.get("UNDERFOOT_BASEMAPS")) else []
    url = os.environ.get("UNDERFOOT_BASEMAP") or _OPENSTREETMAP
    credit = os.environ.get("UNDERFOOT_BASEMAP_CREDIT", "© OpenStreetMap contributors")
    usual = BaseMap("OpenStreetMap" if url == _OPENSTREETMAP else "Base map", url, credit=credit)
    return listed if url.lower() == "none" else [*listed, usual]


def _read(path: Path) -> list[BaseMap]:
    about = f"UNDERFOOT_BASEMAPS, {path}"
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError("it cannot be read as TOML: {}.", error, about=about) from None
    if not tables or not all(isinstance(table, dict) for table in tables.values()):
        raise InputError('each base map needs a heading with its name, such as ["Aerial photo"].', about=about)
    return [_checked(name, table, f"{about}, {name}") for name, table in tables.items()]


def _checked(name: str, table: dict[str, Any], about: str) -> BaseMap:
    try:
        one = from_json(BaseMap, table | {"name": name, "credit": escape(str(table.get("credit", "")))})
    except InputError as error:
        raise InputError("{}", error, about=about) from None
    if not one.url or not _ADDRESS.fullmatch(one.url):
        raise InputError("its url must begin with http:// or https:// and a host, and hold no password.", about=about)
    is_xyz = all(part in one.url.replace("{-y}", "{y}") for part in ("{z}", "{x}", "{y}"))
    if is_xyz == bool(one.layers) or set(re.findall(r"\{(.*?)\}", one.url)) - {"s", "z", "x", "y", "-y", "r"}:
        raise InputError("give either a url with {z}, {x} and {y}, or the url of a WMS with its layers.", about=about)
    return one
