"""Writes many rows with COPY, which is about ten times as fast as INSERT or UPDATE."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Any

from django.contrib.gis.db.models import GeometryField
from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import BooleanField, Field, JSONField, Model, QuerySet
from django.db.models.expressions import RawSQL
from psycopg.types.json import Jsonb

from underfoot.inspections.models.message_fields import JsonWithMessages, MessageField

MANY_ROWS = 2000  # Pairing fewer takes about a second at most.


def row_type(model: Any) -> Any:
    """A dataclass of a model's columns, for `insert` and `update`. It is far quicker to make than an instance."""
    columns = [(one.attname, Any, _default(one)) for one in model._meta.concrete_fields]
    shared = {"_meta": model._meta, "pk": property(attrgetter("id"))}
    return dataclasses.make_dataclass(f"{model.__name__}Columns", columns, namespace=shared, eq=False, kw_only=True)


def _default(field: Field) -> Any:
    if field.has_default() and callable(field.default):
        return dataclasses.field(default_factory=field.default)
    return dataclasses.field(default=field.get_default())


def assign(row: Any, values: Mapping[str, Any]) -> None:
    for name, value in values.items():
        setattr(row, name, value)


def insert(rows: Sequence[Model]) -> None:
    """Insert new rows of one model, and give each its id."""
    if not rows:
        return
    meta = rows[0]._meta
    for row, pk in zip(rows, new_ids(meta.model, len(rows)), strict=True):
        row.id = pk
        if isinstance(row, Model):
            row._state.adding = False
    with connection.cursor() as cursor:
        _copy(cursor, meta.db_table, meta.concrete_fields, rows)


def new_ids(model: type[Model], count: int) -> list[int]:
    with connection.cursor() as cursor:
        sql = "SELECT nextval(pg_get_serial_sequence(%s, 'id')) FROM generate_series(1, %s)"
        cursor.execute(sql, [model._meta.db_table, count])
        return [pk for (pk,) in cursor.fetchall()]


def update(rows: Sequence[Model], names: Sequence[str]) -> None:
    """Save these fields of rows of one model. Rows in which nothing changed are not rewritten."""
    if not rows:
        return
    meta = rows[0]._meta
    fields = [meta.get_field(name) for name in ("id", *names)]
    table, changed = meta.db_table, fields[1:]
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE TEMPORARY TABLE changes AS SELECT {_columns(fields)} FROM {table} LIMIT 0")
        _copy(cursor, "changes", fields, rows)
        cursor.execute(
            f"UPDATE {table} old SET ({_columns(changed)}) = ROW({_columns(changed, 'new.')}) FROM changes new "
            f"WHERE old.id = new.id AND old.id = ANY(%s::bigint[]) "
            f"AND ROW({_columns(changed, 'old.')}) IS DISTINCT FROM ROW({_columns(changed, 'new.')})",
            [array(row.pk for row in rows)],
        )
        cursor.execute("DROP TABLE changes")


def ids(values: Iterable[Any]) -> RawSQL:
    """Ids for an `__in` of very many, which Django would otherwise prepare one by one.

    They are a list, which PostgreSQL hashes. A subquery would be a join, whose plan rests on statistics.
    """
    return RawSQL(",".join(str(int(value)) for value in values) or "SELECT 0 WHERE false", [])


def analyse(rows_written: int, *models: type[Model]) -> None:
    """Tell the planner of many new rows. It would take them for one or two, and join them by pairing each with each.

    Only keys and flags are sampled, which is quick. A table that another is analysing is not waited for.
    """
    if rows_written < MANY_ROWS:
        return
    with connection.cursor() as cursor:
        for meta in (model._meta for model in models):
            keys = [one for one in meta.concrete_fields if one.is_relation or isinstance(one, BooleanField)]
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {meta.db_table} ({_columns(keys)})")


def array(values: Iterable[Any]) -> str:
    """Whole numbers as one PostgreSQL array parameter."""
    return "{" + ",".join(map(str, values)) + "}"


def delete(rows: QuerySet) -> None:
    """Delete rows without loading them, and so without following what refers to them."""
    with suppress(EmptyResultSet), connection.cursor() as cursor:
        sql, parameters = rows.order_by().values("pk").query.sql_with_params()
        cursor.execute(f"DELETE FROM {rows.model._meta.db_table} WHERE id IN ({sql})", parameters)


def _columns(fields: Sequence[Field], prefix: str = "") -> str:
    return ", ".join(f'{prefix}"{field.column}"' for field in fields)


def _copy(cursor: Any, table: str, fields: Sequence[Field], rows: Sequence[Model]) -> None:
    with connection.wrap_database_errors, cursor.copy(f"COPY {table} ({_columns(fields)}) FROM STDIN") as copy:
        for values in zip(*(_column(field, rows) for field in fields), strict=True):
            copy.write_row(values)


def _column(field: Field, rows: Sequence[Model]) -> Iterator[Any]:
    # Straight from the instance, so that a geometry given as hex EWKB is never parsed.
    values = (vars(row)[field.attname] for row in rows)
    if isinstance(field, JsonWithMessages | MessageField):
        values = (field.get_prep_value(value) for value in values)
    if isinstance(field, JSONField):
        return (None if value is None else Jsonb(value) for value in values)
    if isinstance(field, GeometryField):
        return (value if value is None or isinstance(value, str) else value.hexewkb.decode() for value in values)
    return values
