"""OGC API Features, as GDAL reads it over HTTP, and as the standard asks."""

from base64 import b64encode
from datetime import date

import pyogrio
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.inspections.reports.scenery import worn_road
from tests.scenes import ENTERED, body, starting_at, write_line
from tests.stack import PASSWORD, ROAD
from underfoot.inspections import assets
from underfoot.inspections.accounts import access
from underfoot.inspections.reviewing import utility_runs

BASE = "/api/v1/features/"


@pytest.fixture
def get(client, manager):
    client.force_login(manager)
    return client.get


def items(get, name, **query):
    return get(f"{BASE}collections/{name}/items", query).json()["features"]


def test_gdal_reads_every_defect_across_pages_and_in_a_box_and_an_outsider_none(server, tmp_path, monkeypatch):
    def post(path, **fields):
        return server.api("post", f"{path}/", json=fields).json()

    def read(username, **options):
        header = server.session(username).headers["Authorization"]
        (tmp_path / "header").write_text(f"Authorization: {header}\n")
        monkeypatch.setenv("GDAL_HTTP_HEADER_FILE", str(tmp_path / "header"))
        meta, ids, _, columns = pyogrio.raw.read(
            f"OAPIF:{server.url}{BASE}",
            layer="defects",
            return_fids=True,
            PAGE_SIZE=3,
            INITIAL_REQUEST_PAGE_SIZE=3,
            **options,
        )
        return list(ids), dict(zip(meta["fields"], columns, strict=True))

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    project = post("projects", name="Live layers")["id"]
    for name in "cartographer", "stranger":
        server.add_user(name)
    post("memberships", project=project, username="cartographer", role="viewer")
    road = post("assets", project=project, name="环路", kind="road", geometry=ROAD)["id"]
    files = [("files", ("lane.dzt", write_line(tmp_path / "lane.dzt", 201, 0.5).read_bytes()))]
    given = {"asset": road, "start_chainage": "0", "detectors": "road_voids"}
    survey = server.api("post", "surveys/", data=given, files=files).json()["id"]
    server.wait(f"surveys/{survey}/")
    post(f"surveys/{survey}/setup", setup=ENTERED)
    line = server.api("get", f"lines/?survey={survey}").json()["results"][0]["id"]
    for trace in range(10, 200, 20):
        post("findings", line=line, label="void", box=[trace, 38, trace + 2, 52])
    defects = server.api("get", f"defects/?asset={road}").json()["features"]
    box = (4.999, 52.0002, 5.001, 52.0007)
    inside = sorted(one["id"] for one in defects if box[1] < one["geometry"]["coordinates"][1] < box[3])

    ids, columns = read("cartographer")
    assert len(defects) >= 10 and ids == sorted(one["id"] for one in defects)
    assert set(columns["asset"]) == {"环路"}
    assert columns["width_m"].dtype == float  # It is null in every one.
    assert 3 < len(inside) < len(ids) and read("cartographer", bbox=box)[0] == inside
    assert read("stranger")[0] == read("stranger", bbox=box)[0] == []


def test_each_collection_holds_one_kind_of_thing_with_the_properties_of_its_schema(get, planted, road, manager):
    worn_road(planted, road, manager)
    planted(road, [body(100, 110, score=0.3)], traces=501, positioning=starting_at(300))
    utility_runs.draw(road, manager, [[5, 52.001], [5, 52.0011]], "globe")
    assets.create_asset(road.project, "Yard", "site", grid={"size_m": [20, 10], "origin": {"lon": 5.1, "lat": 52}})
    kinds = {"number": int | float, "integer": int, "string": str, "boolean": bool}

    held = {}
    for collection in get(f"{BASE}collections").json()["collections"]:
        name = collection["id"]
        found, types = items(get, name), get(f"{BASE}collections/{name}/schema").json()
        types = types["properties"]["properties"]["properties"]
        held[name] = len(found), {one["geometry"]["type"] for one in found}
        for one in found:
            assert one["properties"].keys() <= types.keys()
            for key, value in one["properties"].items():
                assert value is None or isinstance(value, kinds[types[key]["type"]]), (name, key)
            assert get(f"{BASE}collections/{name}/items/{one['id']}").json()["properties"] == one["properties"]
    assert held == {
        "defects": (4, {"Point"}),
        "possible": (1, {"Point"}),
        "segments": (4, {"LineString"}),
        "cells": (2, {"Polygon"}),
        "runs": (1, {"LineString"}),
        "spans": (0, set()),
    }
    ratings = [one["properties"]["rating"] for one in items(get, "segments")]
    assert ratings == ["act_now", "verify", "not_assessed", "possible"]
    assert "/collections/{collection}/items" in get(f"{BASE}api").json()["paths"]


def test_filters_refusals_and_the_number_of_queries(get, planted, road):
    found = [body(at, at + 8) for at in range(20, 900, 100)]
    planted(road, found, positioning=starting_at(0), surveyed_on=date(2025, 5, 1))
    planted(road, found[:1], surveyed_on=date(2026, 5, 1))  # It has no place, so it is in every box.
    for query, count in [
        ({"bbox": "4.9,52,5.1,52.0002"}, 3),
        ({"bbox": "4.9,52,0,5.1,52.0002,9"}, 3),
        ({"bbox": "170,52,6,53"}, 10),
        ({"bbox": "170,52,4,53"}, 1),
        ({"datetime": "2026-01-01T00:00:00Z/.."}, 1),
        ({"datetime": "2025-05-01"}, 9),
        ({"asset_id": road.pk, "limit": 10**6}, 10),
        ({"project_id": road.project_id + 1}, 0),
    ]:
        assert len(items(get, "defects", **query)) == count, query
    for query in {"bbox": "1,2,3"}, {"bbox": "1,4,3,2"}, {"datetime": "May"}, {"limit": 0}, {"rating": "plan"}:
        assert get(f"{BASE}collections/defects/items", query).status_code == 400, query
    assert get(f"{BASE}collections/nothing/items").status_code == 404

    counts = set()
    for limit in 1, 10:
        with CaptureQueriesContext(connection) as queries:
            items(get, "defects", limit=limit)
        counts.add(len(queries))
    assert len(counts) == 1


def test_a_token_serves_as_a_password_here_and_nowhere_else(client, manager):
    def status(path, password):
        header = "Basic " + b64encode(f"manager:{password}".encode()).decode()
        return client.get(path, headers={"Authorization": header}).status_code

    key = access.issue_token(manager)
    assert [status(BASE, key), status(BASE, PASSWORD), status("/api/v1/defects/", key)] == [200, 401, 401]
    assert client.get(BASE)["WWW-Authenticate"].startswith("Basic")
