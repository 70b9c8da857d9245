from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from tests.slabs import line_over, pipes_scene, traces_of
from underfoot.detectors.catalogue import DETECTORS
from underfoot.detectors.runtime import Runtime
from underfoot.errors import InputError
from underfoot.simulation.rays import simulate
from underfoot.simulation.scenes.builder import Dice
from underfoot.training.cases import Case, picture_cases
from underfoot.training.evaluation import MatchCounts, best_threshold, evaluate, possible_threshold
from underfoot.training.examples import UNSURE, Example, simulated_marks
from underfoot.training.field import field_example
from underfoot.training.folders import YoloFolder, read_folder
from underfoot.training.real_variation import laid_in
from underfoot.training.recipe import Recipe
from underfoot.training.stream import Stream

HYPERBOLA, VOIDS = DETECTORS["hyperbola"], DETECTORS["road_voids"]


@pytest.fixture
def folder(tmp_path):
    """Ten pictures in five groups, each loosely boxed round a pipe whose apex is at column 100, row 79."""
    values = traces_of(line_over(pipes_scene([(2.0, 0.52)], 5)))
    grey = (127 + 900 * (values - values.mean(axis=0)).T).clip(0, 255).astype(np.uint8)
    for name in ("images", "labels"):
        (tmp_path / name).mkdir()
    for number in range(10):
        Image.fromarray(grey).save(tmp_path / f"images/{number}.png")
        (tmp_path / f"labels/{number}.txt").write_text("0 0.43 0.52 0.35 0.3\r\n\r\n")
    (tmp_path / "classes.txt").write_text("Pipe\n")
    rows = [f"{number}.png;{'test' if number > 7 else 'train'};g{number // 2}" for number in range(10)]
    (tmp_path / "manifest.csv").write_text("\n".join(["Image;Split;Group", *rows]), encoding="utf-8-sig")
    return YoloFolder(tmp_path)


def test_validation_is_cut_from_training_in_whole_groups(folder):
    splits = [
        {int(each.line.name[0]) for each in read_folder(folder, split, 0.25)}
        for split in ("train", "validation", "test")
    ]
    assert [len(split) for split in splits] == [6, 2, 2]
    assert len({number // 2 for number in splits[1]}) == 1
    assert splits[2] == {8, 9}


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [("classes.txt", "cat", "cat is none of"), ("labels/0.txt", "0 40 50 9 9", "from 0 to 1")],
)
def test_a_faulty_folder_is_named(folder, file, text, cause):
    (folder.path / file).write_text(text)
    with pytest.raises(InputError, match=cause):
        read_folder(folder, "train", 0)


def test_a_loose_box_becomes_an_apex_and_unsure_ground(folder):
    picture = read_folder(folder, "test", 0)[0]
    example = field_example(picture, HYPERBOLA)
    *_, apex, rest = example.marks  # after the strong echoes that nobody boxed
    x0, _, x1, _ = apex.box
    assert (x0 + x1) / 2 / len(example.values) == pytest.approx(0.4, abs=0.015)
    assert (apex.kind, rest.kind) == (0, UNSURE)
    assert [mark for mark in example.marks if mark.kind != UNSURE] == [apex]


def test_evaluation_counts_hits_misses_and_false_alarms(folder):
    assert evaluate(HYPERBOLA, picture_cases(read_folder(folder, "test", 0), HYPERBOLA)).at(0.5)["f1"] == 1
    figures = evaluate(HYPERBOLA, [Case(line_over(pipes_scene()), (), exact=True)]).figures(0.5)
    assert (figures["false"], figures["false_alarms_per_km"]) == (4, 400)


def test_average_precision_and_the_threshold_that_keeps_false_alarms_rare():
    tally = MatchCounts(
        targets=4, scores=[0.9, 0.8, 0.5, 0.4], hits=[True, False, True, True], overlaps=[0.9, 0, 0.6, 0.3]
    )
    assert (tally.figures(0.3)["ap"], tally.figures(0.3)["ap50"]) == (0.625, 0.417)
    healthy = MatchCounts(length_km=10, scores=[0.6] * 11, hits=[False] * 11)
    assert best_threshold([tally], [healthy], HYPERBOLA) <= 0.4
    assert best_threshold([tally], [healthy], VOIDS) > 0.6


def test_real_data_sets_the_threshold_and_possible_findings_reach_below_it():
    real = MatchCounts(targets=3, scores=[0.5, 0.45, 0.4, 0.2, 0.12], hits=[True, True, True, False, False])
    simulated = MatchCounts(targets=2, scores=[0.95, 0.95, 0.6], hits=[True, True, False])
    threshold = best_threshold([real], [simulated], VOIDS)
    assert 0.2 < threshold <= 0.4
    assert possible_threshold([real], [simulated], threshold) < 0.2


@pytest.fixture
def classed(tmp_path):
    """Pictures with a class and no box. The pipes' apexes are at 0.4 of the width."""
    (tmp_path / "images").mkdir()
    kinds = ["Pipe", "pipe", "normal", "crack"]
    for number, kind in enumerate(kinds):
        values = traces_of(line_over(pipes_scene([(2.0, 0.52)] if kind.lower() == "pipe" else [], 5)))
        grey = (127 + 900 * (values - values.mean(axis=0)).T).clip(0, 255).astype(np.uint8)
        Image.fromarray(grey).save(tmp_path / f"images/{number}.png")
    (tmp_path / "manifest.csv").write_text("\n".join(["image,kind", *(f"{n}.png,{k}" for n, k in enumerate(kinds))]))
    return YoloFolder(tmp_path)


def test_a_picture_with_only_a_class_gets_a_box_and_is_counted_whole(classed):
    pictures = read_folder(classed, "train", 0)
    assert [picture.kind for picture in pictures] == ["hyperbola", "hyperbola", ""]
    example = field_example(pictures[0], HYPERBOLA)
    ((x0, _, x1, _),) = [mark.box for mark in example.marks if mark.kind != UNSURE]
    assert (x0 + x1) / 2 / len(example.values) == pytest.approx(0.4, abs=0.03)
    assert field_example(pictures[0], VOIDS).marks == ()
    figures = evaluate(HYPERBOLA, picture_cases(pictures, HYPERBOLA)).at(HYPERBOLA.card.threshold)
    assert (figures["found"], figures["missed"], figures["false"]) == (2, 0, 0)


def test_an_unknown_class_of_picture_is_named(classed):
    (classed.path / "manifest.csv").write_text("image,kind\n0.png,cat")
    with pytest.raises(InputError, match=r"0\.png: its kind"):
        read_folder(classed, "train", 0)


@pytest.mark.parametrize("seed", range(5))
def test_a_real_target_laid_into_other_ground_keeps_its_box(classed, seed):
    real = field_example(read_folder(classed, "train", 0)[0], HYPERBOLA)
    ground = Example(np.random.default_rng(0).standard_normal((400, 240), np.float32), 10, 1.5, ())
    laid = laid_in(ground, real, Dice(np.random.default_rng(seed)))
    ((x0, y0, x1, y1),) = [mark.box for mark in laid.marks if mark.kind != UNSURE]
    trace, sample = np.unravel_index(np.abs(laid.values - ground.values).argmax(), ground.values.shape)
    assert x0 <= trace <= x1
    assert y0 <= sample <= y1


@pytest.mark.parametrize("key", DETECTORS)
def test_the_stream_is_seeded_and_its_labels_lie_on_the_signal(key):
    stream = Stream(DETECTORS[key], 0, [], [], [], [])
    np.testing.assert_array_equal(stream[5][0], stream[5][0])
    inside, overall = [], []
    for canvas, marks in (stream[index] for index in range(40)):
        overall.append(np.abs(canvas[0][canvas[0] != 0]).astype(float).mean())
        for x0, y0, x1, y1 in marks[marks[:, 0] >= 0, 1:5].clip(0).astype(int):
            inside.append(np.abs(canvas[0, y0:y1, x0:x1]).astype(float).mean())
    assert np.mean(inside) > 1.1 * np.mean(overall)


def test_a_target_that_noise_hides_is_not_asked_for():
    recording = simulate(pipes_scene())
    assert {mark.kind for mark in simulated_marks(recording, HYPERBOLA, np.zeros(recording.values.shape))} == {UNSURE}


def test_training_is_seeded_resumes_and_exports_both_stages(folder, tmp_path, monkeypatch):
    torch = pytest.importorskip("torch", reason="training needs the train extra")
    from underfoot.training import trainer
    from underfoot.training.export import export

    recipe = Recipe("hyperbola", (folder,), steps=5, batch=2, reuse=1)

    def run(name, report=lambda progress: None, recipe=recipe):
        (tmp_path / name).mkdir(exist_ok=True)
        return trainer.train(recipe, tmp_path / name, "cpu", 0, report)[0]

    def interrupt(progress):
        if progress.steps == 2:
            raise KeyboardInterrupt

    first, second = run("first"), run("second")
    assert all(torch.equal(a, b) for a, b in zip(first.parameters(), second.parameters(), strict=True))

    monkeypatch.setattr(trainer, "CHECKPOINT_S", 0)
    with pytest.raises(KeyboardInterrupt):
        run("cut", interrupt)
    with pytest.raises(InputError, match="other settings"):
        run("cut", recipe=replace(recipe, seed=1))
    steps = []
    card = export(run("cut", lambda progress: steps.append(progress.steps)), recipe, tmp_path / "cut", "", {})
    assert steps == [3, 4, 5]
    assert card.network["blocks"] == ["cafm", "frfn"]
    assert Runtime(tmp_path / "cut").has_keypoints
