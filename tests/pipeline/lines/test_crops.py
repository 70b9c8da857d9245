import numpy as np
from PIL import ImageColor

from tests.slabs import line_over, pipes_scene
from underfoot.pipeline.lines import crops
from underfoot.pipeline.lines.detection import detect_line


def test_the_curve_is_drawn_over_the_echo_even_at_the_end_of_a_line():
    line = line_over(pipes_scene([(0.2, 0.5), (3.0, 0.6)], 6))
    result = detect_line(line, "hyperbola")
    assert len(result.detections) == 2
    for found in result.detections:
        pixels = np.asarray(crops.crop_image(line, found, result.measured, line.setup))
        rows, columns = np.nonzero((pixels == ImageColor.getrgb(crops.CURVE)).all(axis=2))
        contrast = np.abs(pixels[crops.TOP :, crops.LEFT :, 1] - 127.0)
        assert len(rows) > 100
        assert np.abs(pixels[rows + 6, columns, 1] - 127.0).mean() > 2 * contrast.mean()


def test_the_axis_can_be_in_feet(monkeypatch):
    line, written = line_over(pipes_scene([(3.0, 0.6)], 6)), []
    result = detect_line(line, "hyperbola")
    monkeypatch.setattr(crops, "_write", lambda draw, at, text, anchor: written.append((text, anchor)))
    crops.crop_image(line, result.detections[0], result.measured, line.setup, in_feet=True)
    along = [float(text) for text, anchor in written if anchor == "ms"]
    assert written[0][0].startswith("feet along the line")
    assert along[0] < 3.0 / 0.3048 < along[-1]
