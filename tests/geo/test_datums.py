import numpy as np
import pyproj
import pytest
from hypothesis import given
from hypothesis import strategies as st

from underfoot.errors import InputError
from underfoot.geo.assets import asset_shape
from underfoot.geo.datums import DatumShift, conversion_at, parse_crs
from underfoot.geo.files.import_log import importing
from underfoot.geo.files.outlines import read_geometry
from underfoot.geo.files.tracks import read_tie_points, read_track
from underfoot.geo.placing import place
from underfoot.geo.plane import EARTH
from underfoot.geo.positioning import ByChainage, ByTrack, Sampling

TWD67 = DatumShift("EPSG:3821", (-752, -358, -179), 3.0)


@pytest.fixture
def table(tmp_path):
    def write(x, y, headings="x,y", step=100):
        (tmp_path / "a.csv").write_text(f"trace,{headings}\n0,{x},{y}\n1000,{x},{y + step}\n")
        return tmp_path / "a.csv"

    return write


@pytest.mark.parametrize(
    ("code", "x", "y"),
    [("2383", 500_000, 3_400_000), ("3828", 250_000, 2_700_000), ("2435", 530_000, 3_380_000), ("4610", 114, 30)],
)
def test_a_datum_with_no_shift_for_the_place_is_refused(table, code, x, y):
    path = table(x, y, step=0.01)
    for read in (read_geometry, read_track):
        with pytest.raises(InputError, match=r"^a\.csv: no datum shift .* project's own"):
            read(path, code)


def test_degrees_are_on_the_datum_that_was_entered(table):
    with pytest.raises(InputError, match="no datum shift"):
        read_track(table(114, 30, "lon,lat", 0.01), "EPSG:4610")


def test_cgcs2000_agrees_with_wgs84(table):
    track = read_track(table(500_000, 3_400_000), "EPSG:4547")
    assert (track.lon[0], track.datum_accuracy_m) == (pytest.approx(114), 2)
    esri = pyproj.CRS(parse_crs("4547").to_wkt("WKT1_ESRI"))
    assert conversion_at(esri, 114, 30).accuracy_m == 2


def test_a_projects_own_shift_serves_its_datum_only(table):
    with importing(TWD67):
        track = read_track(table(250_000, 2_700_000), "EPSG:3828")
        with pytest.raises(InputError, match="no datum shift"):
            read_track(table(500_000, 3_400_000), "EPSG:2383")
    # Surveyors in Taiwan reckon TWD97 as TWD67 plus 828 m east and less 207 m north.
    expected = pyproj.Transformer.from_crs(3826, 4326, always_xy=True).transform(250_828, 2_699_793)
    assert EARTH.inv(track.lon[0], track.lat[0], *expected)[2] < 5
    assert track.datum_accuracy_m == 3


def test_the_two_conventions_turn_opposite_ways():
    def lon(convention):
        shift = DatumShift("4610", (0, 0, 0), 1, (0, 0, 3.6), convention=convention)
        return conversion_at(parse_crs("4610"), 114, 30, shift).to_degrees(np.array([[114.0, 30]]))[0, 0]

    assert (lon("position_vector"), lon("coordinate_frame")) == pytest.approx((114.001, 113.999), abs=1e-7)
    with pytest.raises(InputError, match="convention"):
        lon(None)


@given(st.tuples(*[st.floats(-800, 800)] * 3), st.floats(113, 115), st.floats(22, 45))
def test_a_shift_is_undone_on_the_way_back(translation_m, lon, lat):
    conversion = conversion_at(parse_crs("2383"), lon, lat, DatumShift("4610", translation_m, 1))
    assert conversion.to_degrees(conversion.from_degrees(np.array([[lon, lat]])))[0] == pytest.approx(
        (lon, lat), abs=2e-6
    )


def test_a_published_shifts_accuracy_reaches_the_position(table):
    path, sampling = table(2_000_000, 600_000), Sampling(1001, 0.1)
    with importing() as log:
        geometry = read_geometry(path, "EPSG:26942")
    assert (log.accuracy_m, "good only to 4 m" in log.warnings[0]) == (4, True)
    road = asset_shape(geometry, accuracy_m=log.accuracy_m)
    by_track = ByTrack(read_track(path, "26942"), accuracy_m=0.02)
    for by in (by_track, read_tie_points(path, "km", "26942"), ByChainage(0)):
        assert place(sampling, by, road).at(0)[0].uncertainty_m == pytest.approx(4, abs=0.05)
