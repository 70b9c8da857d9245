"""Brings the tables up to this release, after backing them up."""

from pathlib import Path

import click
from django.conf import settings
from django.core.management import call_command
from django.utils import timezone

from underfoot.errors import InputError
from underfoot.inspections.placing.recompute import place_stale_assets
from underfoot.platform import buckets, folders
from underfoot.platform.backups import making, tables


def migrate() -> None:
    with tables.schema_lock():
        is_new = not tables.applied_migrations()
        if is_new and (settings.DATA_DIR / folders.RESTORING).exists():
            raise InputError(f"A restore into {settings.DATA_DIR} was interrupted. Run `underfoot restore` again.")
        if tables.pending_migrations():
            if is_new:
                buckets.make_if_missing()
            else:
                back_up()
            call_command("migrate", verbosity=0, skip_checks=True)
        place_stale_assets()


def back_up() -> Path:
    """The database alone: a migration changes no stored file."""
    backup = settings.DATA_DIR / "backups" / f"before-migrating-{timezone.now():%Y%m%dT%H%M%S.%fZ}"
    try:
        making.make(backup, with_files=False)
    except OSError as error:
        raise InputError(
            f"The database was not migrated, because it could not first be backed up to {backup}: {error.strerror}."
        ) from error
    click.echo(f"Before migrating, the database was backed up to {backup}", err=True)
    return backup


def require_current() -> None:
    """Refuse a database that is not of this release, for a command that reads its rows."""
    if not tables.applied_migrations():
        raise InputError(f"The database is empty. Is {settings.DATA_DIR} the right data folder?")
    if tables.pending_migrations():
        raise InputError("The database is of an earlier release. Use that release, or first run `underfoot serve`.")
