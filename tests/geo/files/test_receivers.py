"""Tracks as receivers and their programs write them."""

import json
from datetime import UTC, datetime, time, timedelta
from functools import reduce

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.geo.ground import metres, track
from underfoot.errors import InputError
from underfoot.geo.files.tracks import read_track
from underfoot.geo.placing import place
from underfoot.geo.positioning import ByTrack, Sampling

START = datetime(2026, 5, 14, 9, 59, 58, tzinfo=UTC)  # a Thursday in GPS week 2418
WEEK_S = 4 * 86_400 + 9 * 3600 + 59 * 60 + 58 + 18


def sentence(body):
    return f"${body}*{reduce(lambda total, letter: total ^ ord(letter), body, 0):02X}"


def gga(at, quality=4):
    return sentence(f"GNGGA,{at:%H%M%S}.00,3330.0000,S,07015.0000,W,{quality},14,0.7,21.3,M,46.1,M,1.0,0000")


def rmc(at, status="A"):
    return sentence(f"GPRMC,{at:%H%M%S}.00,{status},3330.0000,S,07015.0000,W,2.9,10.0,{at:%d%m%y},,,A")


def gps(at):
    return f"{at + timedelta(seconds=18):%Y/%m/%d %H:%M:%S}.000"


def rows(header, row):
    return "\r\n".join([header, *(row(START + timedelta(seconds=n), n) for n in range(4))])


REST = "61.2 1 17 0.007 0.005 0.016 0 0 0 1.0 38.2"
COLUMNS = "latitude(deg) longitude(deg) height(m) Q ns sdn(m)"
TIMED = {
    "utc.pos": rows(f"%  UTC {COLUMNS}", lambda at, n: f"{at:%Y/%m/%d %H:%M:%S}.000 -33.5 -70.25 {REST}"),
    "gpst.pos": rows(f"%  GPST {COLUMNS}", lambda at, n: f"{gps(at)}  -33.5 -70.25 {REST}"),
    "week.pos": rows(f"%  GPST {COLUMNS}", lambda at, n: f"2418 {WEEK_S + n}.000 -33.5 -70.25 {REST}"),
    "utc week.pos": rows(f"%  UTC {COLUMNS}", lambda at, n: f"2418 {WEEK_S - 18 + n}.000 -33.5 -70.25 {REST}"),
    "dms.txt": rows(
        "%  GPST latitude(d'\") longitude(d'\") height(m) Q ns",
        lambda at, n: f"{gps(at)} -33 30 00.00000 -70 15 00.00000 {REST}",
    ),
    "emlid.LLH": rows("", lambda at, n: f"{gps(at)}   -33.500000000  -70.250000000 {REST}"),
    "both.nmea": rows("", lambda at, n: f"{gga(at)}\n{rmc(at)}"),
    "rmc.txt": rows("", lambda at, n: rmc(at)),
    "binary.ubx": rows("", lambda at, n: f"\xb5b\x01\x07\0{gga(at)}"),
    "hhmmss.csv": rows("Time,Lat,Lon", lambda at, n: f"{at:%H%M%S}.00,-33.5,-70.25"),
    "no leading zero.csv": rows("UTC;Lat;Lon", lambda at, n: f"{int(f'{at:%H%M%S}')};-33,5;-70,25"),
    "tow.csv": rows("GPS Week,TOW (s),Lat,Lon", lambda at, n: f"2418,{WEEK_S + n},-33.5,-70.25"),
    "itow.csv": rows("iTOW,Lat,Lon", lambda at, n: f"{(WEEK_S + n) * 1000},-33.5,-70.25"),
    "gps time.csv": rows("GPS Time,Lat,Lon", lambda at, n: f"{WEEK_S + n},-33.5,-70.25"),
    "sides.csv": rows("time,lat,N/S,lon,E/W", lambda at, n: f"{at:%H:%M:%S},33.5,S,70.25,W"),
    "unheaded sides.csv": rows("time,lat,,lon,", lambda at, n: f"{at:%H:%M:%S},33.5,s,70.25,w"),
    "refs.csv": rows("time,lat,lon,LatitudeRef,lon_dir", lambda at, n: f"{at:%H:%M:%S},33.5,70.25,South,West"),
    "headed.csv": rows("time,Lat (S),Longitude W", lambda at, n: f"{at:%H:%M:%S},33.5,70.25"),
    "ddmm.csv": rows("time,lat,NS,lon,EW", lambda at, n: f"{at:%H:%M:%S},3330.0000,S,07015.0000,W"),
}


@pytest.fixture
def read(tmp_path):
    def read(text, name="track.csv"):
        (tmp_path / name).write_bytes(text.encode("latin-1"))
        return read_track(tmp_path / name)

    return read


@pytest.mark.parametrize("name", TIMED)
def test_every_log_gives_one_track_in_utc(read, name):
    found = read(TIMED[name], name)
    assert (found.keys, found.started_at.time()) == ((0, 1, 2, 3), time(9, 59, 58))
    assert (found.lon, found.lat) == (pytest.approx([-70.25] * 4), pytest.approx([-33.5] * 4))


def test_what_is_no_measurement_is_counted_and_the_quality_is_kept(read):
    at = [START + timedelta(seconds=n) for n in range(5)]
    log = [gga(at[0]), gga(at[1], 6), rmc(at[1]), gga(at[2])[:-1] + "X", gga(at[3])[:30], gga(at[4], 1)]
    found = read("\n".join([log[0], log[1], log[2], log[3].replace("3330", "3331")[:-1] + "0", *log[4:]]), "a.nmea")
    assert (found.keys, found.accuracy_m, found.dropped) == ((0, 4), (0.03, 3), 3)
    assert found.started_at == START


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.pos", "%  GPST x-ecef(m) y-ecef(m) z-ecef(m) Q ns\n2418 1.0 1 2 3 1 9", "Lat/Lon/Height"),
        ("a.nmea", "hello", "no NMEA sentence"),
        ("a.csv", "time,lat,lon\n11:30.0,5,5\n11:31.0,5,6", "lost its hours"),
        ("a.csv", "time,lat,lon\n2/4/2026 10:41,5,5\n2/4/2026 10:41,5,6\n2/4/2026 10:42,5,7", "lost their seconds"),
        ("a.csv", "lat,N/S,lon,E/W\n5,N,-5,E\n5,N,6,E", "row 2: .* is negative"),
        ("a.csv", "lat,N/S,lon,E/W\n5,N,5,W\n5,N,6,", "row 3: .* which hemisphere"),
        ("a.csv", "lat,N/S,lon\n5,N,5\n5,N,6", "row 2: .* which hemisphere"),
        ("a.csv", "file,trace,lat,lon\nA,0,5,5\n,9,5,6\nB,0,5,7", "row 3: .* Name the line"),
    ],
)
def test_a_log_that_cannot_be_placed_says_why(read, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text, name)


def test_seconds_from_the_first_trace_are_no_clock(read):
    found = read("time,lat,lon\n0,5,5\n50,5,5.001\n100,5,5.002")
    assert (found.keys, found.started_at) == ((0, 50, 100), None)


@given(st.integers(3600, 86_399), st.integers(1, 30))
def test_hhmmss_runs_evenly_through_minutes_and_midnight(tmp_path_factory, first_s, step_s):
    times = [datetime(2026, 1, 1) + timedelta(seconds=first_s + n * step_s) for n in range(8)]
    path = tmp_path_factory.getbasetemp() / "clock.csv"
    path.write_text("time,lat,lon\n" + "".join(f"{at:%H%M%S}.00,5,5\n" for at in times))
    found = read_track(path)
    assert (found.keys, found.started_at.time()) == (tuple(range(0, 8 * step_s, step_s)), times[0].time())


@pytest.mark.parametrize("name", TIMED)
@given(data=st.data())
def test_a_damaged_log_gives_a_track_or_a_message(tmp_path_factory, name, data):
    text, path = TIMED[name], tmp_path_factory.getbasetemp() / name
    at = data.draw(st.integers(0, len(text)))
    damage = data.draw(st.text("0123456789,.:-e$*% \nS", max_size=5))
    path.write_bytes((text[:at] + damage + text[at + data.draw(st.integers(0, 8)) :]).encode("latin-1"))
    try:
        assert np.isfinite(read_track(path).keys).all()
    except InputError as error:
        assert str(error).startswith(name)


@pytest.mark.parametrize(
    "heading", ["GPR:Trace", "Trace #", "TraceNo", "TRACENUM", "TRACE_NUMB", "scan_idx", "Scan Number"]
)
def test_a_trace_number_in_a_column_or_an_attribute(read, heading):
    assert read(f"{heading},lon,lat\n7,5,52\n90,5,52.001").keys == (7, 90)
    points = [({heading: n}, {"type": "Point", "coordinates": [5, 52 + n / 1e5]}) for n in (90, 7)]
    features = [{"type": "Feature", "properties": values, "geometry": point} for values, point in points]
    found = read(json.dumps({"type": "FeatureCollection", "features": features}), "track.geojson")
    assert (found.keyed_by, found.keys) == ("trace", (90, 7))


@pytest.mark.parametrize("inside", ["<name>Trace {}</name>", "<extensions><g:trace>{}</g:trace></extensions>"])
def test_a_trace_number_in_gpx(read, inside):
    points = "".join(f'<wpt lat="52.00{n}" lon="5">{inside.format(n)}</wpt>' for n in (1, 8))
    assert read(f"<gpx>{points}</gpx>", "a.gpx").keys == (1, 8)


def test_what_was_left_out_reaches_the_line(read):
    found = read("first scan,trace,lon,lat\n1,,5,52\n1,0,5,52\n1,99,5,52.0001\nTotal,,,")
    warnings = " ".join(place(Sampling(100), ByTrack(found)).warnings)
    assert "row 2 was left out (no trace)" in warnings
    assert "row 5 was left out" in warnings
    assert '"first scan" was not used' in read("first scan,lon,lat\n1,5,52\n9,5,52.0001").warnings[0]


@given(st.lists(st.integers(4, 60), min_size=2, max_size=4), st.integers(1, 10))
def test_pieces_whose_numbers_restart_are_put_end_to_end(fixes, step):
    lengths = [(count - 1) * step + 1 for count in fixes]
    numbers = np.concatenate([np.arange(count) * step for count in fixes])
    true = numbers + np.repeat(np.cumsum([0, *lengths[:-1]]), fixes)
    merged = ByTrack(track([(trace / 4, 0) for trace in true], "trace", numbers))
    assert metres(place(Sampling(sum(lengths), 0.25), merged).at(true))[:, 0] == pytest.approx(true / 4, abs=0.01)
    with pytest.raises(InputError, match="pieces add up to"):
        place(Sampling(sum(lengths) + 200, 0.25), merged)


def test_numbers_sorted_as_text_are_no_restart():
    numbers = sorted(range(300), key=str)
    line = place(Sampling(300, 0.25), ByTrack(track([(trace / 4, 0) for trace in numbers], "trace", numbers)))
    assert metres(line.at(200))[0, 0] == pytest.approx(50, abs=0.01)
