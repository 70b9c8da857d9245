"""Satellite fixes along a radar line."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from underfoot.arrays import BoolArray, FloatArray
from underfoot.geo.restarts import restarts_in, running_on

# Horizontal error (one standard deviation) at a dilution of 1, by NMEA fix quality: standalone, differential,
# precise service, RTK fixed, RTK float, satellite-corrected. The other qualities are not measurements.
ERROR_BY_QUALITY_M = {1: 3.0, 2: 1.0, 3: 3.0, 4: 0.03, 5: 0.4, 9: 1.0}
STANDALONE = 1
_DEGREE_M = 111_000
_UNSTATED_DILUTION = 2.0
_WORST_DILUTION = 50.0  # receivers write 99.9 for "none"


class Fix(NamedTuple):
    lat: float
    lon: float
    accuracy_m: float
    elevation_m: float = np.nan


def usable_fix(
    lat: float | None,
    lon: float | None,
    quality: int = STANDALONE,
    dilution: float | None = None,
    elevation_m: float | None = None,
) -> Fix | None:
    if lat is None or lon is None or lat == lon == 0 or not (abs(lat) <= 90 and abs(lon) <= 180):
        return None
    dilution = dilution or _UNSTATED_DILUTION
    if quality not in ERROR_BY_QUALITY_M or dilution > _WORST_DILUTION:
        return None
    return Fix(lat, lon, ERROR_BY_QUALITY_M[quality] * max(dilution, 1), np.nan if elevation_m is None else elevation_m)


@dataclass(frozen=True, eq=False)
class Fixes:
    """Valid fixes in trace order. Every array has shape (fixes,), and may be empty."""

    trace: FloatArray  # 0-based; may repeat, and may lie past the last trace
    lon: FloatArray  # WGS 84 degrees
    lat: FloatArray
    accuracy_m: FloatArray  # horizontal, one standard deviation
    dropped: int = 0  # records that held no usable fix
    # Only until a merged line's pieces are joined: every record's number, in the file's order, and which are fixes.
    unjoined: tuple[FloatArray, BoolArray] | None = None
    elevation_m: FloatArray | None = None  # as the receiver gave it; NaN where it gave none

    def __len__(self) -> int:
        return len(self.trace)

    def in_order(self) -> "Fixes":
        order = np.argsort(self.trace, kind="stable")
        columns = self.trace[order], self.lon[order], self.lat[order], self.accuracy_m[order]
        return Fixes(*columns, self.dropped, elevation_m=None if self.elevation_m is None else self.elevation_m[order])

    def joined(self, traces: int) -> "Fixes":
        """The fixes of a merged line's pieces, put end to end. Raises InputError if they do not add up to it."""
        if self.unjoined is None or not len(self):
            return self.in_order()
        numbers, is_fix = self.unjoined
        trace, doubt = (values[is_fix] for values in running_on(numbers, restarts_in(numbers), traces))
        steps_m = _DEGREE_M * np.hypot(np.diff(self.lon) * np.cos(np.radians(self.lat[1:])), np.diff(self.lat))
        pace_m = np.median(steps_m / np.maximum(np.diff(trace), 1)) if len(self) > 1 else 0
        return replace(self, trace=trace, accuracy_m=np.hypot(self.accuracy_m, doubt * pace_m)).in_order()
