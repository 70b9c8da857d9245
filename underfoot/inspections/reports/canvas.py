"""A sheet of SVG with labels that do not collide, for plans and strip charts."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import copysign, floor, log10
from xml.etree.ElementTree import Element, SubElement, tostring

import shapely

from underfoot.inspections.presentation import palette
from underfoot.inspections.presentation.features import Style

WIDTH = 900.0  # in the pixels of STYLES
_FONT_SIZE = 12.0


@dataclass(frozen=True)
class TextLabel:
    """Set by typst over the SVG, whose own text cannot mix scripts. A place on its baseline, in sheet widths."""

    text: str
    x: float
    y: float
    colour: str
    anchor: str  # "left", "center" or "right"


@dataclass(frozen=True)
class Figure:
    title: str
    svg: bytes
    labels: list[TextLabel]
    legend: list[Style]
    ratio: float = 0  # 50 for a plan that is printed at 1:50; 0 if it has no round scale


def round_down(value: float) -> float:
    """Round down to 1, 2 or 5 times a power of ten."""
    power = 10 ** floor(log10(value))
    return max(step * power for step in (1, 2, 5) if step * power <= value)


class Canvas:
    def __init__(self) -> None:
        self._sheet = Element("svg", {"xmlns": "http://www.w3.org/2000/svg"})
        self._labels: list[TextLabel] = []
        self._taken: list[shapely.Geometry] = []

    def figure(self, title: str, height: float, legend: list[Style]) -> Figure:
        self._sheet.attrib.update(width=f"{WIDTH}", height=f"{height}", viewBox=f"0 0 {WIDTH} {height}")
        labels = [label for label in self._labels if 0 < label.y < height / WIDTH]
        return Figure(title, tostring(self._sheet), labels, legend)

    def add(self, tag: str, **attributes: object) -> None:
        text = {
            name.replace("_", "-"): f"{v:.2f}" if isinstance(v, float) else str(v) for name, v in attributes.items()
        }
        SubElement(self._sheet, tag, text)

    def path(
        self, shape: shapely.Geometry, colour: str, width: float, dashed: bool = False, fill: str = "none"
    ) -> None:
        parts = shapely.get_parts(shape)
        runs = [run for part in parts for run in (shapely.get_rings(part) if part.area else [part])]
        self.add(
            "path",
            d="".join("M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in run.coords) for run in runs),
            stroke=colour,
            stroke_width=width,
            stroke_dasharray="5 4" if dashed else "none",
            fill=fill,
            stroke_linejoin="round",
            fill_rule="evenodd",
        )

    def text(
        self, words: str, x: float, y: float, colour: str = palette.INK, room: float = 2, anchor: str = "center"
    ) -> bool:
        """False, and nothing is written, if it would cover another label or run off the sheet."""
        words = str(words)
        width = sum(0.58 if letter.isascii() else 1.0 for letter in words) * _FONT_SIZE
        left = x - width * {"left": 0, "center": 0.5, "right": 1}[anchor]
        box = shapely.box(left - room, y - _FONT_SIZE + 1, left + width + room, y + 1)
        if not 0 <= left <= WIDTH - width or shapely.intersects(box, self._taken).any():
            return False
        self._taken.append(box)
        self._labels.append(TextLabel("".join(filter(str.isprintable, words)), x / WIDTH, y / WIDTH, colour, anchor))
        return True

    def flags(self, wanted: Sequence[tuple[str, float, float, str]], gap: float, rises: Sequence[float]) -> None:
        """Each is words, the x and y of a mark, and a colour. The first get the best places.

        A pole starts `gap` from its mark, goes down for a negative rise, and crosses no label. No label stands
        just over another's mark, where it would be taken for that one's.
        """
        reserved = [shapely.box(x - 1, y - gap - _FONT_SIZE, x + 1, y + gap) for _, x, y, _ in wanted]
        self._taken += reserved
        for (words, x, y, colour), own in zip(wanted, reserved, strict=True):
            self._taken.remove(own)
            for rise, anchor in product(rises, ("center", "right", "left")):
                pole = shapely.LineString([(x, y - copysign(gap, rise)), (x, y - rise)])
                baseline = y - rise + (-2 if rise > 0 else _FONT_SIZE)
                if not shapely.intersects(pole, self._taken).any() and self.text(words, x, baseline, colour, 1, anchor):
                    self.path(pole, colour, 0.6)
                    self._taken.append(pole)
                    break
            self._taken.append(own)
