"""Two web servers and some workers that share a database, a broker and a bucket, and no folder."""

import os
import secrets
import signal
import subprocess
from base64 import b64encode
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import psycopg
import pytest
import requests

from tests.machines.surveying import ALONG_THE_ROAD, findings_of, new_asset, upload, write_pipes
from tests.machines.weed import emptied, free_ports
from tests.stack import PASSWORD, UNDERFOOT, Server, apart, children, until
from underfoot.detectors import devices
from underfoot.platform.embedded import servers
from underfoot.simulation.flight import demo_flight


class Cluster:
    def __init__(self, folder, variables):
        self.folder, self.variables = folder, variables

    @contextmanager
    def machine(self, name, *command, **variables):
        (self.folder / name).mkdir()
        with (self.folder / name / "log").open("w") as log:
            arguments = [UNDERFOOT, *command, "--data-dir", self.folder / name / "data"]
            process = subprocess.Popen(arguments, env=apart() | self.variables | variables, stdout=log, stderr=log)
        try:
            yield process
        finally:
            process.send_signal(signal.SIGTERM)
            process.wait(60)

    def worker(self, name, queues, device="cpu"):
        return self.machine(
            name, "worker", "--name", name, "--queues", queues, "--processes=1", UNDERFOOT_DEVICE=device
        )

    def workers(self):
        return {one["name"]: one for one in self.webs[0].api("get", "status/").json()["workers"]}

    def who_detected(self, survey):
        query = "SELECT worker FROM inspections_runitem i JOIN inspections_run r ON r.id = run_id WHERE survey_id = %s"
        with psycopg.connect(self.variables["DATABASE_URL"]) as connection:
            return {worker for (worker,) in connection.execute(query, [survey])}


@pytest.fixture(scope="module")
def cluster(s3, django_db_modify_db_settings, tmp_path_factory):
    def is_up(web):
        assert web.process.poll() is None, web.log.read_text()
        with suppress(requests.ConnectionError):
            return requests.get(f"{web.url}/healthz").ok

    database, broker = (os.environ[name] for name in servers.SERVERS)
    with psycopg.connect(database, autocommit=True) as connection:
        connection.execute("CREATE DATABASE underfoot_cluster")
    shared = {"DATABASE_URL": f"{database}_cluster", "REDIS_URL": f"{broker}?virtual_host=1"}
    shared |= {"UNDERFOOT_SECRET_KEY": secrets.token_urlsafe(50), "UNDERFOOT_ADMIN_PASSWORD": PASSWORD}
    cluster = Cluster(tmp_path_factory.mktemp("cluster"), shared | emptied(s3))
    with ExitStack() as stack:
        cluster.webs = []
        for name, port in zip(("web1", "web2"), free_ports(2), strict=True):
            process = stack.enter_context(cluster.machine(name, "web", f"--port={port}"))
            cluster.webs.append(Server(process, cluster.folder / name / "log", f"http://127.0.0.1:{port}"))
        stack.enter_context(cluster.worker("one", "radar,flights"))
        stack.enter_context(cluster.worker("two", "radar,flights,reports"))
        for web in cluster.webs:
            until(lambda web=web: is_up(web))
        until(lambda: len(cluster.workers()) == 5)
        yield cluster


def test_two_workers_finish_one_survey_between_them(cluster, tmp_path):
    first, second = cluster.webs
    asset, lines = new_asset(first, "Shared"), [write_pipes(tmp_path / f"{skip}.dzt", 4, skip) for skip in range(8)]
    survey = first.api("post", "surveys/drafts/", json={"asset": asset, "start_chainage": "0"}).json()["id"]
    first.api("patch", f"surveys/{survey}/", json={"detectors": ["hyperbola"]})
    for line in lines:
        pairs = {"survey": str(survey), "filename": line.name}
        metadata = ",".join(f"{key} {b64encode(value.encode()).decode()}" for key, value in pairs.items())
        headers = {"Upload-Length": str(line.stat().st_size), "Upload-Metadata": metadata}
        transfer = f"transfers/{first.api('post', 'transfers/', headers=headers).json()['id']}/"
        for web, offset, piece in ((first, 0, line.read_bytes()[:5000]), (second, 5000, line.read_bytes()[5000:])):
            headers = {"Content-Type": "application/offset+octet-stream", "Upload-Offset": str(offset)}
            web.api("patch", transfer, data=piece, headers=headers)
    second.api("post", f"surveys/{survey}/start/")

    done = first.wait(f"surveys/{survey}/")
    assert (done["status"], done["lines"], done["devices"]) == ("done", 8, ["CPU"])
    assert cluster.who_detected(survey) == {"radar@one", "radar@two"}
    features = first.api("get", f"findings/?survey={survey}").json()["features"]
    assert len({one["properties"]["line"] for one in features}) == 8
    assert first.api("get", f"findings/{features[0]['id']}/crop/").content.startswith(b"\x89PNG")
    assert first.api("get", f"files/{done['files'][0]['id']}/original/").content == lines[0].read_bytes()
    report = first.api("post", "reports/", json={"asset": asset, "format": "pdf"}).json()["id"]
    assert first.wait(f"reports/{report}/")["status"] == "done"
    assert second.api("get", f"reports/{report}/file/").content.startswith(b"%PDF")
    assert not list(cluster.folder.glob("*/data/files"))


def test_radar_that_stands_still_holds_up_no_flight_and_no_report(cluster, tmp_path):
    def radar_processes():
        pools = [pool for worker in children(os.getpid()) for pool in children(worker)]
        family = [pid for pool in pools for pid in (pool, *children(pool))]
        return [pid for pid in family if os.getpriority(os.PRIO_PROCESS, pid) >= os.nice(0) + 10 and in_cluster(pid)]

    def in_cluster(pid):
        return bytes(cluster.folder) in Path(f"/proc/{pid}/cmdline").read_bytes()

    web, flight, stopped = cluster.webs[0], demo_flight(tmp_path), radar_processes()
    road, levee = new_asset(web, "Road"), new_asset(web, "Levee", "embankment", flight.geometry)
    with ExitStack() as stack:
        for pid in stopped:
            os.kill(pid, signal.SIGSTOP)
            stack.callback(os.kill, pid, signal.SIGCONT)
        slow = [upload(web, road, [write_pipes(tmp_path / "a.dzt")], **ALONG_THE_ROAD) for _ in range(3)]
        urgent = upload(web, levee, flight.files[:4])
        report = web.api("post", "reports/", json={"asset": road, "format": "csv"}).json()["id"]
        assert [web.wait(path)["status"] for path in (f"surveys/{urgent}/", f"reports/{report}/")] == ["done"] * 2
        assert cluster.who_detected(urgent) == {"flights@one", "flights@two"}
        assert {web.api("get", f"surveys/{one}/").json()["status"] for one in slow} == {"queued"}
    assert {web.wait(f"surveys/{one}/")["status"] for one in slow} == {"done"}


@pytest.mark.skipif(not all(map(find_spec, devices.GPU_PACKAGES)), reason="The gpu extra is not installed")
def test_a_gpu_worker_takes_detection_while_it_lives_and_strands_none(cluster, tmp_path):
    def surveyed(name):
        survey = upload(web, new_asset(web, name), [line], **ALONG_THE_ROAD)
        return web.wait(f"surveys/{survey}/")["devices"], cluster.who_detected(survey), findings_of(web, survey)

    def has_torch(pid):
        return "libtorch" in Path(f"/proc/{pid}/maps").read_text()

    web, line = cluster.webs[0], write_pipes(tmp_path / "a.dzt", 2)
    device, name = ("auto", devices.gpus()[0]) if devices.gpus() else ("torch-cpu", "CPU (torch)")
    with cluster.worker("card", "gpu", device) as process:
        assert until(lambda: cluster.workers().get("gpu0@card"))["device"] == name
        pool = next(pid for pid in children(process.pid) if children(pid))
        (child,) = children(pool)
        assert not has_torch(child)
        on_the_gpu = surveyed("On the card")
        assert on_the_gpu[0] == [name] and on_the_gpu[1].pop().endswith("@card")
        assert devices.gpus()[1:] or list(map(has_torch, (process.pid, pool, child))) == [False, False, True]
        process.kill()  # with no farewell, so detection is still sent to it
        process.wait()
        on_a_cpu = surveyed("On a CPU")
    assert on_a_cpu[0] == ["CPU"]
    chainages_m = [sorted(finding[3] for finding in found[2]) for found in (on_the_gpu, on_a_cpu)]
    assert chainages_m[0] and chainages_m[0] == pytest.approx(chainages_m[1], abs=0.02)
