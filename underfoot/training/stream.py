"""An endless, seeded stream of training windows: simulated lines over real ground, mixed with real pictures."""

from dataclasses import dataclass, replace

import numpy as np

from underfoot.arrays import FloatArray
from underfoot.detectors.canvas import paint, row_filter
from underfoot.detectors.catalogue import Detector
from underfoot.detectors.finding import POINT_BOX_PERIODS
from underfoot.radar.processing import analytic
from underfoot.radar.spacing import resample
from underfoot.simulation.instrument import DIRECT_ENDS, as_picture, roughen, under_uneven_cover
from underfoot.simulation.rays import simulate
from underfoot.simulation.recording import SAMPLES_PER_PERIOD, Recording
from underfoot.simulation.scenes import SCENES
from underfoot.simulation.scenes.builder import Dice
from underfoot.training.examples import UNSURE, Example, simulated_marks
from underfoot.training.real_variation import ground_piece, laid_in, varied

ROWS, COLUMNS = 192, 256
MOST_MARKS = 48
NO_MARK = -2
REAL_SHARE = 0.4  # of the examples. Real pictures are small, so they fill less of the windows than that.
NARROWEST_POINT = 4.0  # half-width of a hyperbola's box, in columns


@dataclass(frozen=True, eq=False)
class Stream:
    detector: Detector
    seed: int
    labelled: list[list[Example]]  # by source
    healthy: list[Example]
    clutter: list[FloatArray]
    full_wave: list[Recording]

    def __getitem__(self, index: int) -> tuple[FloatArray, FloatArray]:
        """A canvas, (2, ROWS, COLUMNS), and its marks, (MOST_MARKS, 15): class, box, and keypoints or NaN."""
        dice = Dice(np.random.default_rng([self.seed, index]))
        window, marks = np.zeros((2, ROWS, COLUMNS), np.float16), []
        # Small examples are laid side by side, which also teaches what the edge of a line looks like.
        free = [(dice.pick([0, 0, round(dice.between(0, 24))]), 0, COLUMNS)]
        while free:
            left, top, right = free.pop()
            canvas, found = self._render(self._example(dice), dice, right - left, ROWS - top)
            _, rows, columns = canvas.shape
            window[:, top : top + rows, left : left + columns] = canvas
            found[:, 1::2] += left
            found[:, 2::2] += top
            marks.append(found)
            gap = round(dice.between(16, 32))
            free += [(left + columns + gap, top, right)] if right - left - columns - gap > 56 else []
            free += [(left, top + rows + gap, left + columns)] if ROWS - top - rows - gap > 64 else []
        found = np.vstack(marks)
        found = found[np.argsort(found[:, 0] == UNSURE, kind="stable")]  # if there are too many, targets stay
        padded = np.full((MOST_MARKS, 15), NO_MARK, np.float32)
        padded[: len(found)] = found[:MOST_MARKS]
        return window, padded

    def _example(self, dice: Dice) -> Example:
        finds_points = self.detector.finds_points
        if self.labelled and dice.chance(REAL_SHARE):
            return varied(self._real(dice), self.clutter, dice)
        if self.healthy and dice.chance(0.1):
            return varied(dice.pick(self.healthy), self.clutter, dice)
        if self.full_wave and dice.chance(0.25):
            return self._recorded(dice.pick(self.full_wave), dice)
        # With no defect in sight, the gain lifts every look-alike; false alarms are won or lost on such lines.
        healthy = dice.chance(0.12 if finds_points else 0.4)
        example = self._recorded(random_recording(self.detector, dice, healthy=healthy), dice)
        if healthy and self.labelled and dice.chance(0.7 if finds_points else 0.4):
            return laid_in(example, self._real(dice), dice)
        return example

    def _real(self, dice: Dice) -> Example:
        return dice.pick(dice.pick(self.labelled))

    def _recorded(self, recording: Recording, dice: Dice) -> Example:
        rig = recording.rig
        step = self.detector.scale.step_m(rig.frequency_mhz) / rig.spacing_m
        ground = (
            ground_piece(self.clutter, recording.values.shape, dice, step)
            if self.clutter and dice.chance(0.5 if self.labelled else 0.25)
            else None
        )
        is_uneven = not rig.height_m and dice.chance(0.35)
        clean = under_uneven_cover(recording.values, dice, step) if is_uneven else recording.values
        values, visibility = roughen(clean, dice, ground)
        example = Example(values, SAMPLES_PER_PERIOD, step, simulated_marks(recording, self.detector, visibility))
        if dice.chance(0.3 if self.labelled else 0.1):
            return replace(example, values=as_picture(values, dice), direct_phase=dice.between(0, 2 * np.pi))
        direct = analytic(values[:, : 2 * DIRECT_ENDS].mean(axis=0))[:DIRECT_ENDS]
        peak = int(np.abs(direct).argmax())
        # A real direct wave's phase also depends on the shielding, so polarity is evidence and not proof.
        error = dice.between(-1, 1) * dice.pick([0.3, 0.3, 0.6, 0.6, 1.0, np.pi])
        return replace(example, direct_sample=peak, direct_phase=float(np.angle(direct[peak])) + error)

    def _render(self, example: Example, dice: Dice, room: int, height: int) -> tuple[FloatArray, FloatArray]:
        """The example's canvas, at a scale as misjudged as it may be in use, cut to `room` by `height`."""
        scale, (traces, samples) = self.detector.scale, example.values.shape
        misjudged = dice.scaled(0.8, 1.3)
        period, step = example.period * misjudged, example.step * (1 if scale.column_m else misjudged)
        step *= dice.scaled(0.58, 1.7) if example.direct_sample is None else dice.scaled(0.8, 1.25)
        rows = scale.row_samples(samples, period, example.direct_sample)
        if example.direct_sample is None and dice.chance(0.25):  # a picture cropped at the top
            rows = rows[round(dice.between(0, 0.2) * len(rows)) :]
        if dice.chance(0.2):
            rows = rows[: round(dice.between(0.6, 1) * len(rows))]
        rows = rows[max(round(dice.between(0, 1) ** 2 * (len(rows) - height)), 0) :][:height]

        count = min(int((traces - 1) / step) + 1, room + 64)
        pace = np.exp(dice.pick([0, 0, 0.05, 0.15]) * dice.wander(np.arange(count), 30))  # an uneven walk
        along = (np.cumsum(pace) - pace[0]) * step
        along = along[along <= traces - 1]
        along += dice.between(0, traces - 1 - along[-1])
        matrix = row_filter(samples, rows, period, example.direct_phase)
        live = np.ones(len(along), bool)
        if dice.chance(0.04):
            live[dice.rng.integers(len(along), size=3)] = False
        canvas, _ = paint(resample(lambda start, stop: example.values[start:stop] @ matrix, traces, along), scale, live)
        canvas = canvas[:, :, :room]

        marks = np.full((len(example.marks), 15), np.nan)
        for row, mark in zip(marks, example.marks, strict=True):
            row[:5] = mark.kind, *mark.box
            row[5:] = np.nan if mark.keypoints is None else mark.keypoints.ravel()
        beyond = marks[:, 1::2] - marks[:, 1::2].clip(along[0], along[-1])
        marks[:, 1::2] = np.interp(marks[:, 1::2], along, np.arange(len(along))) + beyond / step + 0.5
        marks[:, 2::2] = (marks[:, 2::2] - rows[0]) * scale.rows_per_period / period + 0.5
        return canvas, self._cut(marks, canvas.shape[2], canvas.shape[1])

    def _cut(self, marks: FloatArray, columns: int, rows: int) -> FloatArray:
        """The marks that show on a canvas of this size. One that only partly shows becomes unsure."""
        boxes, limits = marks[:, 1:5], np.array([columns, rows] * 2)
        centres, halves = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2
        inside = boxes.clip(0, limits)
        shown = np.prod(inside[:, 2:] - inside[:, :2], axis=1) / np.prod(2 * halves + 1e-6, axis=1)
        if self.detector.finds_points:
            whole = ((centres > 1) & (centres < limits[:2] - [1, 5])).all(axis=1) & (marks[:, 0] != UNSURE)
            halves[:, 0] = np.maximum(halves[:, 0], NARROWEST_POINT)
            halves[:, 1] = POINT_BOX_PERIODS * self.detector.scale.rows_per_period / 2
            inside[whole] = np.hstack([centres - halves, centres + halves])[whole]
        else:
            whole = (shown > 0.5) | ((inside[:, 2:] - inside[:, :2]) > 30).all(axis=1)
        marks[:, 1:5], marks[~whole, 0] = inside, UNSURE
        return marks[shown > 0]


def random_recording(
    detector: Detector, dice: Dice, length_m: float | None = None, *, healthy: bool = False
) -> Recording:
    scene = SCENES[detector.key](dice.rng, length_m, healthy=healthy)
    return simulate(
        scene,
        beam=dice.scaled(0.5, 12 if detector.finds_points else 5),
        scattering=dice.pick([0, dice.between(0, 1)]),
        bandwidth=dice.between(0.8, 1.15),
        coupling=dice.scaled(0.5, 2),
        tail_periods=dice.pick([np.inf, dice.scaled(0.3, 2)]),
    )
