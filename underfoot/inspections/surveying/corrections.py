"""What a user may put right about a survey's lines. Findings move and ratings follow at once, with no new inference."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path, PurePosixPath
from typing import Any

from underfoot.errors import InputError
from underfoot.geo.files import tracks
from underfoot.geo.files.import_log import importing
from underfoot.geo.placing import place
from underfoot.geo.positioning import ByChainage, ByTrack, GridLayout, Positioning, Track
from underfoot.geo.records import from_json, to_json
from underfoot.inspections.accounts import audit
from underfoot.inspections.models import Asset, LineFixes, RadarLine, Survey
from underfoot.inspections.placing.positioning import KINDS, TRACKS, Spec, positioning_of, sampling_of
from underfoot.inspections.placing.recompute import place_surveys
from underfoot.inspections.reviewing import stale_rejections
from underfoot.inspections.shapes import alignment_of, locked, shape_of, shift_of, with_metres
from underfoot.inspections.storage.receiving import Upload, on_disk
from underfoot.inspections.surveying import flights
from underfoot.radar import grid_order

Lines = Sequence[RadarLine] | None

RANGES = {  # wide enough for any real radar, and narrow enough to catch a wrong unit
    "sample_interval_ns": (0.0001, 100),
    "trace_spacing_m": (0.0001, 100),
    "antenna_mhz": (1, 20_000),
    "antenna_separation_m": (0, 100),
    "antenna_height_m": (0, 100),
    "time_zero_ns": (-10_000, 10_000),
    "velocity_m_per_ns": (0.01, 0.3),
    "length_m": (0.01, 1_000_000),  # for a picture, in place of its trace spacing
    "time_window_ns": (0.1, 100_000),  # and of its sample interval
}


def checked_setup(
    values: dict[str, Any], ranges: Mapping[str, tuple[float, float]] = RANGES
) -> dict[str, float | None]:
    values = from_json(dict[str, float | None], values)
    for name, value in values.items():
        if name not in ranges:
            raise InputError("There is no setting named {}. There are {}.", name, ", ".join(ranges))
        least, most = ranges[name]
        if value is not None and not least <= value <= most:
            raise InputError("{} must be from {:g} to {:g}, not {:g}.", name, least, most, value)
    return values


def checked_positioning(asset: Asset, spec: Spec) -> Spec:
    """Checked as far as it can be without a line, and with its chainages in metres."""
    if not isinstance(spec, dict) or (kind := spec.get("kind")) not in KINDS:
        raise InputError("A positioning needs a kind: one of {}.", ", ".join(KINDS))
    spec = with_metres(spec, asset.notation)
    if kind == "grid_layout":
        return to_json(_layout(spec)) | {"kind": kind}
    if kind in TRACKS:
        from_json(ByTrack, {"track": to_json(Track((), ()))} | spec | {"kind": "track"})
        return spec
    positioning = from_json(Positioning, spec)
    if isinstance(positioning, ByChainage):
        alignment_of(asset).distance_of(positioning.start_m, positioning.occurrence)
    return to_json(positioning)


def enter_setup(line: RadarLine, values: dict[str, Any]) -> None:
    values = dict(values)
    for whole, step, count in (
        ("length_m", "trace_spacing_m", max(line.traces - 1, 1)),
        ("time_window_ns", "sample_interval_ns", line.samples),
    ):
        if whole in values and (value := values.pop(whole)) is not None:
            values[step] = value / count
    line.entered = {name: value for name, value in (line.entered | values).items() if value is not None}


def enter_positioning(lines: Sequence[RadarLine], spec: Spec, places: Mapping[str, int] | None = None) -> None:
    """A grid layout needs the files' `places` in it."""
    for line in lines:
        if spec["kind"] == "grid_layout" and places:
            line.positioning = to_json(_layout(spec).line(places[line.name], sampling_of(line)))
            line.layout = spec | {"first": next(iter(places))}
            continue
        line.positioning, line.layout = {key: value for key, value in spec.items() if key != "track"}, None
        if "track" in spec:
            LineFixes.objects.update_or_create(line=line, defaults={"supplied": spec["track"]})


def enter_track(lines: Sequence[RadarLine], path: Path, crs: str | None, options: Spec) -> None:
    for name, channels in groupby(lines, key=lambda line: line.name):
        track = tracks.read_track(path, crs, line=PurePosixPath(name).name)
        enter_positioning(list(channels), options | {"kind": "track", "track": to_json(track)})


def in_natural_order(lines: Sequence[RadarLine]) -> list[RadarLine]:
    """LINE2 before LINE10."""
    return sorted(lines, key=lambda line: (grid_order.natural(line.name), line.channel))


def set_setup(survey: Survey, values: dict[str, Any], lines: Lines = None) -> None:
    """Override what was read or assumed. None takes an override back."""
    values = checked_setup(values)
    with _correcting(survey, lines, setup=values) as chosen:
        for line in chosen:
            enter_setup(line, values)


def set_flight(survey: Survey, values: dict[str, Any]) -> None:
    """Fill in what photos do not state. None takes a value back."""
    values = checked_setup(values, flights.RANGES)
    with locked(survey.asset_id) as asset:
        survey.refresh_from_db()
        survey.flight = {name: value for name, value in (survey.flight | values).items() if value is not None}
        survey.save(update_fields=["flight"])
        place_surveys([survey], asset)
        stale_rejections.take_back_rejections(survey.findings.all(), asset)
        audit.record("survey.corrected", survey, flight=values)


def set_positioning(survey: Survey, spec: Spec, lines: Lines = None) -> None:
    spec = checked_positioning(survey.asset, spec)
    with _correcting(survey, lines, must_place=True, positioning=spec) as chosen:
        read = list(survey.lines.values_list("name", flat=True))
        enter_positioning(chosen, spec, grid_order.places([line.name for line in chosen], read, survey.unread_lines))


def import_track(survey: Survey, upload: Upload, lines: Lines = None, crs: str | None = None, **options: Any) -> None:
    options = checked_positioning(survey.asset, options | {"kind": "track"})
    with (
        on_disk(upload) as path,
        _correcting(survey, lines, must_place=True, track=path.name) as chosen,
        importing(shift_of(survey.asset.project)),
    ):
        enter_track(chosen, path, crs, options)


def import_tie_points(survey: Survey, upload: Upload, lines: Lines = None, crs: str | None = None) -> None:
    with on_disk(upload) as path, _correcting(survey, lines, must_place=True, tie_points=path.name) as chosen:
        for line in chosen:
            with importing(shift_of(survey.asset.project)):
                points = tracks.read_tie_points(path, survey.asset.notation, crs, line=PurePosixPath(line.name).name)
            enter_positioning([line], to_json(points))


def _layout(spec: Spec) -> GridLayout:
    return from_json(GridLayout, {key: value for key, value in spec.items() if key != "kind"})


@contextmanager
def _correcting(survey: Survey, lines: Lines, *, must_place: bool = False, **details: Any) -> Iterator[list[RadarLine]]:
    """The lines to change, as they are now. If the change is refused, nothing of it is kept."""
    with locked(survey.asset_id) as asset:
        present = survey.lines.in_bulk()
        if not present:
            raise InputError("{} has no lines." if survey.is_finished else "{} has no lines yet.", survey.name)
        if lines and (foreign := [line for line in lines if line.pk not in present]):
            raise InputError("Line {} is not in this survey.", foreign[0].pk)
        chosen = [present[line.pk] for line in lines] if lines else in_natural_order(list(present.values()))
        yield chosen
        if must_place:
            _require_placed(chosen, asset)
        RadarLine.objects.bulk_update(chosen, ["layout", "entered", "positioning"])
        place_surveys([survey], asset)
        stale_rejections.take_back_rejections(survey.findings.all(), asset)
        audit.record("survey.corrected", survey, lines=[line.name for line in chosen], **details)


def _require_placed(lines: Sequence[RadarLine], asset: Asset) -> None:
    """Refuse a positioning that suits none of the lines. If it suits some, the others say why in their warnings."""
    shape, faults = shape_of(asset), []
    for line in lines:
        try:
            place(sampling_of(line), positioning_of(line), shape)
        except InputError as error:
            faults.append(f"{line}: {error}")
        else:
            return
    raise InputError(faults[0])
