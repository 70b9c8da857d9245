"""Lines to judge a model on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from underfoot.detectors.catalogue import Detector
from underfoot.radar.radargram import Radargram
from underfoot.simulation.instrument import roughen
from underfoot.simulation.recording import Recording
from underfoot.simulation.scenes.builder import Dice
from underfoot.simulation.surveys import as_recorded
from underfoot.training.examples import UNSURE, Mark, simulated_marks
from underfoot.training.folders import BODIES, Picture
from underfoot.training.stream import random_recording

EVALUATION_SEED = 2**32  # beyond any seed of a training run
HEALTHY_LINE_M = {"mud_pumping": 250, "road_voids": 125, "grounding_lines": 25, "hyperbola": 10}


@dataclass(frozen=True, eq=False)
class Case:
    line: Radargram
    marks: tuple[Mark, ...]
    exact: bool  # simulated answers, as against boxes that people drew
    unlabelled_below: float = np.inf
    holds_target: bool | None = None  # for a picture with a class and no box

    @property
    def length_km(self) -> float:
        return (self.line.setup.trace_spacing_m or 0) * (self.line.traces - 1) / 1000


def picture_cases(pictures: list[Picture], detector: Detector) -> Iterator[Case]:
    for picture in pictures:
        if picture.kind is not None:
            if not (detector.finds_points and picture.kind in BODIES):
                yield Case(picture.line, (), False, holds_target=picture.kind in detector.labels)
            continue
        marks = [
            Mark(detector.labels.index(label) if label in detector.labels else UNSURE, tuple(box))
            for box, label in zip(picture.boxes, picture.labels, strict=True)
            if label in detector.labels or detector.finds_points  # a cavity, too, makes hyperbolas
        ]
        yield Case(picture.line, tuple(marks), False, picture.unlabelled_below)


def simulated_cases(detector: Detector, count: int, seed: int) -> Iterator[Case]:
    for index in range(count):
        dice = Dice(np.random.default_rng([EVALUATION_SEED + seed, index]))
        yield _rough_case(random_recording(detector, dice), detector, dice)


def healthy_cases(detector: Detector, length_km: float, seed: int) -> Iterator[Case]:
    """Ground that holds only look-alikes; each line has its own ground, antenna and instrument faults."""
    length_m = HEALTHY_LINE_M[detector.key]
    for index in range(round(1000 * length_km / length_m)):
        dice = Dice(np.random.default_rng([EVALUATION_SEED + seed, index, 1]))
        yield _rough_case(random_recording(detector, dice, length_m, healthy=True), detector, dice)


def full_wave_cases(folder: Path, detector: Detector) -> Iterator[Case]:
    for path in sorted(folder.glob("*.npz")):
        recording = Recording.load(path)
        line = replace(recording, values=as_recorded(recording, 0)).radargram(path.name)
        yield Case(line, simulated_marks(recording, detector), True)


def _rough_case(recording: Recording, detector: Detector, dice: Dice) -> Case:
    values, visibility = roughen(recording.values, dice)
    # Every body counts, however faint: to a user, a miss is a miss.
    marks = simulated_marks(recording, detector, visibility if detector.finds_points else None)
    return Case(replace(recording, values=values).radargram(), marks, True)
