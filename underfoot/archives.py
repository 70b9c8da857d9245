"""Unpacking ZIP and GPZ archives that nobody has vouched for."""

import errno
import shutil
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath, PureWindowsPath

from underfoot.errors import InputError
from underfoot.messages import code_of

MB = 1 << 20
MAX_ARCHIVE_FILES = 100_000
MAX_ARCHIVE_NESTING = 3
MAX_PATH_DEPTH = 32
MAX_EXPANSION = 200  # unpacked bytes for each byte of the outermost archive
FREE_EXPANSION_BYTES = 256 * MB  # allowed at any ratio: a quiet simulated line packs very well

# Python bounds the output of these two methods only; a few kilobytes of bzip2 can fill the memory.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError, OSError)
_ENCRYPTED = 0x1
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)  # no fault of the file's, so it never makes one fail alone


@dataclass(frozen=True)
class Failure:
    """A file that could not be used."""

    name: str
    reason: str

    @property
    def code(self) -> str:
        return code_of(self.reason)

    def as_json(self) -> dict[str, str]:
        return {"file": self.name, "reason": self.reason, "code": self.code}

    def __str__(self) -> str:
        return f"{self.name}: {self.reason}"


class _Excessive(InputError):
    """A reason to refuse the outermost archive, however deep it was met."""


def is_archive(path: Path | PurePosixPath) -> bool:
    return path.suffix.lower() in (".zip", ".gpz")


def is_litter(name: str) -> bool:
    """Whether a file or folder is an operating system's own."""
    return name.startswith(".") or name.lower() in ("__macosx", "thumbs.db", "desktop.ini", "$recycle.bin")


def unpack(archive: Path, into: Path) -> list[Failure]:
    """Unpack into a folder, and return the members that were damaged. An inner archive becomes a folder of its name.

    Raises InputError, naming the archive, if it is refused as a whole.
    """
    try:
        return expand(archive, into)
    except InputError as error:
        raise InputError(error, about=archive.name) from error


def expand(archive: Path, into: Path, reserve_bytes: int = 0) -> list[Failure]:
    """As `unpack`, with errors that leave naming the archive to the caller. The reserve stays free on the disk."""
    into.mkdir(parents=True, exist_ok=True)
    unpacking = _Unpacking(into, max(FREE_EXPANSION_BYTES, MAX_EXPANSION * archive.stat().st_size), reserve_bytes)
    unpacking.extract(archive, PurePosixPath(), nesting=1)
    return unpacking.failures


@dataclass
class _Unpacking:
    """One allowance, shared by an archive and all the archives inside it."""

    root: Path
    bytes_left: int
    reserve_bytes: int
    files_met: int = 0
    failures: list[Failure] = field(default_factory=list)

    def extract(self, archive: Path, folder: PurePosixPath, nesting: int) -> None:
        if nesting > MAX_ARCHIVE_NESTING:
            raise _Excessive("holds archives nested more than {} deep", MAX_ARCHIVE_NESTING)
        with _open(archive) as opened:
            for member, name in self._admit(opened, folder):
                try:
                    self._extract_member(opened, member, name, nesting)
                except _Excessive:
                    raise
                except InputError as error:
                    self.failures.append(Failure(str(name), error.message))

    def _admit(self, opened: zipfile.ZipFile, folder: PurePosixPath) -> list[tuple[zipfile.ZipInfo, PurePosixPath]]:
        """The members worth unpacking, checked before a byte is written. zipfile never reads past a stated size."""
        self.files_met += len(opened.infolist())
        if self.files_met > MAX_ARCHIVE_FILES:
            raise _Excessive("holds more than {:,} files", MAX_ARCHIVE_FILES)
        members = []
        for member in opened.infolist():
            name = PureWindowsPath(member.filename)  # splits at both kinds of slash, and knows drive letters
            if name.anchor or ".." in name.parts:
                raise _Excessive("names a path outside itself ({})", repr(member.filename[:80]))
            if len(folder.parts) + len(name.parts) > MAX_PATH_DEPTH:
                raise _Excessive("holds folders nested more than {} deep", MAX_PATH_DEPTH)
            if name.parts and not member.filename.endswith(("/", "\\")) and not any(map(is_litter, name.parts)):
                members.append((member, folder.joinpath(*name.parts)))
        if any(member.flag_bits & _ENCRYPTED for member, _ in members):
            raise InputError("is encrypted; pack it again without a password, or export the lines as DT1")
        if any(member.compress_type not in _METHODS for member, _ in members):
            raise InputError("is not packed with Deflate, the usual method; unpack it and give the files themselves")
        size = sum(member.file_size for member, _ in members)
        self.bytes_left -= size
        if self.bytes_left < 0:
            raise _Excessive("would expand to more than {} times its size, which no survey does", MAX_EXPANSION)
        if size > shutil.disk_usage(self.root).free - self.reserve_bytes:
            raise OSError(errno.ENOSPC, f"An archive needs {size / 1e9:.1f} GB to unpack, more than the disk has free")
        return members

    def _extract_member(
        self, opened: zipfile.ZipFile, member: zipfile.ZipInfo, name: PurePosixPath, nesting: int
    ) -> None:
        if not is_archive(name):
            _copy(opened, member, self.root / name)
            return
        packed = self.root / f".inner-{nesting}{name.suffix}"
        _copy(opened, member, packed)
        try:
            self.extract(packed, name, nesting + 1)
        finally:
            packed.unlink()


def _open(archive: Path) -> zipfile.ZipFile:
    if archive.stat().st_size == 0:
        raise InputError("is empty")
    try:
        return zipfile.ZipFile(archive)
    except _DAMAGE as error:
        if archive.suffix.lower() == ".gpz":
            raise InputError("is a GPZ of a kind that cannot be opened; export its lines as DT1") from error
        raise InputError("is not a ZIP archive, or is cut off") from error


def _copy(opened: zipfile.ZipFile, member: zipfile.ZipInfo, target: Path) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        output = target.open("xb")
    except FileExistsError as error:
        raise InputError("is in the archive twice; only the first was unpacked") from error
    except OSError as error:
        if error.errno in NO_ROOM:
            raise
        raise InputError("cannot be unpacked ({})", error.strerror) from error
    try:
        with output, opened.open(member) as packed:
            shutil.copyfileobj(packed, output, MB)
    except _DAMAGE as error:
        target.unlink()
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            raise
        raise InputError("cannot be unpacked ({})", error) from error
