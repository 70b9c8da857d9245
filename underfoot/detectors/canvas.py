"""The one picture that every network sees, in training and in use, whichever radar made the line.

Rows are fractions of the measured period, columns fractions of a wavelength, and amplitudes multiples of the local
background. On a canvas, pixel i covers i to i + 1.
"""

from dataclasses import dataclass

import numpy as np

from underfoot.arrays import BoolArray, FloatArray
from underfoot.radar.processing import Echoes, analytic, remove_background, time_filter
from underfoot.radar.travel import wavelength_m

TILE_PX = 320  # of a photo; its network's Fourier steps are matrices of this one size
ABOVE_DIRECT_PERIODS = 2.0
LIKENESS_WAVELENGTHS = 0.45  # how far real echoes usually stay half alike; the scale of a line with no spacing
FEWEST_COLUMNS = 48  # a picture of flat layers is not squeezed below this


@dataclass(frozen=True)
class Scale:
    rows_per_period: int
    columns_per_wavelength: float
    deepest_periods: int
    column_m: float | None = None  # for targets whose size does not follow the antenna
    widest_column: float = 1.0  # against the usual one, where traces lie further apart than columns

    def step_m(self, frequency_mhz: float) -> float:
        return self.column_m or wavelength_m(frequency_mhz) / self.columns_per_wavelength

    def step_traces(self, likeness_traces: float, traces: float) -> float:
        """Traces to a column, for a line whose spacing is unknown."""
        step = likeness_traces / (LIKENESS_WAVELENGTHS * self.columns_per_wavelength)
        return max(min(step, traces / FEWEST_COLUMNS), 0.4)

    def row_samples(self, samples: int, period: float, direct_sample: float | None) -> FloatArray:
        """The fractional sample that each row shows."""
        first = max((direct_sample or 0) - ABOVE_DIRECT_PERIODS * period, 0)
        rows = int((samples - 1 - first) / period * self.rows_per_period) + 1
        return first + np.arange(min(rows, self.deepest_periods * self.rows_per_period)) * period / self.rows_per_period


def row_filter(samples: int, row_samples: FloatArray, period: float, direct_phase: float) -> FloatArray:
    """A (samples, rows) matrix that filters traces and turns their phase so that the direct wave is a positive peak.

    An echo's polarity then means the same on every instrument.
    """
    matrix = time_filter(samples, row_samples, period)
    return (analytic(matrix) * np.exp(-1j * direct_phase)).real.astype(np.float32) if direct_phase else matrix


def paint(filtered: FloatArray, scale: Scale, live: BoolArray | None = None) -> tuple[FloatArray, Echoes]:
    """The canvas, (2, rows, columns), of filtered columns, (columns, rows), and the echoes that it shows.

    The first channel has the background removed and every depth gained alike. The second keeps the layers, the direct
    wave and the strength of one echo against those round it. Neither changes with a smooth gain down the trace.
    """
    echoes = remove_background(filtered, scale.rows_per_period, live)
    canvas = np.empty((2, *filtered.shape[::-1]), np.float32)
    np.multiply(echoes.gained.T, np.float32(0.5), out=canvas[0])
    np.multiply(echoes.unfaded(filtered).T, np.float32(0.4), out=canvas[1])
    np.arcsinh(canvas, out=canvas)
    canvas[1] *= np.float32(0.6)
    if live is not None:
        canvas[:, :, ~live] = 0
    return canvas, echoes
