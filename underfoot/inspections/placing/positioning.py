"""A line's positioning is stored as a small record, with any track kept apart. This joins the two."""

import json
from datetime import datetime
from functools import lru_cache
from typing import Any, TypeAlias

from django.db.models import TextField
from django.db.models.functions import MD5, Cast

from underfoot.errors import InputError
from underfoot.geo.assets import Shape
from underfoot.geo.placing import PlacedLine, place
from underfoot.geo.positioning import Positioning, Sampling
from underfoot.geo.records import from_json
from underfoot.inspections.models import LineFixes, RadarLine
from underfoot.messages import Message, phrase

Spec: TypeAlias = dict[str, Any]

KINDS = ("gps", "track", "chainage", "tie_points", "grid", "grid_layout", "none")
TRACKS = {"gps": "own", "track": "supplied"}
NO_TRACK = {"gps": phrase("It has no GPS fixes of its own."), "track": phrase("No track has been uploaded for it.")}


def sampling_of(line: RadarLine) -> Sampling:
    spacing_m = (line.read | line.entered).get("trace_spacing_m")
    recorded_at = datetime.fromisoformat(line.recorded_at) if line.recorded_at else None
    return Sampling(line.traces, spacing_m, line.trace_interval_s, line.offset_m, recorded_at, tuple(line.marks))


def positioning_of(line: RadarLine) -> Positioning:
    spec = line.positioning
    if (kind := spec["kind"]) in TRACKS:
        track = LineFixes.objects.filter(line=line).values_list(TRACKS[kind], flat=True).first()
        if track is None:
            raise InputError(NO_TRACK[kind])
        spec = spec | {"kind": "track", "track": track}
    return from_json(Positioning, spec)


def place_line(line: RadarLine, shape: Shape | None) -> PlacedLine:
    """A line whose positioning does not fit the asset stays unplaced, with the reason as its warning."""
    try:
        return place(sampling_of(line), positioning_of(line), shape)
    except InputError as error:
        return PlacedLine(sampling_of(line), shape, None, (Message("not_placed", "Not placed. {}", error),))


def place_again(line: RadarLine, shape: Shape | None) -> PlacedLine:
    """As `place_line`, cached from one correction to the next, because a long track is slow to read and follow."""
    tracks = LineFixes.objects.filter(line=line).values_list(
        *(MD5(Cast(name, TextField())) for name in TRACKS.values())
    )
    return _kept(line, shape, sampling_of(line), json.dumps(line.positioning), tracks.first())


@lru_cache(maxsize=4)
def _kept(line: RadarLine, shape: Shape | None, *version: Any) -> PlacedLine:
    return place_line(line, shape)
