"""Pictures in YOLO form: images/, labels/ and classes.txt, with an optional manifest.csv of splits and groups.

Radar pictures may instead have one class each and no box, in the manifest's column `kind`.
"""

import csv
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from underfoot.arrays import FloatArray, IntArray
from underfoot.detectors.catalogue import DETECTORS, EMBANKMENT
from underfoot.errors import InputError
from underfoot.radar.radargram import Radargram
from underfoot.radar.reading import open_lines

PICTURE_SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff"}
SPLITS = {
    "train": "train",
    "training": "train",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "test": "test",
}
LABELS = {
    **dict.fromkeys(["hyperbola", "utility", "pipe", "steel", "rebar"], "hyperbola"),
    **dict.fromkeys(["void", "cavity"], "void"),
    "loose": "loosening",
    **{label: label for detector in DETECTORS.values() for label in detector.labels},
}
BODIES = ("void", "loosening", "mud_pumping")  # which make hyperbolas too
# Of a whole picture. A crack is a long flat echo: neither a target nor sound ground, so it is left out.
KINDS = LABELS | dict.fromkeys(["normal", "intact", "healthy", "manhole"], "") | {"crack": None}
PHOTO_LABELS = {
    **dict.fromkeys(["piping", "sand_boil", "boil"], "piping"),
    **dict.fromkeys(["leakage", "seepage"], "leakage"),
}
LONGEST_PHOTO_PX = 2048  # photos are held in memory, and shrunk to this: about the network's resolution from 60 m


@dataclass(frozen=True)
class YoloFolder:
    path: Path
    top_row_only: bool = False  # targets below the labelled ones were passed over, and are not background


@dataclass(frozen=True, eq=False)
class Picture:
    line: Radargram
    boxes: FloatArray  # (boxes, 4), in the line's traces and samples
    labels: tuple[str, ...]
    unlabelled_below: float  # the sample under which nothing is known
    group: str = ""  # shared by copies and by neighbours
    kind: str | None = None  # the label of a whole picture that has no boxes; empty if it holds no target


@dataclass(frozen=True, eq=False)
class LabelledPhoto:
    image: Image.Image
    boxes: FloatArray  # (boxes, 4), in pixels
    kinds: IntArray  # indices into the photo detector's labels
    group: str = ""  # shared by the photos of one hazard, or of one site

    @cached_property
    def levels(self) -> list[Image.Image]:
        """The photo at half the area each time."""
        sizes = np.ceil(np.outer(0.5 ** (np.arange(6) / 2), self.image.size)).astype(int)
        return [self.image, *(self.image.resize(tuple(size), Image.Resampling.BILINEAR) for size in sizes[1:])]

    def cutouts(self) -> list[tuple[int, Image.Image]]:
        cut = [(int(kind), self.image.crop(tuple(box))) for kind, box in zip(self.kinds, self.boxes, strict=True)]
        return [(kind, image) for kind, image in cut if min(image.size) > 1]


def labelled_folders(whole: Iterable[Path], top_row_only: Iterable[Path]) -> tuple[YoloFolder, ...]:
    return (*map(YoloFolder, whole), *(YoloFolder(path, top_row_only=True) for path in top_row_only))


def read_folder(folder: YoloFolder, split: str, validation_share: float) -> list[Picture]:
    """The radar pictures of one split."""
    manifest = _manifest(folder.path / "manifest.csv")
    has_boxes = (folder.path / "classes.txt").is_file() or not any("kind" in row for row in manifest.values())
    names = _class_names(folder.path, LABELS) if has_boxes else []
    pictures = []
    for image, rows in _split(folder.path, len(names), split, validation_share).items():
        entry = manifest.get(image.name, {})
        kind = None if has_boxes else _kind(image, entry)
        if has_boxes or kind is not None:
            picture = _picture(image, rows, names, folder)
            pictures.append(replace(picture, group=entry.get("group") or image.stem, kind=kind))
    return pictures


def _kind(image: Path, entry: dict[str, str]) -> str | None:
    if (name := entry.get("kind", "").lower().replace(" ", "_")) not in KINDS:
        raise InputError("{}: its kind in manifest.csv must be one of {}", image, ", ".join(KINDS))
    return KINDS[name]


def read_photos(root: Path, split: str, validation_share: float, *, clear: bool = False) -> list[LabelledPhoto]:
    """The photos of one split. A folder of `clear` ones needs only images/."""
    if clear and any(_lines(path) for path in (root / "labels").rglob("*.txt")):
        raise InputError("{}: it has labels, so its photos are not clear", root)
    names = [] if clear else _class_names(root, PHOTO_LABELS)
    kinds = np.array([EMBANKMENT.labels.index(PHOTO_LABELS[name]) for name in names], int)
    manifest = _manifest(root / "manifest.csv")
    return [
        replace(_photo(image, rows, kinds), group=manifest.get(image.name, {}).get("group") or image.stem)
        for image, rows in _split(root, len(names), split, validation_share).items()
    ]


def _class_names(root: Path, known: dict[str, str]) -> list[str]:
    if not (root / "classes.txt").is_file():
        raise InputError("{}: not a YOLO folder, which holds images/, labels/ and classes.txt", root)
    names = [name.strip().lower().replace(" ", "_") for name in _lines(root / "classes.txt")]
    if unknown := set(names) - set(known):
        raise InputError("{}: {} is none of {}", root / "classes.txt", ", ".join(sorted(unknown)), ", ".join(known))
    return names


def _split(root: Path, classes: int, split: str, validation_share: float) -> dict[Path, FloatArray]:
    """Each image's labels. Where the folder names no validation images, whole groups are cut from `train`."""
    images = sorted(path for path in (root / "images").rglob("*") if path.suffix.lower() in PICTURE_SUFFIXES)
    if not images:
        raise InputError("{}: not a YOLO folder, which holds its pictures in images/", root)
    rows = {
        image: _labels(root / "labels" / image.relative_to(root / "images").with_suffix(".txt"), classes)
        for image in images
    }

    manifest = _manifest(root / "manifest.csv")
    splits, groups = {}, {}
    for image in images:
        entry = manifest.get(image.name, {})
        splits[image] = SPLITS.get(entry.get("split", image.parent.name).lower(), "" if entry.get("split") else "train")
        groups[image] = entry.get("group") or image.stem
    if "validation" not in splits.values():
        kinds = {
            image: tuple(np.unique(rows[image][:, 0])) if classes else (manifest.get(image.name, {}).get("kind", ""),)
            for image in images
        }
        training = {image: (groups[image], kinds[image]) for image in images if splits[image] == "train"}
        splits.update(dict.fromkeys(_held_out(training, validation_share), "validation"))
    return {image: rows[image] for image in images if splits[image] == split}


def _lines(path: Path) -> list[str]:
    return [line for line in path.read_text(encoding="utf-8-sig", errors="replace").splitlines() if line.strip()]


def _manifest(path: Path) -> dict[str, dict[str, str]]:
    lines = _lines(path) if path.is_file() else []
    if not lines:
        return {}
    reader = csv.DictReader(lines, delimiter=max(",;\t", key=lines[0].count), restval="")
    rows = [{name.strip().lower(): value.strip() for name, value in row.items() if name} for row in reader]
    if rows and "image" not in rows[0]:
        raise InputError("{}: its first row must name the columns, among them image", path)
    return {row["image"]: row for row in rows}


def _labels(path: Path, classes: int) -> FloatArray:
    try:
        rows = np.array([line.split()[:5] for line in (_lines(path) if path.is_file() else [])], float).reshape(-1, 5)
    except ValueError as error:
        raise InputError("{}: each line must be a class number, then x, y, width and height", path) from error
    if not (np.isin(rows[:, 0], range(classes)).all() and (np.abs(rows[:, 1:] - 0.5) < 0.55).all()):
        raise InputError("{}: classes must be below {}, and positions and sizes from 0 to 1", path, classes)
    return rows


def _held_out(training: dict[Path, tuple[str, tuple[float | str, ...]]], share: float) -> list[Path]:
    """About `share` of the pictures of each kind, in whole groups, and the same ones on every run."""
    members: dict[str, list[Path]] = defaultdict(list)
    for image, (group, _) in training.items():
        members[group].append(image)
    kinds: dict[tuple[float | str, ...], list[list[Path]]] = defaultdict(list)
    for images in members.values():
        kinds[max(training[image][1] for image in images)[:1]].append(images)
    held: list[Path] = []
    for groups in kinds.values():
        room = 1.25 * share * sum(map(len, groups))
        for index in np.random.default_rng(0).permutation(len(groups)):
            if len(groups[index]) <= room:
                held += groups[index]
                room -= len(groups[index])
    return held


def _photo(path: Path, rows: FloatArray, kinds: IntArray) -> LabelledPhoto:
    try:
        with Image.open(path) as stored:
            image = ImageOps.exif_transpose(stored).convert("RGB")  # as labelling tools show it
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError("{}: cannot be read as a photo ({})", path, error) from error
    image.thumbnail((LONGEST_PHOTO_PX, LONGEST_PHOTO_PX))
    centres, halves = rows[:, 1:3], rows[:, 3:5] / 2
    boxes = np.hstack([centres - halves, centres + halves]).clip(0, 1) * (image.size * 2)
    return LabelledPhoto(image, boxes, kinds[rows[:, 0].astype(int)])


def _picture(image: Path, rows: FloatArray, names: list[str], folder: YoloFolder) -> Picture:
    with open_lines([image]) as opened:
        if not opened.lines:
            raise InputError(str(opened.failures[0]))
        line = opened.lines[0]
    with Image.open(image) as stored:
        size = np.array(stored.size)
    centres, halves = rows[:, 1:3] * size - line.origin - 0.5, rows[:, 3:5] * size / 2
    boxes = np.hstack([centres - halves, centres + halves])
    floor = float(boxes[:, 3].max()) if folder.top_row_only and len(boxes) else np.inf
    return Picture(line, boxes, tuple(LABELS[names[int(index)]] for index in rows[:, 0]), floor)
