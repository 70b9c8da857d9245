"""python -m underfoot.languages update|check AREA"""

import json
from typing import TextIO

import click

from underfoot.languages import catalogues, checks, extraction

_area = click.argument("area", type=click.Choice(catalogues.AREAS))


@click.group()
def main() -> None:
    """Keep the catalogues of translations in step with the source."""


@main.command()
@_area
@click.option("--fill", type=click.File(encoding="utf-8"), help="A JSON object of English texts and translations.")
def update(area: str, fill: TextIO | None) -> None:
    """Rewrite an area's catalogue from its source, and print what has no translation, as JSON for --fill."""
    entries = extraction.update(area, json.load(fill) if fill else {})
    missing = (one for one in entries if one.id and (one.fuzzy or not catalogues.translated(one)))
    blanks = {extraction.key_of(one.context, catalogues.english(one)): "" for one in missing}
    click.echo(json.dumps(blanks, ensure_ascii=False, indent=0))


@main.command()
@_area
def check(area: str) -> None:
    """List what is not marked, not translated or wrongly translated."""
    if found := checks.of_area(area):
        raise click.ClickException("\n".join([f"{len(found)} in {area}", *found]))


if __name__ == "__main__":
    main()
