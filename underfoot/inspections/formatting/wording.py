"""How a measurement is put into words, on a page and on paper alike. No figure is finer than it deserves."""

import re
from contextlib import AbstractContextManager
from math import ceil, floor
from typing import Any, cast

from django.utils import timezone
from django.utils.text import Truncator
from django.utils.translation import gettext, ngettext

from underfoot import units
from underfoot.analyses.labels import OWN, TITLES, is_own
from underfoot.geo.notation import Notation, format_chainage
from underfoot.geo.records import from_json
from underfoot.inspections.models import Asset, Defect, ModelVersion, Project, Rating, Review, State
from underfoot.inspections.models.surveys import MANUAL
from underfoot.inspections.shapes import alignment_of
from underfoot.messages import Message, phrase, reworded
from underfoot.pipeline.conductors.design_check import Design
from underfoot.pipeline.photos.doubts import DOUBTS

UNKNOWN = phrase("unknown")
_TWO_CHAINAGES = re.compile(r"(-?K?-?\d[\d+.mchy ]*) to (-?K?-?\d[\d+.mchy ]*)")
_COVER_M = 0.2  # Millimetres and inches matter in concrete cover, and nowhere deeper.

_VELOCITY_SOURCES = {
    "calibrated": phrase("calibrated on a known depth"),
    "entered": phrase("entered"),
    "fitted": phrase("fitted to this curve"),
    "pooled": phrase("pooled from curves on this line"),
    "assumed": phrase("assumed"),
}
# For each field of a radar Setup: its name and unit.
SETUP_FIELDS = {
    "trace_spacing_m": (phrase("Trace spacing"), "m"),
    "sample_interval_ns": (phrase("Sample interval"), "ns"),
    "antenna_mhz": (phrase("Antenna"), "MHz"),
    "antenna_separation_m": (phrase("Antenna separation"), "m"),
    "antenna_height_m": (phrase("Antenna height"), "m"),
    "time_zero_ns": (phrase("Time zero"), "ns"),
    "velocity_m_per_ns": (phrase("Velocity"), "m/ns"),
}
_POSITIONINGS = {
    "gps": phrase("By its own GPS"),
    "track": phrase("By a supplied track"),
    "chainage": phrase("By a start chainage"),
    "tie_points": phrase("By tie points"),
    "grid": phrase("By a local grid"),
    "grid_layout": phrase("By a local grid"),
}
_UNRATED = {
    "possible": phrase("Possible"),
    "inventory": phrase("Inventory"),
    "rejected": phrase("Rejected"),
    "repaired": phrase("Repaired"),
}
_SIDES = {"": "", "uncertain": phrase("side uncertain"), "water": phrase("water side"), "land": phrase("land side")}
# Stored keys that are shown as they are in English: where a value came from, a photo's kind, and what placed it.
_TERMS: dict[str, str] = {
    word: word
    for word in (
        phrase("read"),
        phrase("measured"),
        phrase("entered"),
        phrase("assumed"),
        phrase("fitted"),
        phrase("pooled"),
        phrase("calibrated"),
        phrase("unknown"),
        phrase("visible"),
        phrase("thermal"),
        phrase("multispectral"),
        phrase("laser range"),
        phrase("take-off level"),
        phrase("terrain model"),
        phrase("orthomosaic"),
        phrase("camera position"),
        phrase("pitch deg"),
        phrase("height m"),
        phrase("focal 35mm"),
    )
}


def in_units(project: Project) -> AbstractContextManager[None]:
    """Within this block, lengths are given in the project's metres or feet."""
    return units.using(units.FOOT if project.units == Project.Units.FEET else units.METRE)


def unit_of(name: str) -> str:
    """Of one of the `SETUP_FIELDS`."""
    unit = SETUP_FIELDS[name][1]
    return units.current().symbol + unit.removeprefix("m") if units.is_length(name) else unit


def label(key: str) -> str:
    if is_own(key):
        return key.removeprefix(OWN)
    return TITLES.get(key) or key.replace("_", " ").capitalize()


def marked_if_simulated(name: str, is_simulated: bool) -> str:
    """A name, marked as that of simulated data unless it says so itself, in the reader's language or in English."""
    says_so = any(word in name.lower() for word in ("simulated", gettext("simulated")))
    return gettext("{name} (simulated data)").format(name=name) if is_simulated and not says_so else name


def sentence(text: str) -> str:
    text = str(text)
    return text[:1].upper() + text[1:]


def clause(text: str) -> str:
    """Without its full stop, in either language."""
    return str(text).rstrip(".\N{IDEOGRAPHIC FULL STOP}")


def term(key: str) -> str:
    return str(_TERMS.get(key, key))


def from_to(start: str, end: str = "") -> str:
    return gettext("{start} to {end}").format(start=start, end=end) if end else start


def _by(length: str = "", width: str = "") -> str:
    return gettext("{length} by {width}").format(length=length, width=width) if width else length


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def unseen(count: int) -> str:
    return ngettext(
        "nobody has looked at {count:,} possible finding", "nobody has looked at {count:,} possible findings", count
    ).format(count=count)


def metres(length_m: float | None) -> str:
    """A length in the current unit, metres or feet."""
    if length_m is None:
        return str(UNKNOWN)
    length = units.of(length_m)
    decimals = 0 if abs(length) >= 100 or not length else 1 if abs(length) >= 10 else 2
    return f"{length:,.{decimals}f} {units.current().symbol}"


def setting(length_m: float, unit: units.Unit | None = None) -> str:
    """A length as it was entered, with no trailing zeros."""
    unit = unit or units.current()
    return f"{length_m / unit.size_m:.4g} {unit.symbol}"


def chainage(asset: Asset, chainage_m: float | None) -> str:
    return "" if chainage_m is None else format_chainage(chainage_m, cast(Notation, asset.notation))


def stretch(name: str) -> str:
    """A segment's name is stored in English. One that is only its two ends can be shown in any language."""
    return Message("", "{} to {}", *ends.groups()) if (ends := _TWO_CHAINAGES.fullmatch(name)) else name


def share(fraction: float, least: str = "<1%") -> str:
    """A percentage. Only all is 100%, and only nothing is 0%."""
    if 0 < fraction < 0.01:
        return least
    return f"{floor(fraction * 100 + 1e-3)}%"


def figure(value: float | None) -> str:
    return str(UNKNOWN) if value is None else f"{value:.4g}"


def depth(depth_m: float | None, like_m: float | None = None) -> str:
    """A depth. Several that are read together are all given in the unit that suits `like_m`."""
    if depth_m is None:
        return str(UNKNOWN)
    unit = _depth_unit(depth_m if like_m is None else like_m)
    return f"{depth_m / unit.size_m:.{_decimals(depth_m, unit)}f} {unit.symbol}"


def _depth_unit(depth_m: float) -> units.Unit:
    return units.fine() if depth_m < _COVER_M else units.current()


def _decimals(depth_m: float, unit: units.Unit) -> int:
    return 3 if unit == units.METRE and depth_m < _COVER_M else 1 if unit == units.INCH else 2


def depth_range(defect: Defect) -> str:
    if defect.depth_low_m is None or defect.depth_high_m is None:
        return ""
    return range_of_depths(defect.depth_m, defect.depth_low_m, defect.depth_high_m)


def range_of_depths(depth_m: float, low_m: float, high_m: float) -> str:
    """In the unit in which `depth_m` is shown."""
    unit = _depth_unit(depth_m)
    decimals = _decimals(depth_m, unit)
    scale = 10**decimals  # Rounded outwards: a range must not shrink in print.
    low = floor(low_m / unit.size_m * scale + 1e-6) / scale
    high = ceil(high_m / unit.size_m * scale - 1e-6) / scale
    return from_to(f"{low:.{decimals}f}", f"{high:.{decimals}f}")


def speed(velocity_m_per_ns: float) -> str:
    return f"{units.of(velocity_m_per_ns):.3f} {units.current().symbol}/ns"


def velocity(defect: Defect) -> str:
    if defect.velocity_m_per_ns is None:
        return str(UNKNOWN)
    return f"{speed(defect.velocity_m_per_ns)}, {_VELOCITY_SOURCES[defect.velocity_source]}"


def doubts(defect: Defect) -> str:
    if defect.is_possible and defect.best_finding.is_below_reach:
        return gettext("It scores low, and lies below the depth to which its line was assessed.")
    return " ".join(str(DOUBTS[code]) for code in defect.best_finding.doubts if defect.is_possible)


def uncertainty(defect: Defect) -> str:
    if defect.uncertainty_m is None:
        return ""
    doubt = max(units.of(defect.uncertainty_m), 0.01)
    return f"±{doubt:,.{0 if doubt >= 10 else 1 if doubt >= 1 else 2}f} {units.current().symbol}"


def offset(offset_m: float | None) -> str:
    if offset_m is None or abs(offset_m) < 0.05:
        return ""
    return (
        gettext("{length} right").format(length=metres(abs(offset_m)))
        if offset_m > 0
        else gettext("{length} left").format(length=metres(abs(offset_m)))
    )


def coordinates(defect: Defect) -> str:
    return f"{defect.geometry.y:.7f}, {defect.geometry.x:.7f}" if defect.geometry else ""


def on_grid(x_m: float, y_m: float, *_: Any) -> str:
    return f"x {units.of(x_m):z.2f}, y {units.of(y_m):z.2f}"


def along_line(defect: Defect) -> str:
    finding = defect.best_finding
    if finding.photo_id:
        left, top, right, bottom = finding.box
        return gettext("pixel {x:.0f}, {y:.0f} of {photo}").format(
            x=(left + right) / 2, y=(top + bottom) / 2, photo=finding.photo
        )
    if finding.position_m is None:
        return gettext("trace {trace:,.0f} of {line}").format(trace=finding.detection.trace, line=finding.line)
    return gettext("{distance:,.2f} {unit} along {line}").format(
        distance=units.of(finding.position_m), unit=units.current().symbol, line=finding.line
    )


def place(defect: Defect) -> str:
    """A defect's position, in the known frame that is most use on site."""
    if defect.chainage:
        is_stretch = defect.length_m and not defect.placed_by
        return from_to(defect.chainage_from, defect.chainage_to) if is_stretch else defect.chainage
    if defect.x_m is not None:
        return on_grid(defect.x_m, defect.y_m)
    return coordinates(defect) or gettext("No position: {place}").format(place=along_line(defect))


def category(defect: Defect) -> str:
    """A defect's rating; or, where it has none, why not."""
    if defect.state in (State.REJECTED, State.REPAIRED):
        return str(defect.state)
    return "possible" if defect.is_possible else defect.rating or "inventory"


def category_title(key: str) -> str:
    return str(Rating(key).label if key in Rating.values else _UNRATED.get(key, key.capitalize()))


def action(rated: Any) -> str:
    said = reworded(rated.action)
    return (
        gettext("{action} ({when})").format(action=clause(said), when=when) if said and (when := due(rated)) else said
    )


def due(rated: Any) -> str:
    if rated.due_on is None:
        return ""
    if rated.due_on == timezone.localdate():
        return gettext("at once")
    return (
        gettext("overdue since {day}").format(day=rated.due_on)
        if rated.due_on < timezone.localdate()
        else gettext("by {day}").format(day=rated.due_on)
    )


def size(seen: Any) -> str:
    """The length of a defect or an observation, and its width where one was seen."""
    return _by(*(metres(size_m) for size_m in (seen.length_m, seen.width_m) if size_m))


def side(defect: Defect) -> str:
    return str(_SIDES[defect.side])


def views(defect: Defect) -> str:
    return ngettext(
        "{seen:,} of {count:,} photo", "{seen:,} of {count:,} photos", defect.seen_in + defect.missed_in
    ).format(seen=defect.seen_in, count=defect.seen_in + defect.missed_in)


def water(carries_soil: bool | None) -> str:
    return {None: "", True: gettext("The water carries soil"), False: gettext("The water runs clear")}[carries_soil]


def positioned_by(line: Any) -> str:
    return str(_POSITIONINGS[line.positioning.get("kind", "gps")]) if line.is_placed else gettext("No position")


def positioning(line: Any) -> str:
    """How a line is positioned. On a grid, its start and direction, so that a wrong layout shows."""
    spec = line.positioning
    if line.is_placed and spec.get("kind") == "grid":
        return gettext("From {start} towards {heading}").format(
            start=on_grid(spec["x_m"], spec["y_m"]), heading=spec["heading"]
        )
    return positioned_by(line)


def design(record: dict[str, Any]) -> str:
    plan = from_json(Design, record | {"drawing": ()})
    said = (
        [
            gettext("{depth} deep, and shallow above {least}").format(
                depth=setting(plan.depth_m), least=setting(plan.least_depth_m)
            )
        ]
        if plan.depth_m
        else []
    )
    if drawing := record.get("drawing"):
        said.append(
            ngettext("a drawing of {count:,} line", "a drawing of {count:,} lines", len(drawing)).format(
                count=len(drawing)
            )
        )
    elif spacings := [setting(size_m) for size_m in (plan.spacing_m, plan.spacing_along_x_m) if size_m]:
        said.append(gettext("{spacing} apart").format(spacing=_by(*spacings)))
    return "; ".join(said) or gettext("None")


def model_name(version: ModelVersion) -> str:
    return gettext("shipped") if version.name == "shipped" else version.name


def model(version: ModelVersion) -> str:
    return version.detector if version.detector == MANUAL else f"{version.detector} ({model_name(version)})"


def review(last: Review | None) -> str:
    if last is None or last.verdict == State.UNREVIEWED:
        return gettext("Not reviewed")
    said = gettext("{verdict} by {user} on {day}").format(
        verdict=last.get_verdict_display(), user=last.user, day=timezone.localdate(last.created_at)
    )
    said += f" ({last.get_reason_display().lower()})" if last.reason else ""
    return gettext("{said}: {note}").format(said=said, note=Truncator(last.note).chars(300)) if last.note else said


def extent(asset: Asset) -> str:
    kind = asset.get_kind_display()
    first, last = asset.segments.first(), asset.segments.last()
    if first is None:
        return gettext("{kind}, with no geometry yet").format(kind=kind)
    if asset.is_linear:
        ends_m = first.start_m, last.end_m
        if asset.segment_table:  # which may stop short of the asset's ends
            alignment = alignment_of(asset)
            ends_m = alignment.chainage_at(0), alignment.chainage_at(asset.length_m, back=True)
        return f"{kind}, {from_to(*(chainage(asset, end_m) for end_m in ends_m))}, {metres(asset.length_m)}"
    return ngettext("{kind}, {count:,} cell", "{kind}, {count:,} cells", asset.segments.count()).format(
        kind=kind, count=asset.segments.count()
    )
