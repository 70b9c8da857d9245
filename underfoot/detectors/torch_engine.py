"""A model's safetensors on a CUDA GPU, in half precision.

Callers read and prepare windows on their own threads while the GPU works. Those that wait for it share a batch.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import nn

from underfoot.arrays import FloatArray
from underfoot.detectors.card import WEIGHTS_FILE, Card
from underfoot.detectors.networks.stages import Stages
from underfoot.detectors.onnx_engine import CROPS_AT_ONCE, Answer

BATCH_PIXELS = 2**24  # halved each time that the GPU runs out of memory
CROP_PIXELS = 64 * 64
HALF_PRECISION_ON = ("cuda",)

# One thread feeds the GPU, since cuDNN plans each new shape and keeps the plan only for the thread that asked.
_gpu = ThreadPoolExecutor(1, "gpu")


@dataclass(eq=False)
class _Request:
    network: nn.Module
    inputs: tuple[np.ndarray, ...]  # a canvas, and for keypoints its boxes
    answer: Answer | None = None

    @property
    def kind(self) -> tuple[object, ...]:
        """What all the requests of a batch have in common."""
        return self.network, self.inputs[0].shape, self.inputs[0].dtype

    @property
    def pixels(self) -> int:
        canvas, *boxes = self.inputs
        return canvas[0].size + CROP_PIXELS * sum(map(len, boxes))


class TorchEngine:
    def __init__(self, folder: Path, card: Card, device: str) -> None:
        self._stages = _folded(Stages.trained(card, card.read(folder / WEIGHTS_FILE))).to(device)
        self._device, self._is_half, self._batch_pixels = device, device in HALF_PRECISION_ON, BATCH_PIXELS
        if self._is_half:  # once, or each pass would convert them
            for layer in self._stages.modules():
                if isinstance(layer, nn.Conv2d):
                    layer.half()
        self._waiting: list[_Request] = []

    def boxes(self, canvases: list[np.ndarray]) -> list[Answer]:
        return self._ask([_Request(self._stages.boxes, (canvas,)) for canvas in canvases])

    def keypoints(self, canvas: FloatArray, boxes: FloatArray) -> Answer:
        assert self._stages.keypoints
        sets = np.resize(boxes, (-(-len(boxes) // CROPS_AT_ONCE), CROPS_AT_ONCE, 4))  # filled up by repeating
        points, logits = zip(
            *self._ask([_Request(self._stages.keypoints, (canvas, some)) for some in sets]), strict=True
        )
        return np.concatenate(points)[: len(boxes)], np.concatenate(logits)[: len(boxes)]

    def _ask(self, requests: list[_Request]) -> list[Answer]:
        self._waiting.extend(requests)
        return _gpu.submit(self._answer_all, requests).result()

    def _answer_all(self, requests: list[_Request]) -> list[Answer]:
        try:
            return list(map(self._answer, requests))
        finally:
            for request in requests:
                self._waiting.remove(request)

    def _answer(self, request: _Request) -> Answer:
        """Answer a request. Unless it has been in a batch already, it shares one with others of its kind that wait."""
        while request.answer is None:
            alike = [one for one in self._waiting.copy() if one.answer is None and one.kind == request.kind]
            # Batches are powers of two, filled up by repeating, so that few shapes are ever met.
            most = max(self._batch_pixels // request.pixels, 1)
            size = 1 << min(most.bit_length() - 1, (len(alike) - 1).bit_length())
            try:
                self._run(alike[:size], size)
            except torch.OutOfMemoryError:
                if size == 1:
                    raise
                self._batch_pixels = size // 2 * request.pixels
        return request.answer

    def _run(self, batch: list[_Request], size: int) -> None:
        with torch.no_grad(), torch.autocast(self._device, torch.float16, enabled=self._is_half):
            sent = [[torch.from_numpy(values).to(self._device) for values in one.inputs] for one in batch]
            inputs = [torch.stack(part).float() for part in zip(*sent, *sent[: size - len(batch)], strict=True)]
            firsts, seconds = (part[: len(batch)].cpu().numpy() for part in batch[0].network(*inputs))
        for one, first, second in zip(batch, firsts, seconds, strict=True):
            one.answer = first, second


def _folded(stages: Stages) -> Stages:
    """The network with each normalisation folded into the convolution before it, as the ONNX files have it."""
    for block in list(stages.modules()):
        if hasattr(block, "forward_fuse") and isinstance(getattr(block, "bn", None), nn.BatchNorm2d):
            block.conv = nn.utils.fuse_conv_bn_eval(block.get_submodule("conv"), block.get_submodule("bn"))  # type: ignore[type-var, arg-type]
            block.bn = nn.Identity()
    return stages
