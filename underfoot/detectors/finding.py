"""From one canvas to the targets on it."""

from dataclasses import dataclass, replace

import numpy as np

from underfoot.arrays import FloatArray
from underfoot.detectors.catalogue import Detector
from underfoot.detectors.merging import Boxes, groups, merge, overlap
from underfoot.detectors.runtime import Runtime, runtime

BODY_HEADROOM_PERIODS = 0.5  # a body's box starts this far above the echo from its top
SECOND_LOOK_COLUMNS = 112  # on each side of a body
SURE_BODY = 0.9  # of simulated bodies that score so well, a second look would drop one in 300
POINT_BOX_PERIODS = 2.5  # the height of a hyperbola's box, which is centred on its apex


@dataclass(frozen=True, eq=False)
class Found:
    boxes: Boxes
    keypoints: FloatArray  # (boxes, 5, 2), or (boxes, 0, 2) from a detector that sets none

    def shifted(self, columns: int) -> "Found":
        step = np.array([columns, 0])
        return Found(replace(self.boxes, corners=self.boxes.corners + np.tile(step, 2)), self.keypoints + step)


def find(canvas: FloatArray, detector: Detector, lowest_score: float) -> Found:
    model, period = runtime(detector.model_folder), detector.scale.rows_per_period
    ((corners, class_scores),) = model.boxes([canvas])
    scores = _of_any_class(class_scores)
    # A second look can raise a score, so it is given weaker boxes than will be kept.
    likely = scores >= max(lowest_score * (0.25 if model.has_keypoints else 1 if detector.finds_points else 0.7), 0.03)
    boxes = Boxes(corners[likely], scores[likely], class_scores[likely].argmax(axis=1))
    boxes = merge(boxes, points=detector.finds_points, period=period)
    if model.has_keypoints:
        boxes = boxes[boxes.scores >= lowest_score**2]  # even a perfect second score would not save the rest
    keypoints: FloatArray = np.zeros((len(boxes), 0, 2))
    if not detector.finds_points and (doubtful := boxes.scores < SURE_BODY).any():
        again = _looked_at_again(canvas, boxes[doubtful], model)
        boxes.corners[doubtful], boxes.scores[doubtful] = again.corners, again.scores
        boxes.classes[doubtful] = again.classes
    if model.has_keypoints and len(boxes):
        keypoints, second_scores = model.keypoints(canvas, boxes.corners, boxes.scores)
        centred = boxes.corners + np.tile(keypoints[:, 0] - boxes.centres, 2)
        boxes = Boxes(centred, np.sqrt(boxes.scores * second_scores), boxes.classes)
        best = np.array([group[0] for group in groups(boxes, points=True, period=period)])
        boxes, keypoints = boxes[best], keypoints[best]
    size = np.array(canvas.shape[:0:-1])
    kept = (boxes.scores >= lowest_score) & ((boxes.centres > -2) & (boxes.centres < size + 2)).all(axis=1)
    return Found(boxes[kept], keypoints[kept])


def _looked_at_again(canvas: FloatArray, boxes: Boxes, model: Runtime) -> Boxes:
    """Each body judged again on a crop centred on it, and in its mirror.

    This steadies its ends, and many a chance alarm does not survive it.
    """
    firsts = np.maximum(boxes.corners[:, 0].round().astype(int) - SECOND_LOOK_COLUMNS, 0)
    stops = boxes.corners[:, 2].round().astype(int) + SECOND_LOOK_COLUMNS
    crops = [canvas[:, :, first:stop] for first, stop in zip(firsts, stops, strict=True)]
    looks = model.boxes([view for crop in crops for view in (crop, crop[:, :, ::-1])])
    corners, scores = [], []
    for index, (guesses, class_scores) in enumerate(looks):
        body, mirrored = divmod(index, 2)
        box, first, crop = boxes.corners[body], firsts[body], crops[body]
        across = (crop.shape[2] - guesses[:, [2, 0]] if mirrored else guesses[:, [0, 2]]) + first
        guesses = np.stack([across[:, 0], guesses[:, 1], across[:, 1], guesses[:, 3]], axis=1)
        class_scores = class_scores * (overlap(box[None], guesses)[0] > 0.4)[:, None]
        weights = _of_any_class(class_scores) ** 4
        corners.append((weights @ guesses + 1e-6 * box) / (weights.sum() + 1e-6))
        scores.append(class_scores[weights.argmax()])
    mean_corners, mean_scores = (np.reshape(values, (len(boxes), 2, -1)).mean(axis=1) for values in (corners, scores))
    return Boxes(mean_corners, _of_any_class(mean_scores), mean_scores.argmax(axis=1))


def _of_any_class(class_scores: FloatArray) -> FloatArray:
    """The score for any class: what may be a void or may be loosening is surely a defect."""
    return np.minimum(class_scores.sum(axis=1), 1)
