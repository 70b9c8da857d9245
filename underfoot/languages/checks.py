"""What keeps a reader of Chinese from meeting English, or a broken sentence."""

import ast
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from itertools import count

from babel.messages import Catalog, Message

from underfoot.languages import catalogues, extraction

_SPOKEN = {"alt", "title", "placeholder", "aria-label", "aria-description", "label", "data-confirm"}
_VERBATIM = {"code", "pre", "kbd", "script", "style", "textarea"}
_VOID = {"input", "img", "br", "hr", "meta", "link"}
_ANY_LANGUAGE = {"Underfoot", "MHz", "dB", "ns", "km", "ft", "yd", "mm", "cm", "px", "GeoJSON", "GeoPackage"}
_TEMPLATE_CODE = re.compile(
    r"{%\s*(blocktrans(?:late)?|comment)\b.*?{%\s*end\1\s*%}|{%.*?%}|{{.*?}}|{#.*?#}", re.DOTALL
)
_NOT_TEXT = re.compile(r"{% block layout %}[\w ]+|(?<=%})\?\w+=")  # a CSS class; a query after an address


def placeholders(text: str) -> set[tuple[str, str]]:
    """Each one's name or position, with its format. A translation may reorder `{} {}` as `{1} {0}`."""
    position = count()
    fields = re.findall(r"\{([\w.]*)(?:!\w)?(:[^{}]*)?\}", text.replace("{{", ""))
    in_braces = {(name or str(next(position)), spec) for name, spec in fields}
    return in_braces | set(re.findall(r"%(\(\w+\))([sd])", text)) | {(sign, "") for sign in re.findall("%%", text)}


def broken(entry: Message) -> bool:
    source = entry.id if isinstance(entry.id, str) else entry.id[-1]
    return placeholders(source) != placeholders(catalogues.translated(entry))


def faults(marked: Catalog, catalogue: Catalog) -> Iterator[str]:
    for wanted in (one for one in marked if one.id):
        entry = catalogue.get(wanted.id, wanted.context)
        if entry is None or entry.id != wanted.id or not catalogues.translated(entry):
            yield f"not translated: {wanted.id!r}"
        elif entry.fuzzy:
            yield f"fuzzy: {wanted.id!r}"
        elif broken(entry):
            yield f"placeholders differ: {wanted.id!r}"


def conflicts(area: str) -> Iterator[str]:
    """The catalogues are merged, so one English text has one translation. Two meanings need a context."""
    own = {(one.context, one.id): one.string for one in catalogues.usable(area)}
    for other in catalogues.AREAS:
        for one in catalogues.usable(other) if "scripts" not in (area, other) else ():
            if own.get((one.context, one.id), one.string) != one.string:
                yield f"{other}.po has {one.string!r} for {one.id!r}"


class _TextCollector(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.texts: list[str] = []
        self.skipping: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        is_verbatim = ("translate", "no") in attrs
        if not self.skipping and not is_verbatim:
            self.texts += [value for name, value in attrs if value and name in _SPOKEN]
        if tag not in _VOID and (is_verbatim or tag in _VERBATIM or tag in self.skipping):
            self.skipping.append(tag)

    def handle_endtag(self, tag: str) -> None:
        if self.skipping[-1:] == [tag]:
            self.skipping.pop()

    def handle_data(self, data: str) -> None:
        if not self.skipping:
            self.texts.append(data)


def texts_in(html: str) -> list[str]:
    """What a page shows or says, less its code and what has `translate="no"`."""
    reader = _TextCollector()
    reader.feed(html)
    reader.close()
    return [" ".join(text.split()) for text in reader.texts]


def english_words(text: str) -> set[str]:
    """Acronyms, units, file names and hashes belong to no language."""
    plain = re.sub(r"\w+([._/@]\w+)+|\w*\d\w*", " ", text, flags=re.ASCII)
    return {word for word in re.findall(r"[A-Za-z]{2,}", plain) if not word.isupper()} - _ANY_LANGUAGE


def unmarked_in_template(source: str) -> list[str]:
    return [text for text in texts_in(_TEMPLATE_CODE.sub(" ", _NOT_TEXT.sub("", source))) if english_words(text)]


def unmarked(area: str) -> Iterator[str]:
    """Bare text in a template; and, in Python, a sentence that is filled in before it can be looked up."""
    for path in extraction.files_of(area):
        name, source = extraction.name_of(path), path.read_text("utf-8")
        if path.suffix == ".html":
            yield from (f"{name}: not marked: {text}" for text in unmarked_in_template(source))
        elif path.suffix == ".py":
            for _, texts in extraction.marking_calls(source):
                if isinstance(texts[0], ast.JoinedStr | ast.BinOp):
                    yield f"{name}:{texts[0].lineno}: filled in before it is translated"


def of_area(area: str) -> list[str]:
    return [*faults(extraction.marked(area), catalogues.read(area)), *conflicts(area), *unmarked(area)]
