"""`underfoot serve` and its sister commands, as an operator meets them."""

import os
import re
import signal
import socket
import stat
import subprocess
import sys
from pathlib import Path

import requests

from tests.stack import PASSWORD, UNDERFOOT, alive, apart, children, serving, until
from underfoot.platform.embedded import servers


def family(pid):
    return [pid, *(one for child in children(pid) for one in family(child))]


def run(*command, **variables):
    return subprocess.run(command, env=apart() | variables, capture_output=True, text=True, timeout=120)


def test_it_is_healthy_private_and_on_loopback(server):
    assert server.url.startswith("http://127.0.0.1:")
    assert requests.get(f"{server.url}/healthz").json() == dict.fromkeys(("database", "broker", "worker", "disk"), True)
    assert stat.S_IMODE(server.data.stat().st_mode) == 0o700
    assert PASSWORD not in server.log.read_text()
    page = requests.get(f"{server.url}/api/v1/docs/").text
    assert "https://" not in page
    assert requests.get(server.url + re.search(r'src="(/static/[^"]+)"', page)[1]).ok


def test_its_workers_give_way_to_its_pages(server):
    parts = {Path(f"/proc/{pid}/comm").read_text().strip(): pid for pid in children(server.process.pid)}
    web, worker = (os.getpriority(os.PRIO_PROCESS, parts[name]) for name in ("underfoot-web", "underfoot-work"))
    assert worker > web == os.nice(0)


def test_a_data_folder_or_a_port_in_use_is_one_line(server, tmp_path):
    twice = run(UNDERFOOT, "serve", "--data-dir", server.data, "--port", "0")
    assert (twice.returncode, twice.stderr.count("\n")) == (1, 1) and "already running" in twice.stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = run(UNDERFOOT, "serve", "--data-dir", tmp_path, "--port", str(taken.getsockname()[1]))
    assert (busy.returncode, busy.stderr.count("\n")) == (1, 1) and "Cannot listen" in busy.stderr


def test_manage_py_reaches_the_running_database(server):
    script = "print(User.objects.filter(is_superuser=True).earliest('pk'))"
    manage = Path(__file__).parents[2] / "manage.py"
    answer = run(sys.executable, manage, "shell", "-v0", "-c", script, UNDERFOOT_DATA_DIR=str(server.data))
    assert answer.stdout == "admin\n", answer.stderr


def test_nothing_outlives_the_launcher_and_a_restart_loses_nothing(tmp_path):
    with serving(tmp_path, UNDERFOOT_ADMIN_PASSWORD="") as first:
        session = first.session(password=re.search(r"password (\S+)", first.log.read_text())[1])
        session.post(f"{first.url}/api/v1/projects/", json={"name": "Kept"})
        processes = family(first.process.pid)
        assert len(processes) > 8
        first.process.kill()
        until(lambda: not any(map(alive, processes)), 60)

    with serving(tmp_path) as second:
        assert "only this once" not in second.log.read_text()
        assert session.get(f"{second.url}/api/v1/projects/").json()["results"][0]["name"] == "Kept"
        processes = family(second.process.pid)
        second.process.send_signal(signal.SIGINT)
        assert second.process.wait(60) == 0
        until(lambda: not any(map(alive, processes)), 60)
        assert "Traceback" not in second.log.read_text()


def test_servers_that_are_named_are_used_instead(tmp_path, monkeypatch):
    addresses = {"DATABASE_URL": "postgresql:///elsewhere", "REDIS_URL": "redis+socket:///elsewhere"}
    for name, address in addresses.items():
        monkeypatch.setenv(name, address)
    with servers.started(tmp_path) as started:
        assert not started and addresses.items() <= os.environ.items()
    assert not (tmp_path / "postgres").exists()


def test_a_worker_with_nothing_to_work_for_says_so(tmp_path):
    answer = run(UNDERFOOT, "worker", "--data-dir", tmp_path)
    assert answer.returncode == 1 and "Nothing is serving" in answer.stderr


def test_the_demo_runs_once_and_is_called_simulated(tmp_path):
    with serving(tmp_path, "demo") as demo:
        surveys = [demo.wait(f"surveys/{one['id']}/") for one in demo.api("get", "surveys/").json()["results"]]
        assert surveys and all(one["status"] == "done" and one["is_simulated"] for one in surveys)
        for asset in demo.api("get", "assets/").json()["results"]:
            assert "simulated" in asset["name"].lower()
            assert demo.api("get", f"findings/?asset={asset['id']}").json()["features"][0]["geometry"]
        # The substation's grid has one span removed and one laid shallow.
        (yard,) = (one for one in demo.api("get", "assets/").json()["results"] if one["kind"] == "substation")
        spans = demo.api("get", f"spans/?asset={yard['id']}").json()["features"]
        assert sorted(span["properties"]["kind"] for span in spans) == ["not_detected", "shallow"]
        script = "from underfoot.inspections.demo import add_demo; print(add_demo())"
        assert run(UNDERFOOT, "manage", "--data-dir", demo.data, "shell", "-v0", "-c", script).stdout == "[]\n"
