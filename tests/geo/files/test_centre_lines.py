"""Centre-lines as designers and surveyors hand them over. Drawings are in UTM zone 32, on its central meridian."""

import zipfile

import ezdxf
import numpy as np
import pyogrio
import pyproj
import pytest
import shapefile
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import fresnel

from tests.geo.ground import lonlat
from underfoot.errors import InputError
from underfoot.geo.assets import asset_shape
from underfoot.geo.chainage import Chainage
from underfoot.geo.files.features import LayerNeeded
from underfoot.geo.files.import_log import importing
from underfoot.geo.files.markers import read_markers
from underfoot.geo.files.outlines import read_geometry, read_with_chainage

ORIGIN, SCALE = complex(500_000, 5_700_000), 0.9996
TO_DEGREES = pyproj.Transformer.from_crs(32632, 4326, always_xy=True)


def off_m(road, points):
    true = np.column_stack(TO_DEGREES.transform((points + ORIGIN).real, (points + ORIGIN).imag))
    return road.line.locate(true)[2].max()


def ends(road):
    return road.chainage_at(0), road.chainage_at(road.length_m)


def listed(path, header, rows):
    path.write_text("\n".join([header, *("{},{},{}".format(key, *lonlat(xy)[0]) for key, xy in rows)]))
    return path


@given(st.permutations(range(12)))
def test_points_in_any_order_follow_their_chainage(tmp_path_factory, order):
    rows = [(f"K{2 + n // 10}+{n % 10}00", (100 * n, 0)) for n in order]
    road = asset_shape(*read_with_chainage(listed(tmp_path_factory.getbasetemp() / "a.csv", "Station,lon,lat", rows)))
    assert (road.length_m, *ends(road)) == pytest.approx((1100, 2000, 3100), abs=0.02)


def test_points_out_of_order_with_no_chainage_are_refused(tmp_path):
    rows = [(f"P{n}", (100 * n, 0)) for n in sorted(range(12), key=str)]
    with pytest.raises(InputError, match="out of order"):
        read_geometry(listed(tmp_path / "a.csv", "name,lon,lat", rows))


def test_parts_are_joined_by_their_ends_in_a_table_and_in_gpx(tmp_path):
    parts = {"b": [(500, 0), (700, 0), (900, 0)], "a": [(0, 0), (250, 0), (500, 0)]}
    listed(tmp_path / "a.csv", "part,lon,lat", [(name, xy) for name, part in parts.items() for xy in part])
    segments = ("".join(f'<trkpt lon="{x}" lat="{y}"/>' for x, y in lonlat(*part)) for part in parts.values())
    (tmp_path / "a.gpx").write_text(f"<gpx><trk><trkseg>{'</trkseg><trkseg>'.join(segments)}</trkseg></trk></gpx>")
    for name in ("a.csv", "a.gpx"):
        assert asset_shape(read_geometry(tmp_path / name)).length_m == pytest.approx(900, abs=0.01)


@pytest.mark.parametrize("radius", [30, 800, 15_000])
@pytest.mark.parametrize("as_bulge", [False, True])
def test_a_drawings_arcs_layers_and_paper_space(tmp_path, radius, as_bulge):
    drawing, arc = ezdxf.new(), radius * np.exp(1j * np.radians(np.linspace(0, 10, 500)))
    space, (first, last) = drawing.modelspace(), arc[[0, -1]] + ORIGIN
    if as_bulge:
        corners = [(first.real, first.imag, np.tan(np.radians(10) / 4)), (last.real, last.imag, 0)]
        space.add_lwpolyline(corners, "xyb", dxfattribs={"layer": "Axis"})
    else:
        space.add_arc((ORIGIN.real, ORIGIN.imag), radius, 0, 10, dxfattribs={"layer": "Axis"})
    space.add_line((0, 0), (5, 0), dxfattribs={"layer": "Legend"})
    drawing.paperspace().add_line((0, 0), (420, 0), dxfattribs={"layer": "Axis"})
    drawing.saveas(path := tmp_path / "plan.dxf")
    assert off_m(asset_shape(read_geometry(path, "32632", layer="axis")), arc) < 0.05
    for layer in (None, "Kerb"):
        with pytest.raises(LayerNeeded, match="from: Axis, Legend"):
            read_geometry(path, "32632", layer=layer)


def measured(folder, suffix, parts):
    """Parts of (metres east, measure)."""
    parts = [[[*lonlat((east_m, 0))[0], measure] for east_m, measure in part] for part in parts]
    path, system = folder / f"route{suffix}", "EPSG:4326"
    if suffix == ".zip":
        with shapefile.Writer(folder / "a", shapefile.POLYLINEM) as writer:
            writer.field("id", "N")
            writer.linem(parts)
            writer.record(1)
        with zipfile.ZipFile(path, "w") as archive:
            for part in folder.glob("a.*"):
                archive.write(part, part.name)
        return path
    texts = (",".join(" ".join(map(str, point)) for point in part) for part in parts)
    wkt = f"MULTILINESTRING M (({'),('.join(texts)}))"
    if suffix == ".csv":
        path.write_text(f'wkt\n"{wkt}"\n')
    else:
        wkb = np.array([shapely.to_wkb(shapely.from_wkt(wkt), flavor="iso")], object)
        pyogrio.raw.write(path, wkb, [], [], geometry_type="Unknown", crs=system)
    return path


@pytest.mark.parametrize("suffix", [".zip", ".gpkg", ".csv"])
@pytest.mark.parametrize("unit_m", [1, 1000, 0.3048])
def test_measures_are_the_chainage_in_whatever_unit(tmp_path, suffix, unit_m):
    parts = [[(1000, 7000), (600, 7410)], [(600, 7410), (300, 7700), (0, 8000)]]
    path = measured(tmp_path, suffix, [[(east_m, m / unit_m) for east_m, m in part] for part in parts])
    geometry, chainage = read_with_chainage(path, "4326")
    assert chainage == read_markers(path, Chainage(), "4326")
    road = asset_shape(geometry, chainage)
    assert (*ends(road), road.chainage_at(400)) == pytest.approx((7000, 8000, 7410), abs=0.01)


def test_measures_that_jump_between_parts_are_an_equation(tmp_path):
    path = measured(tmp_path, ".zip", [[(0, 0), (400, 400)], [(400, 1000), (900, 1500)]])
    road = asset_shape(*read_with_chainage(path, "4326"))
    assert [road.chainage_at(at_m) for at_m in (390, 410)] == pytest.approx([390, 1010], abs=0.01)


def test_measures_that_are_no_length_are_reported(tmp_path):
    with importing() as log:
        assert read_with_chainage(measured(tmp_path, ".zip", [[(0, 0), (900, 130)]]), "4326")[1] is None
    assert "fits no unit" in log.warnings[0]


def landxml(folder, elements, more="", others=""):
    (path := folder / "design.xml").write_text(
        '<LandXML xmlns="http://www.landxml.org/schema/LandXML-1.2"><CoordinateSystem epsgCode="32632"/><Alignments>'
        f'<Alignment name="Main" staStart="1200"><CoordGeom>{elements}</CoordGeom>{more}</Alignment>{others}'
        "</Alignments></LandXML>"
    )
    return path


def element(kind, attributes="", **points):
    inside = "".join(
        f"<{name}>{(at + ORIGIN).imag:.4f} {(at + ORIGIN).real:.4f}</{name}>" for name, at in points.items()
    )
    return f"<{kind} {attributes}>{inside}</{kind}>"


@settings(max_examples=20)
@given(st.floats(150, 5000), st.floats(30, 200), st.floats(0, 6.28), st.sampled_from([1, -1]))
def test_a_landxml_tangent_spiral_and_curve(tmp_path_factory, radius, length, heading, turn):
    def laid(points):
        return (np.real(points) + 1j * turn * np.imag(points)) * np.exp(1j * heading)

    scale, angle = np.sqrt(np.pi * radius * length), length / radius / 2
    across, along = fresnel(np.linspace(0, length, 200) / scale)
    spiral = scale * (along + 1j * across)
    centre = spiral[-1] + 1j * radius * np.exp(1j * angle)
    arc = centre + (spiral[-1] - centre) * np.exp(1j * np.linspace(0, 200 / radius, 200))
    rot = f'rot="{"ccw" if turn > 0 else "cw"}"'
    shape = f'{rot} length="{length}" radiusStart="INF" radiusEnd="{radius}" spiType="clothoid"'
    path = landxml(
        tmp_path_factory.getbasetemp(),
        element("Line", Start=laid(-100), End=0)
        + element("Spiral", shape, Start=0, PI=laid(length * 2 / 3), End=laid(spiral[-1]))
        + element("Curve", rot, Start=laid(arc[0]), Center=laid(centre), End=laid(arc[-1])),
    )
    road = asset_shape(*read_with_chainage(path))
    assert off_m(road, laid(np.append(spiral, arc))) < 0.02
    assert (road.length_m, *ends(road)) == pytest.approx(((300 + length) / SCALE, 1200, 1500 + length), abs=0.02)


def test_landxml_equations_and_several_alignments(tmp_path):
    line = element("Line", Start=0, End=1000j)
    ramp = f'<Alignment name="Ramp"><CoordGeom>{element("Line", Start=1000j, End=1100j)}</CoordGeom></Alignment>'
    path = landxml(tmp_path, line, '<StaEquation staInternal="1500" staBack="1500" staAhead="4000"/>', ramp)
    with pytest.raises(LayerNeeded, match="Main, Ramp"):
        read_geometry(path)
    road = asset_shape(*read_with_chainage(path, layer="Main"))
    assert (*ends(road), road.chainage_at(400 / SCALE)) == pytest.approx((1200, 4700, 4100), abs=0.02)


@pytest.mark.parametrize(
    ("elements", "cause"),
    [
        (element("Line", Start=0, End=9) + element("Line", Start=10, End=20), "starts 1.00 away"),
        (element("Curve", Start=0, Center=5, End=10), "which way it turns"),
        (element("Spiral", 'rot="cw" length="90" radiusEnd="300"', Start=0, End=50), "misses its own end"),
        (element("Line", Start=0), "has no End"),
    ],
)
def test_a_landxml_alignment_that_does_not_hold_together(tmp_path, elements, cause):
    with pytest.raises(InputError, match=cause):
        read_geometry(landxml(tmp_path, elements))


def test_xml_may_leave_a_prefix_undeclared_but_not_be_damaged_or_too_deep(tmp_path):
    track = "".join(f"<gx:coord>{lon} {lat} 0</gx:coord>" for lon, lat in lonlat(*((n, 0) for n in range(301))))
    text = f'<kml xmlns="urn:k"><Placemark xsi:type="a"><gx:Track>{track}</gx:Track></Placemark></kml>'
    (path := tmp_path / "a.kml").write_text(text)
    assert asset_shape(read_geometry(path)).length_m == pytest.approx(300, abs=0.01)
    for damaged, cause in {
        text[: len(text) * 3 // 4]: "damaged",
        "<a>" * 101 + "</a>" * 101: "nested over 100",
        "<a>" * 100_000: "nested over 100",
        '<!DOCTYPE a [<!ENTITY e "5,52">]><a>&e;</a>': "entities",
    }.items():
        path.write_text(damaged)
        with pytest.raises(InputError, match=cause):
            read_geometry(path)
