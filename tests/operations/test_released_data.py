"""The released commit's own code makes a data folder and a backup, and today's code opens both."""

import io
import json
import subprocess
import tarfile

import pytest
import requests
from PIL import Image

from tests.inspections.reports.scenery import pdf_pages
from tests.machines.surveying import upload, write_pipes
from tests.operations.commands import ROOT, underfoot
from tests.scenes import ENTERED, write_line
from tests.stack import ROAD, serving
from underfoot.simulation.flight import demo_flight

RELEASE = "fff1aab"
SMALL = {"UNDERFOOT_PROCESSES": "1", "UNDERFOOT_QUEUES": "reports,flights,radar", "UNDERFOOT_DEVICE": "cpu"}
LISTS = (
    *("users", "projects", "memberships", "assets", "surveys", "lines", "photos", "findings", "defects"),
    *("reviews", "checks", "rule-sets", "reports", "checked-stretches", "audit"),
)
# All else must be as it was. Depths are estimated again, and rules are described from their conditions.
ESTIMATES = {"depth_m", "depth_low_m", "depth_high_m", "velocity_m_per_ns", "permittivity"}
LATER_CLASSES = {"crack", "slide", "erosion", "burrow"}  # which the release did not offer
REWORDED = {"rule", "text", "spacing_is_assumed"}


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """A folder with the released package."""
    folder = tmp_path_factory.mktemp("release")
    archive = subprocess.run(["git", "archive", RELEASE, "underfoot"], cwd=ROOT, capture_output=True, check=False)
    if archive.returncode:
        pytest.skip(f"This checkout's history does not hold the released commit, {RELEASE}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder)
    for fonts in ("manimgx_fonts", "manimgx_fonts_cjk"):  # It imports these. Empty, they leave typst its own fonts.
        (folder / fonts).mkdir()
        (folder / fonts / "__init__.py").touch()
    return folder


def use(server, folder):
    """A road and a levee: surveyed, reviewed, dug, rated by a manager's own rules, and reported."""

    def post(path, **body):
        return server.api("post", f"{path}/", json=body).json()

    def mark(**where):
        return post("findings", **where)["properties"]["defect"]

    project = post("projects", name="Ring road, 环路")["id"]
    server.add_user("inspector")
    post("memberships", project=project, username="inspector", role="inspector")
    flight = demo_flight(folder / "flight")
    levee = post("assets", project=project, name="Levee", kind="embankment", geometry=flight.geometry)["id"]
    road = post("assets", project=project, name="North arm", kind="road", geometry=ROAD)["id"]
    (folder / "cut.dzt").write_bytes(b"not a radar file")
    flown = upload(server, levee, flight.files[7:9] + flight.files[-3:-2])
    pipes = upload(server, road, [write_pipes(folder / "pipes.dzt")], detectors="hyperbola", start_chainage="200")
    driven = upload(server, road, [write_line(folder / "lane.dzt"), folder / "cut.dzt"], start_chainage="0")
    assert {server.wait(f"surveys/{one}/")["status"] for one in (flown, pipes, driven)} == {"done"}

    post(f"surveys/{driven}/setup", setup=ENTERED)
    line = listed(server, f"lines/?survey={driven}")[0]["id"]
    dug, rejected, repaired, _ = (
        mark(line=line, label="void", box=[at, 38, at + 10, 52]) for at in range(100, 900, 200)
    )
    post(f"defects/{rejected}/reviews", verdict="rejected", note='A "manhole", 井')
    post(f"defects/{repaired}/reviews", verdict="repaired")
    Image.new("RGB", (64, 48), "teal").save(photo := io.BytesIO(), "PNG")
    check = {"found": "as_reported", "depth_m": 0.55, "note": "Dry"}
    server.api("post", f"defects/{dug}/checks/", data=check, files={"photo": ("dig.png", photo.getvalue())})
    post("checked-stretches", line=line, first_trace=0, last_trace=200)
    pipe = listed(server, f"defects/?survey={pipes}")[0]["id"]
    post(f"defects/{pipe}/reviews", verdict="confirmed")
    boil = mark(photo=listed(server, "photos/?")[0]["id"], label="piping", box=[600, 400, 640, 440])
    post(f"defects/{boil}/checks", found="as_reported", carries_soil=True)

    rules = server.api("get", f"rule-sets/in-force/?project={project}&kind=road").json()["rules"]
    post(
        "rule-sets", project=project, kind="road", rules=[rules[0] | {"text": "Ours", "shallower_than_m": 0.6}, *rules]
    )
    for asset, format in ((road, "pdf"), (levee, "defects_csv")):
        assert server.wait(f"reports/{post('reports', asset=asset, format=format)['id']}/")["status"] == "done"


def listed(server, path):
    page = json.loads(server.api("get", f"{path}&page_size=5000").text.replace(server.url, ""))
    if isinstance(page, dict) and "features" in page:
        return [one["properties"] | {"id": one["id"], "geometry": one["geometry"]} for one in page["features"]]
    return page if isinstance(page, list) else page["results"]


def stored(server, **queries):
    """Every record that the API lists, by route and id; and every file."""
    records = {name: {one["id"]: one for one in listed(server, f"{name}/?{queries.get(name, '')}")} for name in LISTS}
    records["segments"] = {asset: listed(server, f"assets/{asset}/segments/?") for asset in records["assets"]}
    paths = ["checks/1/photo/", *(f"reports/{report}/file/" for report in records["reports"])]
    paths += [f"files/{file['id']}/original/" for survey in records["surveys"].values() for file in survey["files"]]
    return records | {"files": {path: server.api("get", path).content for path in paths}}


def differences(before, now, path=()):
    """What `before` held and `now` does not. It may hold more keys."""
    if isinstance(before, dict) and isinstance(now, dict):
        for key in before.keys() - REWORDED:
            yield from differences(before[key], now.get(key, "(gone)"), (*path, key))
    elif isinstance(before, list) and isinstance(now, list) and len(before) == len(now):
        for index, pair in enumerate(zip(before, now, strict=True)):
            yield from differences(*pair, (*path, index))
    elif isinstance(before, float):
        if now != pytest.approx(before, rel=0.05 if path[-1] in ESTIMATES else 1e-9):
            yield path, before, now
    elif now != before:
        yield path, before, now


@pytest.fixture(scope="module")
def made(release, tmp_path_factory):
    folder, variables = tmp_path_factory.mktemp("made"), {"PYTHONPATH": str(release)}
    with serving(folder, **SMALL, **variables) as server:
        use(server, folder)
        before = stored(server)
        underfoot("backup", folder / "backup", "--data-dir", server.data, **variables)
    migrations = json.loads((folder / "backup/manifest.json").read_text())["migrations"]
    assert [name for app, name in migrations if app == "inspections"] == ["0001_initial"]
    assert all(before.values()) and any(one["model_name"] == "shipped" for one in before["findings"].values())
    return folder, before


@pytest.mark.parametrize("source", ["data folder", "backup"])
def test_what_the_release_stored_opens_whole(release, made, source, tmp_path):
    folder, before = made
    if source == "backup":
        underfoot("restore", folder / "backup", "--data-dir", tmp_path / "data")
        folder = tmp_path
    (folder / "underfoot").symlink_to(release / "underfoot")  # Started in the old checkout, it must not import that.
    with serving(folder, **SMALL) as server:
        now = stored(server, assets="geometry=true")
        for pick in (one for one in now["findings"].values() if one["label"] == "hyperbola"):
            assert pick["start_m"] < pick["position_m"] < pick["end_m"]  # its box, where the release gave its apex
            pick["start_m"] = pick["end_m"] = pick["position_m"]
        for defect in now["defects"].values():
            defect["labels"] = [label for label in defect["labels"] if label not in LATER_CLASSES]
        assert list(differences(before, now)) == []
        assert [rule["text"] for rule in now["rule-sets"][1]["rules"] if rule["text"]] == ["Ours"]
        (dug,) = (one for one in now["defects"].values() if one["true_depth_m"])
        assert (dug["depth_m"], dug["rating"]) == (0.55, "act_now") and "Ours" in dug["rule"]

        server.api("patch", "projects/1/", json={"units": "ft"})
        browser = signed_in(server)
        pages = [f"/{kind}/{pk}/" for kind in ("assets", "surveys", "lines", "photos") for pk in now[kind]]
        assert all(browser.get(server.url + page, allow_redirects=False).status_code == 200 for page in pages)
        assert "cut.dzt" in browser.get(f"{server.url}/assets/{dug['asset']}/not-assessed/").text
        report = server.api("post", "reports/", json={"asset": dug["asset"], "format": "pdf"}).json()["id"]
        assert server.wait(f"reports/{report}/")["status"] == "done"
        text = " ".join(pdf_pages(server.api("get", f"reports/{report}/file/").content))
        assert dug["reference"] in text and "true depth 1.80 ft" in text and 'A "manhole", 井' in text
        assert "under 1.969 ft of cover" in text and "under 0.6 m" not in text


def signed_in(server):
    browser = requests.Session()
    browser.trust_env = False
    address = browser.get(server.url).url
    form = {"username": "inspector", "password": server.password, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
    browser.post(address, form).raise_for_status()
    return browser
