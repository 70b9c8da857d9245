"""Photos from 50 m over a levee that runs 200 m east, with its water to the north."""

from dataclasses import replace

import numpy as np
import pytest

from tests.aerial import builders as build
from tests.pipeline.photos.test_suspects import LEVEE, WHOLE, A, B, C, pixels, seeing
from underfoot.aerial.landmarks import Link
from underfoot.detectors.appearance import PATCH_FEATURES
from underfoot.detectors.photo_judge import appearance_of
from underfoot.pipeline.photos.doubts import DOUBTS, Reviewed, with_doubts
from underfoot.pipeline.photos.projection import PlacedPhoto, Spot
from underfoot.pipeline.photos.scanning import Scan
from underfoot.pipeline.photos.suspects import merge_sightings

RING, BOIL = (appearance_of(np.random.default_rng(seed).normal(size=2 * PATCH_FEATURES)) for seed in (0, 1))


def scored(photo, *places_m, score=0.7, appearance=RING, threshold=0.6, shown_by=None):
    sightings = seeing(shown_by or photo, *places_m).scan.sightings
    facts = {"score": score, "appearance": appearance, "threshold": threshold}
    return PlacedPhoto(photo, Scan(tuple(replace(one, **facts) for one in sightings), WHOLE))


def doubts(placed, links=(), **known):
    found = [one.doubts for one in with_doubts(merge_sightings(placed, links), placed, links, **known)]
    assert all(code in DOUBTS for codes in found for code in codes)
    return found


def alone(east_m, north_m, **facts):
    return scored(build.photo(f"{east_m},{north_m}", east_m, north_m), (east_m, north_m), **facts)


def test_other_photos_raise_a_nearly_clear_suspect_and_lower_one_that_they_do_not_show():
    assert doubts([scored(A, (10, 5), score=0.55)]) == [("weak",)]
    assert doubts([scored(one, (10, 5), score=0.55) for one in (A, B)]) == [()]
    assert doubts([scored(one, (10, 5), score=0.45) for one in (A, B, C)]) == [("weak",)]
    assert doubts([scored(A, (10, 5), score=0.55), scored(B)]) == [("weak", "missed")]
    assert doubts([scored(A, (10, 5)), scored(B, (10, 5), score=0.4), scored(C)]) == [()]
    assert doubts([scored(A, (10, 5), score=0.9), scored(B), scored(C)]) == [()]


@pytest.mark.parametrize(("misses", "wanted"), [(2, ()), (4, ()), (5, ("missed",))])
def test_a_clear_suspect_stays_a_finding_while_chance_explains_the_photos_that_miss_it(misses, wanted):
    others = [scored(replace(B, file=str(number))) for number in range(misses)]
    assert doubts([scored(A, (10, 5)), *others]) == [wanted]


@pytest.mark.parametrize(
    ("ground_m", "thing_m", "wanted"), [(0, 0, ()), (0, 2, ()), (0, 6, ("raised",)), (6, 6, ()), (0, -5, ())]
)
def test_what_stands_above_the_ground_round_it_is_no_boil(ground_m, thing_m, wanted):
    assert doubts_at_height(thing_m, ground_m, matched_to_m=10) == [wanted]


def test_a_seep_on_the_face_of_an_embankment_is_on_the_ground():
    assert doubts_at_height(6, 0, matched_to_m=-9) == [()]


def doubts_at_height(thing_m, ground_m, matched_to_m):
    """Of a thing 3 m north, when the spots that two photos share lie from 10 m south to `matched_to_m` north."""

    def over(photo, up_m):
        return replace(photo, pose=replace(photo.pose, height_m=50 - up_m))

    ties = np.random.default_rng(0).uniform((2, -10), (18, matched_to_m), (12, 2))
    link = Link("a", "c", *(pixels(over(one, ground_m), ties).tolist() for one in (A, C)))
    return doubts([scored(one, (10, 3), shown_by=over(one, thing_m)) for one in (A, C)], [link])


def test_what_repeats_over_a_site_is_lowered_but_not_a_cluster_or_a_flood():
    def row(count, score):
        return [alone(60 * step, -20, score=score) for step in range(count)]

    rings, clearest = row(5, 0.5), alone(0, -80)
    assert doubts([*rings, clearest, alone(90, -80, appearance=BOIL, score=0.65)])[:2] == [(), ("repeats",)]
    assert doubts([*rings[:4], clearest])[0] == ()
    assert doubts([*rings, clearest, alone(90, -80, score=0.9)])[:2] == [(), ()]
    assert doubts([scored(A, *((3 * step, 0) for step in range(-4, 4)), score=0.5), scored(B, (20, 0))])[0] == ()
    assert doubts(row(9, 0.62)) == [()] * 9


def test_photos_with_no_place_may_all_show_one_thing():
    def unplaced(name, count):
        scan = scored(A, *((3 * at, 0) for at in range(count)), score=0.5).scan
        return PlacedPhoto(replace(A, file=name, pose=None), scan)

    assert doubts([unplaced(str(at), 1) for at in range(9)]) == [("weak",)] * 9
    assert doubts([unplaced("a", 6)]) == [("weak", "repeats")] * 6


def test_a_rejection_lowers_its_look_alikes_elsewhere_unless_one_was_confirmed():
    def reviewed(east_m, *, is_rejected=True):
        return Reviewed(RING, is_rejected, Spot(*build.lonlat(east_m, -20)))

    assert doubts([alone(0, -20)], reviewed=[reviewed(100)]) == [("like_rejected",)]
    assert doubts([alone(0, -20, appearance=BOIL)], reviewed=[reviewed(100)]) == [()]
    assert doubts([alone(0, -20)], reviewed=[reviewed(100), reviewed(150, is_rejected=False)]) == [()]
    assert doubts([alone(0, -20)], reviewed=[reviewed(100), reviewed(2)]) == [()]
    assert doubts([alone(0, -20), alone(200, -20, score=0.9)], reviewed=[reviewed(100)]) == [(), ()]
    assert doubts([alone(0, -20), alone(100, -20, score=0.9)], reviewed=[reviewed(100)]) == [(), ("like_rejected",)]


@pytest.mark.parametrize(
    ("north_m", "water_side", "wanted"),
    [
        *[(20, "left", ("water_side",)), (3, "left", ()), (20, None, ()), (-20, "left", ())],
        *[(-152, "left", ()), (-170, "left", ("far",)), (900, None, ("far",))],
    ],
)
def test_the_water_side_and_far_ground_are_only_possible(north_m, water_side, wanted):
    assert doubts([alone(50, north_m, score=0.99)], shape=LEVEE, water_side=water_side) == [wanted]


def test_a_persons_mark_is_never_doubted():
    mark = scored(B, (10, 15), score=1, appearance="", threshold=0)
    assert doubts([scored(A, (10, 15), score=0.4), mark], shape=LEVEE, water_side="left") == [()]
