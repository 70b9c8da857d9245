"""The database as CSV files, by COPY.

Unlike pg_dump this needs no program that matches the server's version, and a backup holds no SQL to be run: the tables
are made again by the migrations that made them.
"""

import gzip
import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from io import BufferedWriter
from pathlib import Path
from typing import Any

from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from underfoot.errors import InputError
from underfoot.platform.backups.manifest import BackedUpTable, Manifest, sha256_of, table_path

BLOCK_BYTES = 1 << 20
# Whatever the server's own defaults are: text that reads back exactly, and no limit that a large table would meet.
SETTINGS = {
    "DateStyle": "ISO",
    "IntervalStyle": "postgres",
    "extra_float_digits": "3",
    "statement_timeout": "0",
    "idle_in_transaction_session_timeout": "0",
}

quoted = connection.ops.quote_name
SCHEMA_LOCK = int.from_bytes(b"ufschema")  # the key of a PostgreSQL advisory lock


@contextmanager
def copy_transaction(*, snapshot: bool = False) -> Iterator[None]:
    """A transaction. A snapshot sees the database as it was at one moment, and holds up no writer."""
    with transaction.atomic(), connection.cursor() as cursor:
        if snapshot:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        for name, value in SETTINGS.items():
            cursor.execute("SELECT set_config(%s, %s, true)", [name, value])
        yield


def applied_migrations() -> list[tuple[str, str]]:
    applied = sorted(MigrationLoader(connection).applied_migrations)
    require_known(applied, "The database was last opened")
    return applied


def require_known(migrations: Collection[tuple[str, str]], done: str) -> None:
    if unknown := sorted(set(migrations) - MigrationLoader(None).disk_migrations.keys()):
        raise InputError(
            f"{done} by a newer Underfoot: this one has no migration {'.'.join(unknown[0])}. "
            "Nothing was changed. Use that release or a later one."
        )


def pending_migrations() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def dump(backup: Path, migrations: list[tuple[str, str]]) -> dict[str, BackedUpTable]:
    """Write every table as CSV. Call within a snapshot."""
    (backup / "tables").mkdir()
    with connection.cursor() as cursor:
        return {name: _dump(cursor, name, table_path(backup, name)) for name in _names(migrations)}


def _names(migrations: list[tuple[str, str]]) -> list[str]:
    """The names of the tables that these migrations made, which need not be those of today's models."""
    models = MigrationLoader(None).project_state(migrations).apps.get_models(include_auto_created=True)
    return sorted({model._meta.db_table for model in models if model._meta.managed})


def _dump(cursor: Any, table: str, path: Path) -> BackedUpTable:
    cursor.execute(
        "SELECT attname FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped "
        "AND attgenerated = '' ORDER BY attnum",
        [quoted(table)],
    )
    columns = [name for (name,) in cursor.fetchall()]
    with path.open("wb") as file:
        with (
            BufferedWriter(gzip.GzipFile(fileobj=file, mode="wb", compresslevel=1, mtime=0), BLOCK_BYTES) as packed,
            connection.wrap_database_errors,
            cursor.copy(_copy(table, columns, "TO STDOUT")) as copy,
        ):
            packed.writelines(copy)
        file.flush()
        os.fsync(file.fileno())
    rows, last_ids = cursor.rowcount, {}
    for sequence in connection.introspection.get_sequences(cursor, table):
        cursor.execute(f"SELECT last_value FROM {quoted(sequence['name'])} WHERE is_called")
        if found := cursor.fetchone():
            last_ids[sequence["column"]] = found[0]
    return BackedUpTable(columns=columns, rows=rows, last_ids=last_ids, sha256=sha256_of(path) or "")


def _copy(table: str, columns: list[str], direction: str) -> str:
    return f"COPY {quoted(table)} ({', '.join(map(quoted, columns))}) {direction} (FORMAT csv, HEADER)"


def load(backup: Path, manifest: Manifest) -> None:
    """Into a database without our tables, in one transaction, so that it has all of the backup or none."""
    with copy_transaction(), connection.cursor() as cursor:
        connection.prepare_database()  # PostGIS
        executor = MigrationExecutor(connection)
        order = executor.migration_plan(executor.loader.graph.leaf_nodes(), clean_start=True)
        plan = [(one, False) for one, _ in order if (one.app_label, one.name) in manifest.migrations]
        executor.migrate(manifest.migrations, plan)
        with _without_foreign_keys(cursor, list(manifest.tables)):
            for name, table in manifest.tables.items():
                _load(cursor, name, table, table_path(backup, name))


@contextmanager
def _without_foreign_keys(cursor: Any, tables: list[str]) -> Iterator[None]:
    """Suspend the foreign keys. They are checked afterwards, each by one join and not row by row."""
    cursor.execute(
        "SELECT conrelid::regclass::text, quote_ident(conname), pg_get_constraintdef(oid) FROM pg_constraint "
        "WHERE contype = 'f' AND conrelid = ANY(%s::regclass[])",
        [list(map(quoted, tables))],
    )
    keys = cursor.fetchall()
    for table, name, _ in keys:
        cursor.execute(f"ALTER TABLE {table} DROP CONSTRAINT {name}")
    yield
    for table, name, definition in keys:
        cursor.execute(f"ALTER TABLE {table} ADD CONSTRAINT {name} {definition}")


def _load(cursor: Any, name: str, table: BackedUpTable, path: Path) -> None:
    cursor.execute(f"DELETE FROM {quoted(name)}")  # what a migration put there
    with (
        gzip.open(path) as file,
        connection.wrap_database_errors,
        cursor.copy(_copy(name, table.columns, "FROM STDIN")) as copy,
    ):
        shutil.copyfileobj(file, copy, BLOCK_BYTES)
    for column, last in table.last_ids.items():
        cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [quoted(name), column, last])
    cursor.execute(f"ANALYZE {quoted(name)}")


@contextmanager
def schema_lock() -> Iterator[None]:
    """No other machine migrates or restores this database meanwhile."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [SCHEMA_LOCK])
    try:
        yield
    finally:
        if connection.connection and connection.is_usable():
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [SCHEMA_LOCK])
