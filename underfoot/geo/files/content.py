"""An imported file's bytes, text or XML, within the limits."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import chardet

from underfoot.errors import InputError

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

LARGEST_FILE_MB = 64
MOST_TAGS = 5_000_000
DEEPEST_NESTING = 100
# Excel's: Western, Chinese, Cyrillic and Japanese. With Korean among them, short Chinese tables are misread.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "gb18030", "big5hkscs", "cp1251", "cp932")
_UNUSUAL_WORD = re.compile(rb"[@-\x7f]{0,20}+[\x80-\xff][@-\xff]*")
_TOO_DEEP = f"boolean({'/*' * (DEEPEST_NESTING + 1)})"


def read_bytes(path: Path) -> bytes:
    if path.stat().st_size > LARGEST_FILE_MB * 2**20:
        raise InputError(
            "it is larger than {} MB. Export only the part that is needed.", LARGEST_FILE_MB, about=path.name
        )
    if not path.stat().st_size:
        raise InputError("the file is empty.", about=path.name)
    return path.read_bytes()


def read_text(path: Path) -> str:
    content = read_bytes(path)
    # Among a table's many numbers, its few accented words would hardly count.
    words = content if content.isascii() else b" ".join(dict.fromkeys(_UNUSUAL_WORD.findall(content)))
    found = chardet.detect(words, include_encodings=_ENCODINGS, compat_names=False)
    try:
        return content.decode(found["encoding"] or "utf-8-sig")
    except UnicodeDecodeError:
        raise InputError('it is not text in a known encoding. Save it as "CSV UTF-8".', about=path.name) from None


def parse_xml(content: bytes) -> "Element":
    """Exporters often leave a prefix undeclared, which is let pass. Other damage raises a SyntaxError."""
    from lxml import etree

    if content.count(b"<") > MOST_TAGS:
        raise InputError("it holds over {:,} XML tags. Export only the part that is needed.", MOST_TAGS)
    parser = etree.XMLParser(
        recover=True, resolve_entities=False, no_network=True, huge_tree=True, remove_comments=True, remove_pis=True
    )
    root = etree.fromstring(content.lstrip(), parser)
    if root is not None and root.xpath(_TOO_DEEP):
        raise InputError("its XML is nested over {} deep.", DEEPEST_NESTING)
    faults = {fault.type_name for fault in parser.error_log.filter_from_errors()}
    # After many lesser faults the parser lists only those that are fatal, and those are all that matter.
    if root is None or parser.error_log.filter_from_fatals():
        raise SyntaxError(", ".join(faults))
    if (definition := root.getroottree().docinfo.internalDTD) and definition.entities():
        raise InputError("it defines XML entities, which are not read. Export it again.")
    for element in root.iter(etree.Element) if faults else ():
        if ":" in (name := element.tag.rpartition("}")[2]):
            element.tag = name.rpartition(":")[2]
    return root
