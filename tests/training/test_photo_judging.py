import shutil
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from tests.detectors.test_photos import meadow
from underfoot.detectors.card import JUDGE_FILE, Card
from underfoot.detectors.catalogue import EMBANKMENT
from underfoot.detectors.merging import overlap
from underfoot.detectors.photo_judge import PhotoJudge, outlined
from underfoot.detectors.photos import METRES_PER_PIXEL, find_hazards
from underfoot.errors import InputError
from underfoot.simulation.hazards import draw_hazard
from underfoot.training import exchange
from underfoot.training.folders import LabelledPhoto
from underfoot.training.photo_judging import fit_photo_judge


def painted(kind, seed, size_px=150):
    image = meadow(240, 320)
    box = draw_hazard(image, (110 + 20 * seed, 120), size_px, EMBANKMENT.labels[kind], np.random.default_rng(seed))
    return LabelledPhoto(Image.fromarray(image), np.array([box]), np.array([kind]), str(seed))


@pytest.fixture
def without_judge(tmp_path):
    folder = shutil.copytree(EMBANKMENT.model_folder, tmp_path / "model", ignore=shutil.ignore_patterns(JUDGE_FILE))
    card = Card.load(folder)
    replace(card, files={name: digest for name, digest in card.files.items() if name != JUDGE_FILE}).save(folder)
    return folder


def test_a_model_runs_with_no_judge_and_can_be_given_one(without_judge):
    boil = painted(0, 1, 40)
    (found,) = find_hazards(np.asarray(boil.image), METRES_PER_PIXEL, folder=without_judge)
    assert (found.label, bool(found.appearance), PhotoJudge.of(without_judge)) == ("piping", True, None)

    labelled = [painted(seed // 2, seed) for seed in range(4)]
    clear = [LabelledPhoto(Image.fromarray(meadow()), np.zeros((0, 4)), np.zeros(0, int), site) for site in "ab"]
    with pytest.raises(InputError, match="two sites"):
        fit_photo_judge(without_judge, labelled, clear[:1])
    assert JUDGE_FILE in fit_photo_judge(without_judge, labelled, clear, tiles=24).files
    seen = outlined(PhotoJudge.of(without_judge).chance_map(labelled[0].image), (320, 240))
    assert (seen.classes[0], overlap(seen.corners, labelled[0].boxes)[0, 0] > 0.5) == (0, True)
    assert find_hazards(np.asarray(boil.image), METRES_PER_PIXEL, folder=without_judge)[0].box == found.box


def test_the_judge_travels_with_an_exported_model(tmp_path):
    exchange.pack(EMBANKMENT.model_folder, packed := BytesIO())
    (tmp_path / "model.zip").write_bytes(packed.getvalue())
    with exchange.opened(tmp_path / "model.zip") as folder:
        assert PhotoJudge.of(folder)
