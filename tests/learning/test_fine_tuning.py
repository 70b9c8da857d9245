"""What is taught and what is counted, with no database."""

from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from underfoot.aerial.reading import open_flight
from underfoot.detectors.catalogue import CATALOGUE, DETECTORS, EMBANKMENT
from underfoot.radar.setup import Setup
from underfoot.simulation.hazards import draw_hazard
from underfoot.simulation.scenes.builder import Dice
from underfoot.training import exchange
from underfoot.training.adapting import comparison
from underfoot.training.adapting.sources import LineSource, PhotoSource
from underfoot.training.adapting.training_examples import Guess, Judged, Stretch, Subset, TrainingExample, of_subset
from underfoot.training.examples import simulated_marks
from underfoot.training.stream import random_recording

VOIDS = DETECTORS["road_voids"]


def source_of(kind, *opened):
    return kind("source", lambda: nullcontext(opened))


def line_example(detector, length_m=None):
    recording = random_recording(detector, Dice(np.random.default_rng(3)), length_m)
    marks = [one for one in simulated_marks(recording, detector) if one.kind >= 0]
    judged = tuple(Judged(detector.labels[one.kind], one.box, True, Subset.TRAIN) for one in marks)
    return TrainingExample(source_of(LineSource, recording.radargram(), Setup(), None), judged)


def photo_example(folder):
    image = np.full((500, 700, 3), (90, 120, 60), np.uint8)
    box = draw_hazard(image, (500, 300), 60, "piping", np.random.default_rng(0))
    Image.fromarray(image).save(folder / "levee.jpg")
    with open_flight([folder / "levee.jpg"]) as flight:
        source = source_of(PhotoSource, folder / "levee.jpg", flight.photos[0], None)
    return TrainingExample(source, (Judged("piping", box, True, Subset.TRAIN),), (Stretch(0, 700, Subset.TRAIN),))


def test_unreviewed_ground_is_never_taught_as_healthy():
    """Whatever the network says of it, no gradient pushes that down."""
    torch = pytest.importorskip("torch")
    from underfoot.training.adapting.tuning import window_of
    from underfoot.training.models import Model
    from underfoot.training.recipe import Recipe

    model, example = Model(Recipe("road_voids")).eval(), line_example(VOIDS, 12)
    (rejected,) = marks = (Judged("void", (100, 80, 130, 120), False, Subset.TRAIN),)

    def pushed_down(example):
        """The centres of the cells that are taught as background."""
        crop = next(example.source.crops(example, VOIDS, 1))
        pixels, marks, known = window_of(crop, VOIDS, Dice(np.random.default_rng(0)), (48, 15))
        (guesses,) = model.boxes.guess(pixels[None])
        (gradient,) = torch.autograd.grad(model.loss([guesses], marks[None], known[None]), guesses.logits)
        return guesses.centres[(gradient[0] > 0).any(-1)]

    alone = pushed_down(replace(example, marks=marks))
    assert 0 < len(alone) < 60
    assert (alone.amax(0) - alone.amin(0)).max() < 64  # one box, of 256 by 192
    checked = (Stretch(0, 10_000, Subset.TRAIN),)
    whole = pushed_down(replace(example, marks=marks, checked=checked))
    assert len(whole) > 500
    doubted = Judged("void", (0, 0, 10_000, 10_000), None, Subset.TRAIN)
    assert not len(pushed_down(replace(example, marks=(rejected, doubted), checked=checked)))
    (taught,) = of_subset([replace(example, marks=marks, checked=(Stretch(0, 10_000, Subset.JUDGE),))], Subset.TRAIN)
    assert len(pushed_down(taught)) == len(alone)


@pytest.mark.parametrize("key", CATALOGUE)
def test_each_detector_is_fine_tuned_into_a_model_that_still_finds_its_targets(key, tmp_path):
    pytest.importorskip("torch")
    from underfoot.training.adapting.tuning import fine_tune

    start = CATALOGUE[key]
    example = photo_example(tmp_path) if start is EMBANKMENT else line_example(start)
    (folder := tmp_path / "model").mkdir()
    card = fine_tune(start, [example], 2, folder, "cpu", lambda _: None)
    assert card.sha256 != start.card.sha256
    with exchange.opened(folder):
        tuned = replace(start, folder=folder)
        errors = comparison.count_errors(tuned, [example], comparison.guess_all(tuned, [example]))
    assert len(errors.missed) < len(example.marks)


def body(at, is_there, label="void"):
    return Judged(label, (at, 50, at + 40, 90), is_there, Subset.JUDGE)


def guess(at, margin=0.1, label="void"):
    return Guess(label, (at + 2, 52, at + 41, 120), margin)


def errors_of(example, guesses):
    return comparison.count_errors(VOIDS, [example], [guesses])


def test_only_known_ground_is_counted():
    marks = body(0, True), body(100, True), body(200, True), body(300, False), body(1100, None)
    example = TrainingExample(None, marks, (Stretch(1000, 2000, Subset.JUDGE, 500),))
    guesses = [guess(0), guess(100, label="loosening"), guess(300), guess(600), guess(1100), guess(1500)]
    errors = errors_of(example, guesses)
    assert (errors.missed, errors.misnamed) == ({(0, 2)}, {(0, 1)})
    assert [box[0] for _, box in errors.false] == [302, 1502]
    assert comparison.compare(VOIDS, [example], errors, errors)["current"]["false_alarms_per_km"] == 2


@pytest.mark.parametrize(
    ("targets", "found_before", "found_after", "is_checked", "verdict"),
    [
        (12, 4, 12, True, "better"),
        (12, 12, 4, True, "worse"),
        (12, 12, 4, False, "worse"),
        (12, 4, 12, False, "too_few"),
        (4, 0, 4, True, "too_few"),
        (40, 38, 39, True, "alike"),
    ],
)
def test_the_verdict_needs_more_than_chance(targets, found_before, found_after, is_checked, verdict):
    checked = (Stretch(0, 9000, Subset.JUDGE, 300),) * is_checked
    example = TrainingExample(None, tuple(body(100 * i, True) for i in range(targets)), checked)
    both = (errors_of(example, [guess(100 * i) for i in range(found)]) for found in (found_before, found_after))
    assert comparison.compare(VOIDS, [example], *both)["verdict"] == verdict


def test_the_threshold_falls_only_where_checked_ground_shows_the_cost():
    example = TrainingExample(None, tuple(body(100 * i, True) for i in range(5)))
    guesses = [[guess(100 * i, margin=-0.1) for i in range(5)]]
    assert comparison.best_shift(VOIDS, [example], guesses) == 0
    assert comparison.best_shift(VOIDS, [replace(example, checked=(Stretch(0, 900, Subset.TUNE),))], guesses) == -0.1
