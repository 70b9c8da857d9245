"""Which part of the data set each place belongs to.

The ground is cut into blocks, which are dealt out in a fixed order. A place then has the same part in every survey,
channel and photo that shows it, and keeps it as more reviews arrive.
"""

import math
import zlib
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from underfoot.analyses.registry import PHOTO_SEARCHES, SEARCHES
from underfoot.arrays import FloatArray
from underfoot.geo.placing import PlacedLine
from underfoot.inspections.models import Photo, RadarLine
from underfoot.training.adapting.training_examples import Subset

DEALT = (Subset.TRAIN, Subset.JUDGE, Subset.TRAIN, Subset.TUNE, Subset.TRAIN, Subset.TRAIN, Subset.JUDGE, Subset.TRAIN)
CONCRETE_MHZ, CONCRETE_BLOCK_M = 1200, 0.5  # A scan of a wall is a metre or two across.
BLOCK_TRACES = 1000  # of a line with no spacing
METRES_PER_DEGREE = 111_200


@dataclass(frozen=True)
class Block:
    frame: Hashable  # what its number is counted in
    number: int
    row: int = 0

    @property
    def part(self) -> Subset:
        return DEALT[(self.number + 3 * self.row) % len(DEALT)]


def blocks_along(line: RadarLine, placed: PlacedLine, traces: FloatArray, detector_key: str) -> list[Block]:
    """The block of each trace: on its asset or grid, or else along the line, which its name then stands for."""
    is_concrete = detector_key == "hyperbola" and (line.used.get("antenna_mhz") or 0) >= CONCRETE_MHZ
    size_m, at = CONCRETE_BLOCK_M if is_concrete else SEARCHES[detector_key].held_out_m, placed.at(traces)
    plan = at.on_plan() * [1, 0] if np.isfinite(at.distance_m).any() else at.on_plan()
    spacing_m = placed.sampling.trace_spacing_m
    own = traces * spacing_m // size_m if spacing_m else traces // BLOCK_TRACES
    asset, start = line.survey.asset_id, zlib.crc32(line.name.encode())
    return [
        Block(asset, int(x // size_m), int(y // size_m))
        if math.isfinite(x + y)
        else Block(line.name, start + int(index))
        for (x, y), index in zip(plan.tolist(), own.tolist(), strict=True)
    ]


def block_of(photo: Photo) -> Block:
    if not (place := photo.footprint.centroid if photo.footprint else photo.position):
        return Block(photo.name, zlib.crc32(photo.name.encode()))
    size = max(search.held_out_m for search in PHOTO_SEARCHES.values()) / METRES_PER_DEGREE
    return Block("globe", int(place.x * math.cos(math.radians(round(place.y))) // size), int(place.y // size))
