"""Pages, tiles and reviews with 10,000 findings, and with 1,000,000: python -m benchmarks scale

Both networks are one project of 26 roads that leave one town. The large one is both longer and more crowded:

| | the trunk road, which is the one timed | each of the 25 others | findings a km |
|---|---|---|---|
| small | 25 km, 5,000 findings on one line | 1 km, 200 findings | 200 |
| large | 500 km, 500,000 findings on five lines | 20 km, 20,000 findings | 1,000 |

Every finding is a defect of its own. 4% are voids or loosening, and the rest pipes; 60% wait for review. Requests go
through Django's whole stack, as a signed-in manager. Nothing keeps an answer from one request to the next.

To keep the databases for another run: python -m benchmarks.scale FOLDER [WORD ...], which times the rows with a WORD.
"""

import itertools
import math
import sys
from datetime import date
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import network
from benchmarks.timing import table
from tests import scenes

SIZES = {"small": (25, 1, 200), "large": (500, 20, 1000)}  # km of trunk, km of each other road, findings a km
OTHERS, LINE_KM, TRIES = 25, 100, 5
LEVELS = (0, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 16, 20)


def database(size, fill):
    """A connection to the database of one size, which is made the one in use."""
    from django.db import connections

    from underfoot.platform import startup

    with connections["default"].cursor() as cursor:
        cursor.execute("SELECT 1 FROM pg_database WHERE datname = %s", [size])
        if is_new := not cursor.fetchone():
            cursor.execute(f"CREATE DATABASE {size}")
    connections["default"] = connection = connections["default"].copy()
    connection.settings_dict["NAME"] = size
    if is_new:
        startup.prepare_database()
        fill()
    return connection


def build(trunk_km, other_km, findings_a_km, folder):
    from underfoot.inspections.rating import ratings
    from underfoot.inspections.shapes import locked

    project, user = network.new_project("manager")
    roads = [network.road(project, trunk_km), *(network.road(project, other_km, 14 * i) for i in range(OTHERS))]
    surveys = []
    for road, length_km in zip(roads, [trunk_km, *[other_km] * OTHERS], strict=True):
        for start_km in range(0, length_km, LINE_KM):
            km = min(length_km, LINE_KM)
            # Only the first line's radargram is looked at, so the others have few traces.
            survey = network.upload(road, user, folder, 1000 * start_km, 1000 * km, km if surveys else 1)
            surveys.append((survey, 1000 * start_km, km * findings_a_km))
    network.work()
    with network.without_indexes():
        for survey in surveys:
            network.scatter(*survey)
        network.analyse()
        for road in roads:
            with locked(road.pk) as asset:
                ratings.rate(asset)


def requests(folder):
    """By title, each a function. One that has work to do first gives back the function to time."""
    from django.contrib.auth.models import User

    from underfoot.inspections.models import Asset

    trunk, user = Asset.objects.order_by("pk").first(), User.objects.get(username="manager")
    ask = network.asking(user)
    line, page, api = trunk.surveys.order_by("pk").first().lines.get(), f"/assets/{trunk.pk}", "/api/v1"
    middle = trunk.defects.filter(along_from_m__gte=12_000, label="void").order_by("along_from_m").first()
    farthest = trunk.defects.order_by("along_from_m").last().survey_id
    lon, lat = middle.geometry.coords
    x, y = (lon + 180) / 360, (1 - math.asinh(math.tan(math.radians(lat))) / math.pi) / 2
    sheet, radargram = f"{api}/maps/{trunk.pk}", f"{api}/radargrams/{line.pk}"
    paths = {f"tile, level {z}": [f"{sheet}/tiles/{z}/{int(x * 2**z)}/{int(y * 2**z)}/"] for z in LEVELS} | {
        "list page": [f"{page}/findings/"],
        "list page 20": [f"{page}/findings/?page=20"],
        **{f"list page, by {order}": [f"{page}/findings/?order={order}"] for order in ("worst", "-score", "depth")},
        "list page, unreviewed pipes": [f"{page}/findings/?label=hyperbola&state=unreviewed"],
        "list page, one survey from 0.9": [f"{page}/findings/?survey={line.survey_id}&min_score=0.9"],
        "list page, the farthest survey": [f"{page}/findings/?survey={farthest}"],
        "list page, the farthest survey by score": [f"{page}/findings/?survey={farthest}&order=-score"],
        "list page, since a day": [f"{page}/findings/?since={network.DAY}"],
        "list page, from 0.99": [f"{page}/findings/?min_score=0.99"],
        "list page, to act on now": [f"{page}/findings/?rating=act_now"],
        "list of defects, API": [f"{api}/defects/?asset={trunk.pk}"],
        "list of defects, API, the farthest survey": [f"{api}/defects/?asset={trunk.pk}&survey={farthest}"],
        "list of findings, API": [f"{api}/findings/?asset={trunk.pk}"],
        "review queue": [f"{page}/review/", f"/findings/{middle.pk}/card/"],
        "review queue, the farthest survey": [f"{page}/review/?survey={farthest}"],
        "review queue, API": [f"{api}/defects/queue/?asset={trunk.pk}"],
        "segment table": [f"{page}/segments/"],
        "segment table, worst first": [f"{page}/segments/?order=worst"],
        "radargram, whole line": [f"/lines/{line.pk}/radargram/", f"{radargram}/", f"{radargram}/window/"],
        "radargram, 200 m": [f"{radargram}/window/?first=12000&last=12200", f"{radargram}/tile/?index=20"],
        "radargram, next finding": [f"{radargram}/neighbour/?trace=12000"],
        "overview": ["/"],
        "project page": [f"/projects/{trunk.project_id}/"],
        "map page": [f"{page}/"],
        "map's sheet": [f"{sheet}/sheet/"],
        "strip chart, whole road": [f"{sheet}/strip/"],
        "strip chart, 1 km": [f"{sheet}/strip/?from_m=12000&to_m=13000"],
        "segment's panel": [f"/segments/{middle.segment_id}/?panel={trunk.pk}"],
        "finding's page": [f"/findings/{middle.pk}/"],
    }
    turns, box = itertools.count(trunk.surveys.count()), middle.best_finding.box

    def short_survey():
        turn = next(turns)
        network.upload(trunk, user, folder, 1000 + 400 * (turn % 50), 100, surveyed_on=date(2026 + turn, 1, 1))
        network.work([scenes.body(100, 108), *map(scenes.point, range(20, 400, 40))], but_placing=True)
        return network.work

    return {title: lambda some=some: any(map(ask, some)) for title, some in paths.items()} | {
        "a verdict": lambda: ask(
            f"{api}/defects/{middle.pk}/reviews/", verdict=("confirmed", "rejected")[next(turns) % 2]
        ),
        "a box adjusted": lambda: ask(
            f"{api}/findings/{middle.best_finding_id}/box/", box=[*box[:2], box[2] + next(turns) % 3, box[3]]
        ),
        "a survey of 100 m placed": short_survey,
    }


def took_ms(connection, request):
    from django.db import connections

    connections["default"] = connection
    before = network.spent_s()
    if rest := request():
        before = network.spent_s()
        rest()
    return [1000 * (now - then) for now, then in zip(network.spent_s(), before, strict=True)]


def rows(sizes, words):
    """The sizes take turns, so that whatever else the machine does slows both. Each time is the best of its tries."""
    for title in sizes[0][1]:
        if not words or any(word in title for word in words):
            tries = [[took_ms(connection, some[title]) for connection, some in sizes] for _ in range(TRIES)]
            small, large = np.min(tries, axis=0)
            yield [title, f"{small[0]:.0f}", f"{large[0]:.0f}", *(f"{ratio:.2f}" for ratio in large / small)]


def main(folder=None, *words):
    with TemporaryDirectory() as scratch, network.platform(Path(folder or scratch, "data")):
        sizes = [(database(size, partial(build, *SIZES[size], scratch)), requests(scratch)) for size in SIZES]
        headings = ["", "10,000 findings, ms", "1,000,000 findings, ms", "ratio", "ratio of processor time"]
        table(headings, rows(sizes, words))


if __name__ == "__main__":
    main(*sys.argv[1:])
