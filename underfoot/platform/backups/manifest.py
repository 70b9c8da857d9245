"""What a backup holds. A folder without this record is not a backup.

manifest.json
tables/NAME.csv.gz    one for each table, with a header
files/ab/abcdef...    each stored file, named by its SHA-256, so that any disk can hold any name
"""

import hashlib
import json
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, StringConstraints

from underfoot.errors import InputError

FORMAT = 1
NAME = "manifest.json"
INCOMPLETE = "incomplete"

Sha256 = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
Identifier = Annotated[str, StringConstraints(pattern=r"^\w+$")]


class BackedUpTable(BaseModel):
    columns: list[Identifier]
    rows: int
    last_ids: dict[Identifier, int]  # of each column's sequence, so that no id is ever used again
    sha256: Sha256


class File(BaseModel):
    sha256: Sha256
    size_bytes: int


class Manifest(BaseModel):
    format: int = FORMAT
    release: str
    made_at: datetime
    postgresql: int
    migrations: list[tuple[str, str]]
    tables: dict[Identifier, BackedUpTable]
    files: dict[str, File] | None  # by stored name; None in a backup of the database alone
    faults: list[str]  # files that were missing or damaged already

    @property
    def summary(self) -> str:
        rows = f"{sum(table.rows for table in self.tables.values()):,} rows"
        if self.files is None:
            return f"{rows}, without the files"
        size_mb = sum(file.size_bytes for file in self.files.values()) / 1e6
        return f"{rows} and {len(self.files):,} files ({size_mb:,.1f} MB)"


def table_path(backup: Path, table: str) -> Path:
    return backup / "tables" / f"{table}.csv.gz"


def file_path(backup: Path, sha256: str) -> Path:
    return backup / "files" / sha256[:2] / sha256


def sha256_of(path: Path) -> str | None:
    """The hash of a file, or None if there is no such file."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except FileNotFoundError:
        return None


def read(backup: Path) -> Manifest:
    if backup.name.endswith(INCOMPLETE) or (backup / INCOMPLETE).exists():
        raise InputError(f"{backup} is a backup that was interrupted, or is still being made. It cannot be used.")
    if not (backup / NAME).is_file():
        raise InputError(f"{backup} is not a whole backup: it has no {NAME}.")
    try:
        record = json.loads((backup / NAME).read_bytes())
        manifest = Manifest.model_validate(record) if record["format"] == FORMAT else None
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{backup / NAME} is damaged, or is not of an Underfoot backup.") from error
    if manifest is None:
        raise InputError(f"{backup} was made by a newer Underfoot, {record.get('release')}. Use that one or a later.")
    return manifest


def damage(backup: Path, manifest: Manifest) -> Iterator[str]:
    """Each part that is not as it was written. Reads the whole backup."""
    parts = {table_path(backup, name): table.sha256 for name, table in manifest.tables.items()}
    parts |= {file_path(backup, file.sha256): file.sha256 for file in (manifest.files or {}).values()}
    for path, sha256 in parts.items():
        if (found := sha256_of(path)) != sha256:
            yield f"{path.relative_to(backup)} is {'damaged' if found else 'missing'}"
