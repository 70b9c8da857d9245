"""Two models on the same reviewed ground, and whether the difference between them is more than chance."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import numpy as np

from underfoot.arrays import FloatArray
from underfoot.detectors.catalogue import Detector, Entry
from underfoot.detectors.merging import overlap
from underfoot.training.adapting.training_examples import Box, Guess, TrainingExample, sizes

LEAST_OVERLAP = 0.3
CHANCE = 0.05  # of so one-sided a difference between two models that are as good as each other
ENOUGH = 30  # verdicts, below which no difference says nothing
SHIFTS = tuple(round(0.02 * step, 2) for step in range(-12, 9))  # of the threshold
ERRORS_PER_SHIFT = 12  # Moving it by 0.1 must save more than one error.


class Verdict(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    ALIKE = "alike"
    TOO_FEW = "too_few"


@dataclass
class Errors:
    missed: set[tuple[int, int]] = field(default_factory=set)  # an example, and one of its marks
    misnamed: set[tuple[int, int]] = field(default_factory=set)
    false: list[tuple[int, Box]] = field(default_factory=list)
    false_on_checked: int = 0  # where the length is known; on a photo, any

    def __len__(self) -> int:
        return len(self.missed) + len(self.misnamed) + len(self.false)


def guess_all(
    detector: Entry, examples: Sequence[TrainingExample], below: float = 0, report: Callable[[], None] = lambda: None
) -> list[list[Guess]]:
    guesses = []
    for example in examples:
        guesses.append(example.source.guesses(example, detector, below))
        report()
    return guesses


def count_errors(
    detector: Entry, examples: Sequence[TrainingExample], guesses: Sequence[Sequence[Guess]], shift: float = 0
) -> Errors:
    """A guess is false only on a rejected box or on checked ground. Anywhere else, it is not counted."""
    errors = Errors()
    for number, (example, some) in enumerate(zip(examples, guesses, strict=True)):
        boxes = np.array([mark.box for mark in example.marks], float).reshape(-1, 4)
        is_target, is_false, is_unknown = (
            np.array([mark.is_there is truth for mark in example.marks], bool) for truth in (True, False, None)
        )
        left = is_target.copy()
        for guess in sorted((one for one in some if one.margin >= shift - 1e-9), key=lambda one: -one.margin):
            likeness = _likeness(detector, guess.box, boxes)
            middle = (guess.box[0] + guess.box[2]) / 2
            under = next((one for one in example.checked if one.first <= middle <= one.last), None)
            if (likeness * left).any():
                left[best := int((likeness * left).argmax())] = False
                if example.marks[best].label != guess.label:
                    errors.misnamed.add((number, best))
            elif not overlap(np.array([guess.box]), boxes[is_unknown]).any() and (under or likeness[is_false].any()):
                errors.false.append((number, guess.box))
                errors.false_on_checked += bool(under and (under.length_m or not isinstance(detector, Detector)))
        errors.missed |= {(number, int(index)) for index in np.flatnonzero(left)}
    return errors


def best_shift(detector: Entry, examples: Sequence[TrainingExample], guesses: Sequence[Sequence[Guess]]) -> float:
    """How far to move the threshold. Only checked ground can show what a lower one costs."""
    shifts = [shift for shift in SHIFTS if shift >= 0 or any(example.checked for example in examples)]
    return min(
        shifts, key=lambda shift: len(count_errors(detector, examples, guesses, shift)) + ERRORS_PER_SHIFT * abs(shift)
    )


def compare(detector: Entry, examples: Sequence[TrainingExample], current: Errors, candidate: Errors) -> dict[str, Any]:
    """Compare two models by a sign test, on the errors that only one of the two makes."""
    sample = sizes(examples)
    fixed, broken = _only(detector, current, candidate), _only(detector, candidate, current)
    if _by_chance(broken, fixed) <= CHANCE:
        verdict = Verdict.WORSE
    elif not (sample["checked"] and sample["confirmed"]):  # New false alarms, or new misses, would go unseen.
        verdict = Verdict.TOO_FEW
    elif _by_chance(fixed, broken) <= CHANCE:
        verdict = Verdict.BETTER
    else:
        verdict = Verdict.ALIKE if sample["confirmed"] + sample["rejected"] >= ENOUGH else Verdict.TOO_FEW

    def figures(errors: Errors) -> dict[str, Any]:
        is_radar = isinstance(detector, Detector)
        rate, per = ("per_km", sample["checked_m"] / 1000) if is_radar else ("per_photo", sample["checked"])
        return {
            "missed": len(errors.missed),
            "misnamed": len(errors.misnamed),
            "false_alarms": len(errors.false),
            f"false_alarms_{rate}": round(errors.false_on_checked / per, 2) if per else None,
            "errors": len(errors),
        }

    both = {"current": figures(current), "candidate": figures(candidate)}
    return {"verdict": str(verdict), "sample": sample, "fixed": fixed, "broken": broken, **both}


def has_forgotten(current: dict[str, int], candidate: dict[str, int]) -> bool:
    """Whether the candidate is worse on general ground, given `rehearsal.examine` of each."""
    before, after = (figures["missed"] + figures["false_alarms"] for figures in (current, candidate))
    return _by_chance(after, before) <= CHANCE


def _likeness(detector: Entry, box: Box, others: FloatArray) -> FloatArray:
    """Above 0 for each of `others` that shows the same thing."""
    one = np.array(box)
    area = overlap(one[None], others)[0]
    if not isinstance(detector, Detector):
        return area * (area >= LEAST_OVERLAP)
    if detector.finds_points:
        apex = (one[:2] + one[2:]) / 2
        return area * ((others[:, :2] <= apex) & (apex <= others[:, 2:])).all(axis=1)
    flat = np.array([1, 0, 1, 0])  # The bottom of a body is anyone's guess, so only its length must agree.
    length = overlap(one[None] * flat + [0, 0, 0, 1], others * flat + [0, 0, 0, 1])[0]
    return length * (length >= LEAST_OVERLAP) * (area > 0)


def _only(detector: Entry, own: Errors, other: Errors) -> int:
    """How many of a model's errors the other does not make."""
    theirs: dict[int, list[Box]] = {}
    for number, box in other.false:
        theirs.setdefault(number, []).append(box)
    false = sum(
        not _likeness(detector, box, np.array(theirs.get(number, []), float).reshape(-1, 4)).any()
        for number, box in own.false
    )
    return false + len((own.missed | own.misnamed) - other.missed - other.misnamed)


def _by_chance(more: int, fewer: int) -> float:
    """The chance that a fair coin falls one way at least `more` times in `more + fewer`."""
    return sum(math.comb(more + fewer, count) for count in range(fewer + 1)) / 2 ** (more + fewer)
