"""An import is shown, and changes nothing, until it is confirmed."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from tests.scenes import point, starting_at
from underfoot.inspections import assets
from underfoot.inspections.models import Asset
from underfoot.inspections.models.audit import AuditEntry


@pytest.fixture
def previewed(signed_in):
    def post(page, record, action, table, **typed):
        sent = {"action": action, "file": SimpleUploadedFile("a.csv", table.encode())} | typed
        before = list(Asset.objects.values()), AuditEntry.objects.count()
        answer = signed_in.post(reverse(page, args=[record.pk]), sent, headers={"Accept": "application/json"}).json()
        assert (list(Asset.objects.values()), AuditEntry.objects.count()) == before
        return answer["preview"] | {"facts": dict(answer["preview"]["facts"])}

    return post


def test_a_centre_line_with_its_length_and_its_ends(previewed, project, road):
    table = "chainage,lon,lat\nK2+100,5,52.000899\nK2+000,5,52\n"
    new = previewed("new-asset", project, "asset", table, source="file", name="A", kind="road", notation="km")
    changed = previewed("geometry", road, "shape", table, source="file")
    for preview in (new, changed):
        assert (preview["facts"]["Length"], [text for text, *_ in preview["labels"]]) == ("100 m", ["K2+000", "K2+100"])
    assert (len(new["beneath"]), len(changed["beneath"])) == (0, 1)


def test_markers_segments_and_structures(previewed, road):
    markers = previewed("settings", road, "markers", "chainage,distance\nK1+000,0\nK1+100,101\n")
    assert (markers["labels"][0][0], markers["facts"]["K1+100"]) == ("K1+000", "101 m along, 0 m aside")
    segments = previewed("settings", road, "segments", "name,from,to\nRamp,0,40\nTotal,,40")
    assert (segments["facts"]["Ramp"], len(segments["warnings"])) == ("K0+000 to K0+040, 40.0 m", 1)
    structures = previewed("settings", road, "structures", "name,type,from,to\nMill,bridge,5,25\nMH,manhole,90,")
    assert [shape["type"] for shape in structures["read"]] == ["LineString", "Point"]
    assert (road.structures.count(), road.segments.count()) == (0, 4)


def test_a_site_on_its_own_grid(previewed, project):
    site = assets.create_asset(project, "Yard", "substation", grid={"size_m": [10, 8]})
    drawing = previewed("settings", site, "drawing", 'wkt\n"LINESTRING (2 0, 2 8)"', unit="m")
    assert (drawing["is_local"], drawing["facts"]["Lines"]) == (True, "1, 8.00 m in all")
    assert previewed("settings", site, "structures", "name,x,y\nMH,4,5")["read"][0]["coordinates"] == [4, 5]


@pytest.mark.parametrize(
    ("kind", "table"),
    [("tie_points", "trace,chainage\n0,50\n1000,150"), ("track", "trace,lon,lat\n0,5,52.00044937\n1000,5,52.0013481")],
)
def test_a_radar_lines_position(previewed, planted, road, kind, table):
    line = planted(road, [point(100)], positioning=starting_at(0)).lines.get()
    preview = previewed("line", line, "position", table, kind=kind)
    assert preview["facts"][str(line)].endswith(" m, from K0+050 to K0+150")
    assert road.defects.get().chainage_m == pytest.approx(10)


def test_a_manager_enters_and_removes_a_datum_shift(send, project):
    assert "three translations" in send("members", project, "datum", crs="EPSG:3828")
    translation = {f"translation_m_{axis}": 7 for axis in "xyz"}
    assert not send("members", project, "datum", crs="EPSG:3828", accuracy_m=3, **translation)
    assert "convention" in send("members", project, "datum", rotation_arcsec_z=2)
    assert not send("members", project, "datum", scale_ppm=4)
    assert (project.datum_shift["translation_m"], project.datum_shift["scale_ppm"]) == ([7, 7, 7], 4)
    assert not send("members", project, "datum", crs="")
    assert project.datum_shift is None
