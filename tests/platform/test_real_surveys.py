"""Real files through a real server and worker, by the API alone."""

import csv
import io
import json

import numpy as np
import pytest
import shapely
from pypdf import PdfReader

from tests.stack import ROAD

START_M = 120
METRES_PER_DEGREE = (77_200, 111_150)  # at Flagogna


def upload(server, folder, kind, geometry, **fields):
    project = server.api("post", "projects/", json={"name": folder.name}).json()["id"]
    new = {"project": project, "name": folder.name, "kind": kind, "geometry": geometry}
    asset = server.api("post", "assets/", json=new).json()["id"]
    files = [("files", (path.name, path.read_bytes())) for path in sorted(folder.iterdir())]
    survey = server.api("post", "surveys/", data={"asset": asset} | fields, files=files).json()["id"]
    return asset, server.wait(f"surveys/{survey}/")


def report(server, asset, format):
    issued = server.wait(
        f"reports/{server.api('post', 'reports/', json={'asset': asset, 'format': format}).json()['id']}/"
    )
    assert issued["status"] == "done", issued["error"]
    return server.api("get", f"reports/{issued['id']}/file/").content


@pytest.fixture(scope="module")
def expected(real_data):
    return json.loads((real_data / "raw/expected.json").read_text())


def test_the_bars_of_a_slab_come_out_at_their_chainages(real_data, expected, server):
    asset, survey = upload(server, real_data / "raw/gssi-fhwa-lab-rebar", "road", ROAD, start_chainage=START_M)
    assert survey["status"] == "done"
    truth = expected["gssi-fhwa-lab-rebar"]
    apexes, (line,) = truth["apexes"], truth["lines"]
    bars_m = START_M + np.array(apexes["trace_ns"])[:, 0] * line["trace_spacing_m"]

    features = server.api("get", f"findings/?survey={survey['id']}").json()["features"]
    in_row = [
        one
        for one in features
        if one["properties"]["label"] == "hyperbola"
        and abs(one["properties"]["apex"][1] * line["sample_interval_ns"] - 3.2) <= apexes["within_ns"]
    ]
    found_m = np.array([one["properties"]["chainage_m"] for one in in_row])
    hits = (np.abs(bars_m[:, None] - found_m) <= apexes["within_traces"] * line["trace_spacing_m"]).any(axis=1).sum()
    assert hits >= 13 and len(in_row) - hits <= 2
    on_map = np.array([one["geometry"]["coordinates"] for one in in_row])
    assert on_map == pytest.approx(np.column_stack([np.full(len(in_row), 5), 52 + found_m / 111_267]), abs=1e-7)
    assert server.api("get", f"findings/{in_row[0]['id']}/crop/").content.startswith(b"\x89PNG")

    segment = server.api("get", f"assets/{asset}/segments/").json()[1]
    assert (segment["start_m"], segment["inventory_count"]) == (100, len(features))
    assert segment["rating"] == "not_assessed" and segment["surveyed"] == pytest.approx(0.028, abs=0.001)

    table = report(server, asset, "defects_csv").decode("utf-8-sig")
    assert len(list(csv.DictReader(io.StringIO(table)))) == len(features)
    text = "".join(page.extract_text() for page in PdfReader(io.BytesIO(report(server, asset, "pdf"))).pages)
    assert all(one["properties"]["chainage"] in where for one in in_row for where in (table, text))
    assert segment["name"] in report(server, asset, "csv").decode()

    outsider = server.session("slab-outsider", server.add_user("slab-outsider"))
    assert outsider.get(f"{server.url}/api/v1/findings/?survey={survey['id']}").json()["features"] == []
    assert outsider.get(f"{server.url}/api/v1/surveys/{survey['id']}/").status_code == 404


def test_tracks_lie_where_their_fixes_say(real_data, expected, server):
    outline = shapely.box(12.9695, 46.1988, 12.9708, 46.1999).__geo_interface__
    _, survey = upload(server, real_data / "raw/ss-flagogna-gps-grid", "site", outline)
    assert survey["status"] == "done"
    lines = {line["name"]: line for line in server.api("get", f"lines/?survey={survey['id']}").json()["results"]}
    for truth in expected["ss-flagogna-gps-grid"]["lines"]:
        line, gps = lines[truth["file"]], truth["gps"]
        if not gps["valid_fixes"]:
            assert line["track"] is None
            assert any(line["name"] in warning and "no position" in warning for warning in survey["warnings"])
            continue
        track_m = shapely.LineString(np.array(line["track"]["coordinates"]) * METRES_PER_DEGREE)
        for end, end_trace, end_m in (
            ("first", 0, track_m.coords[0]),
            ("last", line["traces"] - 1, track_m.coords[-1]),
        ):
            fix_m = shapely.Point(np.array([gps[end]["lon"], gps[end]["lat"]]) * METRES_PER_DEGREE)
            beyond_m = abs(gps[end]["trace_index"] - end_trace) * truth["trace_spacing_m"]
            assert track_m.distance(fix_m) < 0.5, line["name"]
            assert fix_m.distance(shapely.Point(end_m)) == pytest.approx(beyond_m, abs=1), line["name"]
