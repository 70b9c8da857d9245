"""Telling the user of faults in their files: one line each, on standard error."""

from collections.abc import Sequence

import click

from underfoot.radar.reading import Failure, Opened

_IGNORED_NAMED = 5


def printable(text: str) -> str:
    """A file's name may hold line breaks and terminal escapes, or bytes that are not text at all."""
    return "".join(character if character.isprintable() else "?" for character in text)


def print_warnings(opened: Opened) -> None:
    """Print what was read with doubts, and what was passed over."""
    for name, warning in dict.fromkeys((line.name, warning) for line in opened.lines for warning in line.warnings):
        click.echo(printable(f"Warning: {name}: {warning}"), err=True)
    if opened.lines:
        print_ignored("radar lines", opened.ignored)


def print_ignored(wanted: str, ignored: Sequence[str]) -> None:
    if ignored:
        more = len(ignored) - _IGNORED_NAMED
        names = ", ".join(ignored[:_IGNORED_NAMED]) + (f" and {more:,} more" if more > 0 else "")
        click.echo(printable(f"Not read as {wanted}: {names}"), err=True)


def exit_if_failed(failures: Sequence[Failure]) -> None:
    """Print the failures and exit, if there are any. Call last, once the good files' results are printed."""
    for failure in failures:
        click.echo(printable(f"Error: {failure}"), err=True)
    if failures:
        raise click.exceptions.Exit(1)
