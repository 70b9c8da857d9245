"""A server under load: python -m benchmarks.load [--help]

Simulated users browse and review one long road. Meanwhile their project's large survey runs, a PDF of the road is
issued again and again, uploads trickle in, and another project sends short lines. A page's idle time is what the same
round of pages takes for one user on an idle server. The users run on the same machine, and take some of its time.
"""

import argparse
import json
import random
import select
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from itertools import count, cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from threading import Event

import numpy as np
import requests

from benchmarks import network
from benchmarks.inputs import write_line
from benchmarks.platform_surveys import upload
from benchmarks.timing import apart, table
from tests import scenes
from tests.machines.surveying import new_asset
from tests.slow_clients import announced, begun
from tests.stack import serving, until

SIZES = {"users": 20, "seconds": 120, "lines": 1000, "km": 100, "uploads": 32, "pause": 3}  # s between steps
LINE_TRACES, SHORT_TRACES, EVERY = 1000, 200, 200  # the last is from one void to the next
UPLOAD_BYTES_A_SECOND, IDLE_ROUNDS, BETWEEN_SHORT_S = 20_000, 8, 10


def build(folder, length_km, users):
    """The road, with 20 voids and 20 pipes a kilometre; and its reviewers, each with voids of their own."""
    with network.platform(Path(folder, "data")):
        from django.test import Client

        from underfoot.inspections.accounts import access

        project, manager = network.new_project("manager")
        road, starts = network.road(project, length_km), range(EVERY // 2, 4000 * length_km, EVERY)
        network.upload(road, manager, folder, 0, 1000 * length_km)
        network.work([one for at in starts for one in (scenes.body(at, at + 8), scenes.point(at + 50))])
        network.analyse()
        voids, people = list(road.defects.filter(label="void").values_list("pk", flat=True)), []
        for number in range(users):
            user, client = access.create_user(f"user{number}", network.PASSWORD), Client()
            access.set_member(project, user.username, "inspector")
            client.force_login(user)
            keys = {"session": client.cookies["sessionid"].value, "token": access.issue_token(user)}
            people.append(keys | {"voids": voids[number::users]})
        built = {"road": road.pk, "other": network.road(project, 1, north_km=5).pk, "people": people}
    Path(folder, "built.json").write_text(json.dumps(built))


class User:
    def __init__(self, url, road, session, token, voids):
        self.url, self.road, self.voids, self.dice = url, road, cycle(voids), random.Random(voids[0])
        self.session = requests.Session()
        self.session.trust_env, self.session.headers["Authorization"] = False, f"Token {token}"
        self.session.cookies["sessionid"] = session
        self.statuses, self.verdicts, self.reviews = Counter(), {}, set()

    def steps(self, skipped=0):
        """Yields the kind of each, and its seconds. Some of the first pages may be skipped, to set users apart."""
        asset = f"/assets/{self.road}"
        pages = ["/", f"{asset}/", f"{asset}/findings/", f"{asset}/segments/", f"{asset}/review/"]
        for void in self.voids:
            for path in [*pages, f"/findings/{void}/"][skipped:]:
                yield "page", self.ask("get", path)[0]
            skipped = 0
            for verdict in ("rejected", "confirmed"):
                seconds, answer = self.ask("post", f"/api/v1/defects/{void}/reviews/", json={"verdict": verdict})
                if answer:
                    self.verdicts[void] = verdict
                    self.reviews.add(answer.json()["id"])
                yield "review", seconds

    def ask(self, method, path, **options):
        started, answer = time.perf_counter(), None
        with suppress(requests.RequestException):
            answer = self.session.request(method, self.url + path, timeout=120, allow_redirects=False, **options)
        self.statuses["no answer" if answer is None else answer.status_code] += 1
        return time.perf_counter() - started, answer

    def work(self, pause_s, stop):
        steps, taken = self.steps(self.dice.randrange(7)), []
        while not stop.wait(self.dice.expovariate(1 / pause_s)):
            taken.append(next(steps))
        return taken


def only_users(users, sizes):
    """Their steps for a while, with nothing else to do for the server."""
    stop = Event()
    with ThreadPoolExecutor(len(users)) as threads:
        working = [threads.submit(user.work, sizes.pause, stop) for user in users]
        time.sleep(sizes.seconds / 4)
        stop.set()
    return [step for one in working for step in one.result()]


def trickle(server, asset, uploads, stop):
    """Every other upload sends nothing more. Whichever the server gives up on is begun again."""
    token, size = server.session().headers["Authorization"], 100_000_000
    draft, names = server.api("post", "surveys/drafts/", json={"asset": asset}).json()["id"], count()
    with ExitStack() as stack:

        def new():
            path = announced(server, draft, f"{next(names)}.dzt", size)
            return stack.enter_context(closing(begun(server, token, "PATCH", path, size, b"-")))

        connections = [new() for _ in range(uploads)]
        while not stop.wait(1):
            for index, connection in enumerate(connections):
                if select.select([connection.sock], [], [], 0)[0]:
                    connections[index] = new()
                elif index % 2:
                    connection.send(bytes(UPLOAD_BYTES_A_SECOND))


def issue_reports(server, road, stop):
    statuses = Counter()
    while not stop.is_set():
        path = f"reports/{server.api('post', 'reports/', json={'asset': road, 'format': 'pdf'}).json()['id']}/"
        while (status := server.api("get", path).json()["status"]) in ("queued", "running") and not stop.wait(1):
            pass
        statuses[status] += 1
    return statuses


def short_line(server, asset, path):
    """The survey, and the seconds from its last byte until it was done."""
    survey, sent_at = upload(server, {"asset": asset, "detectors": "hyperbola", "start_chainage": 0}, [path])
    assert server.wait(f"surveys/{survey}/")["status"] == "done"
    seconds = time.perf_counter() - sent_at
    server.api("delete", f"surveys/{survey}/")  # so that each is its asset's only one
    return survey, seconds


def short_lines(server, asset, path, stop):
    done = []
    while not stop.wait(BETWEEN_SHORT_S / 2):
        done.append(short_line(server, asset, path))
        stop.wait(BETWEEN_SHORT_S / 2)
    return done


def large_survey(server, asset, folder, lines):
    """Returns once its lines are being searched."""
    apart(write_line, line := folder / "line.dzt", "road_voids", LINE_TRACES)
    files = [folder / f"line-{number}.dzt" for number in range(lines)]
    for file in files:
        file.hardlink_to(line)
    survey, _ = upload(server, {"asset": asset, "start_chainage": 0}, files)
    until(lambda: server.api("get", f"surveys/{survey}/").json()["stage"] != "reading", 1800, 1)
    return survey


def job_seconds(server):
    """From the server's log: by survey, the kind and the seconds of each of its jobs."""
    jobs = defaultdict(list)
    for line in map(json.loads, filter(lambda text: text.startswith("{"), server.log.read_text().splitlines())):
        if "job" in line and "duration_ms" in line:
            jobs[line.get("survey")].append((line["job"].partition(":")[0], line["duration_ms"] / 1000))
    return jobs


def lost_reviews(server, road, users):
    """Reviews that were accepted and are not there, and defects that do not stand as their last review said."""
    stored = {one["id"] for one in server.api("get", f"reviews/?asset={road}&page_size=5000").json()["results"]}
    verdicts = {void: verdict for user in users for void, verdict in user.verdicts.items()}
    states = {void: server.api("get", f"defects/{void}/").json()["properties"]["state"] for void in verdicts}
    return sum(len(user.reviews - stored) for user in users) + len(verdicts.items() - states.items())


def compared(title, idle_s, loaded_s, most=None):
    bar = f"{'met' if loaded_s <= most * idle_s else 'MISSED'}: at most {most} times" if most else ""
    return title, f"{idle_s:.3f}", f"{loaded_s:.3f}", f"{loaded_s / idle_s:.1f}", bar


def percentile(steps, kind, share):
    return np.percentile([seconds for one, seconds in steps if one == kind], share)


def measure(server, folder, sizes):
    built = json.loads((folder / "built.json").read_text())
    users = [User(server.url, built["road"], **one) for one in built["people"]]
    for user in users[:4]:  # so that both web processes have loaded their templates
        list(islice(user.steps(), 8))
    idle = list(islice(users[0].steps(), 8 * IDLE_ROUNDS))
    apart(write_line, short := folder / "short.dzt", "hyperbola", SHORT_TRACES)
    elsewhere = new_asset(server, "Another project")
    idle_short_s = median([short_line(server, elsewhere, short)[1] for _ in range(9)][4:])  # once the model is loaded
    among_users = only_users(users, sizes)

    large, stop = large_survey(server, built["other"], folder, sizes.lines), Event()
    with ThreadPoolExecutor(len(users) + 3) as threads:
        trickling = threads.submit(trickle, server, built["other"], sizes.uploads, stop)
        reports = threads.submit(issue_reports, server, built["road"], stop)
        shorts = threads.submit(short_lines, server, elsewhere, short, stop)
        working = [threads.submit(user.work, sizes.pause, stop) for user in users]
        time.sleep(sizes.seconds)
        stop.set()
        at_the_end = server.api("get", f"surveys/{large}/").json()
    trickling.result()
    loaded, jobs = [step for one in working for step in one.result()], job_seconds(server)

    item_s = max(seconds for kind, seconds in jobs[large] if kind == "runitem")
    waited_s = max(seconds - sum(own_s for _, own_s in jobs[survey]) for survey, seconds in shorts.result())
    rows = [
        compared(f"{kind}, {title}", percentile(idle, kind, share), percentile(loaded, kind, share), most)
        for kind, title, share, most in (
            ("page", "median", 50, None),
            ("page", "95th percentile", 95, 3),
            ("review", "95th percentile", 95, None),
        )
    ]
    title = "page, 95th percentile, against all the users on an idle server"
    rows.append(compared(title, percentile(among_users, "page", 95), percentile(loaded, "page", 95)))
    slowest_s = max(seconds for _, seconds in shorts.result())
    *figures, bar = compared(f"short line, slowest of {len(shorts.result())}", idle_short_s, slowest_s, 5)
    if slowest_s > 5 * idle_short_s:
        bar = f"{'met' if waited_s <= item_s else 'MISSED'}: at most 5 times, or a wait of one item"
    rows.append([*figures, bar])
    table(["", "idle, s", "under load, s", "ratio", "bar"], rows)
    statuses, lost = sum((user.statuses for user in users), Counter()), lost_reviews(server, built["road"], users)
    facts = {
        "a short line's longest time outside its own jobs, s": f"{waited_s:.2f}",
        "the large survey's longest item, s": f"{item_s:.2f}",
        "the users' answers, by status": dict(statuses),
        "reviews, and those lost": f"{sum(len(user.reviews) for user in users)}, {lost}",
        "the large survey at the end": f"{at_the_end['status']}, at {at_the_end['progress']:.0%}",
        "PDFs, by status": dict(reports.result()),
    }
    table(["", ""], facts.items())
    return not lost and statuses.keys() <= {200, 201}


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in SIZES.items():
        parser.add_argument(f"--{name}", type=int, default=default, help=f"default: {default}")
    sizes = parser.parse_args(arguments)
    with TemporaryDirectory() as scratch:
        apart(build, folder := Path(scratch), sizes.km, sizes.users)
        with serving(folder, UNDERFOOT_LOG_FORMAT="json", UNDERFOOT_LOG_LEVEL="info") as server:
            if not measure(server, folder, sizes):
                sys.exit("A request failed, or a review was lost.")


if __name__ == "__main__":
    main(sys.argv[1:])
