"""A picture of the evidence for one finding."""

from functools import lru_cache
from math import ceil

import numpy as np
from PIL import Image, ImageDraw

from underfoot.arrays import FloatArray
from underfoot.detectors.canvas import Scale
from underfoot.detectors.detection import Detection, Point
from underfoot.lettering import caption_font
from underfoot.messages import Message, phrase
from underfoot.pipeline.lines.windows import View
from underfoot.radar.processing import remove_background
from underfoot.radar.radargram import Radargram
from underfoot.radar.setup import Setup
from underfoot.radar.signal import Signal
from underfoot.units import FOOT_M

WIDTH, HEIGHT = 600, 360
LEFT, TOP = 56, 44  # room for the axes
BOX, CURVE, KEYPOINT = "#ffb000", "#00c8ff", "#ff3d8b"


def crop_image(
    line: Radargram, detection: Detection, measured: Signal, setup: Setup, *, in_feet: bool = False
) -> Image.Image:
    """The processed line round a finding, with enough ground on each side to compare it with."""
    x0, y0, x1, y1 = detection.box
    period, reach = measured.period_samples, max(2.5 * (x1 - x0) if detection.apex else 1.5 * (x1 - x0), 12)
    first = max(min((x0 + x1) / 2 - reach, line.traces - 1 - 2 * reach), 0)
    last = min(first + 2 * reach, line.traces - 1)
    grey, top, bottom = _processed(line, measured, first, last, max(y1 + 4 * period, 1.4 * y1 - 0.4 * y0))

    picture = Image.new("RGB", (LEFT + WIDTH, TOP + HEIGHT), "white")
    centres = (0.5, 0.5, grey.shape[1] - 0.5, grey.shape[0] - 0.5)
    panel = Image.fromarray(grey).resize((WIDTH, HEIGHT), Image.Resampling.BILINEAR, centres).convert("RGB")
    draw = ImageDraw.Draw(panel)

    def place(point: Point) -> Point:
        return (point[0] - first) / (last - first) * WIDTH, (point[1] - top) / (bottom - top) * HEIGHT

    draw.rectangle([place((x0, y0)), place((x1, y1))], outline=BOX, width=2)
    if detection.curve:
        draw.line([place(point) for point in detection.curve], fill=CURVE, width=2, joint="curve")
    for point in detection.keypoints:
        draw.circle(place(point), 3.5, fill=KEYPOINT, outline="white")
    picture.paste(panel, (LEFT, TOP))
    _axes(ImageDraw.Draw(picture), line, setup, (first, last), (top, bottom), in_feet=in_feet)
    return picture


def _processed(
    line: Radargram, measured: Signal, first: float, last: float, deepest: float
) -> tuple[np.ndarray, float, float]:
    """Grey levels, (rows, columns), from trace `first` to `last`, with their first and last sample."""
    steps = min(2 * ceil(last - first), WIDTH // 2)
    period, step = measured.period_samples, (last - first) / steps
    scale = Scale(
        rows_per_period=12,
        columns_per_wavelength=1,
        deepest_periods=int((deepest - (measured.direct_sample or 0)) / period) + 3,
    )
    traces = first + step * np.arange(-steps, 2 * steps + 1)  # the background is taken from three times the width
    traces = traces[(traces > -1e-6) & (traces < line.traces - 1 + 1e-6)].clip(0, line.traces - 1)
    view = View.at_scale(line, measured, scale, traces)
    columns = view.read(0, len(traces))
    shown = (traces > first - step / 2) & (traces < last + step / 2)
    gained = remove_background(columns.filtered, scale.rows_per_period, columns.live).gained[shown]
    rank = int(0.98 * gained.size)
    grey = 127.5 * (1 + np.tanh(gained.T / (np.partition(np.abs(gained), rank, axis=None)[rank] + 1e-9)))
    return grey.astype(np.uint8), float(view.row_samples[0]), float(view.row_samples[-1])


def _axes(
    draw: ImageDraw.ImageDraw, line: Radargram, setup: Setup, traces: Point, samples: Point, *, in_feet: bool
) -> None:
    along, unit_m = (phrase("feet along the line"), FOOT_M) if in_feet else (phrase("metres along the line"), 1)
    across = np.array(traces) * (setup.trace_spacing_m / unit_m if setup.trace_spacing_m else 1)
    down = np.array(samples) * (setup.sample_interval_ns or 1) - (setup.time_zero_ns or 0)
    title = along if setup.trace_spacing_m else phrase("trace")
    title = Message("", "{} (simulated data)", title) if line.simulated else title
    _write(draw, (LEFT + WIDTH / 2, 2), str(title), "mt")
    _write(draw, (2, TOP - 22), "ns" if setup.sample_interval_ns else str(phrase("sample")), "la")
    for value, share in _ticks(across):
        x = LEFT + share * WIDTH
        draw.line([(x, TOP - 4), (x, TOP)], "black")
        _write(draw, (x, TOP - 5), value, "ms" if share < 0.96 else "rs")
    for value, share in _ticks(down):
        y = TOP + share * HEIGHT
        draw.line([(LEFT - 4, y), (LEFT, y)], "black")
        _write(draw, (LEFT - 6, y), value, "rm" if share < 0.98 else "rs")


def _write(draw: ImageDraw.ImageDraw, at: Point, text: str, anchor: str) -> None:
    """A number is put together from its digits, which are rendered once: every sheet of a report has other numbers."""
    pieces = [_lettered(piece, anchor[1]) for piece in ([text] if text[0].isalpha() else text)]
    x = at[0] - sum(piece[3] for piece in pieces) * "lmr".index(anchor[0]) / 2
    for letters, left, top, advance in pieces:
        draw.bitmap((round(x) + left, round(at[1]) + top), letters, "black")
        x += advance


@lru_cache(maxsize=256)
def _lettered(text: str, level: str) -> tuple[Image.Image, int, int, float]:
    """With its corner's offset from the anchor, which is on its left at this level, and its length."""
    anchor, font = f"l{level}", caption_font(text)
    left, top, right, bottom = map(int, font.getbbox(text, anchor=anchor))
    letters = Image.new("L", (right - left, bottom - top))
    ImageDraw.Draw(letters).text((-left, -top), text, 255, font, anchor=anchor)
    return letters, left, top, font.getlength(text)


def _ticks(ends: FloatArray) -> list[tuple[str, float]]:
    """Round values between two ends, each with how far along it lies."""
    span = float(ends[1] - ends[0])
    step = next(size for size in 10 ** np.floor(np.log10(span / 7)) * np.array([1, 2, 5, 10]) if span / size <= 7.01)
    values = np.arange(np.ceil(ends[0] / step), ends[1] / step) * step
    return [(f"{value + 0:.10g}", float((value - ends[0]) / span)) for value in values]
