"""A picture's EXIF and XMP tags, as plain values."""

import math
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Any

from PIL import ExifTags, Image

from underfoot.aerial import limits
from underfoot.geo.files.content import parse_xml

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"


class Tags:
    """XMP values are found by a word of their namespace, since prefixes vary. A structure's field is `Name/Field`."""

    def __init__(self, image: Image.Image) -> None:
        exif = image.getexif()
        details, gps = exif.get_ifd(ExifTags.IFD.Exif), exif.get_ifd(ExifTags.IFD.GPSInfo)
        self._exif: dict[Any, Any] = {ExifTags.TAGS.get(key): value for key, value in {**exif, **details}.items()}
        self._exif |= {ExifTags.GPSTAGS.get(key): value for key, value in gps.items()}
        self._xmp: dict[str, list[tuple[str, str]]] = {}
        self.is_damaged = False
        packet = image.info.get("xmp")
        packet = packet.encode("latin-1", "replace") if isinstance(packet, str) else packet
        if isinstance(packet, bytes):
            packet = packet[: limits.MAX_XMP_BYTES]
            try:
                # Writers put a label or a namespace before the packet, and padding after it.
                root = parse_xml(packet[max(packet.find(b"<"), 0) : packet.rfind(b">") + 1])
            except (SyntaxError, ValueError):
                self.is_damaged = True
                return
            for description in root.iter(f"{_RDF}Description"):
                for namespace, name, text in _properties(description):
                    self._xmp.setdefault(name, []).append((namespace.lower(), text.strip()))

    def text(self, name: str, namespace: str | None = None) -> str:
        """A tag as text: from EXIF, unless a namespace is given. An empty namespace matches any."""
        if namespace is None:
            value = self._exif.get(name)
            return value.partition("\0")[0].strip()[:200] if isinstance(value, str) else ""
        return next((text for space, text in self._xmp.get(name, ()) if namespace in space), "")

    def number(self, name: str, namespace: str | None = None) -> float | None:
        return as_number(self._exif.get(name) if namespace is None else self.text(name, namespace))

    def positive(self, name: str, namespace: str | None = None) -> float | None:
        """Cameras write 0 for a length that they do not know."""
        value = self.number(name, namespace)
        return value if value and value > 0 else None

    def degrees(self, name: str) -> float | None:
        """GPSLatitude or GPSLongitude."""
        value = self._exif.get(name)
        parts = [as_number(part) for part in (value if isinstance(value, tuple) else [value])]
        if None in parts:
            return None
        degrees = sum((part or 0) / 60**place for place, part in enumerate(parts[:3]))
        return -abs(degrees) if self.text(f"{name}Ref").upper()[:1] in ("S", "W") else degrees

    def altitude_m(self) -> float | None:
        altitude_m = self.number("GPSAltitude")
        return -altitude_m if altitude_m and self._exif.get("GPSAltitudeRef") in (1, b"\x01") else altitude_m

    def taken_at(self) -> str | None:
        try:
            taken = datetime.fromisoformat(
                self.text("DateTimeOriginal").replace(":", "-", 2) + self.text("OffsetTimeOriginal").strip(" :")
            )
        except ValueError:
            return None
        return taken.isoformat()


def as_number(value: Any) -> float | None:
    """XMP may hold a fraction as text."""
    try:
        top, _, bottom = value.partition("/") if isinstance(value, str) else (value, "", "")
        number = float(top) / float(bottom or 1)
    except (TypeError, ValueError, ZeroDivisionError):
        return None
    return number if math.isfinite(number) and abs(number) < 1e9 else None


def _properties(description: "Element") -> Iterator[tuple[str, str, str]]:
    """Namespace, name and text, whether written as attributes or as elements."""
    for key, text in description.attrib.items():
        yield *_split(key), text
    for child in description:
        namespace, name = _split(child.tag)
        holder = child[0] if len(child) and child[0].tag == f"{_RDF}Description" else child
        fields = [*holder.attrib.items(), *((field.tag, field.text or "") for field in holder)]
        yield namespace, name, (child.text or "").strip() or child.findtext(f"*/{_RDF}li", "")
        yield from ((namespace, f"{name}/{_split(key)[1]}", text) for key, text in fields)


def _split(tag: str) -> tuple[str, str]:
    namespace, _, name = tag.rpartition("}")
    return namespace, name
