"""The photo detector through the one training kit, on small made-up folders."""

import json

import numpy as np
import pytest

pytest.importorskip("torch", reason="training needs the train extra")

import timm
import torch
from click.testing import CliRunner
from PIL import Image
from safetensors.torch import load_file, save_file

from underfoot.detectors.card import GROUND_TESTED, SIMULATION_TESTED, Card
from underfoot.detectors.catalogue import EMBANKMENT
from underfoot.errors import InputError
from underfoot.platform.cli import evaluate, train
from underfoot.simulation.scenes.builder import Dice
from underfoot.training.evaluation import MatchCounts, best_threshold
from underfoot.training.folders import read_photos
from underfoot.training.paper_losses import slide
from underfoot.training.photo_stream import PhotoStream, _view
from underfoot.training.pretrained import unexplained
from underfoot.training.variation import mirror_some

BOX = 120, 30, 200, 90


@pytest.fixture
def folders(tmp_path):
    """Ten photos in five groups, each with a red hazard; and as many without."""
    for name in ("hazards", "clear"):
        (tmp_path / name / "images").mkdir(parents=True)
        (tmp_path / name / "labels").mkdir()
        rows = "".join(f"{index}.png,train,{index // 2}\n" for index in range(10))
        (tmp_path / name / "manifest.csv").write_text("image,split,group\n" + rows)
        for index in range(10):
            image = Image.new("RGB", (400, 300), (0, 100 + index, 0))
            if name == "hazards":
                image.paste("red", BOX)
                (tmp_path / name / "labels" / f"{index}.txt").write_text("0 0.4 0.2 0.2 0.2\n")
            image.save(tmp_path / name / "images" / f"{index}.png")
    (tmp_path / "hazards/classes.txt").write_text("Seepage\nSand boil\n")
    return tmp_path / "hazards", tmp_path / "clear"


def published(folder, architecture, **settings):
    """An untrained timm model, laid out as on the hub."""
    folder.mkdir()
    save_file(timm.create_model(architecture, num_classes=0, **settings).state_dict(), folder / "model.safetensors")
    config = {"architecture": architecture, "model_args": settings, "num_classes": 0, "pretrained_cfg": {}}
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def run(module, *words):
    return CliRunner().invoke(module.command, list(map(str, words)), catch_exceptions=False)


def test_classes_go_by_name_and_validation_by_group(folders):
    held, kept = (read_photos(folders[0], split, 0.2) for split in ("validation", "train"))
    first, second = sorted(photo.image.getpixel((0, 0))[1] - 100 for photo in held)
    assert (first // 2, len(kept)) == (second // 2, 8)
    assert EMBANKMENT.labels[held[0].kinds[0]] == "leakage"
    assert held[0].boxes[0] == pytest.approx(BOX)


def test_labelled_or_damaged_photos_are_not_taken_as_clear(folders):
    with pytest.raises(InputError, match="not clear"):
        read_photos(folders[0], "train", 0, clear=True)
    (folders[1] / "images/3.png").write_bytes(b"not a picture")
    with pytest.raises(InputError, match=r"3\.png: cannot be read"):
        read_photos(folders[1], "train", 0, clear=True)


@pytest.mark.parametrize(("zoom", "turn"), [(0.3, 0), (0.5, np.pi / 2), (0.7, np.pi)])
def test_a_box_follows_its_hazard_through_a_view_and_a_mirror(folders, zoom, turn):
    tile, marks = _view(read_photos(folders[0], "train", 0)[0], zoom, turn, 1.2, Dice(np.random.default_rng(0)))
    torch.manual_seed(0)
    tiles, marks = mirror_some(
        torch.tensor(tile).permute(2, 0, 1).repeat(6, 1, 1, 1), torch.tensor(marks).repeat(6, 1, 1)
    )
    assert len(marks[:, 0, 1].unique()) == 2
    for one, mark in zip(tiles, marks, strict=True):
        rows, columns = np.nonzero(one[0].numpy() > 127)
        assert mark[0, 1:].tolist() == pytest.approx(
            [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], abs=1.5
        )


def test_the_stream_is_seeded_and_holds_both_classes_and_empty_ground(folders):
    stream = PhotoStream(3, read_photos(folders[0], "train", 0), read_photos(folders[1], "train", 0, clear=True))
    tiles, marks = map(np.array, zip(*(stream[index] for index in range(60)), strict=True))
    assert (stream[7][0] == tiles[7]).all()
    assert {0, 1} <= set(marks[..., 0].ravel())
    assert (marks[..., 0] < 0).all(axis=1).any()


def test_slide_loss_weighs_the_cells_near_the_mean_most():
    targets = torch.tensor([0, 0.3, 0.55, 0.65, 0.9])  # the positives' mean is 0.6
    weights = slide(torch.zeros(5), targets) / np.log(2)
    assert weights.tolist() == pytest.approx([1, 1, np.exp(0.4), np.exp(0.35), np.exp(0.1)], 1e-5)


def test_imitation_asks_only_for_a_linear_likeness():
    torch.manual_seed(0)
    given = torch.randn(2000, 64)
    assert unexplained(given, given @ torch.randn(64, 5) + 3) < 0.05
    assert unexplained(given, torch.randn(2000, 5)) > 0.9


def test_the_threshold_keeps_clear_photos_quiet():
    hazards = MatchCounts(photos=4, targets=4, scores=[0.9, 0.8, 0.4, 0.3], hits=[True] * 4)
    clear = MatchCounts(photos=4, scores=[0.52, 0.45], hits=[False] * 2)
    assert best_threshold([hazards], [], EMBANKMENT) <= 0.3
    assert 0.52 < best_threshold([hazards, clear], [], EMBANKMENT) <= 0.8


def test_train_then_evaluate(folders, tmp_path):
    early = published(tmp_path / "early", "mobilenetv4_conv_small")
    teacher = published(tmp_path / "teacher", "vit_tiny_patch16_224", depth=1)
    data, model = ["--data", folders[0], "--clear-photos", folders[1]], tmp_path / "model"
    borrowed = ["--pretrained", early, "--pretrained-rate", 0, "--teacher", teacher]
    brief = ["--steps", 2, "--batch", 2, "--workers", 0, "--device", "cpu"]
    assert run(train, "--detector", "embankment", "--output", model, *data, *borrowed, *brief).exit_code == 0
    given, kept = load_file(early / "model.safetensors"), load_file(model / "weights.safetensors")
    assert torch.equal(kept["boxes.trunk.early.conv_stem.weight"], given["conv_stem.weight"].half())
    assert torch.equal(kept["boxes.trunk.early.bn1.running_mean"], given["bn1.running_mean"])
    assert Card.load(model).evidence == SIMULATION_TESTED

    assert run(evaluate, "--model", model, *data, "--simulated", 1, "--write-card").exit_code == 0
    card = Card.load(model)
    assert card.evidence == GROUND_TESTED
    assert card.figures["hazards (validation)"]["photos"] == 2
    assert "false_alarms_per_photo" in card.figures["clear (validation)"]


def test_options_of_the_other_kind_are_refused(folders, tmp_path):
    result = run(train, "--detector", "hyperbola", "--output", tmp_path / "model", "--clear-photos", folders[1])
    assert (result.exit_code, "--clear-photos does not apply" in result.output) == (2, True)
    assert "--healthy-km does not apply" in run(evaluate, "--detector", "embankment", "--healthy-km", 1).output
