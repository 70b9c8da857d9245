import json
import subprocess
import sys

import numpy as np
import pytest
import shapely

from tests.geo.ground import eastward
from tests.scenes import body, point
from underfoot.detectors.detection import Detection, NotAssessed
from underfoot.geo.placing import place
from underfoot.geo.plane import Plane
from underfoot.geo.positioning import ByChainage, Sampling, Unplaced
from underfoot.pipeline.lines.georeferencing import assessed_cover, own_positioning, sampling_of
from underfoot.pipeline.lines.measurement import place_detections
from underfoot.radar.reading import open_lines


def test_a_body_runs_from_lower_to_higher_chainage_whichever_way_it_was_surveyed():
    placed = place(Sampling(1001, 0.1), ByChainage(500, decreasing=True), eastward())
    void, bar = Detection("void", 0.9, (100, 0, 200, 9), 3), Detection("hyperbola", 0.9, (0, 0, 99, 9), 3, (30, 3))
    found = [(p.start.chainage_m, p.centre.chainage_m, p.end.chainage_m) for p in place_detections(placed, [void, bar])]
    assert found == [pytest.approx((480, 485, 490)), pytest.approx((497, 497, 497))]
    assert place_detections(placed, []) == []


def test_what_was_not_assessed_is_not_covered():
    placed = place(Sampling(1001, 0.1), ByChainage(100), eastward())
    cover = assessed_cover(placed, [NotAssessed(900, 1000, "no signal"), NotAssessed(200, 300, "no signal")])
    assert cover.intervals_m == (pytest.approx((100, 120)), pytest.approx((130, 190)))


def test_a_real_track_lies_where_its_fixes_say(real_data):
    folder = real_data / "raw" / "ss-flagogna-gps-grid"
    expected = json.loads((real_data / "raw" / "expected.json").read_text())
    stated = {line["file"]: line["gps"] for line in expected.get("surveys", expected)[folder.name]["lines"]}
    with open_lines([folder]) as opened:
        assert len(opened.lines) == len(stated)
        for line in opened.lines:
            if not stated[line.name]["valid_fixes"]:
                assert own_positioning(line) == Unplaced()
                continue
            placed = place(sampling_of(line), own_positioning(line))
            plane = Plane.around(line.fixes.lon, line.fixes.lat)
            drawn = shapely.LineString(plane.metres(np.array(placed.geometry()["coordinates"])))
            fixes = shapely.points(plane.metres(np.column_stack([line.fixes.lon, line.fixes.lat])))
            assert np.quantile(shapely.distance(fixes, drawn), 0.95) < 0.25
            for fix in (stated[line.name]["first"], stated[line.name]["last"]):
                position = placed.at(fix["trace_index"])[0]
                pair = plane.metres(np.array([[position.lon, position.lat], [fix["lon"], fix["lat"]]]))
                # Several fixes can share one trace, and their mean is used.
                assert np.hypot(*(pair[0] - pair[1])) < 2 * line.setup.trace_spacing_m


def test_placing_does_not_load_the_slow_libraries():
    slow = {"pandas", "geopandas", "pydantic"}
    code = f"import sys, underfoot.pipeline.lines.georeferencing; print({slow} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_bodys_place_is_less_sure_than_a_points_by_the_error_of_its_ends():
    placed = place(Sampling(101, 0.1), ByChainage(500), eastward())
    pipe, void = place_detections(placed, [point(50), body(40, 60)])
    assert void.centre.uncertainty_m == pytest.approx(np.hypot(pipe.centre.uncertainty_m, 0.4))
