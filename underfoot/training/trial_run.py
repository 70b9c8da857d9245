"""A program that runs the model in a folder on noise, with bounded memory, and fails if its answers are unusable."""

import resource
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from underfoot.detectors.canvas import TILE_PX
from underfoot.detectors.card import Card
from underfoot.detectors.catalogue import DETECTORS
from underfoot.detectors.photo_judge import KINDS, PhotoJudge, describe_boxes
from underfoot.detectors.runtime import Runtime

MOST_BYTES = 4 << 30


def is_usable(folder: Path) -> bool:
    card, model = Card.load(folder), Runtime(folder)
    shapes = [(2, 96, 128), (2, 256, 1024)] if card.detector in DETECTORS else [(3, TILE_PX, TILE_PX)]
    for shape in shapes:
        canvas = np.random.default_rng(0).random(shape, np.float32)
        ((boxes, scores),) = model.boxes([canvas])
        if boxes.shape[1:] != (4,) or scores.shape != (len(boxes), len(card.labels)):
            return False
        if not (np.isfinite(boxes).all() and ((scores >= 0) & (scores <= 1)).all()):
            return False
        if model.has_keypoints and model.keypoints(canvas, boxes[:3], scores[:3, 0])[0].shape != (3, 5, 2):
            return False
    if judge := PhotoJudge.of(folder):
        photo = Image.effect_noise((TILE_PX, TILE_PX), 50).convert("RGB")
        chances = judge.candidates.chances(describe_boxes(photo, np.array([[20.0, 20, 60, 60]])))
        return chances.shape == (1, len(KINDS)) and np.isfinite(chances.sum() + judge.chance_map(photo).sum())
    return True


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    sys.exit(not is_usable(Path(sys.argv[1])))
