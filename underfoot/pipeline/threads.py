"""Running pieces of work side by side, each on one core."""

import os
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache

import numpy as np
from threadpoolctl import ThreadpoolController

from underfoot.detectors import devices

MOST_THREADS = 8  # each holds a window or a photo in memory
GPU_THREADS = 16  # most of them wait for the GPU, and make up its next batch


@lru_cache(1)
def _libraries(modules: int) -> ThreadpoolController:
    """Those that have threads of their own. They are slow to find, so they are sought again only after an import."""
    return ThreadpoolController()


@contextmanager
def thread_pool(*, detecting: bool = False) -> Iterator[ThreadPoolExecutor]:
    """`detecting` is for work that calls a network."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    usual = GPU_THREADS if detecting and devices.device() == "cuda" else min(cores, MOST_THREADS)
    count = int(os.environ.get("UNDERFOOT_THREADS") or usual)
    # Once glibc has been given back a block this large, it keeps smaller ones for reuse. Otherwise the system
    # takes back every window's arrays, and clears them for the next.
    np.empty(31 << 20, np.uint8)
    with _libraries(len(sys.modules)).limit(limits=1), ThreadPoolExecutor(count) as threads:
        try:
            yield threads
        finally:
            threads.shutdown(cancel_futures=True)
