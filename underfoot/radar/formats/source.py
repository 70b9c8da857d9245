"""What every reader is given: a data file, its neighbours, and a place for warnings."""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from underfoot.errors import InputError
from underfoot.messages import Warnings, phrase
from underfoot.radar import limits
from underfoot.radar.radargram import Radargram, Traces
from underfoot.radar.setup import Setup

T = TypeVar("T")

SIMULATED = "Simulated by Underfoot"  # in a file's free text

# Outside these bounds a header's value is damage, or an instrument's way of saying that it does not know.
_PLAUSIBLE = {
    "sample_interval_ns": (phrase("sample interval"), "ns", 1e-5, 1e3),
    "trace_spacing_m": (phrase("trace spacing"), "m", 1e-5, 100),
    "antenna_mhz": (phrase("antenna frequency"), "MHz", 0.5, 20_000),
    "antenna_separation_m": (phrase("antenna separation"), "m", 1e-4, 500),
    "antenna_height_m": (phrase("antenna height"), "m", 1e-4, 500),
}


class Folder:
    """The files of one folder by name, in any letter case."""

    def __init__(self, path: Path) -> None:
        self._files = defaultdict(list)
        for entry in sorted(path.iterdir()):
            self._files[_fold(entry.name)].append(entry)

    def find(self, stem: str, suffix: str) -> Path | None:
        found = [path for path in self._files.get(_fold(stem + suffix), []) if path.is_file()]
        return min(found, key=lambda path: not path.name.startswith(stem), default=None)


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


@dataclass
class Source:
    """Readers raise InputError with the cause alone, as "is empty": the caller puts the file's name in front."""

    path: Path
    name: str
    folder: Folder
    used: list[Path] = field(default_factory=list)  # side files
    warnings: Warnings = field(default_factory=Warnings)

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @cached_property
    def size(self) -> int:
        return self.path.stat().st_size

    def bytes_at(self, offset: int, count: int) -> bytes:
        """Up to `count` bytes; fewer where the file ends."""
        with self.path.open("rb") as file:
            file.seek(min(offset, self.size))
            return file.read(count)

    def starts_with(self, *signatures: bytes) -> bool:
        return self._start.startswith(signatures)

    @cached_property
    def _start(self) -> bytes:
        return self.bytes_at(0, 16)

    def header_at(self, offset: int, count: int) -> bytes:
        if offset + count > self.size:
            raise InputError("ends inside its header, after {:,} bytes: it is cut off, or not a radar file", self.size)
        return self.bytes_at(offset, count)

    def side(self, suffix: str, stem: str | None = None) -> Path | None:
        """LINE.DZG, or else LINE.DZT.DZG, beside LINE.DZT."""
        return self.folder.find(stem or self.path.stem, suffix) or self.folder.find(self.path.name, suffix)

    def optional(self, path: Path | None, read: Callable[[Path], T]) -> T | None:
        """Read a side file that the line can do without. A fault in it is only a warning."""
        if path is None:
            return None
        self.used.append(path)
        try:
            return read(path)
        except InputError as error:
            self.warnings.add("side_file_unused", "{} was not used: it {}", path.name, error)
        except OSError as error:
            self.warnings.add("side_file_unused", "{} was not used: it cannot be read ({})", path.name, error.strerror)
        return None

    def line(self, format: str, data: Traces, setup: Setup, **details: Any) -> Radargram:
        """A line of this file, with the side files and warnings gathered so far."""
        warnings = Warnings(self.warnings)
        for key, (title, unit, low, high) in _PLAUSIBLE.items():
            value = getattr(setup, key)
            if value is not None and not low <= value <= high:
                setup = replace(setup, **{key: None})
                if value != 0:
                    warnings.add(
                        "value_impossible",
                        "states an impossible {} ({:g} {}), which is left unknown",
                        title,
                        value,
                        unit,
                    )
        if setup.sample_interval_ns is None and not details.get("is_picture"):
            warnings.add("no_time_scale", "has no time scale; depths need the sample interval to be entered")
        if (
            (recorded_at := details.get("recorded_at"))
            and (recorded_at.month, recorded_at.day) == (1, 1)
            and recorded_at.year <= 2000
        ):
            details["recorded_at"] = None  # where an instrument's clock starts when it was never set
        if (fixes := details.get("fixes")) is not None and fixes.unjoined:
            try:
                details["fixes"] = fixes.joined(data.shape[0])
                warnings.add(
                    "track_joined", "has GPS trace numbers that start again, so its pieces were put end to end"
                )
            except InputError as error:
                details["fixes"] = None
                warnings.add("side_file_unused", "has a GPS file that was not used: it {}", error)
        line = Radargram(self.name, format, data, setup, files=(self.path, *self.used), **details)
        if line.fixes is not None and not len(line.fixes):
            warnings.add("no_fix", "has no valid satellite fix")
        return replace(
            line,
            offset_m=line.offset_m if abs(line.offset_m) < 100 else 0.0,
            trace_interval_s=within(line.trace_interval_s, 1e-6, 3600),
            header_permittivity=within(line.header_permittivity, 1, 200),
            warnings=tuple(warnings),
        )


@dataclass(frozen=True)
class Format:
    name: str
    sniff: Callable[[Source], bool]  # is this one of the format's data files?
    read: Callable[[Source], list[Radargram]]  # one line for each channel
    header_suffixes: tuple[str, ...] = ()  # side files without which the data means nothing
    side_suffixes: tuple[str, ...] = ()  # the other side files


def within(value: float | None, low: float, high: float = math.inf) -> float | None:
    return value if value is not None and low <= value <= high else None


def checked_samples(samples: float) -> int:
    if not limits.MIN_SAMPLES <= samples <= limits.MAX_SAMPLES or samples != int(samples):
        raise InputError(
            "has a header that states {:.12g} samples a trace; a whole number from {} to {:,} is possible",
            samples,
            limits.MIN_SAMPLES,
            limits.MAX_SAMPLES,
        )
    return int(samples)


def checked_channels(channels: float) -> int:
    if not 1 <= channels <= limits.MAX_CHANNELS:
        raise InputError(
            "has a header that states {:.12g} channels; 1 to {} are possible", channels, limits.MAX_CHANNELS
        )
    return int(channels)


def count_traces(source: Source, start: int, record_bytes: int, stated: float | None = None) -> int:
    """Whole traces in the file, which outrank the header's count. A provable loss becomes a warning."""
    if stated is not None and not 0 <= stated <= limits.MAX_TRACES:
        raise InputError(
            "has a header that states {:.12g} traces; at most {:,} are possible", stated, limits.MAX_TRACES
        )
    traces, spare = divmod(max(source.size - start, 0), record_bytes)
    if traces == 0:
        raise InputError("holds no whole trace in its {:,} bytes: it is cut off, or its header is wrong", source.size)
    if stated and traces < stated:
        source.warnings.add(
            "cut_off", "is cut off: it holds {:,} of the {:,.0f} traces that its header states", traces, stated
        )
    elif spare:
        source.warnings.add("cut_off", "is cut off inside a trace: {:,} whole traces were read", traces)
    if stated and traces > stated:
        source.warnings.add(
            "header_inconsistent", "holds {:,} traces, though its header states {:,.0f}; all were read", traces, stated
        )
    return traces
