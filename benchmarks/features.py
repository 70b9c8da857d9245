"""Every other feature, on a road of 10 km and on one of 100 km: python -m benchmarks features

Each simulated road has 20 planted voids and 20 pipes a kilometre, on a line of noise with a trace every 0.25 m. What
must read the whole road should take at most 10 times as long on the longer, and a review no longer at all. Processor
time counts PostgreSQL's and the typesetter's.

For other lengths: python -m benchmarks.features KM KM
"""

import sys
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import network
from benchmarks.idle import HEADINGS, start_up
from benchmarks.timing import apart, table
from tests import scenes

EVERY = 200  # traces from one void to the next


def features(length_km, folder):
    """Gives the title of each as it ends. One of None was only preparation."""
    from underfoot.inspections import assets
    from underfoot.inspections.models import Report
    from underfoot.inspections.reports import reporting
    from underfoot.inspections.surveying import corrections, surveys
    from underfoot.pipeline.lines.tiles import top_level

    project, user = network.new_project(f"manager{length_km}")
    ask, starts = network.asking(user), range(EVERY // 2, 4000 * length_km, EVERY)
    found = [one for at in starts for one in (scenes.body(at, at + 8), scenes.point(at + 50))]
    yield None
    road = network.road(project, length_km)
    yield "import a centre-line"
    first = network.upload(road, user, folder, 0, 1000 * length_km)
    network.work(found, but_placing=True)
    yield "write, upload and read a line, and store its detections"
    network.work()
    yield "place the survey"
    second = network.upload(road, user, folder, 0.5, 1000 * length_km - 1, surveyed_on=date(2026, 5, 1))
    network.work(found, but_placing=True)
    yield None
    network.work()
    yield "place a second survey, and match it with the first"
    corrections.set_positioning(second, scenes.starting_at(0.25))
    yield "correct a survey's position"
    assets.change_asset(road, segment_size_m=200)
    yield "cut the road into other segments"
    network.analyse()
    defect, line = road.defects.filter(label="void")[50], second.lines.get()
    box = defect.best_finding.box
    ask(f"/findings/{defect.pk}/")
    yield None
    ask(f"/api/v1/defects/{defect.pk}/reviews/", verdict="confirmed")
    yield "give a verdict"
    ask(f"/api/v1/findings/{defect.best_finding_id}/box/", box=[*box[:2], box[2] + 2, box[3]])
    yield "adjust a box"
    ask("/api/v1/findings/", line=line.pk, label="void", box=[box[0] + 80, 30, box[0] + 90, 50])
    yield "add a finding"
    ask(f"/api/v1/radargrams/{line.pk}/tile/?level={top_level(line.traces)}")
    yield "open a line, and draw all of it"
    for page in "compare", "work", "not-assessed":
        ask(f"/assets/{road.pk}/{page}/")
        yield f"the page {page}/"
    for kind in Report.Format:
        report = reporting.request_report(road, user, kind)
        network.work()
        report.refresh_from_db()
        assert report.status == "done", report.error
        yield f"report: {kind}"
    surveys.delete_survey(first)
    yield "delete a survey"


def timed(length_km, folder):
    before = network.spent_s()
    for title in features(length_km, folder):
        now = network.spent_s()
        if title:
            yield title, now[0] - before[0], now[1] - before[1]
        before = now


def compare(folder, *lengths_km):
    with network.platform(Path(folder, "data")):
        list(timed(3, folder))  # which pays for imports
        small, large = (list(timed(length_km, folder)) for length_km in lengths_km)
    table(
        ["", *(f"{length_km} km, s" for length_km in lengths_km), "ratio", f"{lengths_km[1]} km, s of processor"],
        (
            [title, f"{small_s:.2f}", f"{large_s:.2f}", f"{large_s / small_s:.1f}", f"{processor_s:.2f}"]
            for (title, small_s, _), (_, large_s, processor_s) in zip(small, large, strict=True)
        ),
    )


def main(*lengths_km):
    with TemporaryDirectory() as name:
        first = start_up(Path(name))
        print(apart(compare, name, *lengths_km or (10, 100)).output.decode(), end="")
        rows = [["with no data folder", *first], ["with those roads", *start_up(Path(name))]]
        table(HEADINGS, rows)


if __name__ == "__main__":
    import benchmarks.features

    benchmarks.features.main(*map(int, sys.argv[1:]))
