"""Finds the marked strings of an area, and brings its catalogue up to date."""

import ast
import json
import re
from collections.abc import Iterator
from functools import cache
from io import BytesIO
from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import extract
from django.utils.translation.template import templatize

from underfoot.languages import catalogues
from underfoot.messages import SHIPPED

ROOT = Path(__file__).parents[1]
Marked = tuple[str | None, str | tuple[str, ...]]  # a context, and a text or a singular and a plural

_REPORTS = tuple(f"inspections/{name}/" for name in ("reports", "presentation", "formatting", "rating", "maps"))
_UNSHOWN = "platform/"  # It speaks only at the command line and in logs, which are in English.
# For each function that marks: which of its arguments hold the English.
_MARKERS = {
    **dict.fromkeys(("_", "gettext", "gettext_lazy", "gettext_noop", "phrase", "shipped"), (0,)),
    **dict.fromkeys(("pgettext", "pgettext_lazy", "Message", "_CannotAssessError", "Untrackable"), (1,)),
    "about": (2,),
    **dict.fromkeys(("ngettext", "ngettext_lazy"), (0, 1)),
    **dict.fromkeys(("npgettext", "npgettext_lazy"), (1, 2)),
}


def area_of(name: str) -> str:
    if name.startswith("frontend/"):
        return {".html": "templates", ".js": "scripts"}.get(Path(name).suffix, "frontend")
    return "reports" if name.startswith(_REPORTS) else "core"


def files_of(area: str) -> list[Path]:
    found = (path for kind in ("*.py", "*.html", "*.js", "*.typ", "card.json") for path in ROOT.rglob(kind))
    shown = (path for path in found if not name_of(path).startswith(_UNSHOWN) and not path.name.endswith(".min.js"))
    return sorted(path for path in shown if area_of(name_of(path)) == area)


def name_of(path: Path) -> str:
    return path.relative_to(ROOT).as_posix()


@cache
def _errors() -> set[str]:
    """`InputError` and its subclasses, whose first argument is a template."""
    classes = [one for path in ROOT.rglob("*.py") for one in re.findall(r"class (\w+)\((\w+)", path.read_text("utf-8"))]
    names = {"InputError"}
    while more := {name for name, base in classes if base in names} - names:
        names |= more
    return names


def marking_calls(source: str) -> Iterator[tuple[str | None, list[ast.expr]]]:
    """The context of each call that marks, and its arguments that hold the English."""
    for call in (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)):
        name = getattr(call.func, "id", None) or getattr(call.func, "attr", "")
        places = _MARKERS.get(name, (0,) if name in _errors() else ())
        if name == "error" and ast.unparse(call.func).endswith(("table.error", "self.error")):  # a fault in a table
            places = (0,)
        if name in ("add", "warn"):  # a warning, whose template follows its code
            codes = (at for at, one in enumerate(call.args[:2]) if re.fullmatch(r"[a-z0-9_]+", _literal(one)))
            places = tuple(at + 1 for at in codes)[:1]
        if places and places[-1] < len(call.args):
            context = _literal(call.args[0]) if "pgettext" in name else SHIPPED if name == "shipped" else None
            yield context, [call.args[at] for at in places]


def _literal(node: ast.expr) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _alternatives(node: ast.expr) -> list[str]:
    return _alternatives(node.body) + _alternatives(node.orelse) if isinstance(node, ast.IfExp) else [_literal(node)]


def marked_in(source: str, suffix: str) -> Iterator[Marked]:
    match suffix:
        case ".py":
            for context, texts in marking_calls(source):
                if texts[1:]:
                    yield context, tuple(map(_literal, texts))
                else:
                    yield from ((context, text) for text in _alternatives(texts[0]))
        case ".html":
            code = "\n".join(line.strip() for line in templatize(source).splitlines())
            yield from ((context, text) for _, text, _, context in extract("python", BytesIO(code.encode())))
        case ".js":
            found = extract("javascript", BytesIO(source.encode()), options={"parse_template_string": True})
            yield from ((None, text) for _, text, _, _ in found)
        case ".typ":
            yield from ((None, json.loads(text)) for text in re.findall(r'gettext\(\s*("(?:[^"\\]|\\.)*")', source))
        case ".json":
            card = json.loads(source)
            yield from ((SHIPPED, text) for text in [card.get("evidence", ""), *card.get("limits", [])])


def marked(area: str) -> Catalog:
    found = Catalog(catalogues.LOCALE)
    for path in files_of(area):
        for context, text in marked_in(path.read_text("utf-8"), path.suffix):
            if re.search(r"[^\s\d]", re.sub(r"\{[^}]*\}", "", text if isinstance(text, str) else text[0])):
                found.add(text, "" if isinstance(text, str) else ("",), [(name_of(path), 0)], context=context)
    return found


def update(area: str, given: dict[str, str]) -> Catalog:
    """A translation is taken from `given`, or else from this catalogue, or else from another area's."""
    known = {(one.context, one.id): one for other in catalogues.AREAS for one in catalogues.usable(other)}
    known |= {(one.context, one.id): one for one in catalogues.read(area) if catalogues.translated(one)}
    found = marked(area)
    for entry in (one for one in found if one.id):
        if text := given.get(key_of(entry.context, catalogues.english(entry))):
            entry.string = (text,) if entry.pluralizable else text
        elif before := known.get((entry.context, entry.id)):
            entry.string, entry.user_comments = before.string, before.user_comments
            entry.flags |= before.flags & {"fuzzy"}
    catalogues.write(area, found)
    return found


def key_of(context: str | None, text: str) -> str:
    return f"{context}|{text}" if context else text
