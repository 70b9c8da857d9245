"""A trained model, ready to run on this process's device. It may be called from many threads at once."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Protocol

import numpy as np

from underfoot.arrays import FloatArray
from underfoot.detectors import devices
from underfoot.detectors.card import KEYPOINTS_FILE, Card
from underfoot.detectors.onnx_engine import Answer, OnnxEngine

LARGEST_STRIDE = 32
MIRRORED = [0, 2, 1, 4, 3]  # the keypoints' order in a mirror
MOST_DISAGREEMENT = 0.25  # in pixels or logits. Half precision gives under a tenth of this.
SURE = 0.8  # a box that both stages score so well needs no look in the mirror


class Engine(Protocol):
    """The networks themselves. All that comes before and after them is the same on every device."""

    def boxes(self, canvases: list[np.ndarray]) -> list[Answer]: ...

    def keypoints(self, canvas: FloatArray, boxes: FloatArray) -> Answer: ...


class Runtime:
    def __init__(self, folder: Path, device: str = "cpu") -> None:
        card = Card.load(folder)
        self.has_keypoints = KEYPOINTS_FILE in card.files
        self._engine: Engine
        if device == "cpu":
            self._engine = OnnxEngine(folder, card)
        else:
            from underfoot.detectors.torch_engine import TorchEngine

            self._engine = TorchEngine(folder, card, device.removeprefix("torch-"))
            if (apart := _disagreement(self._engine, OnnxEngine(folder, card), card)) > MOST_DISAGREEMENT:
                raise RuntimeError(f"The model {card.name} answers otherwise on {device} than on the CPU ({apart:.2f})")

    def boxes(self, canvases: Iterable[np.ndarray]) -> list[Answer]:
        """For each canvas, (channels, rows, columns): every cell's box, (cells, 4), and scores, (cells, classes).

        A radar model takes any size, and the photo model tiles.
        """
        return self._engine.boxes(list(map(_padded, canvases)))

    def keypoints(self, canvas: FloatArray, boxes: FloatArray, scores: FloatArray) -> Answer:
        """Five keypoints, (boxes, 5, 2), and a second score for each of `boxes`, whose first were `scores`."""
        canvas, boxes = _padded(canvas), boxes.astype(np.float32)
        points, logits = self._engine.keypoints(canvas, boxes)
        if (doubtful := np.minimum(scores, _sigmoid(logits)) < SURE).any():
            mirror_points, mirror_logits = self._engine.keypoints(canvas, boxes[doubtful][:, [2, 1, 0, 3]])
            points[doubtful] = (points[doubtful] + mirror_points[:, MIRRORED]) / 2
            logits[doubtful] = (logits[doubtful] + mirror_logits) / 2
        return points, _sigmoid(logits)


_loaded, _loading = lru_cache(16)(Runtime), Lock()


def runtime(folder: Path) -> Runtime:
    with _loading:
        return _loaded(folder, devices.device())


def _disagreement(engine: Engine, reference: Engine, card: Card) -> float:
    """The greatest mean difference of any output, on noise. Weights that are not the ONNX file's would show here."""
    rng, side = np.random.default_rng(0), card.network.get("tile_px")
    canvas = rng.integers(0, 256, (3, side, side), np.uint8) if side else rng.standard_normal((2, 96, 256), np.float32)

    def outputs(one: Engine) -> list[FloatArray]:
        ((boxes, scores),) = one.boxes([canvas])
        spots = np.arange(20, 220, 25, dtype=np.float32)[:, None] * [1, 0.3, 1, 0.3] + [0, 0, 24, 20]
        second = one.keypoints(canvas, spots.astype(np.float32)) if KEYPOINTS_FILE in card.files else ()
        return [boxes, np.log(scores + 1e-5), *second]

    pairs = zip(outputs(engine), outputs(reference), strict=True)
    return max(float(np.nan_to_num(np.abs(ours - theirs), nan=np.inf).mean()) for ours, theirs in pairs)


def _padded(canvas: np.ndarray) -> np.ndarray:
    rows, columns = (-size % LARGEST_STRIDE for size in canvas.shape[1:])
    return np.pad(canvas, [(0, 0), (0, rows), (0, columns)]) if rows or columns else np.ascontiguousarray(canvas)


def _sigmoid(logits: FloatArray) -> FloatArray:
    return (1 + np.tanh(logits / 2)) / 2
