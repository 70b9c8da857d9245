"""Fixtures for the platform. A server starts only when a test asks for the database or for `server`."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import requests

UNDERFOOT = str(Path(sys.executable).with_name("underfoot"))
PASSWORD = "only-for-these-tests"
ROAD = {"type": "LineString", "coordinates": [[5.0, 52.0], [5.0, 52.0031456]]}  # 350 m, due north


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    import dj_database_url
    from django.conf import settings

    from underfoot.platform.embedded import servers

    with servers.started(settings.DATA_DIR):
        address = dj_database_url.parse(os.environ["DATABASE_URL"])
        settings.DATABASES["default"].update(HOST=address["HOST"], USER=address["USER"])
        settings.CELERY_BROKER_URL = os.environ["REDIS_URL"]
        yield


@pytest.fixture
def work(db, monkeypatch):
    """Call it to do every job that is due, in this process."""
    from underfoot.inspections.jobs import leases
    from underfoot.inspections.jobs.kinds import JOBS
    from underfoot.workers.dispatch import perform

    monkeypatch.setattr(leases, "RENEW_S", 3600)  # The thread that renews a lease cannot see into a test's transaction.

    def do():
        while due := [(kind, job.pk) for kind, model in JOBS.items() for job in model.objects.filter(leases.FREE)]:
            perform(*due[0])

    return do


@pytest.fixture
def manager(db, django_user_model):
    return django_user_model.objects.create_user("manager", password=PASSWORD)


@pytest.fixture
def project(manager):
    from underfoot.inspections.accounts.access import create_project

    return create_project(manager, "Ring road")


@pytest.fixture
def road(project):
    from underfoot.inspections.assets import create_asset

    return create_asset(project, "North arm", "road", ROAD)


class Server:
    """A running `underfoot serve`, seen from outside."""

    password = PASSWORD

    def __init__(self, process, log, url):
        self.process, self.log, self.url = process, log, url
        self.data = log.with_name("data")

    def session(self, username="admin", password=PASSWORD):
        session = requests.Session()
        session.trust_env = False
        answer = session.post(f"{self.url}/api/v1/auth/token/", json={"username": username, "password": password})
        session.headers["Authorization"] = f"Token {answer.json()['token']}"
        return session

    def api(self, method, path, **options):
        """As the administrator. Any refusal fails the test."""
        if not hasattr(self, "_admin"):
            self._admin = self.session()
        answer = self._admin.request(method, f"{self.url}/api/v1/{path}", timeout=120, **options)
        assert answer.ok, answer.text
        return answer

    def add_user(self, username):
        self.api("post", "users/", json={"username": username, "password": PASSWORD})
        return PASSWORD

    def wait(self, path):
        """The survey or report, once it is done or has failed."""
        return until(lambda: (job := self.api("get", path).json())["status"] in ("done", "failed") and job)


def until(condition, seconds=240, every_s=0.1):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(every_s)
    return result


def children(pid):
    found = []
    for path in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):  # The thread has just ended.
            found += map(int, path.read_text().split())
    return found


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def apart():
    """The environment, less what ties it to this process's own servers."""
    own = ("DATABASE_URL", "REDIS_URL", "DJANGO_SETTINGS_MODULE", "UNDERFOOT_S3_")
    return {name: value for name, value in os.environ.items() if not name.startswith(own)}


@contextmanager
def serving(folder, command="serve", **variables):
    """`underfoot serve` on a free port, with its own database and broker in `folder`."""
    log = folder / "serve.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [UNDERFOOT, command, "--data-dir", folder / "data", "--port", "0"],
            env=apart() | {"UNDERFOOT_ADMIN_PASSWORD": PASSWORD} | variables,
            cwd=folder,
            stdout=output,
            stderr=output,
        )

    def address():
        assert process.poll() is None, log.read_text()
        return re.search(r"ready at (http://\S+)/", log.read_text())

    try:
        yield Server(process, log, until(address)[1])
    finally:
        process.send_signal(signal.SIGINT)
        process.wait(60)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server")) as running:
        yield running
