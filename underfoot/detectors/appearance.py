"""What a candidate looks like to a pretrained network, and a linear judge of that.

The network is DINOv2-small, frozen, with 8-bit weights. It is too slow to search with, but there are few candidates.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import scipy
from safetensors.numpy import load, save

from underfoot.arrays import ByteArray, FloatArray
from underfoot.detectors.card import JUDGE_FILE, Card
from underfoot.detectors.catalogue import WEIGHTS
from underfoot.detectors.onnx_engine import session

NETWORK_FILE = WEIGHTS / "appearance" / "dinov2-small.onnx"
PATCH_PX = 14
PATCH_FEATURES = 384
FEATURES = 2 * PATCH_FEATURES


def describe(pictures: Iterable[ByteArray]) -> FloatArray:
    """(pictures, FEATURES): each RGB picture as a whole, and then its middle half.

    A picture is (rows, columns, 3), in multiples of PATCH_PX. The time grows with its area.
    """
    described = []
    for picture in pictures:  # one at a time, since 8-bit scales are set by the batch
        whole, patches = (output[0] for output in _network().run(None, {"picture": picture[None]}))
        top, left = (count // 4 for count in patches.shape[:2])
        described.append(np.concatenate([whole, patches[top : -top or None, left : -left or None].mean(axis=(0, 1))]))
    return np.reshape(described, (-1, FEATURES))


def describe_patches(picture: ByteArray) -> FloatArray:
    """(rows, columns, PATCH_FEATURES): each patch of one such picture."""
    return _network().run(["patches"], {"picture": picture[None]})[0][0]


@dataclass(frozen=True, eq=False)
class Judge:
    """A logistic regression on the features of candidates."""

    weights: FloatArray  # (features, classes)
    bias: FloatArray

    def chances(self, features: FloatArray) -> FloatArray:
        """(candidates, classes). Each row adds up to 1."""
        return scipy.special.softmax(features @ self.weights + self.bias, axis=1)

    def as_bytes(self) -> bytes:
        return save({name: np.ascontiguousarray(values, np.float32) for name, values in vars(self).items()})


@lru_cache(16)
def judge_of(folder: Path) -> Judge | None:
    """The judge of the model in `folder`, if it has one."""
    card = Card.load(folder)
    return Judge(**load(card.read(folder / JUDGE_FILE))) if JUDGE_FILE in card.files else None


@cache
def _network() -> Any:
    return session(NETWORK_FILE.read_bytes(), has_one_size=True)
