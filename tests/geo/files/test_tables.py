import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.geo.ground import eastward
from underfoot.errors import InputError
from underfoot.geo.chainage import Chainage, Equation, Marker
from underfoot.geo.files.crs import CrsNeeded
from underfoot.geo.files.markers import read_markers
from underfoot.geo.files.stretches import read_segments, read_structures
from underfoot.geo.files.tracks import read_tie_points, read_track
from underfoot.geo.positioning import ByTiePoints, TiePoint, Track
from underfoot.geo.structures import KnownStructure

TABLES = {
    "track": (
        "trace,lon,lat\n0,5.001,52.0005\n100,5.002,52.001\n",
        read_track,
        Track((5.001, 5.002), (52.0005, 52.001), "trace", (0, 100)),
    ),
    "tie points": (
        "trace,chainage,offset\n0,K0+100.5,-1.5\n900,K0+190,2\n",
        lambda path: read_tie_points(path, "km"),
        ByTiePoints((TiePoint(0, chainage_m=100.5, offset_m=-1.5), TiePoint(900, chainage_m=190, offset_m=2))),
    ),
    "markers": (
        "km,lon,lat\n1.125,5.001,52.0\n1.250,5.003,52.0\n",
        lambda path: read_markers(path, Chainage()).markers,
        (Marker(1125, 5.001, 52), Marker(1250, 5.003, 52)),
    ),
    "structures": (
        "name,type,from,to\nBrücke 1,bridge,100.5,K0+140\nW7,switch,K0+300.25,\n",
        lambda path: read_structures(path, eastward()),
        [KnownStructure("Brücke 1", "bridge", 100.5, 140), KnownStructure("W7", "switch", 300.25)],
    ),
    "segments": (
        "name,from,to\nYard,250.5,K1+200\nCutting,K0+000,250.5\n",
        lambda path: [(s.name, s.start_chainage_m, s.end_chainage_m) for s in read_segments(path, eastward())],
        [("Cutting", 0, 250.5), ("Yard", 250.5, 1000)],
    ),
}


def continental(text):
    return text.replace(",", ";").replace(".", ",")


def header(change):
    return lambda text: change(text.partition("\n")[0]) + "\n" + text.partition("\n")[2]


SPELLINGS = {
    "plain": str,
    "semicolons and decimal commas": continental,
    "tabs": lambda text: text.replace(",", "\t"),
    "byte-order mark and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "capitals": header(str.upper),
    "synonyms": header(
        lambda row: row.replace("lon,lat", "Longitude (°),GPS Latitude").replace("from,to", "Start,End")
    ),
    "blank rows": lambda text: "\n" + text.replace("\n", "\n,,\n\n"),
    "title": lambda text: "Line 4, chainage and position of May 2026\n\n" + text,
    "quoted decimal commas": lambda text: re.sub(r"[^;\n]+", r'"\g<0>"', continental(text)).replace(";", ","),
    "all at once": lambda text: "\ufeffSurvey, May;;\r\n;;\r\n" + continental(header(str.title)(text)) + "\r\n;;",
}


@pytest.fixture
def saved(tmp_path):
    def save(text, name="table.csv"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_one_result(saved, kind, spelling):
    text, read, expected = TABLES[kind]
    assert read(saved(SPELLINGS[spelling](text))) == expected


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        ("track", "trace,lon,lat\n0,5,1,52,2\n", "row 2: it has 5 values under 3 headings.*semicolons"),
        ("track", "5.1,52.2\n5.2,52.3\n", "no header row.*trace,lon,lat"),
        ("track", "Title\ntrace,lon,lat\n0,5,52\nx,5,52\n", 'row 4: "x" is not a number'),
        ("track", "lon,lat\n126840,442295\n126841,442296\n", 'row 2: "126840, 442295" is not in degrees'),
        ("track", "lon,lat,lat\n5,52,53\n6,52,53\n", 'two columns are headed "lat"'),
        ("tie points", "trace;chainage\n0;5\n1.200;9\n", 'row 3: "1.200" could be a decimal or 1200. Write'),
        ("structures", "name,chainage\nA,1.250\n", 'row 2: Chainage "1.250" could be kilometres or metres'),
        ("structures", "name,chainage\nA,K7+000\n", r"row 2: Chainage K7\+000 never occurs"),
        ("segments", "from,to\n0,120\n100,200\n", "rows 2 and 3 overlap by 20.00 m"),
        ("markers", "chainage,lon,lat\n", "no rows"),
        ("markers", "", "empty"),
    ],
)
def test_a_fault_names_its_place_and_cause(saved, kind, text, message):
    with pytest.raises(InputError, match=rf"^table\.csv.*{message}"):
        TABLES[kind][1](saved(text))


def test_units_sides_and_thousands(saved):
    ties = read_tie_points(saved("Distance (ft);Station;Offset\n0;1+00;3,5 L\n1.000,5;2+00;R2\n"), "station")
    assert [(tie.along_m, tie.offset_m) for tie in ties.points] == [(0, -3.5), (pytest.approx(304.9524), 2)]


def test_tie_points_on_a_local_grid(saved):
    ties = read_tie_points(saved("mark,x,y\n1,0,2.5\n2,10,2.5\n"), "km")
    assert ties.points[1] == TiePoint(mark=2, x_m=10, y_m=2.5)


def test_equations_among_markers(saved):
    text = "chainage,distance\nK50+000,0\nK50+622.760 = K50+621.166,\nK51+000,1003\n"
    chainage = read_markers(saved(text), Chainage())
    assert chainage.equations == (Equation(50622.76, 50621.166),)
    assert chainage.markers == (Marker(50000, along_m=0), Marker(51000, along_m=1003))


def test_a_projected_track_needs_its_system(saved):
    path = saved("Easting Northing\n500000 5761038.2\n500010 5761038.2\n", "track.txt")
    with pytest.raises(CrsNeeded):
        read_track(path)
    track = read_track(path, "EPSG:32631")
    assert (track.keyed_by, track.lon[0], track.lat[0]) == ("nothing", pytest.approx(3), pytest.approx(52))
    with pytest.raises(InputError, match="outside the area"):
        read_track(path, "EPSG:28992")


def test_lost_fixes_are_counted_and_angles_may_be_sexagesimal(saved):
    rows = [
        "23:59:59,52°30'00\"N,5°15'W,1",
        "00:00:00,0,0,1",
        "00:00:01,,,1",
        "00:00:02,9,9,0",
        "00:00:03,S 52 30.6,5.25E,4",
    ]
    track = read_track(saved("\n".join(["UTC time,lat,lon,fix", *rows])))
    assert (track.lon, track.lat, track.keys, track.dropped) == ((-5.25, 5.25), (52.5, -52.51), (0, 4), 3)


@pytest.mark.parametrize(
    "times",
    [
        ("2026-05-14T14:00:00+02:00", "2026-05-14T14:00:10+02:00"),
        ("14/05/2026 12:00:00", "14/05/2026 12:00:10"),
        ("1778760000", "1778760010"),
        ("46156.5", "46156.5001157407"),
    ],
)
def test_spellings_of_time(saved, times):
    track = read_track(saved("time,lon,lat\n{},5,52\n{},5.001,52\n".format(*times)))
    assert (track.keys, track.started_at.timestamp()) == ((0, 10), 1778760000)


def test_what_exports_and_keyboards_leave_in_cells(saved):
    text = "name,from,to\nBridge\0,\uff11\uff10\uff10,1.4E+02\nSurveyed in May\n"
    assert read_structures(saved(text), eastward()) == [KnownStructure("Bridge", "", 100, 140)]


def test_one_table_for_several_lines(saved):
    path = saved("file,trace,lon,lat\nA.DZT,0,5,52\nA.DZT,9,6,52\nb,0,7,52\nb,9,8,52\n")
    assert read_track(path, line="day 1/B.dzt").lon == (7, 8)
    with pytest.raises(InputError, match="several lines"):
        read_track(path, line="C.DZT")


@pytest.mark.parametrize("kind", TABLES)
@given(data=st.data())
def test_a_damaged_table_gives_a_result_or_a_message(tmp_path_factory, kind, data):
    text, read, _ = TABLES[kind]
    at = data.draw(st.integers(0, len(text)))
    damage = data.draw(st.text('0123456789,.;+-e"\n\t\0 K=°', max_size=6))
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_text(text[:at] + damage + text[at + data.draw(st.integers(0, 8)) :])
    try:
        assert read(path)
    except InputError as error:
        assert str(error).startswith("damaged.csv")
