"""What an import has to say besides its result: what it left out, and how far a datum shift may have moved it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from underfoot.geo.datums import DatumShift
from underfoot.messages import Message, about


@dataclass
class ImportLog:
    shift: DatumShift | None = None
    warnings: list[Message] = field(default_factory=list)
    accuracy_m: float = 0.0  # of the least accurate datum shift that was used

    def warn(self, file: str, code: str, template: str, *values: Any) -> None:
        if (text := about(file, Message(code, template, *values))) not in self.warnings:
            self.warnings.append(text)


_CURRENT: ContextVar[ImportLog | None] = ContextVar("import", default=None)


@contextmanager
def importing(shift: DatumShift | None = None) -> Iterator[ImportLog]:
    """Within this block, files are read with this datum shift, or else that of the block around it."""
    outer = current_import()
    log = ImportLog(shift or outer.shift)
    token = _CURRENT.set(log)
    try:
        yield log
    finally:
        _CURRENT.reset(token)
    outer.warnings += [text for text in log.warnings if text not in outer.warnings]
    outer.accuracy_m = max(outer.accuracy_m, log.accuracy_m)


def current_import() -> ImportLog:
    return _CURRENT.get() or ImportLog()
