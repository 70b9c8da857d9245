"""Tables for a terminal."""

from collections.abc import Collection, Sequence

import click


def print_table(rows: Sequence[Sequence[str]], numbers: Collection[str] = ()) -> None:
    """The first row holds the headings. The columns named in `numbers` are set to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows if len(rows) > 1 else ():
        cells = zip(rows[0], row, widths, strict=True)
        click.echo(
            "  ".join(f"{cell:{'>' if title in numbers else '<'}{width}}" for title, cell, width in cells).rstrip()
        )


def shown(value: float | None, digits: int) -> str:
    return "-" if value is None else f"{value:.{digits}f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
