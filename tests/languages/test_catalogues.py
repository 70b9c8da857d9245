import re

import pytest
from babel.messages import Catalog
from fontTools.ttLib import TTFont

from underfoot import units
from underfoot.languages import catalogues, checks, extraction


def faults(text, translation, **options):
    marked, catalogue = Catalog("zh_Hans"), Catalog("zh_Hans")
    marked.add(text)
    catalogue.add(text, translation, **options)
    return [fault.partition(":")[0] for fault in checks.faults(marked, catalogue)]


def test_a_missing_fuzzy_or_broken_translation_is_a_fault():
    assert faults("{} is {:.1f m} deep", "深 {1:.1f m}: {0}") == []
    assert faults("Void", "") == ["not translated"]
    assert faults("Void", "空洞", flags=["fuzzy"]) == ["fuzzy"]
    for text, broken in [("{:m} deep", "深 {}"), ("By {day}", "{date}"), ("%(share)s%%", "%(share)s%")]:
        assert faults(text, broken) == ["placeholders differ"]


@pytest.mark.parametrize(
    ("suffix", "source"),
    [
        (".py", 'raise InputError("A void" if a else "{}", 1)'),
        (".py", 'warnings.add("code", "A void"); seen.add("x")'),
        (".html", "<p>\n    a\n  <b title=\"{% translate 'A void' %}\">it's</b>"),
        (".js", 'say(`${gettext("A void")}`);'),
        (".typ", '#gettext("A void", a: 1)'),
    ],
)
def test_each_kind_of_mark_is_found(suffix, source):
    assert (None, "A void") in list(extraction.marked_in(source, suffix))


def test_bare_text_in_a_template_is_found():
    source = '<p title="Deep">{% blocktranslate %}A void{% endblocktranslate %} {{ a }} m <code>pip</code>Left</p>'
    assert checks.unmarked_in_template(source) == ["Deep", "Left"]


def test_translations_keep_their_placeholders_and_are_in_the_font():
    entries = [one for area in catalogues.AREAS for one in catalogues.usable(area)]
    used = set(re.findall(r"[\u3000-\uffef]", "".join(map(catalogues.translated, entries))))
    common = bytes(byte for row in range(0xB0, 0xF8) for cell in range(0xA1, 0xFF) for byte in (row, cell))
    used |= {common[at : at + 2].decode("gb2312", "replace")[0] for at in range(0, len(common), 2)} - {"\ufffd"}
    drawn = TTFont(extraction.ROOT / "fonts/NotoSansCJKsc-Regular.otf").getBestCmap()

    assert [one.id for one in entries if checks.broken(one)] == []
    assert len(used) >= 6763
    assert {one for one in used if ord(one) not in drawn} == set()


def test_the_lengths_in_a_translated_limit_are_converted():
    with units.using(units.FOOT):
        assert units.converted("深1 至 3 m处, 5 mm") == "深3.28 至 9.84 ft处, 5 mm"
