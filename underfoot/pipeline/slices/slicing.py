"""Makes one set of slices: migrate, take the envelope, balance, correct the lag, grid and write."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import scipy

from underfoot.geo.raster_layers import BLANK, Band, Window, write_raster
from underfoot.pipeline.slices.gridding import Direction, grid_tile
from underfoot.pipeline.slices.lag import zigzag_lag_m
from underfoot.pipeline.slices.layout import directions, headings
from underfoot.pipeline.slices.plan import SlicePlan
from underfoot.pipeline.slices.sections import Section
from underfoot.pipeline.slices.stations import Stations, measure_stations
from underfoot.radar.radargram import Radargram

FINEST_SCALE, LARGEST_STORED = 0.02, 65_535
LEAP = 5  # times the distance by the wheel: the track has jumped, and was not walked
SAMPLED_STATIONS = 20_000
# A slice is drawn up to the strength of its strongest echoes, but never so that mere noise looks bright.
BRIGHT_QUANTILE, BRIGHT_TIMES_USUAL = 0.998, 4.0


@dataclass(frozen=True)
class Slices:
    """What was written. Strengths are multiples of the usual echo at about that depth."""

    depths_m: list[float]  # the middle of each slice
    thickness_m: float
    cell_m: float
    antenna_mhz: float
    wavelength_m: float
    velocity_m_per_ns: float
    velocity_source: str
    velocity_findings: int
    reach_m: float
    lines: int
    line_spacing_m: float
    track_uncertainty_m: float  # 0 unless satellites gave the positions
    zigzag_lag_m: list[float]  # corrected, in each of the two directions
    simulated: bool
    strong: list[float]  # that of each slice's strongest echoes
    bright: list[float]  # the strength at which each slice is drawn brightest


def write_slices(
    plan: SlicePlan,
    radargrams: Sequence[Radargram],
    path: Path,
    progress: Callable[[float], None] = lambda share: None,
) -> Slices:
    """`radargrams` are those of the plan's lines, in their order."""
    sections = [Section(plan, *pair) for pair in zip(plan.group.lines, radargrams, strict=True)]
    with TemporaryDirectory(prefix="underfoot-") as scratch:
        stations = measure_stations(plan, sections, Path(scratch, "stations"), lambda share: progress(share / 2))
        lags_m = [zigzag_lag_m(plan, stations, neighbours) for neighbours in plan.layout.neighbours]
        slices = _describe(plan, stations, lags_m, any(one.simulated for one in radargrams))
        scale = FINEST_SCALE * max(math.ceil(stations.strongest / FINEST_SCALE / LARGEST_STORED), 1)
        tiles = _tiles(plan, _directions(plan, sections, stations, lags_m), stations, scale, progress)
        bands = [
            Band(f"{depth_m:g} m", {"depth_m": depth_m, "bright": bright})
            for depth_m, bright in zip(slices.depths_m, slices.bright, strict=True)
        ]
        tags = {name: value for name, value in asdict(slices).items() if name not in ("depths_m", "strong", "bright")}
        write_raster(path, plan.grid, bands, tiles, dtype="uint16", scale=scale, tags=tags)
    return slices


def _directions(
    plan: SlicePlan, sections: Sequence[Section], stations: Stations, lags_m: list[float]
) -> list[Direction]:
    cell_m, places, heads, ways = plan.grid.cell_m, [], [], []
    for section in sections:
        xy_m = section.line.xy_m(section.along_m, plan.group.epsg)
        heads.append(headings(xy_m, cell_m, section.line.uncertainty_m))
        ways.append(directions(heads[-1], plan.layout.axis))
        if len(xy_m) > 1:
            xy_m[np.hypot(*np.gradient(xy_m, axis=0).T) > LEAP * cell_m] = np.nan
        places.append(xy_m + heads[-1] * np.take(lags_m, ways[-1])[:, None])
    place_m, way = np.vstack(places), np.concatenate(ways)
    where = plan.grid.cells(place_m)
    heading = plan.grid.cells(place_m + cell_m * np.vstack(heads)) - where
    chosen = (np.flatnonzero(stations.is_live & np.isfinite(where[:, 0]) & (way == one)) for one in (0, 1))
    return [
        Direction(index, where[index], heading[index], near_m / cell_m, plan.edge_m / cell_m)
        for index, near_m in zip(chosen, plan.near_m, strict=True)
        if len(index)
    ]


def _tiles(
    plan: SlicePlan, ways: list[Direction], stations: Stations, scale: float, progress: Callable[[float], None]
) -> Iterator[tuple[Window, np.ndarray]]:
    windows = list(plan.grid.windows())
    for done, window in enumerate(windows):
        if (values := grid_tile(ways, stations, window)) is not None:
            values *= np.float32(1 / scale)
            values.clip(BLANK + 1, LARGEST_STORED, out=values)
            yield window, np.fmax(values, BLANK, out=values).round().astype(np.uint16).transpose(2, 0, 1)
        progress(0.5 + 0.4 * (done + 1) / len(windows))


def _describe(plan: SlicePlan, stations: Stations, lags_m: list[float], simulated: bool) -> Slices:
    live = np.flatnonzero(stations.is_live)
    sample = np.sort(np.random.default_rng(0).permutation(live)[:SAMPLED_STATIONS])
    usual, strong = np.quantile(np.nan_to_num(stations.read(sample), nan=1), [0.5, BRIGHT_QUANTILE], axis=0)
    # Within a period the slices share a scale, so that a target looks brightest at its own depth, and fades from there.
    nearby = scipy.ndimage.maximum_filter1d(strong, 2 * round(plan.wavelength_m / 2 / plan.thickness_m) + 1)
    return Slices(
        depths_m=plan.depths_m.tolist(),
        thickness_m=plan.thickness_m,
        cell_m=round(plan.grid.cell_m, 6),
        antenna_mhz=round(plan.group.antenna_mhz),
        wavelength_m=round(plan.wavelength_m, 4),
        velocity_m_per_ns=plan.velocity.m_per_ns,
        velocity_source=plan.velocity.source,
        velocity_findings=plan.velocity.findings,
        reach_m=round(plan.reach_m, 3),
        lines=len(plan.group.lines),
        line_spacing_m=round(plan.spacing_m, 3),
        track_uncertainty_m=round(float(np.median([line.uncertainty_m for line in plan.group.lines])), 2),
        zigzag_lag_m=[round(lag_m, 3) for lag_m in lags_m],
        simulated=simulated,
        strong=np.maximum(strong, FINEST_SCALE).round(2).tolist(),
        bright=np.maximum(nearby, BRIGHT_TIMES_USUAL * usual + FINEST_SCALE).round(2).tolist(),
    )
