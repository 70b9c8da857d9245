"""Requests that would succeed, each with one value made odd. The schema cannot say what free-form JSON fields hold, so
Schemathesis seldom gets past their first check."""

import json
import os
import random

import pytest
from django.db import transaction

from tests.stack import ROAD

NUMBERS = [-1, 0, 0.5, 1e19, 1e308, 10**400, float("nan")]
ODD = [*NUMBERS, None, True, "", "\0", "\ud800", "1e308", "nan", "9" * 400, "x" * 5000, [], [[]], {}]
TRIED = 100 * int(os.environ.get("UNDERFOOT_FUZZ_EXAMPLES", 1))
PLACE = {"lon": 5, "lat": 52.001}


def requests_for(records):
    project, asset, survey, line, finding, defect, draft = (
        records[kind].pk for kind in ("projects", "assets", "surveys", "lines", "findings", "defects", "drafts")
    )
    chainage = {
        "notation": "km",
        "start": "K1+000",
        "against_line": False,
        "markers": [{"chainage": "K1+111", **PLACE}],
        "equations": [{"back": "K1+200", "ahead": "K1+190"}],
    }
    yard = {
        "grid": {"size_m": [12, 8], "origin": {**PLACE, "bearing_deg": 12}},
        "design": {"depth_m": 0.6, "depth_tolerance_m": 0.1, "spacing_m": 5, "drawing": [[[0, 0], [4, 0]]]},
    }
    rule = {"labels": ["void"], "rating": "plan", "text": "A", "action": "B", "due_days": 3, "shallower_than_m": 1}
    structures = [
        {"name": "A", "kind": "bridge", "start": "K0+010", "end_m": 30},
        {"name": "B", "kind": "manhole", "geometry": {"type": "Point", "coordinates": [5, 52.001]}},
    ]
    ways = [
        {"kind": "chainage", "start": "K0+120", "end": "K0+020", "decreasing": True, "offset_m": 1.5},
        {"kind": "tie_points", "points": [{"trace": 0, "chainage_m": 10}, {"trace": 900, "chainage": "K0+100"}]},
    ]
    run = {"frame": "globe", "points": [[5, 52.001], [5, 52.002]], "type": "gas", "entered_depth_m": 1, "owner": "A"}
    return [
        ("post", "utility-runs/", {"asset": asset, **run}),
        ("patch", f"utility-runs/{records['utility-runs'].pk}/", {"version": 1, **run}),
        ("patch", f"assets/{asset}/", {"name": "A", "geometry": ROAD, "chainage": chainage, "segment_size_m": 50}),
        ("post", "assets/", {"project": project, "name": "Yard", "kind": "substation", **yard}),
        ("put", f"assets/{asset}/structures/", {"structures": structures}),
        *(("post", f"surveys/{survey}/positioning/", {"positioning": way, "lines": [line]}) for way in ways),
        ("post", f"surveys/{survey}/setup/", {"setup": {"velocity_m_per_ns": 0.1, "trace_spacing_m": 0.1}}),
        ("post", f"surveys/{survey}/flight/", {"flight": {"pitch_deg": -90, "height_m": 30}}),
        ("patch", f"surveys/{draft}/", {"name": "A", "start_chainage": "K0+010", "offset_m": 1, "crs": "EPSG:28992"}),
        ("put", f"lines/{line}/known-depths/", {"known_depths": [{"trace": 110, "depth_m": 0.5}]}),
        ("post", "findings/", {"line": line, "label": "void", "box": [700, 20, 720, 40], "note": "A"}),
        ("post", f"findings/{finding}/box/", {"box": [300, 20, 320, 40]}),
        ("post", f"findings/{finding}/known-depth/", {"depth_m": 0.5}),
        ("post", f"defects/{defect}/checks/", {"found": "as_reported", "depth_m": 0.5, "note": "A"}),
        ("post", "defects/review-many/", {"defects": [{"id": defect}], "verdict": "confirmed", "label": "void"}),
        ("post", "rule-sets/", {"project": project, "kind": "road", "rules": [rule], "note": "A"}),
        ("post", "reports/", {"asset": asset, "format": "gpkg", "start": "K0+010", "end": "K0+200", "crs": "28992"}),
        ("post", "checked-stretches/", {"line": line, "first_trace": 600, "last_trace": 700}),
        ("post", "auth/token/", {"username": "admin", "password": "password", "name": "A"}),
    ]


def variants(value):
    """Every copy in which the value itself, or one of its parts, is odd."""
    yield from ODD
    if isinstance(value, dict):
        yield from (value | {key: odd} for key in value for odd in variants(value[key]))
    elif isinstance(value, list):
        yield from ([*value[:at], odd, *value[at + 1 :]] for at in range(len(value)) for odd in variants(value[at]))


@pytest.mark.filterwarnings("ignore")
def test_none_causes_a_server_error(records, signed_in, admin_user):
    def status(method, path, body):
        with transaction.atomic():
            try:
                return getattr(signed_in, method)(f"/api/v1/{path}", json.dumps(body), "application/json").status_code
            except Exception as error:
                return repr(error)[:200]
            finally:
                transaction.set_rollback(True)

    sound = requests_for(records)
    assert [path for method, path, body in sound if status(method, path, body) not in (200, 201)] == []
    odd = [(method, path, variant) for method, path, body in sound for variant in variants(body)]
    answers = [(status(*one), *one) for one in random.Random(0).sample(odd, min(TRIED, len(odd)))]
    faults = [ascii(one).replace("x" * 4990, "") for one in answers if one[0] not in (200, 201, 400, 404, 409, 429)]
    assert not faults, "\n".join(sorted(faults))


def test_json_that_is_too_deep_or_too_large_is_refused(signed_in, road, settings):
    def answer(body):
        return signed_in.post("/api/v1/projects/", body, "application/json")

    assert "nested too deeply" in answer("[" * 100_000).json()["detail"]
    assert "surrogates" in answer('{"name": "A", "units": "\\ud800"}').json()["detail"]
    as_text = signed_in.post("/api/v1/surveys/drafts/", {"asset": road.pk, "setup": '{"antenna_mhz": 1e999}'})
    assert as_text.json() == {"setup": ["Value must be valid JSON."]}
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 100
    assert answer('{"name": "A"}' + " " * 100).status_code == 413
