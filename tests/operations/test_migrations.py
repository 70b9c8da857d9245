"""A released migration has been run on users' databases, and is never run on them again. So it never changes."""

from dataclasses import asdict
from hashlib import sha256

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from tests.operations.commands import ROOT
from tests.scenes import point, starting_at
from underfoot.inspections.surveying import corrections
from underfoot.radar.signal import Signal

RELEASED = {  # Add each new migration when it is released.
    "0001_initial.py": "13a05db7593d88c4c4c10a646d5d4b2935cfa9cad9298a18e20557630951a8f4",
}


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_migration_is_unchanged(name):
    text = (ROOT / "underfoot/inspections/migrations" / name).read_text(encoding="utf-8")  # with any line endings
    assert sha256(text.encode()).hexdigest() == RELEASED[name], (
        f"{name} has been released. Put it back, and add a migration instead: underfoot manage makemigrations"
    )


def test_a_user_of_the_first_release_stays_signed_in(client, manager):
    client.force_login(manager, backend="django.contrib.auth.backends.ModelBackend")
    connection.cursor().execute("SET CONSTRAINTS ALL IMMEDIATE")
    call_command("migrate", "inspections", "0021", verbosity=0)
    call_command("migrate", verbosity=0)
    assert client.get("/account/").status_code == 200


def test_lines_as_the_first_release_stored_them_open_whole(planted, road, client, manager):
    found = {name: [point(100)] for name in ("read.dzt", "guessed.dzt", "unsearched.dzt")}
    survey = planted(road, found, positioning=starting_at(0))
    guess = "does not state its trace spacing, so one cell (0.002 m) is assumed, the least that it can be; enter it"
    signal = {name: value for name, value in asdict(Signal(10.0)).items() if name != "faded_sample"}
    connection.check_constraints()  # A table with deferred checks cannot be altered.
    first = ("inspections", "0001_initial")
    lines = MigrationExecutor(connection).migrate([first]).apps.get_model("inspections", "RadarLine").objects
    lines.filter(name="read.dzt").update(measured=signal | {"spacing_is_assumed": False})
    lines.filter(name="guessed.dzt").update(measured=signal | {"spacing_is_assumed": True}, read_warnings=[guess])
    lines.filter(name="unsearched.dzt").update(measured=None, read_warnings=[guess])
    items = MigrationExecutor(connection).loader.project_state(first).apps.get_model("inspections", "RunItem").objects
    items.filter(line__name="unsearched.dzt").update(error="The server's disk was full. Retry once there is room.")
    # In use, each migration commits, which runs its deferred checks. Here they all share the test's transaction.
    connection.cursor().execute("SET CONSTRAINTS ALL IMMEDIATE")
    call_command("migrate", verbosity=0)
    connection.cursor().execute("SET CONSTRAINTS ALL DEFERRED")

    guessed, read, unsearched = survey.lines.all()
    assert Signal(**read.measured) == Signal(**guessed.measured) == Signal(10.0)
    assert ["trace_spacing_m" in line.read for line in (read, guessed, unsearched)] == [True, False, False]
    assert {item.error.code for item in unsearched.items.all()} == {"disk_full"}
    assert "is assumed" not in guessed.read_warnings[0]
    assert (road.defects.reported().count(), road.segments.first().possible_count) == (3, 0)
    client.force_login(manager)
    assert "Not measured" in client.get(f"/lines/{read.pk}/").text
    for path in (f"radargrams/{guessed.pk}/", f"findings/{guessed.findings.get().pk}/crop/"):
        assert client.get(f"/api/v1/{path}").status_code == 200

    survey.lines.filter(pk=unsearched.pk).update(measured=signal)
    corrections.set_setup(survey, {"antenna_mhz": 400})
    assert [line.sources["trace_spacing_m"] for line in survey.lines.all()] == ["unknown", "read", "unknown"]
