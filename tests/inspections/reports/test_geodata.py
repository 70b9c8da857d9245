import io
import json
import sqlite3
from contextlib import closing
from math import hypot, radians, sin
from xml.etree.ElementTree import fromstring

import ezdxf
import geopandas
import pyproj
import pytest

from tests.inspections.reports.scenery import csv_rows, issued, pdf_pages, worn_road, yard
from tests.scenes import body, point, starting_at
from underfoot.errors import InputError
from underfoot.inspections import assets
from underfoot.inspections.accounts import access
from underfoot.inspections.models import Project
from underfoot.inspections.presentation.scopes import WHOLE
from underfoot.inspections.reports import digs
from underfoot.inspections.reports.geodata import dxf, gis, kml

DUTCH = "EPSG:28992"


def read(report, tmp_path, **options):
    """As GDAL, and so QGIS, sees it."""
    path = tmp_path / report.name
    path.write_bytes(report.path.read_bytes())
    return geopandas.read_file(path, **options)


def drawing_of(report):
    drawing = ezdxf.read(io.StringIO(report.path.read_text(encoding="utf-8")))
    assert not drawing.audit().has_errors
    return drawing


@pytest.mark.parametrize(("format", "crs"), [("geojson", ""), ("geojson", DUTCH), ("gpkg", ""), ("gpkg", DUTCH)])
def test_defects_come_back_where_they_are_with_the_values_of_the_csv(
    planted, road, manager, work, tmp_path, format, crs
):
    worn_road(planted, road, manager)
    rows = csv_rows(issued(road, manager, work, "defects_csv").path.read_bytes())
    report = issued(road, manager, work, format, crs=crs)
    found = (
        read(report, tmp_path, layer="defects") if format == "gpkg" else read(report, tmp_path, where="layer='defects'")
    )

    assert found.crs == (crs or "EPSG:4326")
    assert list(found.to_crs(4326).geometry.y) == pytest.approx([float(row["lat"]) for row in rows], abs=1e-7)
    assert list(found.depth_m) == [float(row["depth_m"]) for row in rows]
    for name in ("reference", "rating", "rule"):
        assert list(found[name]) == [row[name] for row in rows]


def test_a_finding_with_no_position_keeps_its_row_or_is_named(planted, road, manager, work, tmp_path):
    planted(road, [body(200, 212)])
    reference = road.defects.get().reference

    *_, last = json.loads(gis.geojson(road, WHOLE, ""))["features"]
    assert (last["properties"]["reference"], last["geometry"]) == (reference, None)
    assert list(read(issued(road, manager, work, "gpkg"), tmp_path, layer="defects").reference) == [reference]
    assert f"{reference} (no position)".encode() in kml.kml(road, WHOLE)
    assert f"no waypoint: {reference}".encode() in digs.gpx(road, WHOLE)
    assert b"Not drawn: 1 finding" in dxf.dxf(road, WHOLE, "")


def test_kml_is_read_by_gdal_and_keeps_text_as_text(planted, road, manager, work, tmp_path):
    worn_road(planted, road, manager)
    assets.change_asset(road, name="京沪线 <img src=x> & \x07")
    report = issued(road, manager, work, "kml")
    found = read(report, tmp_path, layer="Defects")

    assert list(found.geometry.y) == pytest.approx(
        [d.geometry.y for d in road.defects.order_by("chainage_m")], abs=1e-7
    )
    assert "京沪线 &lt;img src=x&gt;" in fromstring(report.path.read_bytes()).find(".//{*}description").text


@pytest.mark.parametrize(
    ("units", "unit_m", "depths"), [("m", 1, "0.30 m to 0.60 m"), ("ft", 0.3048, "0.98 ft to 1.97 ft")]
)
@pytest.mark.parametrize("grid", [{}, {"origin": {"lon": 5, "lat": 52, "bearing_deg": 30}}])
def test_a_dxf_has_conductors_at_their_depths_on_the_sites_grid(
    planted, project, manager, work, grid, units, unit_m, depths
):
    asset = yard(planted, project, **grid)
    Project.objects.update(units=units)
    space = drawing_of(issued(asset, manager, work, "dxf")).modelspace()
    conductors = [[tuple(at * unit_m) for at in line.points()] for line in space.query('POLYLINE[layer=="LINKED"]')]
    middle = sorted(sorted(conductors)[1], key=lambda at: at[1])

    assert len(conductors) == 3
    assert middle == [pytest.approx((6, y, -0.3 if 3 <= y <= 5 else -0.6), abs=0.01) for y in range(9)]
    assert f"depth {depths}" in [text.dxf.text for text in space.query("TEXT")]
    assert space.query('LWPOLYLINE[layer=="SPAN_SHALLOW"]')


@pytest.mark.parametrize(("asked", "used"), [("", "EPSG:32631"), (DUTCH, DUTCH)])
def test_a_dxf_of_a_road_is_in_its_utm_zone_or_the_chosen_system(planted, road, manager, work, asked, used):
    worn_road(planted, road, manager)
    void = road.defects.get(state="confirmed")
    space = drawing_of(issued(road, manager, work, "dxf", crs=asked)).modelspace()
    expected = pyproj.Transformer.from_crs(4326, used, always_xy=True).transform(*void.geometry.coords)

    assert space.query('POINT[layer=="FINDING_ACT_NOW"]')[0].dxf.location.xyz == pytest.approx(
        (*expected, -void.depth_m), abs=0.01
    )
    assert any(used in text.dxf.text for text in space.query('TEXT[layer=="NOTES"]'))


def test_coordinates_that_would_be_wrong_are_refused(planted, project, road):
    with pytest.raises(InputError, match="outside the area"):
        gis.geopackage(road, WHOLE, "EPSG:2263")  # Long Island
    with pytest.raises(InputError, match="in degrees"):
        dxf.dxf(road, WHOLE, "EPSG:4326")
    with pytest.raises(InputError, match="has a place on the map"):
        kml.kml(yard(planted, project), WHOLE)


def test_an_export_needs_its_datums_shift_and_carries_its_accuracy(planted, project):
    road = assets.create_asset(
        project, "Wuhan", "road", {"type": "LineString", "coordinates": [[114, 30], [114, 30.01]]}
    )
    planted(road, [point(100)], positioning=starting_at(0))
    with pytest.raises(InputError, match="no datum shift between Xian 1980"):
        gis.geojson(road, WHOLE, "EPSG:2383")
    access.set_datum_shift(road.project, {"crs": "EPSG:4610", "translation_m": [100, 0, 0], "accuracy_m": 5})
    found = json.loads(gis.geojson(road, WHOLE, "EPSG:2383"))["features"][-1]

    assert found["geometry"]["coordinates"][0] == pytest.approx(500_000 + 100 * sin(radians(114)), abs=0.01)
    assert found["properties"]["uncertainty_m"] == pytest.approx(hypot(5, road.defects.get().uncertainty_m), abs=0.01)


def test_the_dig_list_is_the_same_on_paper_and_for_a_receiver(planted, road, manager, work, tmp_path):
    worn_road(planted, road, manager)
    road.surveys.update(is_simulated=True)
    expected = [road.defects.get(state="confirmed"), road.defects.get(label="loosening")]
    points = read(issued(road, manager, work, "gpx"), tmp_path, layer="waypoints")
    page = pdf_pages(issued(road, manager, work, "dig_list").path.read_bytes())[0]

    assert list(points.name) == [defect.reference for defect in expected]
    assert list(points.geometry.y) == pytest.approx([defect.geometry.y for defect in expected], abs=1e-7)
    assert points.desc[0].startswith("Simulated data. Act now. Void")
    assert 0 < page.index(expected[0].reference) < page.index(expected[1].reference)
    assert f"{expected[0].geometry.y:.6f}, 5.000000" in page and "2 places" in page


def test_gdal_reads_a_dxf_in_any_script_and_in_the_projects_unit(planted, road, manager, work, tmp_path):
    worn_road(planted, road, manager)
    assets.change_asset(road, name=(name := "京沪线 {Süd} \\P" + "路基" * 30))
    access.change_project(road.project, units="ft")
    found = read(issued(road, manager, work, "dxf"), tmp_path)
    void = road.defects.get(state="confirmed")
    at_m = pyproj.Transformer.from_crs(4326, 32631, always_xy=True).transform(*void.geometry.coords)

    notes = list(found[found.Layer == "NOTES"].Text)
    assert notes[0].startswith(name) and "(EPSG:32631), but in ft" in notes[1]
    at_ft = found[(found.Layer == "FINDING_ACT_NOW") & (found.geom_type == "Point")].geometry.iloc[0].coords[0][:2]
    assert [0.3048 * value for value in at_ft] == pytest.approx(at_m, abs=0.01)


def test_a_geopackage_types_its_dates_and_its_empty_columns(planted, road, tmp_path):
    planted(road, [point(100)], positioning=starting_at(0))
    (path := tmp_path / "map.gpkg").write_bytes(gis.geopackage(road, WHOLE, ""))
    with closing(sqlite3.connect(path)) as database:
        types = {name: kind for _, name, kind, *_ in database.execute("PRAGMA table_info(defects)")}
        values = database.execute(
            "SELECT first_seen_on, due_on, width_m, due_days, carries_soil FROM defects"
        ).fetchone()
    expected = {"first_seen_on": "DATE", "due_on": "DATE", "width_m": "REAL", "due_days": "INTEGER"}
    assert (expected | {"carries_soil": "BOOLEAN", "structure": "TEXT", "geom": "POINT"}).items() <= types.items()
    assert values == (str(road.defects.get().first_seen_on), None, None, None, None)
