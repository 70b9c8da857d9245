"""Scenes as the files that a radar would have written."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np

from underfoot.arrays import FloatArray
from underfoot.geo.fixes import Fixes
from underfoot.simulation.rays import simulate
from underfoot.simulation.recording import Recording
from underfoot.simulation.scene import Scene
from underfoot.simulation.writers import write_dt1, write_dzt, write_rd3

WRITERS = {".dzt": write_dzt, ".dt1": write_dt1, ".rd3": write_rd3}
NOISE = 4e-4  # of full scale: a good instrument on a quiet site


def as_recorded(recording: Recording, seed: int) -> FloatArray:
    """Values from -1 to 1, with the receiver's noise."""
    values = recording.values * (0.85 / np.abs(recording.values).max())
    return values + NOISE * np.random.default_rng(seed).standard_normal(values.shape, np.float32)


def write_line(path: Path, scene: Scene, fixes: Fixes | None = None, *, with_answers: bool = False) -> Recording:
    """Write a scene in the format that the suffix of `path` names, with its side files."""
    recording = simulate(scene, beam=1.5)
    WRITERS[path.suffix.lower()](
        path, [as_recorded(recording, scene.seed)], scene.rig.setup(recording.sample_interval_ns), fixes
    )
    if with_answers:
        targets = [
            {**asdict(answer.target), "velocity_m_per_ns": answer.velocity_m_per_ns} for answer in recording.answers
        ]
        path.with_suffix(".json").write_text(
            json.dumps({"simulated": True, **asdict(scene.rig), "targets": targets}, indent=1)
        )
    return recording
