"""The first page with 10 assets, and with 1,000: python -m benchmarks overview

Each size has a database of its own, with one project of roads of 1 km spread over 30 km by 30 km. Nine in ten have a
survey, with a shallow void that is urgent, a deep one and a pipe. Ten roads go through the real upload and placement.
The others are copies of those, moved by SQL, and are then summed up by the platform's own code. Requests go through
Django's whole stack, as a signed-in manager. The map is asked for as a browser asks when it shows every asset.
"""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import network, scale
from benchmarks.timing import table
from tests import scenes

SIZES, REAL, TRIES = (10, 1000), 10, 15
WIDE_DEG, HIGH_DEG = 0.44, 0.27
VIEW = "/api/v1/overview/map/?box=4.6,51.9,5.9,52.4&zoom=11"
FOUND = [scenes.body(100, 104, depth_m=0.15), scenes.body(300, 302, depth_m=1.2), scenes.point(500)]


def build(count, folder):
    from underfoot.inspections.models import Asset
    from underfoot.inspections.rating.summaries import summarise

    project, user = network.new_project("manager")
    roads = [network.road(project, 1, 36 * index, 3 * index) for index in range(REAL)]
    for road in roads[1:]:
        network.upload(road, user, folder, 0, 600, 1)
    network.work(FOUND)
    multiply(count // REAL - 1)
    network.analyse()
    for asset in Asset.objects.all():
        summarise(asset, may_have_moved=True)
    network.analyse()


def multiply(times):
    """Copy every asset with its surveys, segments, defects and tallies. The copies share the first ones' findings."""
    from django.db import connection

    from underfoot.inspections.models import Asset, Defect, Segment, Survey
    from underfoot.inspections.models.tallies import Tally

    moved = f"ST_Translate({{0}}, (n * 0.618 %% 1) * {WIDE_DEG}, (n * 0.755 %% 1 - 0.5) * {HIGH_DEG} / 10)"
    changed = dict.fromkeys(("id", "asset_id", "survey_id", "segment_id"), "{0} + 1000 * n")
    changed |= {"geometry": moved, "extent": moved, "key": "gen_random_uuid()"}
    with connection.cursor() as cursor:
        for model in (Asset, Survey, Segment, Defect, Tally):
            name, columns = model._meta.db_table, [one.column for one in model._meta.fields]
            values = ", ".join(changed.get(column, "{0}").format(f'"{column}"') for column in columns)
            quoted = ", ".join(f'"{column}"' for column in columns)
            cursor.execute(
                f"INSERT INTO {name} ({quoted}) SELECT {values} FROM {name}, generate_series(1, %s) n", [times]
            )


def requests():
    from django.contrib.auth.models import User

    ask = network.asking(User.objects.get(username="manager"))
    paths = {
        "the first page": ["/"],
        "its map's data": [VIEW],
        "both": ["/", VIEW],
        "the project's page": ["/projects/1/"],
    }
    return {title: lambda some=some: any(map(ask, some)) for title, some in paths.items()}


def rows(sizes):
    """The sizes take turns, so that whatever else the machine does slows both. Each time is the best of its tries."""
    for title in sizes[0][1]:
        tries = [[scale.took_ms(connection, some[title]) for connection, some in sizes] for _ in range(TRIES)]
        small, large = np.min(tries, axis=0)
        yield [title, f"{small[0]:.0f}", f"{large[0]:.0f}", *(f"{ratio:.2f}" for ratio in large / small)]


def main(folder=None):
    with TemporaryDirectory() as scratch, network.platform(Path(folder or scratch, "data")):
        sizes = [(scale.database(f"assets_{n}", partial(build, n, scratch)), requests()) for n in SIZES]
        table(["", "10 assets, ms", "1,000 assets, ms", "ratio", "ratio of processor time"], rows(sizes))
