"""Large uploads, and the commands that speak to a running server."""

import hashlib
import json
import socket
import subprocess
from base64 import b64encode
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.scenes import write_line
from tests.stack import ROAD, UNDERFOOT, apart, children, until

BLOCK = bytes(range(256)) * 4096  # 1 MiB
BYTES = "application/offset+octet-stream"


@pytest.fixture
def asset(server, request):
    project = server.api("post", "projects/", json={"name": "Uploads"}).json()["id"]
    return server.api(
        "post", "assets/", json={"project": project, "name": request.node.name, "kind": "road", "geometry": ROAD}
    ).json()


@pytest.fixture
def token(server):
    return server.session().headers["Authorization"].split()[1]


def web_workers(server):
    (master,) = [
        pid for pid in children(server.process.pid) if b"underfoot-web" in Path(f"/proc/{pid}/comm").read_bytes()
    ]
    return children(master)


def peak_mb(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1000


def stream(server, token, location, offset, declared, blocks):
    """One PATCH, which is cut off if it has fewer blocks than it declares."""
    address = urlsplit(server.url)
    with socket.create_connection((address.hostname, address.port)) as connection:
        head = f"PATCH {location} HTTP/1.1\r\nHost: {address.netloc}\r\nAuthorization: Token {token}\r\n"
        connection.sendall(
            f"{head}Content-Type: {BYTES}\r\nUpload-Offset: {offset}\r\nContent-Length: {declared}\r\n\r\n".encode()
        )
        for block in blocks:
            connection.sendall(block)
        connection.shutdown(socket.SHUT_WR)
        return connection.recv(4096)


def test_a_gigabyte_that_is_cut_off_half_way_resumes_in_bounded_memory(server, token, asset):
    def blocks(numbers):
        return (number.to_bytes(4) + BLOCK[4:] for number in numbers)

    size, digest = 1024 * len(BLOCK), hashlib.sha256()
    for block in blocks(range(1024)):
        digest.update(block)
    draft = server.api("post", "surveys/drafts/", json={"asset": asset["id"]}).json()["id"]
    metadata = f"survey {b64encode(str(draft).encode()).decode()},filename {b64encode(b'big.dzt').decode()}"
    location = server.api(
        "post", "transfers/", headers={"Upload-Length": str(size), "Upload-Metadata": metadata}
    ).headers["Location"]
    before_mb = {pid: peak_mb(pid) for pid in web_workers(server)}

    stream(server, token, location, 0, size, blocks(range(512)))
    until(lambda: server.api("head", location.removeprefix("/api/v1/")).headers["Upload-Offset"] == str(size // 2), 20)
    assert b" 204 " in stream(server, token, location, size // 2, size // 2, blocks(range(512, 1024)))
    (file,) = server.api("get", f"surveys/{draft}/").json()["files"]
    grown_mb = max(peak_mb(pid) - mb for pid, mb in before_mb.items())
    server.api("delete", f"surveys/{draft}/")
    print(f"The web server grew by {grown_mb:.0f} MB")
    assert (file["size_bytes"], file["sha256"]) == (size, digest.hexdigest())
    assert grown_mb < 50


def test_upload_and_report_from_a_terminal(server, token, asset, tmp_path):
    def underfoot(*arguments):
        environment = apart() | {"UNDERFOOT_URL": server.url, "UNDERFOOT_TOKEN": token, "NO_PROXY": "127.0.0.1"}
        command = [UNDERFOOT, *arguments, "--asset", asset["name"]]
        return subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)

    (tmp_path / "day 1").mkdir()
    write_line(tmp_path / "day 1/a.dzt", traces=200)
    first = underfoot("upload", "day 1", "--start-chainage", "K0+100", "--detector", "road_voids", "--json")
    survey = json.loads(first.stdout)
    assert (survey["status"], survey["name"], survey["files"][0]["name"]) == ("done", "day 1", "day 1/a.dzt")
    assert "100%" in first.stderr
    assert f"already survey {survey['id']}" in underfoot("upload", "day 1/a.dzt").stderr
    assert server.api("get", f"surveys/?asset={asset['id']}").json()["count"] == 1

    count = server.api("get", f"defects/?asset={asset['id']}").json()["count"]
    assert underfoot("upload", "day 1").stdout.splitlines()[-1].startswith(f"{count} finding")

    grid = ["--grid", "y", "--between-lines-m", "-2", "--grid-start-m", "3", "4", "--again", "--no-wait", "--json"]
    again = json.loads(underfoot("upload", "day 1", *grid).stdout)
    (line,) = server.api("get", f"lines/?survey={again['id']}").json()["results"]
    assert line["positioning"].items() >= {"kind": "grid", "x_m": 3, "y_m": 4, "heading": "+y"}.items()

    saved = underfoot("report", "--format", "csv", "--from", "K0+100", "--to", "K0+200")
    assert len((tmp_path / saved.stdout.strip()).read_text().splitlines()) == 2
    refused = underfoot("report", "--from", "K7+000")
    assert (refused.returncode, len(refused.stderr.splitlines()), "never occurs" in refused.stderr) == (1, 1, True)
