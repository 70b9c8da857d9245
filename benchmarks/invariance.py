"""Whether a line gives the same findings reversed, shifted, amplified, gained with depth or sampled more densely.

    .venv/bin/python benchmarks/invariance.py PATH... [--detector KEY]

Prints the F1 between each changed run and the plain one, over all lines that have a trace spacing, and the most that
the measured frequency moved on any of them.
"""

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.signal import resample_poly

from underfoot.pipeline.lines.detection import detect_line
from underfoot.radar.radargram import TracesInMemory
from underfoot.radar.reading import open_lines

GAIN_DB = 30  # from the first sample to the last


def changes(line, rng):
    """Each change as its name, its line, and how to take its (trace, sample) back to the plain line's."""
    values, setup, shift = line.signal(0, line.traces), line.setup, int(rng.integers(1, 40))

    def changed(values, **stated):
        data = TracesInMemory(np.ascontiguousarray(values))
        return replace(line, data=data, setup=replace(setup, **stated), reserved_samples=0)

    yield "reversed", changed(values[::-1]), lambda x, y: (line.traces - 1 - x, y)
    yield "shifted", changed(values[shift:]), lambda x, y: (x + shift, y)
    yield "amplified", changed(values * 37.3), lambda x, y: (x, y)
    gain = 10 ** np.linspace(0, GAIN_DB / 20, line.samples, dtype=np.float32)
    yield f"gained by {GAIN_DB} dB", changed(values * gain), lambda x, y: (x, y)
    twice = resample_poly(values, 2, 1, axis=0, padtype="edge")[:-1]
    yield "twice the traces", changed(twice, trace_spacing_m=setup.trace_spacing_m / 2), lambda x, y: (x / 2, y)
    twice = resample_poly(values, 2, 1, axis=1, padtype="edge")
    yield "twice the samples", changed(twice, sample_interval_ns=setup.sample_interval_ns / 2), lambda x, y: (x, y / 2)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--detector", default="hyperbola")
    options = parser.parse_args()
    matched, counted, moved, rng = Counter(), Counter(), Counter(), np.random.default_rng(0)
    with open_lines(options.paths) as opened:
        for line in (line for line in opened.lines if line.setup.trace_spacing_m and line.traces > 100):
            plain = detect_line(line, options.detector)
            for name, changed, back in changes(line, rng):
                again = detect_line(changed, options.detector)
                found = [back(each.trace, each.echo_sample) for each in again.detections]
                ratio = again.measured.frequency_mhz(changed.setup) / plain.measured.frequency_mhz(line.setup)
                moved[name] = max(moved[name], abs(ratio - 1))
                first = min(back(0, 0)[0], back(changed.traces - 1, 0)[0])
                wanted = [each for each in plain.detections if each.trace >= first]
                counted[name] += len(found) + len(wanted)
                for each in wanted:
                    reach = (each.box[2] - each.box[0]) / 4, plain.measured.period_samples
                    same = [p for p in found if (np.abs(np.subtract(p, (each.trace, each.echo_sample))) <= reach).all()]
                    if same:
                        found.remove(same[0])
                        matched[name] += 2
    for name, count in counted.items():
        f1 = matched[name] / max(count, 1)
        print(f"{name:18} F1 {f1:.3f} over {count // 2} findings; frequency within {moved[name]:.1%}")


if __name__ == "__main__":
    main()
