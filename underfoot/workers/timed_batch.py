"""A simulated line and photo, searched from their files by CPU processes and then by a device.

The whole job is timed, and not the network alone, since one process reads and filters all that a GPU is given.
It forks and then imports torch, so it needs a process of its own.
"""

import json
import multiprocessing
import os
import time
from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from underfoot.aerial.photo import Pose
from underfoot.aerial.reading import open_flight
from underfoot.detectors import devices
from underfoot.detectors.catalogue import DETECTORS
from underfoot.pipeline.lines.findings import describe_line
from underfoot.pipeline.photos.flights import describe_flight
from underfoot.radar.reading import open_lines
from underfoot.radar.setup import Setup
from underfoot.simulation.hazards import draw_hazard
from underfoot.simulation.photo_writer import write_photo
from underfoot.simulation.rays import simulate
from underfoot.simulation.scene import Rig
from underfoot.simulation.scenes import SCENES
from underfoot.simulation.surveys import as_recorded
from underfoot.simulation.writers import write_dzt

DETECTOR, RIG, STRETCH_M, STRETCHES = "road_voids", Rig(400, 0.05, 50, 0.16), 25, 60
PHOTO_PX, HEIGHT_M, FOCAL_35MM = (4000, 3000), 60, 24
LEAST_S = 1.0  # for which each job is repeated

Jobs = dict[str, Callable[[], None]]


def main(processes: int, device: str) -> None:
    """Prints, for each job, the seconds from one to the next: on all the CPU processes together, and on the device."""
    with TemporaryDirectory() as folder:
        line, photo = Path(folder, "line.dzt"), Path(folder, "photo.jpg")
        _write_line(line)
        _write_photo(photo)
        jobs: Jobs = {"line": partial(_search_line, line), "photo": partial(_search_photo, photo)}
        on_cpus = _on_cpus(jobs, processes)
        os.environ["UNDERFOOT_DEVICE"] = device
        on_device = _seconds(jobs)
    print(json.dumps({name: [on_cpus[name], on_device[name]] for name in jobs}))


def _on_cpus(jobs: Jobs, processes: int) -> dict[str, float]:
    """They all work at once, since they share the memory's bandwidth, and perhaps cores."""

    def work() -> dict[str, float]:
        os.environ.update(UNDERFOOT_DEVICE="cpu", UNDERFOOT_THREADS="1")
        return _seconds(jobs, together.wait)

    context = multiprocessing.get_context("fork")
    together, results = context.Barrier(processes, timeout=devices.TRIAL_S), context.SimpleQueue()
    workers = [context.Process(target=lambda: results.put(work())) for _ in range(processes)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
        if worker.exitcode:
            raise RuntimeError(f"a CPU process stopped with status {worker.exitcode}")
    each = [results.get() for _ in workers]
    return {name: 1 / sum(1 / seconds[name] for seconds in each) for name in jobs}


def _seconds(jobs: Jobs, wait_for_the_others: Callable[[], object] = lambda: None) -> dict[str, float]:
    seconds = {}
    for name, job in jobs.items():
        job()  # The first loads the model, and lets cuDNN plan.
        wait_for_the_others()
        started, count = time.perf_counter(), 0
        while not count or time.perf_counter() - started < LEAST_S:
            job()
            count += 1
        seconds[name] = (time.perf_counter() - started) / count
    return seconds


def _search_line(path: Path) -> None:
    with open_lines([path]) as opened:
        describe_line(opened.lines[0], [DETECTORS[DETECTOR]], Setup())


def _search_photo(path: Path) -> None:
    with open_flight([path]) as flight:
        if not describe_flight(flight)["photos"]:
            raise RuntimeError(flight.failures)


def _write_line(path: Path) -> None:
    recording = simulate(SCENES[DETECTOR](np.random.default_rng(0), STRETCH_M, RIG))
    stretch = as_recorded(recording, 0)
    stretches = (stretch[:: (-1) ** index] for index in range(STRETCHES))
    write_dzt(path, stretches, RIG.setup(recording.sample_interval_ns))


def _write_photo(path: Path) -> None:
    rng, (width, height) = np.random.default_rng(0), PHOTO_PX
    grass = np.array([72, 98, 36], np.uint8) + rng.integers(0, 40, (height, width, 1), np.uint8)
    draw_hazard(grass, (width / 2, height / 2), width / 40, "piping", rng)
    pose = Pose(0.5, 0.5, height_m=HEIGHT_M, yaw_deg=0, pitch_deg=-90)
    write_photo(path, Image.fromarray(grass), pose, FOCAL_35MM, datetime(2026, 1, 1))
