"""Copies of one photo, which would otherwise count as several views that agree."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from underfoot.aerial.photo import AerialImage
from underfoot.aerial.stills import still_pixels
from underfoot.errors import InputError

_THUMBNAIL_PX = (64, 64)
_SAME_LEVELS = 6  # the most that saving a photo again changes a pixel of its thumbnail


def find_copies(
    as_tagged: Sequence[AerialImage], posed: Sequence[AerialImage], terrains: Sequence[str], paths: Mapping[str, Path]
) -> dict[str, str]:
    """The original of each copy, by file name. A copy has the same bytes, or the same time, pose and picture.

    `posed` are the same photos after any table of poses. The one that a table lists is kept, or else the largest.
    Files to which a table gives different poses are not copies.
    """
    tagged = {photo.file: photo for photo in as_tagged}
    listed = {after.file: after.pose for before, after in zip(as_tagged, posed, strict=True) if after != before}

    def merit(name: str) -> tuple:
        return name not in listed, -tagged[name].width if name in tagged else 0, len(name), name

    @cache
    def digest(name: str) -> bytes:
        with paths[name].open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()

    @cache
    def thumbnail(name: str) -> np.ndarray:
        try:
            picture = still_pixels(paths[name], tagged[name], (4 * _THUMBNAIL_PX[0],) * 2)
        except InputError:  # Its damage is reported when it is searched.
            return np.array(np.nan)
        return np.asarray(picture.resize(_THUMBNAIL_PX, Image.Resampling.BOX), float)

    def moment(name: str) -> Hashable:
        photo = tagged.get(name)
        if not (photo and photo.pose and photo.taken_at and photo.at_s is None):
            return name
        return photo.taken_at, photo.pose, photo.kind, round(photo.width / photo.height, 1)

    names, copies = sorted([*tagged, *terrains], key=merit), dict[str, str]()
    for same_size in _groups(names, lambda name: paths[name].stat().st_size):
        for first, *others in _groups(same_size, digest):
            copies |= {name: first for name in others if listed.get(name, listed.get(first)) == listed.get(first)}
    for first, *others in _groups((name for name in names if name not in copies), moment):
        for name in (name for name in others if listed.get(name, listed.get(first)) == listed.get(first)):
            if np.abs(thumbnail(name) - thumbnail(first)).max() <= _SAME_LEVELS:
                copies[name] = first
    return copies


def _groups(names: Iterable[str], key: Callable[[str], Hashable]) -> Iterator[list[str]]:
    """The groups of two or more names with one key."""
    groups = defaultdict(list)
    for name in names:
        groups[key(name)].append(name)
    return (group for group in groups.values() if len(group) > 1)
