"""A lens from a photo's tags: the best source that they offer, scaled to the picture's present size."""

from dataclasses import replace

from underfoot.aerial.makers import DJI
from underfoot.aerial.photo import Kind, Lens
from underfoot.aerial.tags import Tags, as_number
from underfoot.messages import Warnings

_MM_PER_UNIT = {2: 25.4, 3: 10.0, 4: 1.0}
_UNTAGGED_35MM = {("MAVIC2-ENTERPRISE-ADVANCED", "thermal"): 38.0}
_FOCAL_WIDTHS = (0.1, 500.0)  # from a fisheye to the longest zoom


def read_lens(tags: Tags, size: tuple[int, int], kind: Kind, warnings: Warnings) -> Lens | None:
    """`size` is that of the stored picture."""
    full_width = tags.positive("ExifImageWidth") or size[0]
    full_height = tags.positive("ExifImageHeight") or size[1] * full_width / size[0]
    if abs(full_width / full_height * size[1] / size[0] - 1) > 0.02:
        warnings.add("lens_unusable", "was cropped or turned after it was taken, so its lens tags no longer fit it")
        return None
    focal_35mm = tags.positive("FocalLengthIn35mmFilm") or _UNTAGGED_35MM.get((tags.text("Model"), kind))
    rough = Lens.equivalent_to(focal_35mm, size) if focal_35mm else None
    # An editor may rewrite the size in EXIF, but leaves the maker's own tags alone.
    calibrated_width = 2 * (tags.positive("CalibratedOpticalCenterX", DJI) or full_width / 2)
    better = (_calibrated(tags, size[0] / calibrated_width), _from_sensor(tags, size[0] / full_width))
    lens = next((lens for lens in better if lens and _agrees(lens, rough)), rough)
    if not lens or not _FOCAL_WIDTHS[0] < lens.focal_px[0] / size[0] < _FOCAL_WIDTHS[1]:
        return None
    return zoomed(lens, tags.number("DigitalZoomRatio"))


def zoomed(lens: Lens, zoom: float | None) -> Lens:
    """Makers differ on whether a stated focal length already holds the zoom, so the result is less certain."""
    if not zoom or not 1.01 < zoom < 1000:
        return lens
    return replace(
        lens,
        focal_px=(lens.focal_px[0] * zoom, lens.focal_px[1] * zoom),
        centre_px=(lens.centre_px[0] * zoom, lens.centre_px[1] * zoom),
        source=f"{lens.source}, digital zoom {zoom:g}",
        uncertainty=0.25,
    )


def _calibrated(tags: Tags, scale: float) -> Lens | None:
    texts = tags.text("DewarpData", DJI).rpartition(";")[2].split(",")
    numbers = [number for text in texts if (number := as_number(text)) is not None]
    if len(numbers) == len(texts) == 9 and min(numbers[:2]) > 0:
        focal_x, focal_y, centre_x, centre_y = (number * scale for number in numbers[:4])
        if tags.number("DewarpFlag", DJI) == 1:
            return Lens((focal_x, focal_y), "calibration", 0.02)
        k1, k2, p1, p2, k3 = numbers[4:]
        return Lens((focal_x, focal_y), "calibration", 0.005, (centre_x, centre_y), (k1, k2, p1, p2, k3))
    focal_px = tags.positive("CalibratedFocalLength", DJI) or tags.positive("CalibratedFocalLength/X", "skydio")
    return Lens((focal_px * scale, focal_px * scale), "calibrated focal length", 0.02) if focal_px else None


def _from_sensor(tags: Tags, scale: float) -> Lens | None:
    focal_mm, resolution = tags.positive("FocalLength"), tags.positive("FocalPlaneXResolution")
    unit_mm = _MM_PER_UNIT.get(round(tags.number("FocalPlaneResolutionUnit") or 2))
    if not (focal_mm and resolution and unit_mm):
        return None
    focal_px = focal_mm * resolution / unit_mm * scale
    return Lens((focal_px, focal_px), "focal length and sensor size", 0.03)


def _agrees(lens: Lens, rough: Lens | None) -> bool:
    """A figure in pixels is wrong once a photo has been resized and has lost its first size."""
    return not rough or 0.8 < lens.focal_px[0] / rough.focal_px[0] < 1.25
