"""Running pieces of work side by side, each on one core."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
from threadpoolctl import threadpool_limits

from underfoot.detectors import devices

MOST_THREADS = 8  # each holds a window or a photo in memory
GPU_THREADS = 16  # most of them wait for the GPU, and make up its next batch


@contextmanager
def thread_pool(*, detecting: bool = False) -> Iterator[ThreadPoolExecutor]:
    """`detecting` is for work that calls a network."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    usual = GPU_THREADS if detecting and devices.device() == "cuda" else min(cores, MOST_THREADS)
    count = int(os.environ.get("UNDERFOOT_THREADS") or usual)
    # Once glibc has been given back a block this large, it keeps smaller ones for reuse. Otherwise the system
    # takes back every window's arrays, and clears them for the next.
    np.empty(31 << 20, np.uint8)
    with threadpool_limits(1), ThreadPoolExecutor(count) as threads:
        yield threads
