"""Many guesses at one target become one."""

from dataclasses import dataclass

import numpy as np

from underfoot.arrays import BoolArray, FloatArray, IntArray

RING_PERIODS = 2.2  # an apex this close under another is its ringing, or the underside of the same pipe

_Shape = tuple[float, float, float, float]  # a box's centre, width and height


@dataclass(frozen=True, eq=False)
class Boxes:
    corners: FloatArray  # (boxes, 4): x0, y0, x1, y1
    scores: FloatArray
    classes: IntArray

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, which: IntArray | BoolArray) -> "Boxes":
        return Boxes(self.corners[which], self.scores[which], self.classes[which])

    @property
    def centres(self) -> FloatArray:
        return (self.corners[:, :2] + self.corners[:, 2:]) / 2

    @property
    def sizes(self) -> FloatArray:
        return self.corners[:, 2:] - self.corners[:, :2]


def groups(boxes: Boxes, *, points: bool, period: float) -> list[IntArray]:
    """Indices of the boxes that show one target, best first. `period` is in the unit of the boxes' heights."""
    order = np.argsort(boxes.centres[:, 0], kind="stable")
    (x, y), (width, height) = boxes.centres[order].T, boxes.sizes[order].T
    reach = 0.4 * width if points else (width + width.max(initial=0)) / 2
    firsts, stops = np.searchsorted(x, x - reach - 1).tolist(), np.searchsorted(x, x + reach + 1).tolist()
    # Plain numbers, since a box has too few neighbours to repay a call to numpy.
    free: list[_Shape | None] = list(zip(x.tolist(), y.tolist(), width.tolist(), height.tolist(), strict=True))
    is_same, found = _one_point if points else _one_body, list[IntArray]()
    for best in np.argsort(-boxes.scores[order], kind="stable").tolist():
        if shape := free[best]:
            free[best] = None
            near = range(firsts[best], stops[best])
            members = [index for index in near if (other := free[index]) and is_same(shape, other, period)]
            for index in members:
                free[index] = None
            found.append(order[[best, *members]])
    return found


def _one_point(best: _Shape, other: _Shape, period: float) -> bool:
    (x, y, width, _), (other_x, other_y, other_width, _) = best, other
    return abs(other_y - y) < RING_PERIODS * period and abs(other_x - x) < 0.2 * (min(other_width, width) + width)


def _one_body(best: _Shape, other: _Shape, period: float) -> bool:
    """Whether two boxes are one body. What lies under a body is its own ringing, unless it lies well clear."""
    (x, y, width, height), (other_x, other_y, other_width, other_height) = best, other
    shared_width, gap = (width + other_width) / 2 - abs(other_x - x), abs(other_y - y) - (height + other_height) / 2
    return shared_width > 0.4 * min(width, other_width) and gap < period


def merge(boxes: Boxes, *, points: bool, period: float) -> Boxes:
    """One box for each target: the weighted mean of those that agree with its best, at the best score."""
    if not (found := groups(boxes, points=points, period=period)):
        return boxes
    counts = [len(group) for group in found]
    members, starts = boxes[np.concatenate(found)], np.cumsum([0, *counts[:-1]])
    best = members[starts]
    weights = members.scores.astype(float) ** 2
    weights *= _overlap(np.repeat(best.corners, counts, axis=0), members.corners) > 0.45
    weights[starts] += 1e-9
    corners = np.add.reduceat(weights[:, None] * members.corners, starts) / np.add.reduceat(weights, starts)[:, None]
    return Boxes(corners, best.scores, best.classes)


def overlap(first: FloatArray, second: FloatArray) -> FloatArray:
    """Intersection over union, (first, second), of boxes given by their corners."""
    return _overlap(first[:, None], second[None])


def _overlap(a: FloatArray, b: FloatArray) -> FloatArray:
    shared = np.prod(np.maximum(np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2]), 0), axis=-1)
    areas = np.prod(a[..., 2:] - a[..., :2], axis=-1) + np.prod(b[..., 2:] - b[..., :2], axis=-1)
    return shared / np.maximum(areas - shared, 1e-9)
