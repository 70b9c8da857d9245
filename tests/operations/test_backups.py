"""Backups, restores, checks, and the backup before a migration."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from zipfile import ZipFile

import psycopg
import pytest
from django.db import connection
from PIL import Image

from tests.inspections.api.tus import announce, send
from tests.operations.commands import files_in, rows_of, underfoot
from tests.scenes import body, starting_at, write_line
from tests.stack import serving
from underfoot.errors import InputError
from underfoot.inspections import file_inventory, migrations, storage
from underfoot.inspections.intake import drafts, uploads
from underfoot.inspections.models import SourceFile
from underfoot.inspections.reports import reporting
from underfoot.inspections.reviewing import checks, reviews
from underfoot.inspections.surveying import surveys
from underfoot.platform import upgrading
from underfoot.platform.backups import manifest as layout
from underfoot.platform.backups.making import make
from underfoot.platform.backups.restoring import restore
from underfoot.platform.embedded import servers

AWKWARD = 'Coupe "nord", 路基\n\\.\n\\N'


@pytest.fixture
def add(store, road, manager, tmp_path):
    """Uploads a survey of one small file."""

    def upload(name):
        (tmp_path / name).write_text(f"The content of {name}")
        return uploads.create_survey(road, manager, [tmp_path / name])

    return upload


def put_back(backup, keep_files=False, progress=lambda *_: None):
    restore(backup, layout.read(backup), keep_files=keep_files, progress=progress)


def meanwhile(action):
    """On a connection of its own, as the server would."""

    def act():
        try:
            return action()
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(act).result()


def interrupt(done, total):
    raise KeyboardInterrupt


def test_a_backup_restored_into_an_empty_folder_gives_the_same_rows_files_and_reports(
    store, road, manager, planted, work, api, tmp_path, monkeypatch
):
    with ZipFile(tmp_path / "día 2.zip", "w") as archive:
        archive.write(write_line(tmp_path / "zipped.dzt"), "zipped.dzt")
    planted(road, [body(200, 220), body(400, 420)], positioning=starting_at(0), files=[tmp_path / "día 2.zip"])
    surveys.delete_survey(planted(road, [body(900, 920)], positioning=starting_at(0)))  # whose ids stay used
    first, second = road.defects.order_by("number")
    reviews.review(first, manager, "confirmed", AWKWARD)
    Image.new("RGB", (64, 48), "teal").save(tmp_path / "dig.png")
    checks.record_check(second, manager, "as_reported", depth_m=0.55, photo=tmp_path / "dig.png")
    issued = {format: reporting.request_report(road, manager, format) for format in ("pdf", "csv", "defects_csv")}
    work()
    draft = drafts.create_draft(road, manager)
    half_sent = announce(api, draft.pk, "late.dzt", 6)["Location"]
    send(api, half_sent, 0, b"abc")
    reports = {name: api.get(f"/api/v1/reports/{one.pk}/file/").getvalue() for name, one in issued.items()}
    zipped = f"radargrams/{road.surveys.last().lines.get(name__endswith='zipped.dzt').pk}/tile/"
    assert file_inventory.verify().orphans == []

    manifest = make(tmp_path / "backup")
    assert {name.partition("/")[0] for name in manifest.files} == {"originals", "checks", "reports"}
    data = tmp_path / "restored" / "data"
    assert "Restored" in underfoot("restore", tmp_path / "backup", "--data-dir", data)

    assert files_in(data / "files") == {
        name: content for name, content in files_in(store).items() if not name.startswith(storage.PASSING)
    }
    with monkeypatch.context() as apart:
        apart.delenv("DATABASE_URL")
        with servers.started(data), psycopg.connect(os.environ["DATABASE_URL"], options="-c TimeZone=UTC") as restored:
            assert rows_of(restored) == rows_of(connection)
    with serving(data.parent, UNDERFOOT_PROCESSES="1", UNDERFOOT_QUEUES="reports,flights,radar") as server:
        for format, report in issued.items():
            assert server.api("get", f"reports/{report.pk}/file/").content == reports[format]
        for format in ("csv", "defects_csv"):
            again = server.api("post", "reports/", json={"asset": road.pk, "format": format}).json()["id"]
            assert again > issued["defects_csv"].pk and server.wait(f"reports/{again}/")["status"] == "done"
            assert server.api("get", f"reports/{again}/file/").content == reports[format]
        assert server.api("get", zipped).content == api.get(f"/api/v1/{zipped}").content
        assert server.api("head", half_sent.partition("/api/v1/")[2]).headers["Upload-Offset"] == "0"
        assert "8 files checked by SHA-256: 0 missing, 0 damaged, 0 orphans" in underfoot("check", "--data-dir", data)


def test_surveys_may_come_and_go_during_a_backup(add, elsewhere, tmp_path, monkeypatch):
    add("stays")
    early, listed, kept = add("goes before it is copied"), [], file_inventory.kept
    steps = iter(
        [
            lambda: (surveys.delete_survey(early), listed.append(add("comes, and goes under the snapshot"))),
            lambda: (surveys.delete_survey(listed[0]), listed.append(add("comes, and is copied"))),
            lambda: add("comes after the last snapshot"),
        ]
    )

    def list_and_then_change():
        files = kept()
        meanwhile(next(steps))
        return files

    with monkeypatch.context() as changed:
        changed.setattr(file_inventory, "kept", list_and_then_change)
        manifest = make(tmp_path / "backup")
    assert manifest.faults == [] and len(files_in(tmp_path / "backup" / "files")) == 2
    with elsewhere():
        put_back(tmp_path / "backup")
        assert [one.name for one in SourceFile.objects.all()] == ["comes, and is copied", "stays"]
        assert file_inventory.verify() == file_inventory.StoreCheck(2, [], [], [])


def test_an_interrupted_backup_is_never_taken_for_a_whole_one(add, tmp_path):
    add("a"), add("b")
    (tmp_path / "mounted").mkdir()
    for backup, draft in (("new", "new.incomplete"), ("mounted", "mounted/incomplete")):
        with pytest.raises(KeyboardInterrupt):
            make(tmp_path / backup, progress=interrupt)
        assert not (tmp_path / backup / "manifest.json").exists() and not (tmp_path / "new").exists()
        with pytest.raises(InputError, match="interrupted"):
            layout.read(tmp_path / draft)
    for backup in (tmp_path / "new", tmp_path / "mounted"):
        assert len(make(backup).files) == 2
        assert not list(layout.damage(backup, layout.read(backup))) and not list(tmp_path.rglob(f"{backup.name}.*"))
        assert not any(path.stat().st_mode & 0o077 for path in backup.iterdir())
        with pytest.raises(InputError, match="not empty"):
            make(backup)


def test_a_later_backup_shares_files_with_an_earlier_but_never_its_damage(add, tmp_path):
    sound, rotted = (add(name).files.get().sha256 for name in "ab")
    make(monday := tmp_path / "monday")
    layout.file_path(monday, rotted).write_text("rot")
    make(tuesday := tmp_path / "tuesday", earlier=monday)
    assert layout.file_path(tuesday, sound).samefile(layout.file_path(monday, sound))
    assert f"{rotted} is damaged" in underfoot("check", "--backup", monday, status=1)
    assert "0 faults" in underfoot("check", "--backup", tuesday)


def test_a_restore_overwrites_nothing_and_goes_on_after_an_interruption(add, store, elsewhere, tmp_path):
    name, _ = add("a").files.get().stored_name, add("b")
    manifest = make(backup := tmp_path / "backup")
    before = rows_of(connection)
    with pytest.raises(InputError, match="database is not empty"):
        put_back(backup)
    with elsewhere() as data:
        storage.store(name, b"somebody's")
        with pytest.raises(InputError, match="store is not empty"):
            put_back(backup)
        with pytest.raises(InputError, match="has another"):
            put_back(backup, keep_files=True)
        assert files_in(data / "files") == {name: b"somebody's"}
        storage.remove(name)

        table = layout.table_path(backup, "auth_user").rename(tmp_path / "aside")
        with pytest.raises(InputError, match=r"auth_user\.csv\.gz is missing"):
            put_back(backup)
        table.rename(layout.table_path(backup, "auth_user"))
        newer = manifest.model_copy(update={"migrations": [*manifest.migrations, ("inspections", "9999_later")]})
        with pytest.raises(InputError, match="by a newer Underfoot"):
            restore(backup, newer, keep_files=False, progress=interrupt)

        with pytest.raises(KeyboardInterrupt):
            put_back(backup, progress=interrupt)
        with pytest.raises(InputError, match="was interrupted"):
            upgrading.migrate()
        put_back(backup)
        assert rows_of(connection) == before and files_in(data / "files") == files_in(store)


def test_a_check_finds_what_is_missing_damaged_or_orphaned(add, store, tmp_path):
    lost, changed, _ = (add(name).files.get() for name in ("lost", "changed", "sound"))
    content = lost.path.read_bytes()
    lost.path.unlink()
    storage.store(changed.stored_name, changed.path.read_bytes().upper())
    for name in ("originals/gone/old", "originals/gone/young", "not ours/old"):
        storage.store(name, b"?")
        os.utime(store / name, (0, 0) if name.endswith("old") else None)
    server = {"DATABASE_URL": f"{os.environ['DATABASE_URL'].rpartition('/')[0]}/{connection.settings_dict['NAME']}"}

    found = json.loads(underfoot("check", "--data-dir", tmp_path, "--json", "--remove-orphans", status=1, **server))
    assert found["missing"] == [{"name": lost.stored_name, "of": f"lost of survey {lost.survey_id}"}]
    assert [one["name"] for one in found["damaged"]] == [changed.stored_name]
    assert (len(found["orphans"]), found["removed"]) == (3, [])
    assert file_inventory.verify(is_quick=True).damaged == []

    said = underfoot("backup", tmp_path / "backup", "--data-dir", tmp_path, status=1, **server)
    assert (
        "2 files" in said and f"{lost.stored_name}) is missing" in said and f"{changed.stored_name}) is damaged" in said
    )

    storage.store(lost.stored_name, content)
    underfoot("check", "--data-dir", tmp_path, "--quick", "--remove-orphans", **server)
    assert {one.name for one in file_inventory.verify().orphans} == {"originals/gone/young", "not ours/old"}


def test_a_migration_follows_a_backup_that_both_releases_restore(add, elsewhere, settings, tmp_path, monkeypatch):
    add("a")
    make(tmp_path / "backup")
    package = shutil.copytree(Path(migrations.__file__).parent, tmp_path / "later_migrations")
    (package / "9999_later.py").write_text(
        "from django.db import migrations\n"
        "class Migration(migrations.Migration):\n"
        f"    dependencies = [('inspections', {max(package.glob('0*.py')).stem!r})]\n"
        "    operations = [migrations.RenameField('SourceFile', 'sha256', 'digest')]\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    with elsewhere() as data:
        settings.MIGRATION_MODULES = {"inspections": package.name}
        put_back(tmp_path / "backup")
        (data / "backups").touch()  # so that no backup can be made
        with pytest.raises(InputError, match="was not migrated"):
            upgrading.migrate()
        assert SourceFile.objects.get().sha256
        (data / "backups").unlink()
        upgrading.migrate()
        upgrading.migrate()
        (automatic,) = (data / "backups").iterdir()
        connection.cursor().execute("SELECT digest FROM inspections_sourcefile")
        settings.MIGRATION_MODULES = {}
        with pytest.raises(InputError, match="last opened by a newer Underfoot"):
            upgrading.migrate()
    with elsewhere():
        with pytest.raises(InputError, match="database alone"):
            put_back(automatic)
        settings.MEDIA_ROOT = data / "files"
        put_back(automatic, keep_files=True)
        assert file_inventory.verify() == file_inventory.StoreCheck(1, [], [], [])
