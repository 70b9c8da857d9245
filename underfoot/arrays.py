"""Names for array types, and arrays as JSON."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

FloatArray: TypeAlias = NDArray[np.floating[Any]]
IntArray: TypeAlias = NDArray[np.integer[Any]]
BoolArray: TypeAlias = NDArray[np.bool_]
ByteArray: TypeAlias = NDArray[np.uint8]


def with_nulls(values: np.ndarray, decimals: int | None = None) -> list:
    """Nested lists for JSON, with None for NaN and infinity."""
    numbers = values if decimals is None else values.astype(float).round(decimals)
    return np.where(np.isfinite(values), numbers, np.array(None)).tolist()
