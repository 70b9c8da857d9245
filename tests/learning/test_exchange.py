"""A model that arrives from elsewhere is not trusted."""

import hashlib
import json
import pickle
import shutil
import zipfile

import onnx
import pytest

from underfoot.detectors.card import Card
from underfoot.detectors.catalogue import CATALOGUE
from underfoot.errors import InputError
from underfoot.training import exchange


@pytest.fixture
def model(tmp_path):
    return shutil.copytree(CATALOGUE["road_voids"].model_folder, tmp_path / "model")


def change(model, files=(), **fields):
    """With the hashes put right, as a forger would."""
    card = json.loads((model / "card.json").read_text())
    for name, content in dict(files).items():
        (model / name).write_bytes(content)
        card["files"][name] = hashlib.sha256(content).hexdigest()
    (model / "card.json").write_text(json.dumps(card | fields))


def refusal(path):
    with pytest.raises(InputError) as caught, exchange.opened(path):
        pass
    assert str(caught.value).startswith(f"{path}: ")
    return str(caught.value)


def test_a_model_comes_back_from_its_zip_and_nothing_else_is_unpacked(model, tmp_path):
    with (tmp_path / "m.zip").open("wb") as file:
        exchange.pack(model, file)
    with zipfile.ZipFile(tmp_path / "m.zip", "a") as archive:
        archive.writestr(f"../../../../../..{tmp_path}/canary", "written")
    rezipped = shutil.make_archive(tmp_path / "by hand", "zip", tmp_path, "model")
    for path in (tmp_path / "m.zip", tmp_path / rezipped):
        with exchange.opened(path) as folder:
            assert Card.load(folder) == Card.load(model)
            assert {one.name for one in folder.iterdir()} == {one.name for one in model.iterdir()}
    assert not (tmp_path / "canary").exists()


def test_a_card_with_the_threshold_for_pictures_that_was_once_stored_still_imports(model, tmp_path):
    expected, stored = Card.load(model), json.loads((model / "card.json").read_text())
    stored.pop("possible_threshold", None)
    (model / "card.json").write_text(json.dumps(stored | {"picture_threshold": 0.4}))
    with exchange.opened(tmp_path / shutil.make_archive(tmp_path / "old", "zip", model)) as folder:
        card = Card.load(folder)
    assert (card.files, card.threshold, card.lowest_score) == (expected.files, expected.threshold, card.threshold / 2)


def test_the_wrong_file_is_named_for_what_it_is(model, tmp_path, monkeypatch):
    (tmp_path / "best.pt").write_bytes(pickle.dumps({}))
    assert "pickle" in refusal(tmp_path / "best.pt")
    assert "not a ZIP" in refusal(model / "boxes.onnx")
    assert "no such file" in refusal(tmp_path / "absent.zip")
    zipfile.ZipFile(tmp_path / "empty.zip", "w").close()
    assert "holds no card.json" in refusal(tmp_path / "empty.zip")
    monkeypatch.setattr(exchange, "LARGEST_FILE", 2**20)
    assert "larger than 1 MB" in refusal(tmp_path / shutil.make_archive(tmp_path / "big", "zip", model))
    (model / "boxes.onnx").write_bytes(b"changed")
    assert "boxes.onnx: missing, or not the file that its card describes" in refusal(model)


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"files": {"weights.safetensors": pickle.dumps({})}}, "not a safetensors file"),
        ({"files": {"boxes.onnx": b"\xff\xff\xff"}}, "not an ONNX file"),
        ({"files": {"../canary": b"secret"}}, "other files"),
        ({"detector": "x-ray"}, "does not have"),
        ({"labels": ["loosening", "void"]}, "labels"),
        ({"threshold": "high"}, "threshold"),
        ({"threshold": 0}, "threshold"),
        ({"limits": [1]}, "limits"),
        ({"limits": ["\0"]}, "not a model's card"),
        ({"figures": {"f1": float("nan")}}, "card.json"),
        ({"name": "a\nb"}, "name"),
        ({"network": {"name": "ACF-YOLO", "width": 10**6, "depth": 1, "blocks": []}}, "width"),
    ],
)
def test_a_forged_model_is_refused(model, changes, fault):
    change(model, **changes)
    assert fault in refusal(model)


@pytest.mark.parametrize("holder", ["initializer", "constant"])
def test_a_graph_cannot_name_another_file(model, tmp_path, holder):
    (tmp_path / "canary").write_bytes(bytes(64))
    outside = onnx.TensorProto(name="outside", data_type=1, dims=[16], data_location=onnx.TensorProto.EXTERNAL)
    outside.external_data.add(key="location", value="../canary")
    graph = onnx.load(model / "boxes.onnx")
    if holder == "initializer":
        graph.graph.initializer.append(outside)
    else:
        graph.graph.node.append(onnx.helper.make_node("Constant", [], ["read"], value=outside))
    change(model, {"boxes.onnx": graph.SerializeToString()})
    assert "external data" in refusal(model)


def test_a_graph_cannot_loop(model):
    graph = onnx.load(model / "boxes.onnx")
    graph.graph.node.append(onnx.helper.make_node("Loop", [], ["never"], body=onnx.GraphProto(name="again")))
    change(model, {"boxes.onnx": graph.SerializeToString()})
    assert "loop" in refusal(model)


def test_the_network_of_another_detector_fails_its_trial(model):
    change(model, {"boxes.onnx": (CATALOGUE["mud_pumping"].model_folder / "boxes.onnx").read_bytes()})
    with exchange.opened(model), pytest.raises(InputError, match="does not give what its detector needs"):
        exchange.try_out(model)
