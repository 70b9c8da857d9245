"""The second opinion on a photo: linear judges of what the pretrained network of `appearance` sees in it."""

from base64 import b64decode, b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy
from PIL import Image

from underfoot.arrays import ByteArray, FloatArray
from underfoot.detectors.appearance import PATCH_FEATURES, PATCH_PX, Judge, describe_patches, judge_of
from underfoot.detectors.merging import Boxes

# What a candidate may be. The hazards come first, in the order of the detector's labels: real ones, then painted ones.
KINDS = ("piping", "leakage", "painted piping", "painted leakage", "ground", "laid-in ground")
HAZARD_KINDS = 4
PATCH_KINDS = ("ground", "piping", "leakage")
CLOSE_CROP, WIDE_CROP = (1.1, 5), (2.0, 8)  # each one's side: in the candidate's longer sides, and in patches
STAND_INS = [0, 1, 2, 0, 1, 2, 2]  # at a glance, the ring of the close crop that stands for each ring of the two
WHOLE_PATCHES = 19  # along a photo that is seen whole
NETWORK_WEIGHT = 0.7  # against the judge, since the network knows little but the few hazards that it was shown
OUTLINE_SHARE = 0.55  # of its peak, down to which a hazard reaches
OUTLINE_LOG_ODDS = 0.6  # brings a peak of 0.45 to the threshold


@dataclass(frozen=True)
class PhotoJudge:
    candidates: Judge  # from the features of `describe_boxes`, to KINDS
    patches: Judge  # from one patch of a photo that is seen whole, to PATCH_KINDS

    @classmethod
    def of(cls, folder: Path) -> "PhotoJudge | None":
        if not (both := judge_of(folder)):
            return None
        rows, columns = -PATCH_FEATURES, -len(PATCH_KINDS)
        return cls(
            Judge(both.weights[:rows, :columns], both.bias[:columns]),
            Judge(both.weights[rows:, columns:], both.bias[columns:]),
        )

    def as_one(self) -> Judge:
        """The two side by side, as a model stores them."""
        parts = self.candidates, self.patches
        return Judge(
            scipy.linalg.block_diag(*(one.weights for one in parts)), np.concatenate([one.bias for one in parts])
        )

    def chance_map(self, photo: Image.Image) -> FloatArray:
        """(rows, columns, labels): the chance of each hazard on each patch, from the photo and its mirror image."""
        as_it_is, mirrored = (
            self.patches.chances(patches.reshape(-1, PATCH_FEATURES)).reshape(*patches.shape[:2], -1)[..., 1:]
            for patches in map(describe_whole, (photo, photo.transpose(Image.Transpose.FLIP_LEFT_RIGHT)))
        )
        return scipy.ndimage.gaussian_filter((as_it_is + mirrored[:, ::-1]) / 2, (0.7, 0.7, 0))


def judged(judge: Judge, found: Boxes, features: FloatArray) -> Boxes:
    """The network's candidates, each with the score and the label that the two give it together."""
    by_label = judge.chances(features)[:, :HAZARD_KINDS].reshape(-1, 2, HAZARD_KINDS // 2).sum(axis=1)
    chances = by_label.sum(axis=1)
    votes = by_label / (chances[:, None] + 1e-12)
    votes[np.arange(len(found)), found.classes] += NETWORK_WEIGHT * found.scores
    return Boxes(found.corners, together(chances, found.scores), votes.argmax(axis=1))


def at_a_glance(judge: Judge, found: Boxes, close: FloatArray) -> FloatArray:
    """Roughly the scores that `judged` would give, from the features of the close crops alone."""
    rings = np.hsplit(close, max(STAND_INS) + 1)
    return judged(judge, found, np.hstack([rings[at] for at in STAND_INS])).scores


def together(chances: FloatArray, scores: FloatArray) -> FloatArray:
    """One score, from the judge's chances and the network's scores."""
    return _with_log_odds(chances, NETWORK_WEIGHT * scipy.special.logit(scores.clip(1e-3, 0.999)))


def _with_log_odds(chances: FloatArray, added: FloatArray | float) -> FloatArray:
    return scipy.special.expit(scipy.special.logit(chances.clip(1e-6, 1 - 1e-6)) + added)


def outlined(chances: FloatArray, size: tuple[int, int]) -> Boxes:
    """The box round the chief hazard of a `chance_map`, in the pixels of a photo of that width and height."""
    hazard = chances.sum(axis=2)
    areas, _ = scipy.ndimage.label(hazard >= OUTLINE_SHARE * hazard.max())
    inside = areas == np.bincount(areas.ravel(), hazard.ravel())[1:].argmax() + 1
    ((rows, columns),) = scipy.ndimage.find_objects(inside.astype(int))
    corners = np.array([[columns.start, rows.start, columns.stop, rows.stop]]) * np.tile(
        np.divide(size, hazard.shape[::-1]), 2
    )
    score = _with_log_odds(hazard[inside].max(keepdims=True), OUTLINE_LOG_ODDS)
    return Boxes(corners, score, chances[inside].sum(axis=0).argmax(keepdims=True))


def peaks_in(chances: FloatArray, size: tuple[int, int], corners: FloatArray) -> FloatArray:
    """The highest chance of a hazard on the patches that each box touches."""
    hazard = chances.sum(axis=2)
    cells = (corners * np.tile(np.divide(hazard.shape[::-1], size), 2)).astype(int)
    return np.array([hazard[top : bottom + 1, left : right + 1].max(initial=0) for left, top, right, bottom in cells])


def describe_whole(photo: Image.Image) -> FloatArray:
    """(rows, columns, PATCH_FEATURES)."""
    columns, rows = (max(round(WHOLE_PATCHES * side / max(photo.size)), 1) * PATCH_PX for side in photo.size)
    return describe_patches(np.asarray(photo.resize((columns, rows), Image.Resampling.BICUBIC, reducing_gap=3)))


def describe_boxes(photo: Image.Image, corners: FloatArray) -> FloatArray:
    """(boxes, features): those of the close crop round a box, and then of the wide one."""
    return np.hstack([describe_crops(photo, corners, crop) for crop in (CLOSE_CROP, WIDE_CROP)])


def describe_crops(photo: Image.Image, corners: FloatArray, crop: tuple[float, int]) -> FloatArray:
    """(boxes, features): the mean of each ring of patches in that crop round a box, innermost first."""
    described = np.zeros((len(corners), (crop[1] + 1) // 2 * PATCH_FEATURES), np.float32)
    for rings, box in zip(described, corners, strict=True):
        rings[:] = np.concatenate(_rings(describe_patches(_crop(photo, box, *crop))))
    return described


def appearance_of(features: FloatArray) -> str:
    """What one box looks like, without its surroundings, short enough to store: 8-bit numbers in base 64."""
    middle = features[: 2 * PATCH_FEATURES].reshape(2, -1).mean(axis=0)
    return b64encode((middle * 127 / np.abs(middle).max()).round().astype(np.int8).tobytes()).decode()


def directions(appearances: Sequence[str]) -> FloatArray:
    """Unit vectors, whose products are likenesses from -1 to 1."""
    stored = np.frombuffer(b"".join(map(b64decode, appearances)), np.int8).reshape(-1, PATCH_FEATURES)
    return (vectors := stored.astype(np.float32)) / np.linalg.norm(vectors, axis=1, keepdims=True)


def _rings(patches: FloatArray) -> list[FloatArray]:
    steps = np.abs(np.arange(len(patches)) - (len(patches) - 1) / 2).astype(int)
    ring = np.maximum.outer(steps, steps)
    return [patches[ring == step].mean(axis=0) for step in range(steps[0] + 1)]


def _crop(photo: Image.Image, box: FloatArray, sides: float, patches: int) -> ByteArray:
    """A square round the box. Beyond the photo's edge it is mirrored."""
    side_px, reach = patches * PATCH_PX, sides * (box[2:] - box[:2]).max() / 2
    wanted = np.tile((box[:2] + box[2:]) / 2, 2) + reach * np.array([-1, -1, 1, 1])
    shown = wanted.clip(0, photo.size * 2)
    place = ((shown - np.tile(wanted[:2], 2)) * side_px / 2 / reach).round().astype(int)
    piece = photo.resize(tuple(np.maximum(place[2:] - place[:2], 1)), Image.Resampling.BICUBIC, tuple(shown))
    before = place[1::-1]
    after = (side_px - before - piece.size[::-1]).clip(0)
    return np.pad(np.asarray(piece), [*zip(before, after, strict=True), (0, 0)], "symmetric")[:side_px, :side_px].copy()
