"""A reviewer's own marks on a radargram or a photo: a box put right, or a finding that the detector missed."""

from collections.abc import Sequence
from typing import Any

from django.contrib.auth.models import User

from underfoot.analyses.labels import BODIES, INVENTORY
from underfoot.errors import InputError
from underfoot.inspections.accounts.own_classes import photo_labels
from underfoot.inspections.line_files import open_line
from underfoot.inspections.models import Finding, ModelVersion, Photo, RadarLine, Review, State, Status
from underfoot.inspections.models.surveys import MANUAL
from underfoot.inspections.placing import echoes
from underfoot.inspections.placing.recompute import place_findings
from underfoot.inspections.reviewing import reviews
from underfoot.inspections.shapes import locked
from underfoot.messages import shipped
from underfoot.pipeline.lines.hand_picks import fit_in_box
from underfoot.radar.signal import Signal


def adjust_box(
    finding: Finding, user: User, box: Sequence[float], version: int | None = None, note: str = ""
) -> Review:
    """Change a finding's box. Its size, position and depth follow. Its verdict stays."""
    box = _checked(box, finding.source)
    point = _point_in(box, finding.line) if finding.apex and finding.line else {}
    with locked(finding.survey.asset_id) as asset:
        reviews.require_seen(finding.defect, user, version)
        finding.refresh_from_db()
        values = {"box": box, "original": reviews.as_detected(finding)} | _echo_in(box, finding, point)
        facts = {"kind": Review.Kind.BOX, "verdict": finding.defect.state, "note": note}
        record = reviews.append(finding.defect, user, [finding], lambda _: values, **facts)
        place_findings([finding], asset)
        if finding.label in BODIES:
            echoes.release(asset, Finding.objects.filter(pk=finding.pk, survey__status=Status.DONE))
    finding.refresh_from_db()
    return record


def set_velocity(
    finding: Finding, user: User, velocity_m_per_ns: float | None, version: int | None = None, note: str = ""
) -> Review:
    """Give one finding its own velocity, or with None take it back. Its depth follows, unless it was dug."""
    if finding.line_id is None:
        raise InputError("Only a finding on a radar line has a velocity.")
    with locked(finding.survey.asset_id) as asset:
        reviews.require_seen(finding.defect, user, version)
        finding.refresh_from_db()
        facts = {"kind": Review.Kind.VELOCITY, "verdict": finding.defect.state, "note": note}
        values = {"entered_m_per_ns": velocity_m_per_ns}
        record = reviews.append(finding.defect, user, [finding], lambda _: values, **facts)
        place_findings([finding], asset)
    return record


def add_finding(source: RadarLine | Photo, user: User, label: str, box: Sequence[float], note: str = "") -> Finding:
    """Add a confirmed finding. On a radargram, a hyperbola in its box is fitted; else the box's top is the echo."""
    is_line = isinstance(source, RadarLine)
    if label not in (labels := (*BODIES, *INVENTORY) if is_line else photo_labels(source.survey.asset_id)):
        raise InputError("The class is one of {}.", ", ".join(labels))
    if source.survey.is_held or (is_line and source.measured is None):
        raise InputError("{} has not been processed yet.", source)
    box = _checked(box, source)
    details = {"evidence": shipped("marked by a person"), "card": {"labels": []}}
    model = ModelVersion.objects.get_or_create(detector=MANUAL, sha256="", defaults=details)[0]
    values: dict[str, Any] = {"photo": source}
    if isinstance(source, RadarLine):
        values = {"line": source} | (_point_in(box, source) if label in INVENTORY else _from_top(box, has_apex=False))
    with locked(source.survey.asset_id) as asset:
        alike = source.findings.filter(model=model, label=label, box__0=box[0], box=box, state=State.CONFIRMED)
        if sent_before := alike.filter(reviews__user=user, reviews__kind=Review.Kind.ADDED, reviews__note=note).first():
            return sent_before
        finding = Finding.objects.create(survey=source.survey, model=model, label=label, score=1, box=box, **values)
        place_findings([finding], asset)
        finding.refresh_from_db()
        finding.state = str(State.REJECTED)  # what an undoing goes back to
        facts = {"kind": Review.Kind.ADDED, "verdict": State.CONFIRMED, "note": note}
        reviews.append(finding.defect, user, [finding], lambda _: {"state": State.CONFIRMED}, **facts)
        reviews.take_effect(asset, [finding.defect])
    return Finding.objects.get(pk=finding.pk)


def _checked(box: Sequence[float], source: RadarLine | Photo) -> list[float]:
    """Drawn from any corner, and cut to the picture."""
    size = (source.traces - 1, source.samples - 1) if isinstance(source, RadarLine) else (source.width, source.height)
    if len(box) == 4:
        (left, right), (top, bottom) = (
            sorted(min(max(float(edge), 0.0), most) for edge in box[axis::2]) for axis, most in enumerate(size)
        )
        if right - left >= 1 and bottom - top >= 1:
            return [left, top, right, bottom]
    raise InputError("A box is four numbers that enclose some of {}: left, top, right and bottom.", source)


def _echo_in(box: Sequence[float], finding: Finding, point: dict[str, Any]) -> dict[str, Any]:
    """A body's echo moves with the top of its box. A fitted apex stays for as long as the box holds it."""
    if finding.photo_id:
        return {}
    if not finding.apex:
        return {"echo_sample": min(finding.echo_sample + box[1] - finding.box[1], box[3])}
    trace, sample = finding.apex
    is_held = finding.curve and box[0] <= trace <= box[2] and box[1] <= sample <= box[3]
    return {} if is_held else point


def _point_in(box: list[float], line: RadarLine) -> dict[str, Any]:
    """Its hyperbola; or, where none is clear, the middle of the top of its box."""
    fitted, interval_ns = None, line.used.get("sample_interval_ns")
    if interval_ns and line.length_m:
        with open_line(line) as radargram:
            fitted = fit_in_box(radargram, Signal(**line.measured), box, line.length_m / (line.traces - 1), interval_ns)
    if not fitted:
        return _from_top(box, has_apex=True)
    apex, curve = fitted
    return {"echo_sample": apex[1], "apex": list(apex), "keypoints": [], "curve": list(map(list, curve))}


def _from_top(box: Sequence[float], *, has_apex: bool) -> dict[str, Any]:
    apex = [(box[0] + box[2]) / 2, box[1]] if has_apex else None
    return {"echo_sample": box[1], "apex": apex, "keypoints": [], "curve": []}
