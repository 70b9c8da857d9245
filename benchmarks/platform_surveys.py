"""Surveys through a running platform, against `underfoot detect` on the same files; and the platform's start-up.

The platform's time runs from the last byte of the upload until the findings are served.

For the survey of many short lines alone: python -m benchmarks.platform_surveys LINES
"""

import http.client
import json
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

import numpy as np
import psutil

from benchmarks.inputs import write_flight, write_line, write_short_lines
from benchmarks.timing import UNDERFOOT, apart, table, timed
from tests.machines.surveying import new_asset
from tests.stack import serving, until
from underfoot.simulation.flight import PLANE

TRACK_TRACES, SHORT_TRACES, PHOTOS, SHORT_TRIES = 625_000, 200, 100, 7
MANY_LINES = 1000
HEADINGS = ["simulated survey", "command, s", "platform, s", "ratio", "findings"]
BOUNDARY = "between-the-parts"


def upload(server, fields, files):
    """The survey, and when its last byte was sent."""
    head = f"--{BOUNDARY}\r\nContent-Disposition: form-data; name="
    pieces = [f'{head}"{name}"\r\n\r\n{value}\r\n'.encode() for name, value in fields.items()]
    for path in files:
        pieces += [f'{head}"files"; filename="{path.name}"\r\n\r\n'.encode(), path, b"\r\n"]
    pieces.append(f"--{BOUNDARY}--\r\n".encode())
    headers = {
        "Authorization": server.session().headers["Authorization"],
        "Content-Type": f"multipart/form-data; boundary={BOUNDARY}",
        "Content-Length": sum(piece.stat().st_size if isinstance(piece, Path) else len(piece) for piece in pieces),
    }
    connection = http.client.HTTPConnection(urlsplit(server.url).netloc, blocksize=1 << 20)
    connection.request("POST", "/api/v1/surveys/", headers=headers)
    for piece in pieces:
        if isinstance(piece, Path):
            with piece.open("rb") as file:
                connection.send(file)
        else:
            connection.send(piece)
    sent_at = time.perf_counter()
    return json.load(connection.getresponse())["id"], sent_at


def until_served(server, asset, survey, sent_at):
    """Seconds, and how many findings there are. The survey is its asset's only one."""

    def listed(status):
        """The survey itself would list all its files each time."""
        return server.api("get", f"surveys/?asset={asset}&status={status}").json()["results"]

    def has_ended():
        time.sleep(min((time.perf_counter() - sent_at) / 30, 1))  # Asking takes time from the workers.
        return listed("done") or (time.perf_counter() - sent_at > 1 and listed("failed"))

    (ended,) = until(has_ended, 3600, every_s=0.02)
    assert ended["status"] == "done", ended["error"]
    count = server.api("get", f"findings/?survey={survey}&page_size=1").json()["count"]
    return time.perf_counter() - sent_at, "too many to count" if count is None else count


def through(server, kind, length_m, files, **fields):
    line = PLANE.degrees(np.linspace([0, 0], [length_m, 0], int(length_m / 100) + 2))
    asset = new_asset(server, f"{kind} {time.time()}", kind, {"type": "LineString", "coordinates": line.tolist()})
    return until_served(server, asset, *upload(server, {"asset": asset} | fields, files))


def compared(server, title, key, kind, length_m, files, tries=1):
    fields = {"detectors": key} | ({} if key == "embankment" else {"start_chainage": 0})
    command = [timed(UNDERFOOT, "detect", *files, "--detector", key, "--json") for _ in range(tries)]
    platform = [through(server, kind, length_m, files, **fields) for _ in range(tries)]
    command_s, platform_s = median(one.seconds for one in command), median(seconds for seconds, _ in platform)
    return title, f"{command_s:.2f}", f"{platform_s:.2f}", f"{platform_s / command_s:.2f}", platform[0][1]


def processor_s(server):
    """Of all its processes, and of those that have ended."""
    launcher, spent_s = psutil.Process(server.process.pid), 0
    for process in [launcher, *launcher.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            spent_s += sum(process.cpu_times()[:4])
    return spent_s


def many_lines(server, folder, count):
    """Lines of 10 m, 0.5 m apart on a site's grid. Its depth slices are made afterwards, and are not timed."""
    (lines := folder / "lines").mkdir()
    apart(write_short_lines, lines, count, SHORT_TRACES)
    files = sorted(lines.iterdir())
    through(server, "road", 20, files[:8], detectors="hyperbola")  # so that its processes have loaded the model
    command = timed(UNDERFOOT, "detect", lines, "--detector", "hyperbola", "--json")
    project = server.api("post", "projects/", json={"name": "Many lines"}).json()["id"]
    site = {"project": project, "name": "Grid", "kind": "site", "grid": {"size_m": [10, count / 2]}}
    layout = json.dumps({"kind": "grid_layout", "along": "x", "spacing_m": 0.5, "length_m": 10})
    fields = {"asset": server.api("post", "assets/", json=site).json()["id"], "detectors": "hyperbola"}
    survey, sent_at = upload(server, fields | {"positioning": layout}, files)
    before_s = processor_s(server)
    seconds, findings = until_served(server, fields["asset"], survey, sent_at)
    for title, theirs, ours in (
        (f"{count:,} lines of 10 m", command.seconds, seconds),
        ("the same, in processor time", command.cpu_seconds, processor_s(server) - before_s),
    ):
        yield title, f"{theirs:.2f}", f"{ours:.2f}", f"{ours / theirs:.2f}", findings


def surveys(server, folder):
    (photos := folder / "photos").mkdir()
    apart(write_line, short := folder / "short.dzt", "hyperbola", SHORT_TRACES)
    through(server, "road", 20, [short] * 8, detectors="hyperbola")  # so that its processes have loaded the model
    yield compared(server, "a 10 m line, warm", "hyperbola", "road", 20, [short], SHORT_TRIES)
    apart(write_line, track := folder / "track.dzt", "mud_pumping", TRACK_TRACES)
    yield compared(server, "100 km of track", "mud_pumping", "railway", 100_100, [track])
    apart(write_flight, photos, PHOTOS)
    yield compared(server, f"{PHOTOS} photos of 12 MP", "embankment", "embankment", 2200, sorted(photos.iterdir()))
    yield from many_lines(server, folder, MANY_LINES)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder, started = Path(scratch), time.perf_counter()
        with serving(folder):
            first_s = time.perf_counter() - started
        started = time.perf_counter()
        with serving(folder) as server:
            later_s = time.perf_counter() - started
            table(HEADINGS, surveys(server, folder))
    table(
        ["`underfoot serve`", "s until ready"], [("a new data folder", f"{first_s:.1f}"), ("again", f"{later_s:.1f}")]
    )


def only_many_lines(count):
    with tempfile.TemporaryDirectory() as scratch, serving(Path(scratch)) as server:
        table(HEADINGS, many_lines(server, Path(scratch), count))


if __name__ == "__main__":
    only_many_lines(int(sys.argv[1])) if sys.argv[1:] else main()
