"""Simulated lines whose layers are known."""

from functools import cache

import numpy as np

from underfoot.simulation import layered
from underfoot.simulation.rays import simulate
from underfoot.simulation.surveys import as_recorded
from underfoot.simulation.writers import write_dzt

RIGS = {"pavement": layered.ROAD_HORN, "cart": layered.ROAD_CART}


@cache
def line(kind, seed=10, length_m=100):
    """Its recording, with bounce under a horn; and the depths of both interfaces at each trace."""
    rng = np.random.default_rng(seed)
    if kind in RIGS:
        made = layered.pavement(rng, length_m, RIGS[kind])
    else:
        made = layered.track_bed(rng, length_m, sleepers=kind == "sleepers")
    recording = simulate(made.scene, beam=1.5)
    return layered.bounced(recording, rng) if recording.rig.height_m else recording, made.depths_m


def write(path, recording):
    write_dzt(path, [as_recorded(recording, 0)], recording.rig.setup(recording.sample_interval_ns))
    return path


def write_pavement(folder):
    """The line and its plate."""
    return [
        write(folder / "lane.dzt", line("pavement")[0]),
        write(folder / "plate.dzt", layered.plate(RIGS["pavement"])),
    ]
