"""What MALA and ImpulseRadar share: bare samples, which only a text header explains."""

import numpy as np

from underfoot.errors import InputError
from underfoot.radar import limits
from underfoot.radar.formats.antennas import antenna_mhz
from underfoot.radar.formats.mapped import MappedTraces
from underfoot.radar.formats.source import Source, checked_samples, count_traces
from underfoot.radar.formats.text import Header
from underfoot.radar.setup import Setup

_TRACES_COMPARED = 64


def bare_traces(source: Source, header: Header, stored: str, channels: int = 1) -> list[MappedTraces]:
    """The traces of each channel, where channels take turns trace by trace."""
    samples = checked_samples(header.required("SAMPLES"))
    size = np.dtype(stored).itemsize
    stride = samples * size * channels
    stated = header.number("LAST TRACE")
    if stated and source.size != stated * stride:
        stated /= channels  # an array counts the traces of all its channels together
    traces = count_traces(source, 0, stride, stated)
    if stated and stated >= 2 and source.size != stated * stride:
        # Cut off, or is SAMPLES wrong? Neighbouring traces look alike only at the true length.
        implied = source.size / stated / size / channels
        possible = implied.is_integer() and limits.MIN_SAMPLES <= implied <= limits.MAX_SAMPLES
        if possible and _likeness(source, int(implied), stored) > _likeness(source, samples, stored) + 0.5:
            raise InputError("has {:.0f} samples a trace, but its header {} states {}", implied, header.name, samples)
    return [MappedTraces(source.path, k * samples * size, stride, (traces, samples), stored) for k in range(channels)]


def _likeness(source: Source, lag: int, stored: str) -> float:
    """Correlation of the first samples with those `lag` later."""
    size = np.dtype(stored).itemsize
    head = source.bytes_at(0, _TRACES_COMPARED * lag * size)
    values = np.frombuffer(head, stored, len(head) // size).astype(float)
    values -= values.mean()
    return float(values[lag:] @ values[:-lag]) / (float(values[lag:] @ values[lag:]) or 1)


def stated_setup(source: Source, header: Header, antenna_key: str, *, timed: bool) -> Setup:
    samples, window_ns = header.required("SAMPLES"), header.number("TIMEWINDOW")
    interval_ns = window_ns / samples if window_ns else None
    if sampling_mhz := header.number("FREQUENCY"):
        interval_ns = 1000 / sampling_mhz
        if window_ns and abs(interval_ns * samples / window_ns - 1) > 0.02:
            source.warnings.add(
                "header_inconsistent",
                "its header states a time window of {:g} ns, but its sampling frequency gives {:g} ns, which is used",
                window_ns,
                interval_ns * samples,
            )
    return Setup(
        sample_interval_ns=interval_ns,
        trace_spacing_m=None if timed else abs(header.number("DISTANCE INTERVAL") or 0),
        antenna_mhz=antenna_mhz(header.text(antenna_key)),
        antenna_separation_m=header.number("ANTENNA SEPARATION"),
    )
