"""The demo's simulated radar surveys. Their places are made up; no such asset lies there."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from underfoot.arrays import FloatArray
from underfoot.geo.fixes import Fixes
from underfoot.radar.setup import Setup
from underfoot.simulation import layered
from underfoot.simulation.decks import deck
from underfoot.simulation.rays import simulate
from underfoot.simulation.scene import Material, Region, Rig, Scene
from underfoot.simulation.scenes import railway, road, substation
from underfoot.simulation.scenes.builder import Builder
from underfoot.simulation.surveys import as_recorded, write_line
from underfoot.simulation.writers import write_dzt

ORIGIN_LON, ORIGIN_LAT = 5.45, 52.45
METRES_PER_DEGREE = 111_280
GRID_SIZE_M, GRID_PITCH_M, GRID_DEPTH_M = 16.0, 4.0, 0.6
MISSING_SPAN, SHALLOW_SPAN = ("x", 6.0, 6.0, 10.0), ("y", 10.0, 2.0, 6.0)  # where a conductor lies, and from and to

Route = Callable[[FloatArray], tuple[FloatArray, FloatArray]]  # metres along a line to metres east and north


@dataclass(frozen=True)
class DemoSurvey:
    asset_name: str
    asset_kind: str
    geometry: dict[str, Any]
    files: list[Path]
    start_chainage_m: float | None
    setup: Setup
    design: dict[str, float] = field(default_factory=dict)  # depth_m, spacing_m, minimum_cover_m, asphalt_m
    detectors: tuple[str, ...] = ()  # if not those of its kind of asset
    segment_size_m: float | None = None


def demo_surveys(folder: Path) -> list[DemoSurvey]:
    return [
        make(_made(folder / make.__name__.strip("_")))
        for make in (_railway, _road, _pavement, _substation, _bridge_deck)
    ]


def _railway(folder: Path) -> DemoSurvey:
    """Surveyed over 800 of its 1,000 m, with mud in two reaches."""

    def route(along_m: FloatArray) -> tuple[FloatArray, FloatArray]:
        return 1500 * np.sin(along_m / 1500), 1500 * (1 - np.cos(along_m / 1500))

    rig = Rig(1000, spacing_m=0.1, window_ns=20, separation_m=0.12, height_m=0.35)
    scene = railway.railway(np.random.default_rng(2), 800, rig, healthy=True)
    muddy = railway.railway(np.random.default_rng(2), 800, rig)  # the same bed, since the seed is the same
    _foul(scene, 340, 480)
    for target in muddy.targets:
        if 210 < target.start_m < 260 or 540 < target.start_m < 560:
            scene.regions += [region for region in muddy.regions if region.x_m[0] == target.start_m]
            scene.targets.append(target)
    _write(folder / "simulated-track.dzt", scene, route)
    return _survey("Simulated railway", "railway", _line(route, 1000), folder, rig)


def _foul(scene: Scene, start_m: float, end_m: float) -> None:
    """Dry fines, which have risen to within 0.17 m of the surface."""
    x_m, foot = np.linspace(start_m, end_m, 561), scene.regions[1]
    foot_m = np.interp(x_m, foot.x_m, foot.top_m)
    share = np.minimum(2 * np.sin(np.linspace(0, np.pi, len(x_m))), 1) * (0.95 + 0.05 * np.sin(x_m / 3))
    fines = Material((scene.regions[0].material.permittivity * foot.material.permittivity) ** 0.5, 0.005, 0.05)
    scene.regions.insert(2, Region(x_m, foot_m - share * (foot_m - 0.15), foot_m, fines))


def _road_route(along_m: FloatArray) -> tuple[FloatArray, FloatArray]:
    return 200 + along_m, -300 + 12 * np.sin(along_m / 90)


def _road(folder: Path) -> DemoSurvey:
    """With no GPS: it is placed by its start chainage."""
    rig = Rig(400, spacing_m=0.05, window_ns=50, separation_m=0.16)
    scene = road.road(np.random.default_rng(5), 300, rig, healthy=True)
    build = Builder(np.random.default_rng(5), rig, 300)
    build.scene, soil = scene, scene.regions[2].material
    road.void(build, 62, 64.2, 0.55, soil)
    road.loosening(build, 171, 173.6, 0.8, soil)
    road.void(build, 186, 187.4, 1.1, soil)
    _write(folder / "simulated-lane.rd3", scene, None)
    return _survey("Simulated road", "road", _line(_road_route, 600), folder, rig, start_chainage_m=0)


def _pavement(folder: Path) -> DemoSurvey:
    """The road's next 200 m, under a horn that bounces, with its metal plate."""
    rng, rig = np.random.default_rng(3), layered.ROAD_HORN
    lane = layered.bounced(simulate(layered.pavement(rng, 200, rig).scene, beam=1.5), rng)
    for name, recording in (("simulated-horn", lane), ("simulated-horn-plate", layered.plate(rig))):
        write_dzt(folder / f"{name}.dzt", [as_recorded(recording, 0)], rig.setup(recording.sample_interval_ns))
    return _survey("Simulated road", "road", _line(_road_route, 600), folder, rig, 300, {"asphalt_m": 0.18})


def _substation(folder: Path) -> DemoSurvey:
    """A grid of conductors with one span missing and one laid shallow, crossed by lines in both directions."""
    rig, west_m, south_m = Rig(600, spacing_m=0.025, window_ns=30, separation_m=0.1), 700, -200
    for axis in "xy":
        for number, beside_m in enumerate(np.arange(0.5, GRID_SIZE_M, 1.0)):
            build = substation.yard(
                np.random.default_rng(4), rig, GRID_SIZE_M, stones_seed=number + 100 * (axis == "x")
            )
            for at_m in np.arange(GRID_PITCH_M / 2, GRID_SIZE_M, GRID_PITCH_M):
                missing, shallow = (
                    span[:2] == (axis, at_m) and span[2] < beside_m < span[3] for span in (MISSING_SPAN, SHALLOW_SPAN)
                )
                if not missing:
                    substation.conductor(build, float(at_m), 0.32 if shallow else GRID_DEPTH_M)
            _write(folder / f"simulated-{axis}{number:02}.dt1", build.scene, _straight(axis, beside_m, west_m, south_m))
    outline = _rectangle(west_m, south_m, GRID_SIZE_M, GRID_SIZE_M)
    return _survey(
        "Simulated substation",
        "substation",
        outline,
        folder,
        rig,
        design={"depth_m": GRID_DEPTH_M, "spacing_m": GRID_PITCH_M},
    )


def _bridge_deck(folder: Path) -> DemoSurvey:
    """Bars 0.25 m apart, whose cover thins towards one end. Salt has soaked in from one kerb."""
    rig, west_m, south_m = Rig(1600, spacing_m=0.008, window_ns=9, separation_m=0.05), 420, -120
    bars_m, salty_m = np.arange(0.2, 4.9, 0.25).tolist(), [[(0.55, 2.6)], [(1.05, 2.1)], [], []]

    def cover_m(at_m: float) -> float:
        return 0.075 - 0.04 * np.exp(-((at_m - 4) ** 2))

    for number, beside_m in enumerate(np.arange(0.25, 2, 0.5)):
        scene = deck(np.random.default_rng(number), rig, 5, bars_m, cover_m, salty_m[number])
        _write(folder / f"simulated-deck-{number}.dzt", scene, _straight("x", beside_m, west_m, south_m))
    survey = _survey(
        "Simulated bridge deck",
        "site",
        _rectangle(west_m, south_m, 5, 2),
        folder,
        rig,
        design={"minimum_cover_m": 0.045},
    )
    return replace(survey, detectors=("hyperbola", "deck_condition"), segment_size_m=1)


def _made(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _survey(
    name: str,
    kind: str,
    geometry: dict[str, Any],
    folder: Path,
    rig: Rig,
    start_chainage_m: float | None = None,
    design: dict[str, float] | None = None,
) -> DemoSurvey:
    setup = Setup(antenna_separation_m=rig.separation_m, antenna_height_m=rig.height_m)
    return DemoSurvey(name, kind, geometry, sorted(folder.iterdir()), start_chainage_m, setup, design or {})


def _write(path: Path, scene: Scene, route: Route | None) -> None:
    fixes = None
    if route:
        traces = np.unique(np.linspace(0, len(scene.trace_x_m) - 1, max(round(scene.length_m / 2), 6)).round())
        fixes = Fixes(traces, *_lonlat(*route(traces * scene.rig.spacing_m)), np.full(len(traces), 0.02))
    write_line(path, scene, fixes)


def _straight(axis: str, beside_m: float, west_m: float, south_m: float) -> Route:
    def route(along_m: FloatArray) -> tuple[FloatArray, FloatArray]:
        x_m, y_m = (along_m, np.full_like(along_m, beside_m))[:: 1 if axis == "x" else -1]
        return west_m + x_m, south_m + y_m

    return route


def _lonlat(east_m: FloatArray, north_m: FloatArray) -> tuple[FloatArray, FloatArray]:
    return ORIGIN_LON + east_m / (
        1.0025 * METRES_PER_DEGREE * np.cos(np.radians(ORIGIN_LAT))
    ), ORIGIN_LAT + north_m / METRES_PER_DEGREE


def _line(route: Route, length_m: float) -> dict[str, Any]:
    return {"type": "LineString", "coordinates": np.transpose(_lonlat(*route(np.linspace(0, length_m, 81)))).tolist()}


def _rectangle(west_m: float, south_m: float, width_m: float, height_m: float) -> dict[str, Any]:
    ring = _lonlat(west_m + width_m * np.array([0.0, 1, 1, 0, 0]), south_m + height_m * np.array([0.0, 0, 1, 1, 0]))
    return {"type": "Polygon", "coordinates": [np.transpose(ring).tolist()]}
