"""gprMax output: HDF5, with one line for each receiver, and the model's input file if it lies beside it."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from underfoot.archives import MAX_EXPANSION
from underfoot.arrays import FloatArray
from underfoot.errors import InputError
from underfoot.radar import limits
from underfoot.radar.formats.source import Format, Source, checked_channels, checked_samples
from underfoot.radar.formats.text import Header, number, text_lines
from underfoot.radar.radargram import Radargram
from underfoot.radar.setup import Setup

_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_FIELDS = (("Ez", "Ex", "Ey"), ("Hz", "Hx", "Hy"))
_BUILT_IN_FILTERS = {1, 2, 3, 32000}  # deflate, shuffle, checksum, LZF; any other would be sought as a plug-in
_LARGEST_CHUNK_BYTES = 128 * limits.MB


@dataclass(frozen=True)
class _FieldTraces:
    path: Path
    receiver: str
    component: str
    shape: tuple[int, int]

    def read(self, start: int, stop: int, dtype: type[np.floating] = np.float32) -> FloatArray:
        try:
            with _opened(self.path) as file, np.errstate(over="ignore", invalid="ignore"):
                field = _member(_member(_member(file, "rxs"), self.receiver), self.component)
                return _traces(field, start, stop).astype(dtype, order="C")
        except InputError as error:
            raise InputError(error, about=self.path.name) from error


def sniff(source: Source) -> bool:
    """A `.out` that is not HDF5 is usually a job's log."""
    return source.suffix in (".h5", ".hdf5") or (source.suffix == ".out" and source.starts_with(_SIGNATURE))


def read(source: Source) -> list[Radargram]:
    with _opened(source.path) as file:
        receivers, interval_s = _member(file, "rxs"), _numbers(file, "dt")
        if receivers is None or interval_s.size != 1:
            raise InputError("is HDF5, but not gprMax output: it has no receivers or no time step")
        names = [f"rx{number + 1}" for number in range(checked_channels(len(receivers)))]
        channels = [_strongest_field(source, _member(receivers, name), name) for name in names]
        cell_m = np.r_[_numbers(file, "dx_dy_dz"), _numbers(file, "dx, dy, dz")]
        steps = _numbers(file, "rxsteps")
        spacing_m = float(np.hypot.reduce(steps * cell_m)) if steps.size == cell_m.size == 3 else None
    if channels[0].shape[0] == 1:
        source.warnings.add("single_trace", "holds a single trace; gprMax's merging tool joins such files into a line")
    model_file = source.side(".in") or source.side(".in", stem=source.path.stem.removesuffix("_merged"))
    setup = source.optional(model_file, _model_setup) or Setup()
    setup = setup.overridden_by(Setup(sample_interval_ns=float(interval_s[0]) * 1e9, trace_spacing_m=spacing_m or None))
    if not setup.trace_spacing_m and channels[0].shape[0] > 1:
        source.warnings.add(
            "spacing_unknown", "does not state its trace spacing; enter it, or put the model's .in file beside it"
        )
    return [source.line(FORMAT.name, data, setup, channel=k, simulated=True) for k, data in enumerate(channels)]


def _model_setup(path: Path) -> Setup:
    """The setup that the model's commands state. Version 3 leaves all of it out of a merged file."""
    lines = list(text_lines(path, limits.MAX_HEADER_BYTES))
    model = Header.parse(path.name, lines, ":")

    def numbers(command: str) -> list[float]:
        return [value for word in model.text(command).split() if (value := number(word)) is not None]

    step, cell, waveform, receiver = map(numbers, ("#RX_STEPS", "#DX_DY_DZ", "#WAVEFORM", "#RX"))
    sender = (numbers("#HERTZIAN_DIPOLE") or numbers("#VOLTAGE_SOURCE"))[:3]
    if len(step) == len(cell) == 3 and min(cell) > 0:  # gprMax moves by whole cells
        step = [length - math.remainder(length, size) for length, size in zip(step, cell, strict=True)]
    one_pair = len(sender) == len(receiver) == 3 and sum(line.startswith("#rx:") for line in lines) == 1
    return Setup(
        trace_spacing_m=math.hypot(*step) or None,
        antenna_mhz=waveform[1] / 1e6 if len(waveform) > 1 else None,
        antenna_separation_m=math.dist(sender, receiver) if one_pair else None,
    )


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import h5py

    try:
        with h5py.File(path, "r", locking=False) as file:
            yield file
    except InputError:
        raise
    except (OSError, KeyError, ValueError, TypeError, RuntimeError, AttributeError, OverflowError) as error:
        raise InputError("is not HDF5, or is damaged or cut off") from error


def _member(group: Any, name: str) -> Any:
    """A member that lies in this file: a link could lead to any file that we can read."""
    import h5py

    link = group.get(name, getlink=True)
    if link is not None and not isinstance(link, h5py.HardLink):
        raise InputError("holds a link in place of {}; links are not followed", name)
    member = None if link is None else group[name]
    if isinstance(member, h5py.Dataset) and (member.is_virtual or member.external):  # Even its size may open them.
        raise InputError("keeps its samples in other files, which are not followed")
    return member


def _numbers(file: Any, name: str) -> FloatArray:
    if name not in file.attrs or file.attrs.get_id(name).dtype.kind not in "fiu":
        return np.empty(0)
    return np.ravel(file.attrs[name]).astype(float).clip(-1e30, 1e30)


def _strongest_field(source: Source, receiver: Any, name: str) -> _FieldTraces:
    """In a 2-D model most components are zero. An electric one is preferred, as that is what an antenna records."""
    silent = None
    for components in _FIELDS:
        strongest, peak = None, 0.0
        for component in components:
            if (field := _member(receiver, component)) is None:
                continue
            data = _FieldTraces(source.path, name, component, _checked_shape(source, field))
            middle = data.shape[0] // 2
            strength = float(np.abs(np.nan_to_num(_traces(field, middle, middle + 1))).max())
            silent = silent or data
            if strength > peak:
                strongest, peak = data, strength
        if strongest:
            return strongest
    if silent is None:
        raise InputError("has no electric or magnetic field for receiver {}", name)
    return silent


def _checked_shape(source: Source, field: Any) -> tuple[int, int]:
    if field.dtype.kind not in "fi" or field.ndim not in (1, 2) or not field.size:
        raise InputError("holds a field that is not a table of numbers")
    settings = field.id.get_create_plist()
    if not {settings.get_filter(index)[0] for index in range(settings.get_nfilters())} <= _BUILT_IN_FILTERS:
        raise InputError("is compressed in a way that cannot be read")
    possible_bytes = source.size * (MAX_EXPANSION if field.compression else 1)
    chunk_bytes = np.prod(field.chunks or 1, dtype=float) * field.dtype.itemsize
    if field.nbytes > possible_bytes or chunk_bytes > _LARGEST_CHUNK_BYTES:
        raise InputError(
            "has a header that states {:,} samples, more than its {:,} bytes hold", field.size, source.size
        )
    return field.shape[1] if field.ndim == 2 else 1, checked_samples(field.shape[0])


def _traces(field: Any, start: int, stop: int) -> FloatArray:
    return field[:, start:stop].T if field.ndim == 2 else field[()][None][start:stop]


FORMAT = Format("gprMax HDF5", sniff, read, side_suffixes=(".in",))
