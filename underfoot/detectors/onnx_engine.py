"""A model's ONNX files on the CPU. Each call uses one thread; callers run windows side by side."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from underfoot.arrays import FloatArray
from underfoot.detectors.card import BOXES_FILE, KEYPOINTS_FILE, Card

CROPS_AT_ONCE = 64

Answer = tuple[FloatArray, FloatArray]


class OnnxEngine:
    def __init__(self, folder: Path, card: Card) -> None:
        names = [BOXES_FILE, *card.files.keys() & {KEYPOINTS_FILE}]
        self._sessions = {name: session(card.read(folder / name), "tile_px" in card.network) for name in names}

    def boxes(self, canvases: list[np.ndarray]) -> list[Answer]:
        return [self._run(BOXES_FILE, canvas=canvas) for canvas in canvases]

    def keypoints(self, canvas: FloatArray, boxes: FloatArray) -> Answer:
        batches = np.split(boxes, range(CROPS_AT_ONCE, len(boxes), CROPS_AT_ONCE))
        points, logits = zip(*(self._run(KEYPOINTS_FILE, canvas=canvas, boxes=some) for some in batches), strict=True)
        return np.concatenate(points), np.concatenate(logits)

    def _run(self, name: str, **inputs: np.ndarray) -> Answer:
        feed = {key: values[None].astype(np.float32, copy=False) for key, values in inputs.items()}
        first, second = self._sessions[name].run(None, feed)
        return first[0], second[0]


def session(graph: bytes, has_one_size: bool) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = has_one_size  # a plan is kept for every input size, and lines have many
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
