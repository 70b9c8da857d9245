"""Some cameras enlarge or shift a thermal picture, and store the sensor's frame as it was. Marks are on the picture."""

import numpy as np
import scipy
from PIL import Image

from underfoot.arrays import FloatArray

_WIDTH = 160  # at which the two are compared
_ZOOMS = (*np.arange(1, 1.32, 0.02), 2, 4, 8)
_FARTHEST = 0.1  # of a shift, as a share of the width
_LEAST_GAIN = 0.2  # in the correlation of their edges. For less, as over plain ground, the frame stays as it is.
_PLAINLY_ALIKE = 0.6


def aligned(values: FloatArray, picture: Image.Image) -> FloatArray:
    """The frame, under the picture. Edges are compared, since the picture may be in any palette."""
    size = _WIDTH, max(round(_WIDTH * values.shape[0] / values.shape[1]), 1)
    frame, wanted = Image.fromarray(values.astype(np.float32)), _edges(picture.convert("F"), size)
    if (as_stored := float((wanted * _edges(frame, size)).sum())) > _PLAINLY_ALIKE:
        return values
    spectrum, reach, fits = scipy.fft.rfft2(wanted).conj(), round(_FARTHEST * _WIDTH), []
    for zoom in _ZOOMS:
        edges = _edges(frame, size, _middle(frame, zoom))
        alike = scipy.fft.irfft2(scipy.fft.rfft2(edges) * spectrum, wanted.shape)
        near = np.roll(alike, (reach, reach), (0, 1))[: 2 * reach + 1, : 2 * reach + 1]
        down, right = np.unravel_index(near.argmax(), near.shape)
        fits.append((float(near.max()), float(zoom), int(right) - reach, int(down) - reach))
    likeness, zoom, right, down = max(fits)
    if likeness < as_stored + _LEAST_GAIN:
        return values
    box = _middle(frame, zoom) + np.tile([right, down], 2) * frame.width / _WIDTH / zoom
    return np.asarray(frame.transform(frame.size, Image.Transform.EXTENT, box.tolist(), fillcolor=np.nan))


def _middle(frame: Image.Image, zoom: float) -> FloatArray:
    return np.outer([1 - 1 / zoom, 1 + 1 / zoom], frame.size).ravel() / 2


def _edges(image: Image.Image, size: tuple[int, int], box: FloatArray | None = None) -> FloatArray:
    """With a mean of 0 and a length of 1, so that the sum of two's products is their correlation."""
    small = image.resize(size, Image.Resampling.BILINEAR, None if box is None else tuple(box.tolist()))
    edges = np.sqrt(scipy.ndimage.gaussian_gradient_magnitude(np.asarray(small), 1))
    return (edges - edges.mean()) / (edges.std() * np.sqrt(edges.size) + 1e-9)
