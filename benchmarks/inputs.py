"""Simulated surveys of any size."""

from dataclasses import replace
from datetime import datetime, timedelta
from itertools import cycle, islice
from pathlib import Path

import numpy as np

SAMPLES = 512
# Frequency, spacing, window, separation and height of the usual rig; and whether a line is mostly healthy.
LINES = {
    "mud_pumping": ((2000, 0.16, 18, 0.1, 0.35), True),
    "road_voids": ((400, 0.05, 50, 0.16), True),
    "grounding_lines": ((600, 0.04, 30, 0.1), False),
    "hyperbola": ((400, 0.05, 44, 0.16), False),
}
BLOCK_TRACES, HEALTHY_BLOCKS = 2500, 9
PHOTO_PX, HEIGHT_M = (4000, 3000), 60
FORWARD_OVERLAP, SIDE_OVERLAP, PHOTOS_A_LEG = 0.75, 0.65, 20


def write_line(path, key, traces, spacing_m=None):
    """A few stretches of ground, over and over. On a mostly healthy line, one stretch in ten has defects."""
    from scipy.signal import resample

    from underfoot.simulation.rays import simulate
    from underfoot.simulation.scene import Rig
    from underfoot.simulation.scenes import SCENES
    from underfoot.simulation.surveys import as_recorded
    from underfoot.simulation.writers import write_dzt

    rig, mostly_healthy = Rig(*LINES[key][0]), LINES[key][1]
    rig = replace(rig, spacing_m=spacing_m or rig.spacing_m)
    length_m = (min(traces, BLOCK_TRACES) - 1) * rig.spacing_m

    def block(healthy):
        recording = simulate(SCENES[key](np.random.default_rng(11), length_m, rig, healthy=healthy))
        return resample(as_recorded(recording, 0), SAMPLES, axis=1).clip(-1, 1)

    stretches = [block(False), *([block(True)] * HEALTHY_BLOCKS if mostly_healthy else [])]
    stretches = [stretch[:: (-1) ** index] for index, stretch in enumerate(stretches * 2)]
    blocks = islice(cycle(stretches), round(traces / len(stretches[0])))
    write_dzt(Path(path), blocks, rig.setup(rig.window_ns / SAMPLES))


def write_short_lines(folder, count, traces):
    """Passes over the same pipes, each with noise of its own, so that none is taken for a copy of another."""
    from underfoot.radar.reading import open_lines
    from underfoot.simulation.writers import write_dzt

    write_line(first := Path(folder, "0.dzt"), "hyperbola", traces)
    with open_lines([first]) as opened:
        signal, setup = (line := opened.lines[0]).signal(0, line.traces), line.setup
    signal, dice = 0.9 * signal / np.abs(signal).max(), np.random.default_rng(11)
    for index in range(count):
        write_dzt(Path(folder, f"{index}.dzt"), [signal + dice.normal(0, 0.002, signal.shape)], setup)


def write_flight(folder, count):
    """12 MP photos of one ground from 60 m, in legs to and fro beside a levee, with the errors of a plain receiver."""
    from PIL import Image

    from underfoot.aerial.photo import Lens, Pose, turn_between
    from underfoot.simulation import flight
    from underfoot.simulation.photo_writer import write_photo

    rng, stops = np.random.default_rng(11), min(count, PHOTOS_A_LEG)
    shown_m = np.array(PHOTO_PX) * HEIGHT_M / Lens.equivalent_to(flight.FOCAL_35MM, PHOTO_PX).focal_px[0]
    apart_m, step_m = shown_m * (1 - SIDE_OVERLAP, 1 - FORWARD_OVERLAP)
    first_m = np.array([flight.WEST_M + shown_m[1] / 2 + 5, flight.NORTH_M - shown_m[0] / 2 - 5])
    ground = Image.fromarray(_wide_ground(rng, shown_m[0] + 10 + (count - 1) // stops * apart_m))
    grain = rng.integers(0, 26, (*PHOTO_PX[::-1], 1), np.uint8)  # so that a photo is as slow to decode as a camera's
    for index in range(count):
        leg, stop = divmod(index, stops)
        at_m = rng.normal(first_m + np.array([(stops - 1 - stop if leg % 2 else stop) * step_m, -leg * apart_m]), 0.5)
        yaw_deg = (-90 if leg % 2 else 90) + rng.normal(0, 1)
        seen = np.asarray(flight.seen_from(ground, at_m, yaw_deg, HEIGHT_M, PHOTO_PX))
        lon, lat = flight.PLANE.degrees(at_m[None] + rng.normal(0, 0.7, 2))[0].tolist()
        tagged_deg = turn_between(0, flight.PLANE.bearing_deg + yaw_deg + rng.normal(0, 1))
        pose = Pose(lon, lat, height_m=HEIGHT_M + rng.normal(0, 0.3), yaw_deg=tagged_deg, pitch_deg=-90)
        image = Image.fromarray(np.minimum(seen, 230) + grain)
        taken_at = datetime(2026, 3, 14, 9, 30) + timedelta(seconds=4 * index)
        write_photo(Path(folder, f"simulated-{index:04}.jpg"), image, pose, flight.FOCAL_35MM, taken_at)


def _wide_ground(rng, width_m):
    """Two lengths of the demo's levee, each with its hazards, and more fields behind them. No piece repeats."""
    from underfoot.simulation import flight

    fields_from = round((flight.NORTH_M + 14) / flight.PIXEL_M)
    rows = [np.hstack([flight.painted_ground(rng, flight.HAZARDS) for _ in range(2)])]
    while sum(map(len, rows)) * flight.PIXEL_M < width_m:
        rows.append(np.hstack([flight.painted_ground(rng)[fields_from:] for _ in range(2)]))
    return np.vstack(rows)
