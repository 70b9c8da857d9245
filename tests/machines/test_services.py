"""Underfoot agrees with the services that owners already run."""

import json
import os
import signal
import subprocess
from importlib.util import find_spec
from urllib.parse import quote

import pytest
import redis
from django.db import connection

from tests.inspections.api import conftest as api_fixtures
from tests.inspections.api.tus import announce, send
from tests.machines import services
from tests.stack import UNDERFOOT, apart, children, until
from underfoot.detectors import devices
from underfoot.errors import InputError
from underfoot.inspections import storage
from underfoot.inspections.jobs import health, queue
from underfoot.inspections.models import Report, SourceFile, Worker
from underfoot.inspections.reports.reporting import request_report
from underfoot.platform import stores
from underfoot.platform.settings.services import verified
from underfoot.workers import gpu_choice, pools

api, as_user = api_fixtures.api, api_fixtures.as_user


@pytest.fixture(scope="module")
def minio(tmp_path_factory):
    with services.minio(tmp_path_factory.mktemp("minio")) as variables:
        yield variables


@pytest.fixture
def in_minio(minio, settings, monkeypatch, tmp_path):
    for name, value in minio.items():
        monkeypatch.setenv(name, value)
    settings.STORAGES = settings.STORAGES | {"default": stores.from_environment()}
    settings.COPIES_DIR = settings.DATA_DIR / f"copies-{tmp_path.name}"


def test_minio_takes_an_upload_and_deletes_it(in_minio, api, road, django_capture_on_commit_callbacks):
    draft = api.post("/api/v1/surveys/drafts/", {"asset": road.pk}, format="json").json()["id"]
    assert send(api, announce(api, draft, "a.dzt", 3)["Location"], 0, b"abc").status_code == 204
    assert [one.name for one in storage.walk("")] == [SourceFile.objects.get().stored_name]
    with django_capture_on_commit_callbacks(execute=True):
        assert api.delete(f"/api/v1/surveys/{draft}/").status_code == 204
    assert not list(storage.walk(""))


def test_a_file_that_a_store_refuses_to_delete_is_an_error(in_minio, monkeypatch):
    storage.store("reports/a", b"a")
    with monkeypatch.context() as refusing, pytest.raises(storage.Unavailable, match=r"delete 1 .*AccessDenied"):
        refusing.setattr(storage.backend._s3, "delete_objects", lambda **_: {"Errors": [{"Code": "AccessDenied"}]})
        storage.remove_folder("reports")
    storage.remove_folder("reports")


@pytest.mark.parametrize("name", ["IP:127.0.0.1", "DNS:another.invalid"])
def test_a_broker_with_tls_needs_a_trusted_certificate_in_its_own_name(name, db, settings, tmp_path):
    def answers(url):
        settings.CELERY_BROKER_URL = verified(url)
        queue._broker.cache_clear()
        try:
            return queue.waiting() is not None
        finally:
            queue._broker.cache_clear()

    with services.valkey_with_tls(tmp_path, name) as port:
        url = f"rediss://127.0.0.1:{port}/0"
        assert not answers(url)
        assert answers(f"{url}?ssl_ca_certs={tmp_path / 'cert.pem'}") == (name == "IP:127.0.0.1")
        assert answers(f"{url}?ssl_cert_reqs=none")


@pytest.mark.django_db(transaction=True)
def test_a_worker_works_through_pgbouncer_rests_and_outlasts_a_silent_failover(
    road, manager, settings, tmp_path_factory
):
    def is_resting():
        return not any(map(children, children(worker.pid)))

    def issues_a_report():
        report = request_report(road, manager, "csv")
        return until(lambda: Report.objects.filter(pk=report.pk, status="done").exists(), 60)

    database, path = connection.settings_dict, tmp_path_factory.mktemp("r") / "s"
    broker = settings.CELERY_BROKER_URL.removeprefix("redis+socket://")
    redis.Redis(unix_socket_path=broker).flushall()  # Other tests' messages would wake the worker.
    with services.pgbouncer(database) as pooler:
        relay = services.Relay(path, broker)
        variables = {"REDIS_URL": f"redis+socket://{path}", "UNDERFOOT_BROKER_S": "0.5", "AUTOSCALE_KEEPALIVE": "1"}
        variables["DATABASE_URL"] = f"postgresql://{database['USER']}@{quote(str(pooler), safe='')}/{database['NAME']}"
        command = [UNDERFOOT, "worker", "--queues=reports", "--processes=1"]
        with subprocess.Popen(command, env=apart() | variables) as worker:
            try:
                until(Worker.objects.exists, 120)
                assert is_resting() and issues_a_report() and until(is_resting, 60)
                relay.fail_over()
                assert issues_a_report()
            finally:
                worker.send_signal(signal.SIGTERM)
        relay.close()


@pytest.fixture
def two_gpus(monkeypatch, tmp_path):
    """A stand-in for nvidia-smi, which lists GPUs that are not there."""
    (listing := tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'GPU-0, 1.0, Old GPU'\necho 'GPU-1, 1.0, New GPU'")
    listing.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    for name, value in {"XDG_CACHE_HOME": tmp_path, "UNDERFOOT_DEVICE": "auto", "CUDA_VISIBLE_DEVICES": "0,1"}.items():
        monkeypatch.setenv(name, str(value))
    for cached in (devices.listed_gpus, devices._fault):
        cached.cache_clear()
    yield listing
    for cached in (devices.listed_gpus, devices._fault):
        cached.cache_clear()


needs_torch = pytest.mark.skipif(not all(map(find_spec, devices.GPU_PACKAGES)), reason="The gpu extra is not installed")


@needs_torch
def test_a_gpu_that_torch_cannot_drive_is_not_used(two_gpus, monkeypatch):
    two_gpus.write_text("#!/bin/sh\necho 'GPU-0, 1.0, Old GPU'")
    assert devices.device() == "cpu"
    monkeypatch.setenv("UNDERFOOT_DEVICE", "cuda")
    with pytest.raises(InputError, match=r"Old GPU is not used, because torch .* cannot drive it: \w+ "):
        devices.device()


@needs_torch
def test_the_other_gpu_is_used_and_the_status_says_why_not_both(two_gpus, monkeypatch, client, manager, tmp_path):
    trial = f"import os; print(file=open({str(tmp_path / 'trials')!r}, 'a')); "
    monkeypatch.setattr(devices, "TRIAL", f"{trial}assert '1' in os.environ['CUDA_VISIBLE_DEVICES'], 'no kernel image'")
    (pool,) = pools.plan("here", ["gpu"])
    assert pool.environment["CUDA_VISIBLE_DEVICES"] == os.environ["CUDA_VISIBLE_DEVICES"] == "GPU-1"
    devices._fault.cache_clear()  # as in a later process, which tries only the one that failed
    assert (devices.gpus(), (tmp_path / "trials").read_text()) == (("New GPU",), "\n" * 3)
    health.beat(pool.name, queue=pool.queue, machine="here", unused_gpus=pool.unused_gpus)
    client.force_login(manager)
    assert "cannot drive it: no kernel image" in client.get("/status/").text


def gpus_planned(*queues):
    """The GPUs that would search, and why any other would not."""
    planned = pools.plan("here", queues, 3)
    return [one.environment["CUDA_VISIBLE_DEVICES"] for one in planned if one.queue == "gpu"], planned[0].unused_gpus


@needs_torch
@pytest.mark.parametrize(
    ("on_the_old_one", "why"),
    [
        ("dict(line=[1, 2.5], photo=[1, 0.1])", "slower than the CPUs: 2.5 s for a test line, against 1 s"),
        ("dict(line=[1, 0.1], photo=[{processes}, 4])", "slower than the CPUs: 4 s for a test photo, against 3 s"),
        ("1 / 0", "cannot drive it: division by zero"),
    ],
)
def test_a_gpu_searches_only_if_it_is_faster_or_named(on_the_old_one, why, two_gpus, monkeypatch, client, manager):
    seconds = f"{on_the_old_one} if '0' in os.environ['CUDA_VISIBLE_DEVICES'] else dict(line=[2, 1], photo=[2, 1])"
    monkeypatch.setattr(devices, "TRIAL", "")
    monkeypatch.setattr(gpu_choice, "BATCH", f"import json, os; print(json.dumps({seconds}))")
    searching, (reason,) = gpus_planned()
    assert (searching, devices.device()) == (["GPU-1"], "cuda")  # which training goes by
    health.beat("radar@here", queue="radar", machine="here", unused_gpus=[reason])
    client.force_login(manager)
    assert reason.startswith("Old GPU is not used") and why in client.get("/status/").text
    assert gpus_planned("radar", "gpu") == (["GPU-0", "GPU-1"], [])
    monkeypatch.setenv("UNDERFOOT_DEVICE", "cuda")
    assert gpus_planned() == (["GPU-0", "GPU-1"], [])


@needs_torch
def test_the_batch_is_timed_on_all_the_cpu_processes_together_and_then_on_torch():
    """By a clock on which each job takes 1 s."""
    code = """
import itertools, sys, types
from underfoot.workers import timed_batch as batch
batch.STRETCHES, batch.PHOTO_PX, batch.HEIGHT_M, batch.LEAST_S = 1, (400, 300), 10, 0
batch.time = types.SimpleNamespace(perf_counter=itertools.cycle([0, 1, 1]).__next__)
batch.main(2, "torch-cpu")
assert "underfoot.detectors.torch_engine" in sys.modules
"""
    assert json.loads(devices.run_on(devices.Gpu("", "", "None"), code)) == {"line": [0.5, 1], "photo": [0.5, 1]}
