"""The torch runtime against the ONNX one: on the card if there is one, and otherwise on the CPU."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import lru_cache
from hashlib import sha256

import numpy as np
import pytest

from tests.detectors.test_photos import meadow
from tests.slabs import line_over
from underfoot.detectors import devices
from underfoot.detectors.card import WEIGHTS_FILE, Card
from underfoot.detectors.catalogue import DETECTORS
from underfoot.detectors.photos import METRES_PER_PIXEL, find_hazards
from underfoot.detectors.runtime import Runtime
from underfoot.errors import InputError
from underfoot.pipeline.lines.detection import detect_line
from underfoot.simulation.hazards import draw_hazard
from underfoot.simulation.scene import Rig
from underfoot.simulation.scenes import SCENES

torch = pytest.importorskip("torch", reason="the torch runtime needs the gpu extra")
TORCH = "cuda" if devices.gpus() else "torch-cpu"
RIGS = {
    "hyperbola": Rig(400, 0.05, 44, 0.16),
    "mud_pumping": Rig(1000, 0.08, 20, 0.12, 0.35),
    "road_voids": Rig(400, 0.05, 50, 0.16),
    "grounding_lines": Rig(600, 0.04, 30, 0.1),
}
FOLDER = DETECTORS["grounding_lines"].model_folder
ON_THE_CPU = Runtime(FOLDER)
CANVASES = np.random.default_rng(0).standard_normal((8, 2, 64, 96), np.float32)


def on_each_runtime(monkeypatch, find):
    """Torch works in half precision, as on a card."""
    monkeypatch.setattr("underfoot.detectors.torch_engine.HALF_PRECISION_ON", ("cuda", "cpu"))
    monkeypatch.setattr("underfoot.detectors.runtime._loaded", lru_cache(Runtime))
    for device in ("cpu", TORCH):
        monkeypatch.setenv("UNDERFOOT_DEVICE", device)
        yield sorted(find(), key=lambda found: found.box)


def assert_alike(ours, theirs):
    assert [found.label for found in theirs] == [found.label for found in ours] != []
    np.testing.assert_allclose([found.score for found in theirs], [found.score for found in ours], atol=0.02)
    np.testing.assert_allclose([found.box for found in theirs], [found.box for found in ours], atol=1)


@pytest.mark.parametrize("key", DETECTORS)
def test_both_find_the_same_on_a_line(monkeypatch, key):
    line = line_over(SCENES[key](np.random.default_rng(2), 1000 * RIGS[key].spacing_m, RIGS[key]))
    assert_alike(*on_each_runtime(monkeypatch, lambda: detect_line(line, key).detections))


def test_both_find_the_same_on_a_photo(monkeypatch):
    image = meadow()
    draw_hazard(image, (200, 150), 40, "piping", np.random.default_rng(0))
    draw_hazard(image, (500, 350), 60, "leakage", np.random.default_rng(1))
    assert_alike(*on_each_runtime(monkeypatch, lambda: find_hazards(image, METRES_PER_PIXEL)))


def test_callers_that_share_a_batch_each_get_their_own_answer():
    model = Runtime(FOLDER, TORCH)
    wanted = [[canvas[:, :, :64], canvas] for canvas in CANVASES]
    with ThreadPoolExecutor(8) as threads:
        together = list(threads.map(model.boxes, wanted * 3))
    for canvases, answers in zip(wanted * 3, together, strict=True):
        for (boxes, _), (alone, _) in zip(answers, ON_THE_CPU.boxes(canvases), strict=True):
            np.testing.assert_allclose(boxes, alone, atol=1)


def test_keypoints_of_many_callers_share_batches_and_come_back_to_their_own():
    folder, rng = DETECTORS["hyperbola"].model_folder, np.random.default_rng(0)
    model, on_the_cpu, passes = Runtime(folder, TORCH), Runtime(folder), []
    corners = [rng.uniform(10, 50, (count, 2)) for count in (1, 70, 5, 64, 9, 2)]
    asked = [
        (canvas, np.hstack([at, at + 20]), np.zeros(len(at))) for canvas, at in zip(CANVASES, corners, strict=False)
    ]
    model._engine._stages.keypoints.register_forward_pre_hook(lambda _, inputs: passes.append(len(inputs[0])))
    with ThreadPoolExecutor(len(asked)) as threads:
        together = list(threads.map(lambda one: model.keypoints(*one), asked))
    for one, (points, scores) in zip(asked, together, strict=True):
        alone_points, alone_scores = on_the_cpu.keypoints(*one)
        np.testing.assert_allclose(points, alone_points, atol=0.5)
        np.testing.assert_allclose(scores, alone_scores, atol=0.02)
    assert max(passes) > 1


def test_batches_shrink_when_the_card_is_full():
    model, sizes, room = Runtime(FOLDER, TORCH), [], 3

    def fill_the_card(_, inputs):
        sizes.append(len(inputs[0]))
        if sizes[-1] > room:
            raise torch.OutOfMemoryError

    model._engine._stages.boxes.register_forward_pre_hook(fill_the_card)
    for (boxes, _), (whole, _) in zip(model.boxes(CANVASES), ON_THE_CPU.boxes(CANVASES), strict=True):
        np.testing.assert_allclose(boxes, whole, atol=1)
    assert (sizes[:2], set(sizes[2:])) == ([8, 4], {2})
    room = 0
    with pytest.raises(torch.OutOfMemoryError):
        model.boxes(CANVASES[:, :, :32])


def test_weights_that_are_not_those_of_the_onnx_file_are_never_used(tmp_path):
    from safetensors.numpy import load_file, save_file

    path = shutil.copytree(FOLDER, tmp_path / "model") / WEIGHTS_FILE
    save_file(
        {name: values[::-1].copy() if values.ndim == 4 else values for name, values in load_file(path).items()}, path
    )
    card = Card.load(path.parent)
    replace(card, files=card.files | {WEIGHTS_FILE: sha256(path.read_bytes()).hexdigest()}).save(path.parent)
    with pytest.raises(RuntimeError, match="answers otherwise"):
        Runtime(path.parent, TORCH)


def test_a_card_is_used_unasked_and_never_pretended(monkeypatch):
    monkeypatch.delenv("UNDERFOOT_DEVICE", raising=False)
    monkeypatch.setattr(devices, "gpus", lambda: ("A GPU",))
    assert (devices.device(), devices.device_name()) == ("cuda", "A GPU")
    monkeypatch.setattr(devices, "gpus", tuple)
    assert (devices.device(), devices.device_name()) == ("cpu", "CPU")
    monkeypatch.setenv("UNDERFOOT_DEVICE", "cuda")
    with pytest.raises(InputError, match="no CUDA GPU"):
        devices.device()
