"""A trained model as files: ONNX to run, safetensors to train on from, and a card. Weights are stored as float16."""

import hashlib
import warnings
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from safetensors.torch import save_file
from torch import Tensor, nn
from ultralytics.nn.modules import C2f

from underfoot.detectors.canvas import TILE_PX
from underfoot.detectors.card import BOXES_FILE, KEYPOINTS_FILE, WEIGHTS_FILE, Card
from underfoot.detectors.catalogue import CATALOGUE, Detector
from underfoot.detectors.networks.stages import Stages
from underfoot.detectors.photos import METRES_PER_PIXEL
from underfoot.training.models import Model
from underfoot.training.recipe import Recipe
from underfoot.training.streamlining import streamline

UNTUNED_THRESHOLD = 0.5


def export(model: Model, recipe: Recipe, folder: Path, command: str, training: dict[str, Any]) -> Card:
    detector = CATALOGUE[recipe.detector]
    model = model.to("cpu", memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]
    weights = {name: value.half() if value.ndim > 1 else value for name, value in model.state_dict().items()}
    save_file({name: value.contiguous() for name, value in weights.items()}, folder / WEIGHTS_FILE)
    model.load_state_dict(weights)

    if isinstance(detector, Detector):
        canvas, size = torch.zeros(1, 2, 96, 128), {0: "batch", 2: "rows", 3: "columns"}
        antenna_mhz, widest_spacing, tiling = detector.antenna_mhz, _widest_spacing(detector), {}
    else:
        canvas, size = torch.zeros(1, 3, TILE_PX, TILE_PX), {}
        antenna_mhz, widest_spacing, tiling = None, None, {"tile_px": TILE_PX, "metres_per_pixel": METRES_PER_PIXEL}
    counts = [_to_onnx(model.boxes, {"canvas": (canvas, size)}, ["boxes", "scores"], folder / BOXES_FILE)]
    if model.keypoints:
        inputs = {"canvas": (canvas, size), "boxes": (torch.zeros(1, 3, 4), {0: "batch", 1: "count"})}
        counts.append(_to_onnx(model.keypoints, inputs, ["keypoints", "logits"], folder / KEYPOINTS_FILE))
    names = [*[BOXES_FILE, KEYPOINTS_FILE][: len(counts)], WEIGHTS_FILE]
    card = Card(
        detector=detector.key,
        labels=detector.labels,
        paper=detector.paper,
        network={
            "name": model.name,
            "width": recipe.width,
            "depth": recipe.depth,
            "blocks": model.blocks,
            "parameters": sum(counts),
            **tiling,
        },
        files={name: hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in names},
        threshold=UNTUNED_THRESHOLD,
        antenna_mhz=antenna_mhz,
        widest_spacing=widest_spacing,
        command=command,
        training=training,
    )
    card.save(folder)
    return card


def load_model(folder: Path) -> Stages:
    """The torch form of an exported model."""
    card = Card.load(folder)
    return Stages.trained(card, card.read(folder / WEIGHTS_FILE))


def _widest_spacing(detector: Detector) -> str:
    if detector.scale.column_m:
        return f"{detector.widest_step * detector.scale.column_m:.2g} m"
    return f"{detector.widest_step / detector.scale.columns_per_wavelength:.2g} wavelengths"


def _to_onnx(
    module: nn.Module, inputs: dict[str, tuple[Tensor, dict[int, str]]], outputs: list[str], path: Path
) -> int:
    """Write the graph, and return how many weights it holds."""
    for block in module.modules():
        if type(block).forward is C2f.forward:
            block.forward = block.forward_split  # type: ignore[assignment]  # the same, with sizes that the graph states
    stored = BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module,
            tuple(example for example, _ in inputs.values()),
            stored,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes={name: axes for name, (_, axes) in inputs.items()},
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(stored.getvalue())
    graph, count = model.graph, 0
    streamline(graph)
    for weight in graph.initializer:
        values, name = numpy_helper.to_array(weight), weight.name
        count += values.size
        if values.dtype == np.float32 and values.ndim > 1:  # the runtime casts it back once, on loading
            weight.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}/half"))
            graph.node.insert(0, onnx.helper.make_node("Cast", [weight.name], [name], to=onnx.TensorProto.FLOAT))
    onnx.save(model, path)
    return count
