"""A survey's first stage: its files become lines and photos, and those become jobs. A bad file fails alone."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from datetime import date, datetime, time
from pathlib import PurePosixPath
from statistics import multimode
from typing import Any

from underfoot.aerial.reading import Flight
from underfoot.analyses.registry import LINE_SEARCHES, PHOTO_SEARCHES, SEARCHES
from underfoot.geo.positioning import ByTrack, Track
from underfoot.geo.records import to_json
from underfoot.inspections import bulk
from underfoot.inspections.intake import crash_isolation, plates, transfers
from underfoot.inspections.intake.supplied_tracks import supplied_tracks
from underfoot.inspections.jobs import leases
from underfoot.inspections.model_versions import current_model
from underfoot.inspections.models import (
    LineFixes,
    RadarLine,
    Run,
    RunItem,
    SourceFile,
    Stage,
    Status,
    Survey,
)
from underfoot.inspections.placing.positioning import TRACKS
from underfoot.inspections.placing.recompute import place_surveys
from underfoot.inspections.shapes import locked
from underfoot.inspections.surveying import corrections, flights, photo_items
from underfoot.inspections.surveying.originals import Tree, laid_out, open_survey
from underfoot.inspections.surveying.surveys import is_possible_day
from underfoot.messages import Message, Warnings, about, and_more, joined, phrase
from underfoot.pipeline.lines.detection import part_count
from underfoot.pipeline.lines.georeferencing import own_positioning
from underfoot.radar import grid_order
from underfoot.radar.radargram import Radargram
from underfoot.radar.reading import Failure, Opened

NAMES_SHOWN = 10


def read_survey(lease: leases.Lease) -> None:
    survey: Survey = lease.job
    try:
        transfers.keep_all(survey)
    except transfers.Damaged as error:  # It is a draft again, so that only that file need be sent once more.
        lease.finish(status=Status.DRAFT, stage=Stage.READY, is_held=True, error=error.message)
        return
    if not survey.is_held:
        survey.transfers.all().delete()
    sources = list(survey.files.all())
    with laid_out(sources) as tree:
        with crash_isolation.watched(survey, tree):
            opened = open_survey(tree)
            flight = flights.read_flight(survey, tree.root, opened)
        opened, plate_of, of_plates = plates.set_apart(survey, tree, opened)
        tracks = supplied_tracks(survey, tree.root, opened)
        # A rerun keeps the lines that it has, with their corrections.
        known = set(survey.lines.values_list("name", "channel"))
        new = [_record(survey, tree, one, tracks) for one in opened.lines if (one.name, one.channel) not in known]
    for line, _ in new:
        line.plate = plate_of.get((line.name, line.channel))
    terrain_name = next(iter(flight.terrains), "")
    warnings = _warnings(survey, opened) + of_plates + (flight.warnings if flight.photos else [])
    day = survey.surveyed_on or _first_day(opened, flight)
    if day and not survey.surveyed_on and not is_possible_day(day):
        said = phrase("The instrument's clock says {}, which cannot be right. Enter the survey's date.")
        warnings.append(Message("date_impossible", said, day))
        day = None
    fields: dict[str, Any] = {
        "unread_lines": grid_order.unread_lines(opened),
        "read_warnings": warnings,
        "warnings": warnings,
        "surveyed_on": day,
        "flown_at": _first_time(flight, day),
        "is_simulated": survey.is_simulated
        or any(line.simulated for line in opened.lines)
        or any(photo.simulated for photo in flight.photos),
        "detectors": [
            key for key in survey.asked_detectors if (opened.lines if key in LINE_SEARCHES else flight.photos)
        ],
        "terrain_name": terrain_name,
        "terrain_stored_name": tree.stored_names.get(terrain_name, ""),
    }
    if not fields["detectors"]:
        sought = (
            phrase("radar line or photo") if PHOTO_SEARCHES.keys() & survey.asked_detectors else phrase("radar line")
        )
        fields["error"] = joined([Message("nothing_read", "No {} could be read.", sought), *warnings[:3]], " ")
    if survey.is_held:
        outcome = lease.settling(Status.DRAFT, stage=Stage.READY, **fields)
    elif fields["detectors"]:
        outcome = lease.settling(Status.RUNNING, stage=Stage.DETECTING, **fields)
    else:
        outcome = lease.settling(Status.FAILED, **fields)
    with locked(survey.asset_id) as asset, outcome:
        _record_file_errors(sources, opened.failures)
        lines = corrections.in_natural_order([line for line, _ in new])
        if survey.positioning:
            laid = sorted((line.name for line in opened.lines if line.name not in tracks), key=grid_order.natural)
            places = grid_order.places(laid, laid, fields["unread_lines"])
            corrections.enter_positioning([line for line in lines if line.name in places], survey.positioning, places)
        RadarLine.objects.bulk_create(lines)
        LineFixes.objects.bulk_create([fixes for _, fixes in new], batch_size=10)
        flights.store_photos(survey, flight.photos, tree.stored_names)
        if fields["detectors"] and not survey.is_held:
            _start_run(survey, fields["detectors"])
        if survey.is_held or flight.photos:  # so that tracks and footprints show at once
            place_surveys([survey], asset)


def _first_day(opened: Opened, flight: Flight) -> date | None:
    days = [line.recorded_at.date() for line in opened.lines if line.recorded_at]
    flown = [datetime.fromisoformat(photo.taken_at).date() for photo in flight.photos if photo.taken_at]
    return min(days + multimode(flown), default=None)  # A photo that was left on the card does not date a flight.


def _first_time(flight: Flight, day: date | None) -> time | None:
    """A clock that has the wrong day is not trusted for the hour."""
    taken = [datetime.fromisoformat(photo.taken_at) for photo in flight.photos if photo.taken_at]
    return min((at.time() for at in taken if at.date() == day), default=None)


def _record(survey: Survey, tree: Tree, radargram: Radargram, tracks: dict[str, Track]) -> tuple[RadarLine, LineFixes]:
    own, supplied = own_positioning(radargram), tracks.get(radargram.name)
    line = RadarLine(
        survey=survey,
        name=radargram.name,
        files=tree.files_of(radargram),
        channel=radargram.channel,
        format=radargram.format,
        traces=radargram.traces,
        samples=radargram.samples,
        offset_m=radargram.offset_m,
        is_picture=radargram.is_picture,
        trace_interval_s=radargram.trace_interval_s,
        recorded_at=radargram.recorded_at.isoformat() if radargram.recorded_at else "",
        marks=[int(mark) for mark in radargram.marks],
        fixes=len(radargram.fixes or ()),
        read_warnings=list(radargram.warnings),
        read={name: float(value) for name, value in asdict(radargram.setup).items() if value is not None},
        positioning={"kind": "gps" if isinstance(own, ByTrack) else "none"},
    )
    corrections.enter_setup(line, survey.entered)
    if supplied:
        options = survey.positioning if survey.positioning.get("kind") in TRACKS else {}
        line.positioning = options | {"kind": "track"}
    own_track = to_json(own.track) if isinstance(own, ByTrack) else None
    return line, LineFixes(line=line, own=own_track, supplied=supplied and to_json(supplied))


def _warnings(survey: Survey, opened: Opened) -> Warnings:
    warnings = Warnings(about(failure.name, failure.reason) for failure in opened.failures)
    if earlier := survey.duplicate_of:
        warnings.add("duplicate", "These are the same files as those of survey {}, {}.", earlier.pk, earlier.name)
    if opened.ignored:
        more = len(opened.ignored) - NAMES_SHOWN
        names = and_more(", ".join(opened.ignored[:NAMES_SHOWN]), more)
        warnings.add("not_read", "Kept, but not read: {}.", names)
    return warnings


def _record_file_errors(sources: Sequence[SourceFile], failures: Sequence[Failure]) -> None:
    reasons = defaultdict(list)
    for failure in failures:
        reasons[failure.name].append(failure.reason)
        for archive in PurePosixPath(failure.name).parents:
            reasons[str(archive)].append(about(failure.name.removeprefix(f"{archive}/"), failure.reason))
    for source in sources:
        source.error = joined(reasons[source.name])
    bulk.update(sources, ["error"])


def _start_run(survey: Survey, detectors: Sequence[str]) -> None:
    run, items = Run.objects.create(survey=survey), []
    for key in detectors:
        model = current_model(survey.asset.project, key)
        if key in PHOTO_SEARCHES:
            items += photo_items.first_items(run, model)
            continue
        for pk, traces, samples in survey.lines.values_list("pk", "traces", "samples"):
            parts = part_count(traces, samples) if SEARCHES[key].detector else 1
            items += [RunItem(run=run, model=model, line_id=pk, part=part, parts=parts) for part in range(parts)]
    leases.announce(*RunItem.objects.bulk_create(items, batch_size=1000))
