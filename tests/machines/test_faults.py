"""Parts of a running platform are killed at seeded moments, and no survey is lost or doubled.

UNDERFOOT_TEST_FAULTS=long makes 30 kills during 20 surveys, and UNDERFOOT_TEST_SEED chooses others.
"""

import os
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
import requests

from tests.machines.surveying import ALONG_THE_ROAD, findings_of, new_asset, upload, write_pipes
from tests.stack import ROAD, alive, children, serving, until
from underfoot.inspections.models.jobs import TRIES
from underfoot.simulation.flight import demo_flight

KILLS, SURVEYS = (30, 20) if os.environ.get("UNDERFOOT_TEST_FAULTS") == "long" else (5, 3)
VICTIMS = ("worker child", "worker", "Redis", "PostgreSQL", "launcher")


class Platform:
    """`underfoot serve`, which is started again when its launcher has been killed."""

    def __init__(self, folder, stack, **variables):
        self.folder, self.stack, self.variables = folder, stack, variables
        self.start()

    def start(self):
        options = {"UNDERFOOT_LEASE_S": "6", "UNDERFOOT_PROCESSES": "2", "UNDERFOOT_DEVICE": "cpu"}
        self.server = self.stack.enter_context(serving(self.folder, **options | self.variables))

    def child(self, word):
        found = (pid for pid in children(self.server.process.pid) if word in Path(f"/proc/{pid}/comm").read_bytes())
        return next(found, None)

    def pools(self):
        """And the sweeper."""
        return children(self.child(b"underfoot-work"))

    def pool_children(self):
        """Each with its worker. One that has had no job has none."""
        return [(pid, pool) for pool in self.pools() for pid in children(pool)]

    def busy_children(self):
        """A process that holds a lease has a thread to renew it."""
        pairs = self.pool_children()
        return [pair for pair in pairs if len(list(Path(f"/proc/{pair[0]}/task").glob("*"))) > 1 and _runs(pair[0])]

    def readers(self, name):
        for pid, _ in self.pool_children():
            with suppress(OSError):
                if any((held / name).exists() for held in Path(f"/proc/{pid}/fd").iterdir()):
                    yield pid

    def kill(self, victim, rng):
        """Whether a job was in hand."""
        busy = []
        with suppress(AssertionError):
            busy = until(self.busy_children, 2, every_s=0.01)
        child, pool = rng.choice(busy or self.pool_children() or [(pool, pool) for pool in self.pools()])
        pids = {
            "worker child": lambda: child,
            "worker": lambda: rng.choice([pool, self.child(b"underfoot-work")]),
            "Redis": lambda: self.child(b"valkey"),
            "PostgreSQL": lambda: self.child(b"postgres"),
            "launcher": lambda: self.server.process.pid,
        }
        os.kill(pid := pids[victim](), signal.SIGKILL)
        until(lambda: not alive(pid))
        return bool(busy)

    def recover(self):
        def is_healthy():
            with suppress(requests.RequestException):
                return requests.get(f"{self.server.url}/healthz", timeout=30).ok and self.child(b"underfoot-work")

        if self.server.process.poll() is not None:
            self.start()
        until(is_healthy)
        until(lambda: len(self.pools()) >= 4)


def _runs(pid):
    with suppress(OSError):
        return any(
            path.read_text().rpartition(")")[2].split()[0] == "R" for path in Path(f"/proc/{pid}/task").glob("*/stat")
        )
    return False


@pytest.fixture(scope="module")
def platform(tmp_path_factory):
    with ExitStack() as stack:
        yield Platform(tmp_path_factory.mktemp("faults"), stack)


def test_no_survey_is_lost_or_doubled(platform, tmp_path):
    def send(number, asset):
        return upload(platform.server, asset, kinds[number % 3][2], **kinds[number % 3][3])

    def assets(name, count):
        return [new_asset(platform.server, f"{name} {number}", *kinds[number % 3][:2]) for number in range(count)]

    def surveys_of(asset):
        return [one["id"] for one in platform.server.api("get", f"surveys/?asset={asset}").json()["results"]]

    def outcome(asset):
        (survey,) = surveys_of(asset)
        done = platform.server.wait(f"surveys/{survey}/")
        assert done["status"] == "done", done["error"]
        defects = platform.server.api("get", f"defects/?asset={asset}").json()["count"]
        return findings_of(platform.server, survey), defects, done["warnings"], done["lines"], done["photos"]

    rng, flight = random.Random(int(os.environ.get("UNDERFOOT_TEST_SEED", 1))), demo_flight(tmp_path)
    kinds = [
        ("road", ROAD, [write_pipes(tmp_path / f"{skip}.dzt", 6, skip) for skip in range(4)], ALONG_THE_ROAD),
        ("embankment", flight.geometry, flight.files[:5], {}),
        ("road", ROAD, [write_pipes(tmp_path / "long.dzt", 24)], ALONG_THE_ROAD),
    ]
    undisturbed = assets("Undisturbed", 3)
    for number, asset in enumerate(undisturbed):
        send(number, asset)
    expected = [outcome(asset) for asset in undisturbed]
    assert all(findings for findings, *_ in expected)

    victims, disturbed, hits = rng.sample(VICTIMS * (KILLS // 5), KILLS), assets("Disturbed", SURVEYS), 0
    for number, asset in enumerate(disturbed):
        with ThreadPoolExecutor(1) as sender:
            sending = sender.submit(send, number, asset)
            for victim in victims[KILLS * number // SURVEYS : KILLS * (number + 1) // SURVEYS]:
                time.sleep(rng.uniform(0, 0.6))
                hits += platform.kill(victim, rng)
                platform.recover()
        if sending.exception() and not surveys_of(asset):  # It was not accepted, so its user sends it again.
            send(number, asset)
        assert outcome(asset) == expected[number % 3]
    assert [outcome(asset) for asset in disturbed] == [expected[number % 3] for number in range(SURVEYS)]
    print(f"{hits} of {KILLS} kills fell while a job was in hand")
    assert hits >= KILLS / 3


def test_a_file_that_kills_its_process_fails_alone_at_the_cap(platform, tmp_path):
    """Stands in for the kernel, which kills whichever process opens a file that is too much for the memory."""

    def kill_its_reader():
        for pid in platform.readers("deadly.dzt"):
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)
                killed.add(pid)
        return waiting.done()

    files = [write_pipes(tmp_path / "deadly.dzt", 60), write_pipes(tmp_path / "good.dzt")]
    survey, killed = upload(platform.server, new_asset(platform.server, "Deadly"), files, **ALONG_THE_ROAD), set()
    with ThreadPoolExecutor(1) as watcher:
        waiting = watcher.submit(platform.server.wait, f"surveys/{survey}/")
        until(kill_its_reader, every_s=0.01)
    done = waiting.result()
    assert (done["status"], len(killed)) == ("done", TRIES)
    assert any("deadly.dzt" in warning and f"stopped {TRIES} times" in warning for warning in done["warnings"])
    assert 0 < len(findings_of(platform.server, survey)) < 10


def test_a_job_that_hangs_is_stopped_and_done_again(tmp_path):
    with ExitStack() as stack, ThreadPoolExecutor(1) as sender:
        platform = Platform(tmp_path, stack, UNDERFOOT_JOB_HOURS=str(8 / 3600), UNDERFOOT_LEASE_S="3")
        platform.recover()
        asset, line = new_asset(platform.server, "Slow"), write_pipes(tmp_path / "slow.dzt", 60)
        sending = sender.submit(upload, platform.server, asset, [line], **ALONG_THE_ROAD)
        os.kill(hung := until(lambda: next(platform.readers("slow.dzt"), None), every_s=0.01), signal.SIGSTOP)
        until(lambda: not alive(hung), 60)
        assert platform.server.wait(f"surveys/{sending.result()}/")["status"] == "done"
