"""The administrator's list of base maps, in the form that the manual gives."""

import pytest

from tests.docs.examples import blocks
from underfoot.errors import InputError
from underfoot.platform.settings import base_maps


@pytest.fixture
def listed(tmp_path, monkeypatch):
    def read(text):
        (path := tmp_path / "maps.toml").write_text(text, encoding="utf-8-sig")
        monkeypatch.setenv("UNDERFOOT_BASEMAPS", str(path))
        return base_maps.configured()

    return read


def test_the_listed_maps_come_before_the_usual_one(listed, monkeypatch):
    example = blocks("docs/overview.md", "toml")[0]
    photo, plan = listed(example)
    assert (photo.host, plan.host) == ("https://*.tiles.example.org", "https://gis.example.org:8443")
    assert (photo.for_leaflet()["wms"], plan.for_leaflet()["wms"]["layers"]) == (None, "parcels,roads")
    assert listed('[A]\nurl = "/t/{z}/{x}/{y}"\ncredit = "<b>"')[0].credit == "&lt;b&gt;"
    monkeypatch.delenv("UNDERFOOT_BASEMAP")
    assert [one.name for one in listed(example)] == ["Aerial photo", "Land register", "OpenStreetMap"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[A", "cannot be read as TOML"),
        ('url = "https://a.example.org/{z}/{x}/{y}"', "needs a heading"),
        ("[A]", "A: url"),
        ('[A]\nurl = "https://a.example.org/wms"', "WMS with its layers"),
        ('[A]\nurl = "https://a.example.org/{z}/{x}/{y}?key={key}"', "give either"),
        ('[A]\nurl = "https://a.example.org/wms"\nlayer = "a"', "A: layer"),
        ('[A]\nurl = "a.example.org/{z}/{x}/{y}"', "must begin with"),
        ('[A]\nurl = "https://a.example.org; script-src */{z}/{x}/{y}"', "must begin with"),
    ],
)
def test_a_mistake_is_refused_by_name(listed, text, cause):
    with pytest.raises(InputError, match=f"UNDERFOOT_BASEMAPS.*{cause}"):
        listed(text)
