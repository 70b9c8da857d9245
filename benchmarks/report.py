"""A PDF of 100 km with 2,000 defects, against release 0.1.0: python -m benchmarks report

Each side builds the same simulated road, surveyed twice, in a database of its own, and then issues its report. The
release is taken from git. Processor time counts PostgreSQL's and the typesetter's.

For another length: python -m benchmarks.report KM
"""

import json
import shutil
import subprocess
import sys
import tarfile
from datetime import date
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import pikepdf

from benchmarks import network
from benchmarks.features import EVERY
from benchmarks.timing import table
from tests import scenes

RELEASE, CLONE = "fff1aab", Path(__file__).parent.parent


def issue(length_km, folder):
    """Prints seconds by the clock and of the processor, defects and pages. It runs on the release's code too."""
    with network.platform(Path(folder, "data")):
        from underfoot.inspections.reports import reporting

        project, user = network.new_project("manager")
        road, starts = network.road(project, length_km), range(EVERY // 2, 4000 * length_km, EVERY)
        for start_m, year in (0, 2025), (0.5, 2026):
            network.upload(road, user, folder, start_m, 1000 * length_km - 2 * start_m, surveyed_on=date(year, 5, 1))
            network.work([one for at in starts for one in (scenes.body(at, at + 8), scenes.point(at + 50))])
        network.analyse()
        report, before = reporting.request_report(road, user, "pdf"), network.spent_s()
        network.work()
        spent_s = [now - then for now, then in zip(network.spent_s(), before, strict=True)]
        report.refresh_from_db()
        with pikepdf.open(report.path) as issued:
            print(json.dumps([*spent_s, road.defects.filter(label="void").count(), len(issued.pages)]))


def issued_by(tree, length_km):
    with TemporaryDirectory() as folder:
        call = f"import runpy; runpy.run_path({__file__!r})['issue']({length_km}, {folder!r})"
        command = ["env", f"PYTHONPATH={tree}", sys.executable, "-c", call]
        return json.loads(subprocess.check_output(command, cwd=tree))


def main(length_km=100):
    with TemporaryDirectory() as tree:
        with tarfile.open(fileobj=BytesIO(subprocess.check_output(["git", "archive", RELEASE], cwd=CLONE))) as release:
            release.extractall(tree, filter="data")
        for package in ("manimgx_fonts", "manimgx_fonts_cjk"):  # It took its Noto fonts from these.
            Path(tree, package).mkdir()
            Path(tree, package, "__init__.py").touch()
        shutil.copytree(CLONE / "underfoot/fonts", Path(tree, "manimgx_fonts"), dirs_exist_ok=True)
        then, now = issued_by(tree, length_km), issued_by(CLONE, length_km)
    table(
        [f"a PDF of {length_km} km", "s", "s of processor", "defects", "pages"],
        [
            ["release 0.1.0", f"{then[0]:.1f}", f"{then[1]:.1f}", *then[2:]],
            ["now", f"{now[0]:.1f}", f"{now[1]:.1f}", *now[2:]],
            ["ratio", f"{then[0] / now[0]:.1f}", f"{then[1] / now[1]:.1f}", "", ""],
        ],
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
