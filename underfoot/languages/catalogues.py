"""The .po files, one for each area of the source. They are compiled in memory, so no compiled file can be stale."""

from functools import cache
from gettext import GNUTranslations
from io import BytesIO
from pathlib import Path

from babel.messages import Catalog, Message
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po

ENGLISH, CHINESE = "en", "zh-hans"
NAMES = {ENGLISH: "English", CHINESE: "简体中文"}
LOCALE = "zh_Hans"
AREAS = ("templates", "scripts", "frontend", "reports", "core")
_HEADER = "# Underfoot in Simplified Chinese. Machine-translated: see docs/languages.md."


def path_of(area: str) -> Path:
    return Path(__file__).with_name(LOCALE) / f"{area}.po"


def read(area: str) -> Catalog:
    with path_of(area).open("rb") as file:
        return read_po(file, locale=LOCALE, abort_invalid=True)


def write(area: str, catalogue: Catalog) -> None:
    """With no dates and no line numbers, so that it changes only when its words do."""
    entries = BytesIO()
    write_po(entries, catalogue, width=0, omit_header=True, sort_by_file=True, include_lineno=False)
    fields = (f"Language: {LOCALE}", "Content-Type: text/plain; charset=utf-8", "Plural-Forms: nplurals=1; plural=0;")
    header = "\n".join([_HEADER, 'msgid ""', 'msgstr ""', *(f'"{field}\\n"' for field in fields)])
    path_of(area).write_bytes(f"{header}\n\n".encode() + entries.getvalue().rstrip() + b"\n")


def english(entry: Message) -> str:
    """The singular, if it has a plural."""
    return entry.id if isinstance(entry.id, str) else entry.id[0]


def translated(entry: Message) -> str:
    """Chinese has one form for any count."""
    return entry.string if isinstance(entry.string, str) else (entry.string or [""])[0]


def usable(area: str) -> list[Message]:
    return [entry for entry in read(area) if entry.id and translated(entry) and not entry.fuzzy]


@cache
def compiled() -> GNUTranslations:
    """All that Python and the templates look up."""
    whole, file = Catalog(LOCALE, fuzzy=False), BytesIO()
    for area in AREAS:
        for entry in usable(area) if area != "scripts" else ():
            whole[entry.id] = entry
    write_mo(file, whole)
    file.seek(0)
    return GNUTranslations(file)


@cache
def words(area: str, language: str) -> dict[str, str]:
    """For JavaScript and Typst, which look their words up themselves."""
    entries = usable(area) if language == CHINESE else []
    return {english(entry): translated(entry) for entry in entries if not entry.context}
