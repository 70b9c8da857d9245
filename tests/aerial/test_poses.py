import pyproj
import pytest
from openpyxl import Workbook

from tests.aerial import builders as build
from underfoot.aerial.camera import axes_of


@pytest.fixture
def table(tmp_path):
    build.tagged(tmp_path / "IMG_1.JPG", gps=False)
    return tmp_path / "poses.csv"


@pytest.mark.parametrize(
    "text",
    [
        "photo,longitude,latitude,height,yaw,pitch,focal 35 mm\nIMG_1.JPG,9,50,30.48,45,-90,24",
        "Leg 3\n\nFile;Lat;Lon;Height (ft);Heading;Gimbal Pitch;Focal35mm\nD:\\x\\img_1;50,0;9,0;100;45°;-90;24\n",
        "#Label\tEasting\tNorthing\tAGL\tYaw\tPitch\tFocalLength35mm\nimg_1.jpg\t500000\t5538630.70\t30.48\t45\t-90\t24",
    ],
)
def test_tables_as_people_write_them(table, text):
    table.write_text(text)
    flight = build.opened(table.parent, crs="EPSG:32632")
    assert (flight.failures, flight.ignored) == ([], [])
    pose = flight.photos[0].pose
    assert (pose.lon, pose.lat, pose.height_m, pose.yaw_deg, pose.pitch_deg) == pytest.approx((9, 50, 30.48, 45, -90))
    assert flight.photos[0].lens.source == "table of poses"


def test_a_row_changes_only_what_it_states(table):
    build.drone_jpeg(table.parent / "IMG_1.JPG", yaw_deg=10)
    table.write_text("image,height\nIMG_1.JPG,55")
    pose = build.only_photo(table.parent).pose
    assert (pose.height_m, pose.yaw_deg) == (55, 10)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("photo,lon,lat,pitch\nIMG_1,9,50,90", "row 2: a pitch of 90"),
        ("photo,lon,lat\nIMG_1,9,50\nIMG_1,9,51", "listed twice"),
        ("photo,x,y\nIMG_1,500000,5538630", "EPSG"),
        ("IMG_1.JPG,9,50", "no header row"),
        ("photo,lon,lat,omega,phi,kappa\nIMG_1,9,50,0,0,0", "omega"),
    ],
)
def test_a_faulty_table_is_reported_and_the_photos_are_kept(table, text, cause):
    table.write_text(text)
    flight = build.opened(table.parent)
    assert cause in flight.failures[0].reason
    assert flight.photos[0].pose is None


def test_another_table_is_passed_over_unless_it_is_named(table):
    table.write_text("time,lon,lat\n1,9,50")
    assert build.opened(table.parent).ignored == ["poses.csv"]
    assert "names none of the photos" in build.refusal(table.parent / "IMG_1.JPG", table)


UTM = pyproj.CRS(32632).to_wkt("WKT1_GDAL")
EXPORTS = {
    "geo.txt": "EPSG:4326\nIMG_1.JPG 9 50 80 45 10 0\nother.JPG 9 51",
    "geo.txt in UTM": "WGS84 UTM 32N\r\nIMG_1.JPG\t500000\t5538630.70\t80\t45\t10\t0\t0.1\t0.2",
    "geo.txt by PROJ": "+proj=utm +zone=32 +datum=WGS84 +units=m +no_defs\nIMG_1.JPG 500000 5538630.70 80 45 10 0",
    "Metashape": f"# CoordinateSystem: {UTM}\n#Label,X/Easting,Y/Northing,Z/Altitude,Yaw,Pitch,Roll\n"
    "IMG_1,500000,5538630.70,80,45,10,0\n#Total error,,,,,,",
    "Metashape, aligned": "#Label\tX/Longitude\tY/Latitude\tZ/Altitude\tX_error"
    "\tX_est\tY_est\tZ_est\tYaw_est\tPitch_est\n"
    "IMG_1.JPG\t9.1\t50.1\t70\t3\t9\t50\t80\t45\t10",
    "exiftool": "SourceFile,GPSLatitude,GPSLongitude,GPSAltitude,"
    "GimbalYawDegree,GimbalPitchDegree,FocalLengthIn35mmFormat\n"
    '/media/DCIM/IMG_1.JPG,"50 deg 0\' 0.00"" N","9 deg 0\' 0.00"" E",80 m Above Sea Level,+45.00,-80.00,24 mm',
    "a heading that says so": "photo,lon,lat,altitude,yaw,Pitch from nadir\nIMG_1,9,50,80,45,10",
}


@pytest.mark.parametrize("export", EXPORTS)
def test_tables_as_programs_write_them(table, export):
    table.write_text(EXPORTS[export])
    pose = build.only_photo(table.parent).pose
    assert (pose.lon, pose.lat, pose.altitude_m) == pytest.approx((9, 50, 80))
    assert axes_of(pose) == pytest.approx(axes_of(build.pose(yaw_deg=45, pitch_deg=-80)))


def test_a_pitch_from_straight_down_is_recognised_by_the_tags_or_refused(table):
    table.write_text("photo,lon,lat,yaw,pitch\nIMG_1,9,50,0,2")
    assert "pitch from nadir" in build.refusal(table.parent)
    build.drone_jpeg(table.parent / "IMG_1.JPG", pitch_deg=-89)
    flight = build.opened(table.parent)
    assert axes_of(flight.photos[0].pose) == pytest.approx(axes_of(build.pose(pitch_deg=-88)))
    assert "counts from straight down" in flight.warnings[0]
    table.write_text("photo,pitch\nIMG_1,-45")
    assert "from its tag's" in build.only_photo(table.parent).warnings[0]


def test_positions_and_rows_that_are_not_used_are_reported(table):
    table.write_text("photo,RTK lat,RTK lon,yaw\nIMG_1,50,9,10")
    assert '"RTK lat", "RTK lon"' in build.refusal(table.parent)
    table.write_text("photo,lat,lon,RTK lat\nIMG_1,50,9,50.1\nIMG_2,50,9,50.1")
    unused, unmatched = build.opened(table.parent).warnings
    assert ('"RTK lat" may hold' in unused, "row 3 was left out" in unmatched) == (True, True)


def test_a_workbook_of_poses(table):
    book = Workbook()
    for row in (("photo", "lon", "lat"), ("IMG_1.JPG", 9.125, 50)):
        book.active.append(row)
    book.save(table.with_suffix(".xlsx"))
    assert build.only_photo(table.parent).pose.lon == 9.125
