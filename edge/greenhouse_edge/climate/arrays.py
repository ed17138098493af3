"""The array type used throughout."""

import math
import mmap
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

type Array = NDArray[Any]


def large_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Takes memory only as it is filled, and gives it back. np.zeros leaves 8 MB in the heap after relearning."""
    pages = mmap.mmap(-1, math.prod(shape) * np.dtype(dtype).itemsize, mmap.MAP_PRIVATE)
    return np.frombuffer(pages, dtype).reshape(shape)
