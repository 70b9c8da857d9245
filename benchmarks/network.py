"""Simulated roads in a database of their own, with planted findings, for timing the platform.

A few thousand findings go through the real upload and placement. A million are written by SQL, as placement would
have left them, and are then rated by the platform's own code.
"""

import logging
import os
import time
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from unittest.mock import patch

import numpy as np

from tests import scenes
from tests.stack import PASSWORD

BODY_SHARE = 0.04  # The rest are pipes, which are inventory.
STATES = {"unreviewed": 0.6, "confirmed": 0.25, "rejected": 0.14, "repaired": 0.01}
DAY = date(2025, 5, 1)


@contextmanager
def platform(data):
    """Django in this process, on the built-in servers of a data folder."""
    from underfoot.platform import startup
    from underfoot.platform.embedded import servers

    data.mkdir(exist_ok=True)
    os.environ.update(UNDERFOOT_DATA_DIR=str(data), UNDERFOOT_ADMIN_PASSWORD=PASSWORD)
    with servers.started(data):
        startup.load_django()
        logging.disable(logging.INFO)
        startup.prepare_database()
        yield


def new_project(name):
    """With its manager, who is no administrator, so that every query checks the membership."""
    from underfoot.inspections.accounts import access

    user = access.create_user(name, PASSWORD)
    return access.create_project(user, name), user


def asking(user):
    """A function that gets a path as this user, or posts to it."""
    from django.test import Client

    client = Client(headers={"host": "localhost"})
    client.force_login(user)

    def ask(path, **body):
        answer = client.post(path, body, "application/json") if body else client.get(path)
        assert answer.status_code < 300, (path, answer.content[:300])

    return ask


def spent_s():
    """By the clock, and of the processor: this process's, its finished children's and its PostgreSQL process's."""
    from django.db import connection

    connection.ensure_connection()
    backend_ns = int(Path(f"/proc/{connection.connection.info.backend_pid}/schedstat").read_text().split()[0])
    return time.perf_counter(), time.process_time() + sum(os.times()[2:4]) + backend_ns / 1e9


def analyse():
    """As PostgreSQL does by itself, within a minute or so of a large change."""
    from django.db import connection

    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")


def road(project, length_km, bearing_deg=90, north_km=0):
    """It winds, and has a vertex every 50 m."""
    from underfoot.geo.plane import Plane
    from underfoot.inspections import assets

    heading = np.radians(bearing_deg) + 0.5 * np.sin(np.arange(round(20 * length_km) + 1) / 200)
    xy_m = np.cumsum([[0, 1000 * north_km], *(50 * np.column_stack([np.sin(heading), np.cos(heading)]))], axis=0)
    geometry = {"type": "LineString", "coordinates": Plane(5, 52).degrees(xy_m).tolist()}
    return assets.create_asset(project, f"Road {project.assets.count() + 1}", "road", geometry)


def upload(asset, user, folder, start_m, length_m, spacing_m=0.25, **options):
    """A line of noise, which waits to be read."""
    from underfoot.inspections.intake import uploads

    line = scenes.write_line(Path(folder, "line.dzt"), round(length_m / spacing_m) + 1, spacing_m)
    setup = scenes.ENTERED | {"trace_spacing_m": spacing_m}
    options = {"positioning": scenes.starting_at(start_m), "setup": setup, "surveyed_on": DAY} | options
    return uploads.create_survey(
        asset, user, [line], is_simulated=True, detectors=["road_voids", "hyperbola"], **options
    )


def work(detections=(), *, but_placing=False):
    """Does the jobs that are due, with these detections in place of the detectors'."""
    from underfoot.analyses import definition
    from underfoot.inspections.jobs import leases
    from underfoot.inspections.jobs.kinds import JOBS
    from underfoot.inspections.placing.line_parts import stretch
    from underfoot.pipeline.lines.detection import LineResult
    from underfoot.radar.signal import measure_signal
    from underfoot.workers.dispatch import perform

    def detect_line(line, detector, *_, part):
        own = stretch(line.traces, *part)
        found = (one for one in detections if one.label in detector.labels and int(one.trace) in own)
        return LineResult(tuple(found), (), measure_signal(line, line.setup))

    def due():
        jobs = ((kind, job) for kind, model in JOBS.items() for job in model.objects.filter(leases.FREE))
        return [(kind, job.pk) for kind, job in jobs if not (but_placing and getattr(job, "stage", "") == "placing")]

    with patch.object(definition, "detect_line", detect_line):
        while waiting := due():
            perform(*waiting[0])


@contextmanager
def without_indexes():
    """For filling the three large tables. Building an index afterwards is many times as fast."""
    from django.db import connection

    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT indexname, indexdef FROM pg_indexes WHERE indexdef NOT LIKE '%UNIQUE%' "
            "AND tablename IN ('inspections_finding', 'inspections_observation', 'inspections_defect')"
        )
        indexes = cursor.fetchall()
        cursor.execute("SET maintenance_work_mem = '256MB'; SET session_replication_role = replica")
        for name, _ in indexes:
            cursor.execute(f"DROP INDEX {name}")
        yield
        for _, definition in indexes:
            cursor.execute(definition)
        cursor.execute("RESET session_replication_role")
    analyse()


def scatter(survey, start_m, count):
    """Findings at random along a survey's line, each one observation of one defect."""
    from django.db import connection

    from underfoot.inspections.models import Asset, Defect, Finding, Observation
    from underfoot.inspections.shapes import shape_of

    asset, line, dice = Asset.objects.get(pk=survey.asset_id), survey.lines.get(), np.random.default_rng(survey.pk)
    from_m = start_m + np.sort(dice.uniform(2, line.length_m - 7, count))
    length_m = dice.uniform(0.5, 4, count) * (dice.random(count) < BODY_SHARE)
    shape, segments = shape_of(asset), np.array(asset.segments.values_list("along_from_m", "pk"))
    segment = segments[np.searchsorted(segments[:, 0], from_m + length_m / 2) - 1, 1]
    ends = [shape.line.lonlat_at(from_m + share * length_m) for share in (0, 1)]
    state = dice.choice(len(STATES), count, p=list(STATES.values()))
    table = np.column_stack([np.arange(count), from_m, length_m, segment, state, *ends, dice.random((count, 2))])
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE TEMPORARY TABLE drawn ({', '.join(f'{name} float' for name in _DRAWN)})")
        with cursor.copy("COPY drawn FROM STDIN (FORMAT BINARY)") as copy:
            copy.write(_binary(table))
        cursor.execute("SELECT coalesce(max(id), 0) + 1 FROM inspections_finding")
        values = _columns(cursor.fetchone()[0], asset, survey, line, start_m)
        for model in (Finding, Observation, Defect):
            given = values | ({"state": "'unreviewed'"} if model is Finding else {})
            blanks = {one.column: one.get_db_prep_save(one.get_default(), connection) for one in model._meta.fields}
            selected = ", ".join(given.get(column, "%s") for column in blanks)
            cursor.execute(
                f"INSERT INTO {model._meta.db_table} ({', '.join(blanks)}) SELECT {selected} FROM drawn",
                [blank for column, blank in blanks.items() if column not in given],
            )
            cursor.execute(f"SELECT setval('{model._meta.db_table}_id_seq', max(id)) FROM {model._meta.db_table}")
        cursor.execute("DROP TABLE drawn")
    Asset.objects.filter(pk=asset.pk).update(last_defect_number=asset.last_defect_number + count, longest_m=50)


_DRAWN = ("i", "at_m", "size_m", "segment", "state", "lon", "lat", "end_lon", "end_lat", "luck", "more_luck")


def _binary(table):
    """Rows of floats, as COPY takes them."""
    rows = np.zeros(len(table), [("count", ">i2"), ("cells", [("bytes", ">i4"), ("value", ">f8")], table.shape[1])])
    rows["count"], rows["cells"]["bytes"], rows["cells"]["value"] = table.shape[1], 8, table
    return b"PGCOPY\n\xff\r\n\0" + bytes(8) + rows.tobytes() + b"\xff\xff"


def _columns(first_id, asset, survey, line, start_m):
    """SQL for each column that is not left blank. A finding, its observation and its defect have one id."""
    spacing_m, middle_m = line.used["trace_spacing_m"], "(at_m + size_m / 2)"
    trace, sample = f"(at_m - {start_m}) / {spacing_m}", f"(0.1 + 1.2 * more_luck) / {scenes.METRES_PER_SAMPLE}"
    chainage = "'K' || floor({0} / 1000) || '+' || to_char({0} - 1000 * floor({0} / 1000), 'FM000.0')".format
    same = {
        "id defect_id observation_id best_finding_id first_finding_id": f"{first_id} + i",
        "along_from_m plan_x_m defect_from_m": "at_m",
        "first_seen_on last_seen_on": f"'{DAY}'",
    }
    return {name: sql for names, sql in same.items() for name in names.split()} | {
        "asset_id": str(asset.pk),
        "survey_id": str(survey.pk),
        "line_id": str(line.pk),
        "model_id": str(line.items.first().model_id),
        "segment_id": "segment",
        "number": f"{asset.last_defect_number + 1} + i",
        "label": "CASE WHEN size_m = 0 THEN 'hyperbola' WHEN size_m < 2 THEN 'void' ELSE 'loosening' END",
        "is_inventory": "size_m = 0",
        "state": f"(ARRAY{list(STATES)})[state + 1]",
        "score": "0.5 + luck / 2",
        "box": f"jsonb_build_array({trace} - 1, {sample} - 2, {trace} + size_m / {spacing_m} + 1, {sample} + 12)",
        "echo_sample": sample,
        "apex": f"CASE WHEN size_m = 0 THEN jsonb_build_array({trace}, {sample}) END",
        "geometry": "ST_Point((lon + end_lon) / 2, (lat + end_lat) / 2, 4326)",
        "extent": "CASE WHEN size_m > 0 THEN ST_MakeLine(ST_Point(lon, lat, 4326), ST_Point(end_lon, end_lat, 4326))"
        " END",
        "plan": "jsonb_build_array(jsonb_build_array(at_m, 0), jsonb_build_array(at_m + size_m, 0))",
        "uncertainty_m": "1",
        "chainage_m": middle_m,
        "chainage": chainage(middle_m),
        "chainage_from": chainage("at_m"),
        "chainage_to": chainage("(at_m + size_m)"),
        "along_to_m": "at_m + size_m",
        "offset_m": "0",
        "position_m": f"{middle_m} - {start_m}",
        "length_m": "nullif(size_m, 0)",
        "depth_m": "0.1 + 1.2 * more_luck",
        "estimated_depth_m": "0.1 + 1.2 * more_luck",
        "depth_low_m": "0.05 + 1.1 * more_luck",
        "depth_high_m": "0.15 + 1.3 * more_luck",
        "velocity_m_per_ns": str(scenes.VELOCITY),
        "velocity_source": "'entered'",
    }
