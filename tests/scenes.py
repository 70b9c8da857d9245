"""Surveys with known detections, for testing what the platform makes of them whatever the models' weights are."""

import hashlib

import numpy as np
import pytest

from underfoot.detectors.detection import Detection
from underfoot.geo.fixes import Fixes
from underfoot.radar.setup import Setup

SAMPLES, INTERVAL_NS, VELOCITY = 128, 0.25, 0.1
# With these entered, an echo at sample n is n * 12.5 mm deep.
ENTERED = {"velocity_m_per_ns": VELOCITY, "time_zero_ns": 0, "antenna_separation_m": 0, "antenna_height_m": 0}
METRES_PER_SAMPLE = INTERVAL_NS * VELOCITY / 2


def body(first_trace, last_trace, label="void", depth_m=0.5, score=0.9):
    sample = depth_m / METRES_PER_SAMPLE
    return Detection(label, score, (first_trace, sample - 2, last_trace, sample + 12), sample)


def point(trace, label="hyperbola", depth_m=0.5, score=0.9):
    sample = depth_m / METRES_PER_SAMPLE
    return Detection(label, score, (trace - 5, sample - 2, trace + 5, sample + 12), sample, (trace, sample))


def starting_at(start, **more):
    return {"kind": "chainage", "start": str(start)} | more


def northwards(from_m, east_m=0.0, step_m=0.1):
    """Fixes along the road of the `road` fixture, for a line of 1001 traces."""
    trace = np.arange(0, 1001, 10.0)
    lat = 52 + (from_m + trace * step_m) / 111_267
    return Fixes(trace, np.full(len(lat), 5 + east_m / 68_678), lat, np.full(len(lat), 1.0))


def write_line(path, traces=1001, spacing_m=0.1, fixes=None, seed=0):
    from underfoot.simulation.writers import write_dzt

    noise = np.random.default_rng(seed).normal(0, 0.05, (traces, SAMPLES))
    write_dzt(path, [noise], Setup(INTERVAL_NS, spacing_m, 400), fixes)
    return path


@pytest.fixture
def planted(work, manager, tmp_path, monkeypatch):
    """Uploads lines of noise and runs them, with the given detections in place of a detector's.

    `detections` is a list for one line, or a dict of lists by file name. A NotAssessed among them is reported as such,
    and a score under 0.5 as possible. Lines of one survey differ, unless `copies` is set.
    """
    from underfoot.analyses import definition
    from underfoot.detectors.card import Card
    from underfoot.detectors.catalogue import DETECTORS
    from underfoot.inspections.intake.uploads import create_survey
    from underfoot.inspections.placing.line_parts import stretch
    from underfoot.pipeline.lines.detection import LineResult
    from underfoot.radar.signal import Signal

    def detect_line(line, detector, *_, part):
        plant.inferences += 1
        there = plant.scene.get(line.name, ())
        found = [one for one in there if isinstance(one, Detection) and one.label in detector.labels]
        found = [one for one in found if part[1] == 1 or int(one.trace) in stretch(line.traces, *part)]
        clear, weak = (tuple(one for one in found if (one.score < 0.5) == is_weak) for is_weak in (False, True))
        return LineResult(clear, tuple(one for one in there if not isinstance(one, Detection)), plant.signal, weak)

    def plant(asset, detections, *, traces=1001, spacing_m=0.1, fixes=None, files=(), copies=False, **options):
        plant.scene = detections if isinstance(detections, dict) else {"line.dzt": detections}
        seeds = {name: 0 if copies else index for index, name in enumerate(plant.scene)}
        lines = [write_line(tmp_path / name, traces, spacing_m, fixes, seed) for name, seed in seeds.items()]
        sides = [side for line in lines for side in tmp_path.glob(f"{line.stem}.[dD][zZ][gG]")]
        survey = create_survey(asset, manager, [*lines, *sides, *files], **{"setup": ENTERED} | options)
        work()
        survey.refresh_from_db()
        return survey

    for key, detector in DETECTORS.items():
        files = {"boxes.onnx": hashlib.sha256(key.encode()).hexdigest()}
        card = Card(key, detector.labels, detector.paper, {}, files, 0.5, detector.antenna_mhz, "any", "none")
        monkeypatch.setitem(vars(detector), "card", card)
    plant.inferences, plant.signal = 0, Signal(10.0)
    monkeypatch.setattr(definition, "detect_line", detect_line)
    return plant


@pytest.fixture
def marks(monkeypatch):
    """In place of the network for photos, takes each white mark for piping."""
    from scipy import ndimage

    from underfoot.detectors.photos import Hazard
    from underfoot.pipeline.photos import scanning as photo_scanning

    def find_marks(image, metres_per_pixel, **_):
        found = ndimage.find_objects(ndimage.label(np.asarray(image)[..., 0] > 128)[0])
        return [Hazard("piping", 0.7, (x.start, y.start, x.stop, y.stop)) for y, x in found]

    monkeypatch.setattr(photo_scanning, "find_hazards", find_marks)
