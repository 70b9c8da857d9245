"""examples as a YOLO data set, for other tools."""

import zipfile
from collections.abc import Iterator, Sequence
from io import BytesIO

import numpy as np
from PIL import Image

from underfoot.detectors.catalogue import Detector, Entry
from underfoot.detectors.photos import BLANK
from underfoot.training.adapting.training_examples import Crop, Subset, TrainingExample, of_subset

GREYS_PER_UNIT = 48  # of a canvas
ABOUT = """Made by Underfoot from one project's reviews, for its {key} detector.{simulated}

Each picture is a piece of a line or a photo at the detector's own scale. A radargram has its background removed and
its gain evened out. YOLO labels cannot say "unknown", so all ground that nobody has judged is painted flat grey, and
so is whatever belongs to another split. Boxes that a reviewer confirmed unchanged were drawn by a model.
"""


class _Pipe(BytesIO):
    """A ZIP that is written here can be sent as it grows."""

    def seek(self, *_: object) -> int:
        raise OSError

    def drained(self) -> bytes:
        written = self.getvalue()
        super().seek(0)
        self.truncate()
        return written

    tell = seek


def zipped(detector: Entry, examples: Sequence[TrainingExample]) -> Iterator[bytes]:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        simulated = " It holds simulated data." if any(example.is_simulated for example in examples) else ""
        archive.writestr("README.txt", ABOUT.format(key=detector.key, simulated=simulated))
        archive.writestr("classes.txt", "".join(f"{label}\n" for label in detector.labels))
        splits = "".join(f"{part}: images/{part}\n" for part in Subset)
        archive.writestr("data.yaml", f"{splits}names: [{', '.join(detector.labels)}]\n")
        for part in Subset:
            for example in of_subset(examples, part):
                for number, crop in enumerate(example.source.crops(example, detector, None), start=1):
                    name = f"{part}/{example.source.name}-{part}-{number}"
                    archive.writestr(f"images/{name}.png", _png(crop, detector))
                    archive.writestr(f"labels/{name}.txt", _labels(crop))
                    yield pipe.drained()
    yield pipe.drained()


def _png(crop: Crop, detector: Entry) -> bytes:
    if isinstance(detector, Detector):
        pixels = np.where(crop.known, 128 + GREYS_PER_UNIT * crop.pixels[0], 128).clip(0, 255)
    else:
        pixels = np.where(crop.known, crop.pixels, BLANK).transpose(1, 2, 0)
    Image.fromarray(pixels.astype(np.uint8)).save(stored := BytesIO(), "PNG", compress_level=1)
    return stored.getvalue()


def _labels(crop: Crop) -> str:
    boxes = (crop.targets[:, 1:] / np.tile(crop.known.shape[::-1], 2)).clip(0, 1)
    rows = np.column_stack([crop.targets[:, 0], (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]])
    return "".join("{:.0f} {:.5f} {:.5f} {:.5f} {:.5f}\n".format(*row) for row in rows if row[3:].all())
