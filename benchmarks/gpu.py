"""A GPU worker's work against stock ultralytics in half precision on the same GPU. Both have loaded their model.

The stock side is given every help: its pictures are prepared on all cores while the GPU works, and go in batches.
"""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from benchmarks import stock
from benchmarks.inputs import LINES, write_flight, write_line
from benchmarks.timing import table
from underfoot.detectors import devices

TRACES, PHOTOS, BATCH = 625_000, 100, 32


def stock_line(model, path):
    frames = stock.frames(path)
    batches = [frames[start : start + BATCH] for start in range(0, len(frames), BATCH)]
    predict(model, lambda batch: list(map(stock.picture, batch)), batches)


def stock_photos(model, folder):
    def slices(path):
        """As SAHI cuts them."""
        pixels, side = np.asarray(Image.open(path)), stock.INPUT
        starts = [np.arange(0, size - side // 5, side * 4 // 5).clip(max=size - side) for size in pixels.shape[:2]]
        return [pixels[top : top + side, left : left + side].copy() for top, left in product(*starts)]

    predict(model, slices, sorted(folder.glob("*.jpg")))


def predict(model, prepare, batches):
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
        for pictures in threads.map(prepare, batches):
            model.predict(pictures, quantize=16, device=0, verbose=False)


def our_line(key, path):
    from underfoot.detectors.catalogue import DETECTORS
    from underfoot.pipeline.lines.findings import describe_line
    from underfoot.radar.reading import open_lines
    from underfoot.radar.setup import Setup

    with open_lines([path]) as opened:
        return describe_line(opened.lines[0], [DETECTORS[key]], Setup())


def our_photos(folder):
    from underfoot.aerial.reading import open_flight
    from underfoot.pipeline.photos.flights import describe_flight

    with open_flight([folder]) as flight:
        return describe_flight(flight)


def warm(work, device="cuda"):
    """The seconds and the result of the second of two runs."""
    os.environ["UNDERFOOT_DEVICE"] = device
    work()
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def row(name, stock_s, ours):
    (gpu_s, on_gpu), (cpu_s, on_cpu) = warm(ours), warm(ours, "cpu")
    found = f"{len(on_gpu['findings']):,} / {len(on_cpu['findings']):,}"
    return name, f"{stock_s:.1f} s", f"{gpu_s:.1f} s", f"{stock_s / gpu_s:.1f}", f"{cpu_s:.1f} s", found


def rows(folder):
    model, line, stock_s = stock.yolo11n(), folder / "simulated.dzt", None
    for key in LINES:
        write_line(line, key, TRACES)
        stock_s = stock_s or warm(partial(stock_line, model, line))[0]
        yield row(f"{key}, {TRACES:,} traces", stock_s, partial(our_line, key, line))
    line.unlink()
    write_flight(folder, PHOTOS)
    yield row(f"{PHOTOS} photos", warm(partial(stock_photos, model, folder))[0], partial(our_photos, folder))


def main():
    if not devices.gpus():
        print("There is no CUDA GPU here.\n")
        return
    print(f"{devices.gpus()[0]}, with {len(os.sched_getaffinity(0))} cores\n")
    with TemporaryDirectory() as folder:
        table(("work", "stock", "ours", "ratio", "ours on the CPU", "findings: GPU / CPU"), rows(Path(folder)))
