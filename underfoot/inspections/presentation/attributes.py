"""Each record as named values. The CSV files and every kind of geodata are written from these."""

from datetime import date
from typing import Any

from underfoot import units
from underfoot.inspections.formatting import wording
from underfoot.inspections.models import Asset, Defect, LinkedLine, Segment, Span
from underfoot.inspections.models.surveys import MANUAL
from underfoot.inspections.presentation import palette
from underfoot.inspections.presentation.run_rows import RunRow
from underfoot.inspections.rating.work_lengths import WorkLength

Attributes = dict[str, Any]

_MEASURED = (
    "chainage", "chainage_m", "chainage_from", "chainage_to", "offset_m", "x_m", "y_m", "uncertainty_m", "length_m",
    "width_m", "depth_m", "depth_low_m", "depth_high_m", "velocity_m_per_ns", "velocity_source", "score", "side",
    "placed_by", "seen_in", "missed_in", "carries_soil", "change", "first_seen_on", "last_seen_on",
)  # fmt: skip
_RULED = ("rule", "action", "due_days", "due_on")
_DEGREES = ("lon", "lat")
_COUNTS = ("due_days", "seen_in", "missed_in")  # those that may be empty


def of_segment(segment: Segment, asset: Asset) -> Attributes:
    if segment.bounds_m:
        start, end = wording.on_grid(*segment.bounds_m[:2]), wording.on_grid(*segment.bounds_m[2:])
    else:
        start, end = wording.chainage(asset, segment.start_m), wording.chainage(asset, segment.end_m)
    return {
        "segment": segment.name,
        "start": start,
        "end": end,
        **_taken(segment, "start_m", "end_m", "length_m", "rating", *_RULED, "affected_m", "coverage", "assessment"),
        "assessed_on": segment.assessed_on,
        "defects": segment.defect_count,
        "spans": segment.span_count,
        "inventory": segment.inventory_count,
        "possible": segment.possible_count,
    }


def of_defect(defect: Defect) -> Attributes:
    finding = defect.best_finding
    lon, lat = defect.geometry.coords if defect.geometry else (None, None)
    return {
        "reference": defect.reference,
        "label": defect.label,
        "rating": wording.category(defect),
        "state": defect.state,
        "segment": defect.segment and defect.segment.name,
        **_taken(defect, *_MEASURED, *_RULED),
        "lon": lon,
        "lat": lat,
        "structure": defect.structure and defect.structure.name,
        "source": str(finding.source),
        "along_line_m": finding.position_m,
        "detector": finding.model.detector,
        "model": "" if finding.model.detector == MANUAL else finding.model.name,
        "evidence": finding.model.evidence,
        "survey": finding.survey.name,
        "data": data(finding.survey.is_simulated),
        **_assigned(defect),
    }


def of_work_length(work: WorkLength) -> Attributes:
    return {
        **_taken(work, "priority", "name", "rating", "action", "due_on", "length_m", "affected_m"),
        "defects": "; ".join(defect.reference for defect in work.defects),
        "segments": "; ".join(segment.name for segment in work.segments),
        "assignee": "; ".join(work.assignees),
        "order_number": "; ".join(work.order_numbers),
    }


def of_span(span: Span) -> Attributes:
    return {
        **_taken(span, "kind", "length_m"),
        "least_depth_m": span.depth_m,
        **_taken(span, "rating", *_RULED),
        **_assigned(span),
    }


def of_linked_line(linked: LinkedLine) -> Attributes:
    return {**_taken(linked, "label", "length_m", "depth_m", "least_depth_m"), "picks": len(linked.finding_ids)}


def of_run(row: RunRow) -> Attributes:
    return {
        **_taken(row.run, "reference", "type", "owner", "quality_level", "note", "state"),
        **_taken(row.run, "length_m", "depth_m", "least_depth_m"),
        "depth_source": row.depth_source,
        "course": "drawn" if row.run.drawn_points else "detected" if row.run.is_detected else "no_longer_detected",
        "picks": len(row.picks),
        "rating": row.rating,
        "colour": palette.RUN_COLOURS[row.run.type],
    }


def data(is_simulated: bool) -> str:
    return "simulated" if is_simulated else "field"


def _assigned(record: Defect | Span) -> Attributes:
    return {"assignee": str(record.assignee or ""), "order_number": record.order_number}


def _taken(record: Any, *names: str) -> Attributes:
    return {name: getattr(record, name) for name in names}


def kind_of(name: str) -> type:
    """The type of a column by its name, for a format that must be told even if it is empty."""
    words = name.split("_")
    if words[-1] == "on":
        return date
    if units.current().symbol in words or name in ("score", "coverage", *_DEGREES):
        return float
    return int if name in _COUNTS else bool if name == "carries_soil" else str


def named(name: str) -> str:
    """A name ends in its unit, which is the project's."""
    symbol = units.current().symbol
    return "_".join(symbol if word == "m" else word for word in name.split("_"))


def finished(attributes: Attributes) -> Attributes:
    """The values in the project's unit, and rounded."""
    return {named(name): _finished(name, value) for name, value in attributes.items()}


def _finished(name: str, value: Any) -> Any:
    if isinstance(value, str):
        return str(value)
    if isinstance(value, date):
        return value.isoformat()
    if not isinstance(value, float):
        return value
    return round(units.of(value) if units.is_length(name) else value, 8 if name in _DEGREES else 4) + 0
