import re
from itertools import pairwise
from xml.etree.ElementTree import fromstring

import pytest
import shapely

from underfoot import units
from underfoot.inspections.formatting import wording
from underfoot.inspections.presentation import palette
from underfoot.inspections.presentation.features import Feature
from underfoot.inspections.reports import drawing


@pytest.mark.parametrize(
    ("length_m", "label"), [(2.8, "0.5 m"), (350, "50 m"), (100_000, "20 km"), (350, "200 ft"), (100_000, "10 mi")]
)
def test_the_scale_bar_measures_the_drawing(length_m, label):
    ends = [Feature("finding inventory", 1, "", shapely.Point(x_m, 0)) for x_m in (0, length_m)]
    with units.using(units.FOOT if label.endswith(("ft", "mi")) else units.METRE):
        plan = drawing.Drawing(drawing.bounds_of(ends), 0).plan("", ends)
    sheet = fromstring(plan.svg)
    left, right = (float(dot.get("cx")) for dot in sheet.findall("{*}circle"))
    bar = [float(x) for x in re.findall(r"[ML]([\d.]+)", sheet.find("{*}path").get("d"))]
    stated_m = float(label.split()[0]) * {"m": 1, "km": 1000, "ft": 0.3048, "mi": 1609.344}[label.split()[1]]

    assert [one.text for one in plan.labels] == [label, "N"]
    assert (max(bar) - min(bar)) / (right - left) == pytest.approx(stated_m / length_m, rel=1e-3)


def test_a_line_due_north_is_laid_left_to_right_with_north_to_the_right():
    plane = drawing.lengthwise((5, 52), (5, 52.001))
    end = drawing.in_metres(Feature("track", 1, "", shapely.Point(5, 52.001)), plane).geometry

    assert (end.x, end.y) == pytest.approx((111.3, 0), abs=0.1)
    assert -plane.bearing_deg == pytest.approx(90)


def test_rating_colours_stay_in_order_in_grey():
    greys = [
        sum(w * v for w, v in zip((0.3, 0.59, 0.11), bytes.fromhex(c[1:]), strict=True))
        for c in palette.RATING_COLOURS.values()
    ]
    assert all(lighter - darker > 15 for darker, lighter in pairwise(greys))


@pytest.mark.parametrize(("fraction", "said"), [(0, "0%"), (0.001, "<1%"), (0.29, "29%"), (0.999, "99%"), (1, "100%")])
def test_coverage_is_never_rounded_to_all_or_nothing(fraction, said):
    assert wording.share(fraction) == said
