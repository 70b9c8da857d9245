"""Which trace each position of a track belongs to."""

from datetime import UTC, datetime

import numpy as np

from underfoot.arrays import FloatArray
from underfoot.errors import InputError
from underfoot.geo.positioning import ByTrack, Sampling
from underfoot.geo.route import PACE, WHEEL
from underfoot.messages import Message, Warnings, phrase

_CLOCK_S = 5.0  # assumed error of a radar's own clock
_DAY_S = 86_400


def traces_of(
    by: ByTrack, keys: FloatArray, along_m: FloatArray, sampling: Sampling, warnings: Warnings
) -> tuple[FloatArray, float]:
    """The trace at each fix, from its key or its distance along the track; and the metres of doubt in that match."""
    last, spacing_m, interval_s = max(sampling.traces - 1, 1), sampling.trace_spacing_m, sampling.trace_interval_s
    length_m = float(along_m[-1])
    match by.track.keyed_by:
        case "trace":
            return keys, 0.0
        case "distance" if spacing_m:
            return keys / spacing_m, 0.0
        case "distance":
            warnings.add(
                "track_spread", "The line has no trace spacing, so the track's distances were spread evenly over it."
            )
            return (keys - keys[0]) / (keys[-1] - keys[0]) * last, PACE * length_m / 2
        case "time" if spacing_m or interval_s:
            speed = length_m / (keys[-1] - keys[0])
            if spacing_m:
                # A wheel fires traces by distance, so time can only say where the line began.
                if by.first_trace_at or length_m > 1.25 * last * spacing_m + 10:
                    start_s, doubt_s = _start_s(by, keys, 0, sampling, warnings)
                    start_m = np.interp(start_s, keys, along_m)
                    return (along_m - start_m) / spacing_m, doubt_s * speed + WHEEL * last * spacing_m
            elif interval_s:
                start_s, doubt_s = _start_s(by, keys, last * interval_s, sampling, warnings)
                return (keys - start_s) / interval_s, doubt_s * speed
        case "time":
            warnings.add(
                "track_spread",
                "The line does not say how fast it was recorded, so the track's times were spread over it.",
            )
            return (keys - keys[0]) / (keys[-1] - keys[0]) * last, PACE * length_m / 2
    message = Message(
        "track_spread",
        "The track cannot be matched to trace numbers, so it was spread evenly from the first trace to the last.",
    )
    doubt_m = abs(length_m - last * spacing_m) if spacing_m else PACE * length_m / 2
    if spacing_m and doubt_m > 0.05 * length_m:
        lengths = phrase("{} It is {:,.1f m} long, but the line is {:,.1f m} by its trace spacing.")
        message = Message(message.code, lengths, message, length_m, last * spacing_m)
    warnings.append(message)
    return along_m / max(length_m, 1e-9) * last, doubt_m


def _start_s(
    by: ByTrack, keys: FloatArray, duration_s: float, sampling: Sampling, warnings: Warnings
) -> tuple[float, float]:
    """When the first trace was recorded, in the track's seconds, and the doubt in that."""
    started_at, spare_s = by.track.started_at, keys[-1] - keys[0] - duration_s
    if started_at is None:
        return 0.0, 0.0
    if by.first_trace_at:
        start_s = (_zoned(by.first_trace_at, started_at) - _zoned(started_at, started_at)).total_seconds()
        start_s = _on_the_day(start_s, keys)
        if not keys[0] - max(duration_s, 60) <= start_s <= keys[-1]:
            raise InputError(
                "The first trace's time lies outside the track, which starts at {}.", started_at.strftime("%H:%M:%S")
            )
        return start_s, 0.0
    if abs(spare_s) <= max(_CLOCK_S, 0.02 * duration_s):
        warnings.add(
            "track_time_assumed",
            "The track lasts as long as the line, so the two were taken to have been recorded together.",
        )
        return keys[0] + spare_s / 2, abs(spare_s) / 2
    if sampling.recorded_at:
        # The radar's clock has no time zone, so it is trusted only if just one zone puts the line inside the track.
        by_clock_s = (sampling.recorded_at.replace(tzinfo=None) - started_at.replace(tzinfo=None)).total_seconds()
        zones_h = np.arange(-23, 25) / 2
        starts_s = np.array([_on_the_day(by_clock_s - 3600 * zone_h, keys) for zone_h in zones_h])
        fits = np.flatnonzero((starts_s >= keys[0] - _CLOCK_S) & (starts_s + duration_s <= keys[-1] + _CLOCK_S))
        if len(fits) == 1:
            warnings.add(
                "track_time_assumed",
                "The track was matched by the radar's own clock, taken as {:+g} h from the track's. If that "
                "clock was off, enter the time of the first trace.",
                zones_h[fits[0]],
            )
            return float(starts_s[fits[0]]), _CLOCK_S
    raise InputError(
        "The track starts at {} and lasts {:,.0f} s, and nothing shows where in it this line began. Enter the time "
        "of the first trace, on the track's clock.",
        started_at.strftime("%H:%M:%S"),
        keys[-1] - keys[0],
    )


def _on_the_day(start_s: float, keys: FloatArray) -> float:
    """A track within one day is matched by the time of day alone, since tables often give no date."""
    if keys[-1] - keys[0] >= _DAY_S:
        return start_s
    return start_s - _DAY_S * round((start_s - (keys[0] + keys[-1]) / 2) / _DAY_S)


def _zoned(time: datetime, like: datetime) -> datetime:
    return time if time.tzinfo else time.replace(tzinfo=like.tzinfo or UTC)
