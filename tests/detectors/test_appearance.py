import shutil

import numpy as np
import pytest

from underfoot.detectors.appearance import FEATURES, describe, judge_of
from underfoot.detectors.card import JUDGE_FILE, Card
from underfoot.detectors.catalogue import CATALOGUE
from underfoot.errors import InputError
from underfoot.training.judges import fit_judge, save_judge


def pattern(rng, rings, side=84):
    y, x = np.mgrid[:side, :side] - rng.uniform(0.4, 0.6, (2, 1, 1)) * side
    waves = np.sin((np.hypot(x, y) if rings else y) / rng.uniform(1.5, 3)) + rng.normal(0, 0.3, x.shape)
    return np.dstack([(128 + 60 * waves).clip(0, 255).astype(np.uint8)] * 3)


def test_a_judge_tells_unseen_rings_from_stripes():
    rng, classes = np.random.default_rng(0), np.arange(24) % 2
    features = describe(pattern(rng, rings) for rings in classes)
    judge = fit_judge(features[:12], classes[:12], np.ones(12), 0.1)
    assert judge.chances(features[12:]).argmax(axis=1).tolist() == classes[12:].tolist()


def test_a_picture_is_described_alike_whatever_comes_with_it():
    rng = np.random.default_rng(1)
    first, second = pattern(rng, True), pattern(rng, False, side=112)
    assert np.array_equal(describe([first])[0], describe([second, first])[1])
    assert describe([]).shape == (0, FEATURES)


def test_a_judge_is_part_of_its_model(tmp_path):
    folder = shutil.copytree(CATALOGUE["grounding_lines"].model_folder, tmp_path / "model")
    before, features = Card.load(folder), np.random.default_rng(2).normal(size=(20, 3))
    assert judge_of(folder) is None

    judge = fit_judge(features, (features[:, 0] > 0).astype(int), np.ones(20), 0.1)
    assert save_judge(judge, folder).sha256 != before.sha256
    assert judge_of(folder).chances(features) == pytest.approx(judge.chances(features), abs=1e-5)

    (folder / JUDGE_FILE).write_bytes(b"")
    judge_of.cache_clear()
    with pytest.raises(InputError, match="not the file that its card describes"):
        judge_of(folder)
