"""Fits a photo model's judge, and sets it by sites that it has not seen. It needs no torch."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import logit

from underfoot.arrays import FloatArray
from underfoot.detectors.appearance import Judge
from underfoot.detectors.card import Card
from underfoot.detectors.photo_judge import HAZARD_KINDS, KINDS, PhotoJudge, describe_whole, judged
from underfoot.detectors.photos import distinct
from underfoot.detectors.runtime import runtime
from underfoot.errors import InputError
from underfoot.simulation.scenes.builder import Dice
from underfoot.training.evaluation import MOST_FALSE_ALARMS_PER_PHOTO
from underfoot.training.folders import LabelledPhoto
from underfoot.training.judges import fit_judge, save_judge
from underfoot.training.photo_examples import ClearSearch, JudgeExample, laid_examples

TILES = 1600
PENALTY, PATCH_PENALTY = 0.5, 0.2
GROUND_WEIGHT, CLEAR_PATCH_WEIGHT = 3, 0.25


def fit_photo_judge(
    folder: Path, labelled: list[LabelledPhoto], clear: list[LabelledPhoto], tiles: int = TILES
) -> Card:
    """Give the model in `folder` a judge. Each group of the clear photos is a site."""
    count = len({photo.group for photo in clear})
    if count < 2 or len({photo.group for photo in labelled if len(photo.kinds)}) < count:
        raise InputError("A judge needs clear photos of two sites or more, and as many groups of photos of hazards.")
    model, dice = runtime(folder), Dice(np.random.default_rng(0))
    sites, folds = _dealt(clear, count), _dealt([photo for photo in labelled if len(photo.kinds)], count)
    searches = [ClearSearch.of(model, photo.image, site) for site, photos in enumerate(sites) for photo in photos]
    examples = [example for search in searches for example in search.examples(dice)]
    examples += laid_examples(model, sites, folds, tiles)
    candidates = calibrated(examples, searches, Card.load(folder).threshold)
    return save_judge(PhotoJudge(candidates, patch_judge(labelled, clear)).as_one(), folder)


def calibrated(examples: Sequence[JudgeExample], searches: Sequence[ClearSearch], threshold: float) -> Judge:
    """As ready to report as it can be, while every site stays quiet under a judge that has not seen that site."""
    cuts = []
    for site in sorted({search.site for search in searches}):
        unseen = _fitted([one for one in examples if site not in (one.site, one.fold)])
        photos = [search for search in searches if search.site == site]
        scores = np.concatenate([distinct(judged(unseen, one.found, one.features)).scores for one in photos])
        cuts += np.sort(scores)[::-1][int(MOST_FALSE_ALARMS_PER_PHOTO * len(photos)) :][:1].tolist()
    judge, shift = _fitted(examples), logit(threshold) - logit(max(cuts, default=threshold))
    return replace(judge, bias=judge.bias + shift * (np.arange(len(judge.bias)) < HAZARD_KINDS))


def patch_judge(labelled: Sequence[LabelledPhoto], clear: Sequence[LabelledPhoto]) -> Judge:
    """A patch is of the hazard in whose box its middle lies."""
    features: list[FloatArray] = []
    kinds, weights = [], []
    for photos, weight in ((labelled, 1), (clear, CLEAR_PATCH_WEIGHT)):
        for photo in photos:
            patches = describe_whole(photo.image)
            rows, columns = np.indices(patches.shape[:2]).reshape(2, -1) + 0.5
            x, y = columns * photo.image.width / patches.shape[1], rows * photo.image.height / patches.shape[0]
            kind = np.zeros(len(x), int)
            for (left, top, right, bottom), label in zip(photo.boxes, photo.kinds, strict=True):
                kind[(x > left) & (x < right) & (y > top) & (y < bottom)] = label + 1
            features.append(patches.reshape(len(kind), -1))
            kinds.append(kind)
            weights.append(np.full(len(kind), weight))
    return fit_judge(np.vstack(features), np.concatenate(kinds), np.concatenate(weights), PATCH_PENALTY)


def _fitted(examples: Sequence[JudgeExample]) -> Judge:
    kinds = np.array([KINDS.index(one.kind) for one in examples])
    weights = np.where(kinds == KINDS.index("ground"), GROUND_WEIGHT, 1)
    return fit_judge(np.array([one.features for one in examples]), kinds, weights, PENALTY)


def _dealt(photos: Sequence[LabelledPhoto], count: int) -> list[list[LabelledPhoto]]:
    """Into that many parts, by whole groups."""
    groups = sorted({photo.group for photo in photos})
    return [[photo for photo in photos if photo.group in groups[part::count]] for part in range(count)]
