"""What a set of slices will be, before any file is read: its velocity, its depths and its cells."""

import math
from dataclasses import dataclass

import numpy as np
import shapely
from affine import Affine

from underfoot.arrays import FloatArray
from underfoot.errors import InputError
from underfoot.geo.raster_layers import TILE, RasterGrid
from underfoot.messages import phrase
from underfoot.pipeline.slices.layout import Layout, layout_of
from underfoot.pipeline.slices.lines import LineGroup, SurveyLine
from underfoot.pipeline.slices.velocity import Velocity
from underfoot.radar.travel import depth_m

FEWEST_SLICES, MOST_SLICES = 40, 200
PAST_THE_FADING = 1.5  # One strong target may be heard from below where a line as a whole sinks into noise.
NEAR_SPACINGS = 0.75  # so that a line that is missing from a grid leaves a blank strip
NEAR_WAVELENGTHS, NEAR_M = 4, 0.5  # however far apart the lines are, nothing beyond the larger of these is near one
WIDEST_SPACING = 4  # times that
FEWEST_CELLS = 15_000  # so that a small area is not drawn in blocks
MOST_VALUES = 1_000_000_000  # cells by slices, in whole tiles, blank ones too
TURNED_CELLS = 4_000_000  # a larger raster is turned to follow its lines, if most of it would otherwise be blank


class NoAreaError(InputError):
    """The lines do not lie side by side."""

    code = "no_area"


class TooLargeError(InputError):
    """The lines reach so far that one raster could not tell them apart."""

    code = "area_too_large"


@dataclass(frozen=True)
class Choices:
    """None is chosen from the antenna and the lines."""

    thickness_m: float | None = None
    max_depth_m: float | None = None
    cell_m: float | None = None


@dataclass(frozen=True, eq=False)
class SlicePlan:
    group: LineGroup
    layout: Layout
    velocity: Velocity
    wavelength_m: float
    thickness_m: float
    count: int
    reach_m: float  # where the signal of a usual line sinks into noise, or its recording ends
    spacing_m: float
    near_m: tuple[float, float]  # how far a line of each direction is spread towards the next
    edge_m: float  # and past the outermost
    grid: RasterGrid

    @property
    def depths_m(self) -> FloatArray:
        """The middle of each slice."""
        return (np.arange(1, self.count + 1) * self.thickness_m).round(6)


def plan_slices(group: LineGroup, velocity: Velocity, choices: Choices = Choices()) -> SlicePlan:
    layout, wavelength_m = layout_of(group), velocity.m_per_ns * group.period_ns
    farthest_m = max(NEAR_WAVELENGTHS * wavelength_m, NEAR_M)
    spacings_m = [layout.spacing_m(direction) or math.inf for direction in (0, 1)]
    if (spacing_m := min(spacings_m)) > WIDEST_SPACING * farthest_m:
        raise NoAreaError(
            "The lines do not cover an area: slices need lines side by side, {:.2g m} apart or less with this antenna.",
            WIDEST_SPACING * farthest_m,
        )
    ends_m = np.array([_ends_m(line, velocity.m_per_ns) for line in group.lines])
    reach_m, recorded_m = np.median(ends_m, axis=0).tolist()
    faded_m = PAST_THE_FADING * float(np.quantile(ends_m[:, 0], 0.75)) + wavelength_m / 2
    deepest_m = min(choices.max_depth_m or faded_m, recorded_m)
    if recorded_m < wavelength_m / 2:
        raise InputError("The recording ends at the surface, so there is nothing to slice. Check the time zero.")
    finest_m = min(wavelength_m / 8, deepest_m / FEWEST_SLICES)
    thickness_m = choices.thickness_m or max(_round_size(finest_m), _round_size(deepest_m / MOST_SLICES, up=True))
    if not 1 <= (count := int(deepest_m / thickness_m + 1e-6)) <= 5 * MOST_SLICES:
        raise InputError(
            "Slices {:m} thick, down to {:.3g m}, would be {:,}; choose a thickness that gives 1 to {:,}.",
            *(thickness_m, deepest_m, count, 5 * MOST_SLICES),
        )

    usual_m = min(float(np.clip(spacing_m / 5, wavelength_m / 8, wavelength_m / 3)), spacing_m / 2 + 1e-6)
    usual_m = min(usual_m, math.sqrt(sum(line.length_m for line in group.lines) * spacing_m / FEWEST_CELLS))
    cell_m = choices.cell_m or _round_size(max(usual_m, wavelength_m / 30))
    edge_m = min(spacing_m, wavelength_m) / 2
    grid = grid_round(layout, cell_m, edge_m + wavelength_m, group.epsg)
    while grid.tiles * TILE**2 * count > MOST_VALUES:
        cell_m = _round_size(1.01 * cell_m, up=True)
        if choices.cell_m or cell_m > max(wavelength_m, spacing_m / 2):
            advice = phrase("Choose larger cells.") if choices.cell_m else phrase("Slice a shorter stretch.")
            said = phrase("The lines spread over {:,.0f m} by {:,.0f m}, which is too much for one set of slices. {}")
            raise TooLargeError(said, *np.ptp(layout.xy_m, axis=0), advice)
        grid = grid_round(layout, cell_m, edge_m + wavelength_m, group.epsg)
    edge_m = max(edge_m, 0.75 * cell_m)
    along, across = (
        max(min(NEAR_SPACINGS * one, farthest_m), edge_m) if one < math.inf else edge_m for one in spacings_m
    )
    return SlicePlan(
        group, layout, velocity, wavelength_m, thickness_m, count, reach_m, spacing_m, (along, across), edge_m, grid
    )


def _ends_m(line: SurveyLine, velocity_m_per_ns: float) -> FloatArray:
    """The depths at which its signal fades, and at which its recording ends."""
    surface_ns, separation_m = line.surface
    last = line.samples - 1
    samples = np.array([last if line.signal.faded_sample is None else line.signal.faded_sample, last])
    return depth_m(np.maximum(samples * line.interval_ns - surface_ns, 0), velocity_m_per_ns, separation_m)


def _round_size(size_m: float, *, up: bool = False) -> float:
    sizes = 10.0 ** math.floor(math.log10(size_m)) * np.array([0.5, 1, 2, 2.5, 4, 5, 10])
    return round(float(sizes[sizes >= size_m][0] if up else sizes[sizes <= size_m * 1.001][-1]), 6)


def grid_round(layout: Layout, cell_m: float, margin_m: float, epsg: int | None) -> RasterGrid:
    """Cells are centred on round coordinates, so that the lines of a grid run through their middles."""

    def turned(angle_deg: float) -> RasterGrid:
        turn = Affine.rotation(angle_deg)
        cells = np.column_stack(~turn @ tuple(layout.xy_m.T)) / cell_m
        low, high = np.floor(cells.min(axis=0) - margin_m / cell_m), np.ceil(cells.max(axis=0) + margin_m / cell_m)
        width, height = (high - low + 1).astype(int).tolist()
        corner = Affine(cell_m, 0, (low[0] - 0.5) * cell_m, 0, -cell_m, (high[1] + 0.5) * cell_m)
        return RasterGrid(width, height, turn @ corner, epsg)

    upright = turned(0)
    if upright.width * upright.height <= TURNED_CELLS:
        return upright
    first, second = shapely.get_coordinates(shapely.oriented_envelope(shapely.linestrings(layout.xy_m)))[:2]
    fitted = turned((math.degrees(math.atan2(*(second - first)[::-1])) + 45) % 90 - 45)
    return fitted if 3 * fitted.width * fitted.height < upright.width * upright.height else upright
