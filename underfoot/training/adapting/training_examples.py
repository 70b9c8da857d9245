"""What reviewers have said of one line or photo, in its own traces and samples, or pixels.

Ground is known only inside a box that has a verdict, and along a stretch that was checked. The rest is unknown, and so
is neither taught nor counted.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Protocol

import numpy as np

from underfoot.arrays import BoolArray, FloatArray
from underfoot.detectors.catalogue import Entry

Box = tuple[float, float, float, float]
MARGIN_PX = 4  # of a picture; a rejection reaches this far past its box, and doubt twice as far


class Subset(StrEnum):
    TRAIN = "train"
    TUNE = "val"  # sets the threshold
    JUDGE = "test"


@dataclass(frozen=True)
class Judged:
    label: str
    box: Box  # as the network would draw it
    is_there: bool | None  # None if nobody has said
    part: Subset
    was_wrong: bool = False  # a reviewer had to reject, add or correct it


@dataclass(frozen=True)
class Stretch:
    """A checked stretch: from top to bottom, there is nothing here but what is marked."""

    first: float
    last: float
    part: Subset
    length_m: float = 0.0  # 0 on a photo, or where the spacing is unknown


@dataclass(frozen=True)
class Guess:
    label: str
    box: Box
    margin: float  # its score less the model's threshold


@dataclass(frozen=True, eq=False)
class Crop:
    """A piece of a line or a photo as the network sees it, round one thing that can be learned from."""

    pixels: np.ndarray  # (channels, rows, columns)
    known: BoolArray  # (rows, columns)
    targets: FloatArray  # (targets, 5): class and box
    anchor: tuple[float, float]  # column and row of that thing; NaN where any will do
    was_wrong: bool


class ExampleSource(Protocol):
    """A line or a photo. Either method raises InputError if the file can no longer be read."""

    @property
    def name(self) -> str: ...

    def crops(self, example: "TrainingExample", detector: Entry, most: int | None) -> Iterator[Crop]: ...

    def guesses(self, example: "TrainingExample", detector: Entry, below: float) -> list[Guess]:
        """At least those on known ground, down to `below` under the model's threshold."""


@dataclass(frozen=True, eq=False)
class TrainingExample:
    source: ExampleSource
    marks: tuple[Judged, ...]
    checked: tuple[Stretch, ...] = ()
    is_simulated: bool = False

    @property
    def judged(self) -> list[Judged]:
        return [mark for mark in self.marks if mark.is_there is not None]

    def only(self, part: Subset) -> "TrainingExample":
        """The example for one subset. What belongs to the others becomes unknown."""
        marks = tuple(mark if mark.part == part else replace(mark, is_there=None) for mark in self.marks)
        return replace(self, marks=marks, checked=tuple(one for one in self.checked if one.part == part))


def of_subset(examples: Sequence[TrainingExample], part: Subset) -> list[TrainingExample]:
    return [own for example in examples if (own := example.only(part)).judged or own.checked]


def spans_taught(examples: Sequence[TrainingExample]) -> dict[str, list[tuple[float, float]]]:
    """By source, the stretches of known ground that are used in training and not in judging."""
    return {
        example.source.name: [
            *((mark.box[0], mark.box[2]) for mark in example.judged if mark.part != Subset.JUDGE),
            *((one.first, one.last) for one in example.checked if one.part != Subset.JUDGE),
        ]
        for example in examples
    }


def untaught(example: TrainingExample, taught: Mapping[str, Sequence[Sequence[float]]]) -> TrainingExample:
    """An example less what a model was trained on, which cannot judge it, even if the split has since moved."""
    first, last = np.array(taught.get(example.source.name, ()), float).reshape(-1, 2).T

    def was_taught(start: float, end: float) -> bool:
        return bool((np.minimum(end, last) - np.maximum(start, first) > (end - start) / 2).any())

    marks = tuple(replace(mark, is_there=None) if was_taught(*mark.box[::2]) else mark for mark in example.marks)
    checked = tuple(one for one in example.checked if not was_taught(one.first, one.last))
    return replace(example, marks=marks, checked=checked)


def sizes(examples: Sequence[TrainingExample]) -> dict[str, float]:
    verdicts = [mark.is_there for example in examples for mark in example.judged]
    return {
        "confirmed": verdicts.count(True),
        "rejected": verdicts.count(False),
        "checked": sum(len(example.checked) for example in examples),
        "checked_m": round(sum(one.length_m for example in examples for one in example.checked), 1),
    }


def cut(
    example: TrainingExample,
    labels: Sequence[str],
    pixels: np.ndarray,
    boxes: FloatArray,
    checked: FloatArray,
    anchor: tuple[float, float],
    was_wrong: bool,
) -> Crop:
    """`boxes`, (marks, 4), and `checked`, (stretches, 2), are the example's own in the coordinates of `pixels`."""
    known = np.zeros(pixels.shape[1:], bool)
    for first, last in checked.round().clip(0).astype(int):
        known[:, first:last] = True
    shows = ((boxes[:, 2:] > -2 * MARGIN_PX) & (boxes[:, :2] < np.add(known.shape[::-1], 2 * MARGIN_PX))).all(axis=1)
    shown = [(example.marks[index], boxes[index]) for index in np.flatnonzero(shows)]
    for mark, box in sorted(shown, key=lambda pair: pair[0].is_there is None):  # Doubt is painted last.
        margin = {True: 0, False: MARGIN_PX, None: 2 * MARGIN_PX}[mark.is_there]
        left, top, right, bottom = (box + margin * np.array([-1, -1, 1, 1])).round().clip(0).astype(int)
        known[top:bottom, left:right] = mark.is_there is not None
    targets = [[labels.index(mark.label), *box] for mark, box in shown if mark.is_there]
    return Crop(pixels, known, np.array(targets, np.float32).reshape(-1, 5), anchor, was_wrong)
