import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from underfoot.detectors import photos
from underfoot.detectors.canvas import TILE_PX
from underfoot.detectors.card import GROUND_TESTED
from underfoot.detectors.catalogue import EMBANKMENT, detector_named
from underfoot.detectors.merging import overlap
from underfoot.detectors.photos import METRES_PER_PIXEL, find_hazards, tile_starts
from underfoot.errors import InputError
from underfoot.simulation.hazards import draw_hazard, draw_look_alike


class RedIsPiping:
    """A network with known answers: it boxes every red blob."""

    def boxes(self, canvases):
        return list(map(self.on_one, canvases.astype(float)))

    def on_one(self, canvas):
        assert canvas.shape == (3, TILE_PX, TILE_PX)
        blobs = ndimage.find_objects(ndimage.label(canvas[0] - canvas[1] > 127)[0])
        corners = np.array([(x.start, y.start, x.stop, y.stop) for y, x in blobs], float).reshape(-1, 4)
        return corners, np.tile([0.95, 0.0], (len(corners), 1))


@pytest.fixture
def known_answers(monkeypatch):
    monkeypatch.setattr(photos, "runtime", lambda folder: RedIsPiping())
    monkeypatch.setattr(photos.PhotoJudge, "of", lambda folder: None)


def with_red(size, *boxes):
    image = Image.new("RGB", size)
    for box in boxes:
        image.paste("red", box)
    return np.asarray(image)


def meadow(rows=500, columns=700):
    rng = np.random.default_rng(0)
    shade = sum(ndimage.gaussian_filter(rng.normal(size=(rows, columns)), size) * size * 0.15 for size in (0.7, 3, 12))
    return ((1 + shade[..., None]) * [96, 128, 62]).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("length", [1, 320, 321, 608, 609, 1700, 9000])
def test_tiles_cover_everything_and_overlap(length):
    starts = tile_starts(length)
    assert (starts[0], starts[-1] + TILE_PX) == (0, max(length, TILE_PX))
    assert (np.diff(starts) <= TILE_PX - photos.LEAST_OVERLAP_PX).all()


@pytest.mark.parametrize("left", [0, 270, 290, 310, 560, 846])
def test_one_hazard_is_one_finding_wherever_the_seams_fall(known_answers, left):
    box = left, 280, left + 50, 330
    (found,) = find_hazards(with_red((896, 608), box), METRES_PER_PIXEL)
    assert (found.label, found.box) == ("piping", pytest.approx(box))


def test_a_hazard_longer_than_a_tile_is_put_together(known_answers):
    (found,) = find_hazards(with_red((896, 608), (40, 100, 850, 220)), METRES_PER_PIXEL)
    assert found.box == pytest.approx((40, 100, 850, 220))


def test_neighbours_stay_apart(known_answers):
    boxes = (270, 100, 300, 130), (310, 100, 340, 130)
    assert sorted(one.box for one in find_hazards(with_red((608, 320), *boxes), METRES_PER_PIXEL)) == list(boxes)


@pytest.mark.parametrize("metres_per_pixel", [0.01, 0.08, None])
def test_boxes_are_in_the_photos_own_pixels(known_answers, metres_per_pixel):
    (found,) = find_hazards(with_red((2000, 1200), (1500, 300, 1700, 420)), metres_per_pixel)
    assert found.box == pytest.approx((1500, 300, 1700, 420), abs=7)


@pytest.mark.parametrize("shape", [(1, 1), (1, 3000), (40, 30)])
@pytest.mark.parametrize("metres_per_pixel", [None, 1e-5, METRES_PER_PIXEL, 30.0])
def test_odd_pictures_hold_nothing(shape, metres_per_pixel):
    assert find_hazards(np.zeros((*shape, 3), np.uint8), metres_per_pixel) == []


def test_the_shipped_model_finds_most_painted_hazards_and_few_look_alikes():
    image, rng = meadow(600, 880), np.random.default_rng(0)
    places = [(60 + 108 * column, 70 + 150 * row) for row in range(4) for column in range(8)]
    labels = ["piping", "leakage"] * 8
    boxes = [draw_hazard(image, places[i], rng.uniform(20, 60), label, rng) for i, label in enumerate(labels)]
    for place, kind in zip(places[16:], ["shadow", "bare patch", "thing", "stone"] * 4, strict=True):
        draw_look_alike(image, place, rng.uniform(20, 60), kind, rng)
    found = find_hazards(image, METRES_PER_PIXEL)
    overlaps = overlap(np.array([one.box for one in found]), np.array(boxes))
    right = sum(row.max() > 0.5 and one.label == labels[row.argmax()] for one, row in zip(found, overlaps, strict=True))
    assert right >= 12
    assert len(found) - right <= 1


def test_a_score_owes_little_to_where_the_tiles_fall():
    image = meadow()
    draw_hazard(image, (330, 290), 36, "piping", np.random.default_rng(1))
    scores = [find_hazards(image[cut:, cut:], METRES_PER_PIXEL)[0].score for cut in (0, 13, 61, 150)]
    assert np.ptp(scores) < 0.08


def test_the_card_holds_every_block_and_does_not_overstate():
    card = EMBANKMENT.card
    assert card.network["blocks"] == ["lfe", "msis", "mffpn", "mssdh", "lqe", "slide_loss"]
    assert (card.network["tile_px"], card.network["metres_per_pixel"]) == (TILE_PX, METRES_PER_PIXEL)
    assert card.evidence == GROUND_TESTED


def test_it_never_runs_on_radar_lines():
    with pytest.raises(InputError, match="reads photos"):
        detector_named("embankment")
