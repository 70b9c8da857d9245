"""Analyses are added to a copy of the package as docs/extending.md says: one module and one line each."""

import os
import shutil
from io import BytesIO

import numpy as np
import pytest
from pypdf import PdfReader

from tests.aerial.builders import drone_jpeg
from tests.docs.examples import ROOT, blocks
from tests.scenes import ENTERED, starting_at
from tests.stack import ROAD, serving, until
from underfoot.radar.setup import Setup
from underfoot.simulation.writers import write_dzt

STARTS = """
from underfoot.analyses.definition import Raster, RasterSet, SurveyRaster

def run(lines, folder, progress):
    kept = [line for line in lines if line.radargram.name != "b.dzt"]
    (path := folder / "starts.tif").write_text(f"{kept[0].placed.at([0]).distance_m[0]:.0f}")
    left_out = {line: "it is odd" for line in lines if line not in kept}
    return RasterSet([Raster(path, "Starts", {"lines": len(kept)})], left_out)

ANALYSIS = SurveyRaster(key="starts", title="Starts", asset_kinds=("road",), least_placed_lines=2, run=run)
"""
CRACKS = """
import shapely
from underfoot.analyses.definition import Label, PhotoSearch
from underfoot.pipeline.photos.scanning import Scan, Sighting

def run(photo):
    left_half = shapely.geometry.mapping(shapely.box(0, 0, photo.image.width / 2, photo.image.height))
    return Scan((Sighting("crack", 0.9, (10, 10, 40, 40)),), left_half, "its right half is in shadow"), None

ANALYSIS = PhotoSearch(key="cracks", title="Cracks", asset_kinds=(), labels=(Label("crack", "Crack"),), run=run)
"""
SOUND = """
import shapely
from underfoot.analyses.definition import PhotoSearch
from underfoot.pipeline.photos.scanning import Scan

def run(photo):
    return Scan((), shapely.geometry.mapping(shapely.box(0, 0, photo.image.width, photo.image.height))), None

ANALYSIS = PhotoSearch(key="whole", title="Whole photos", asset_kinds=(), labels=(), run=run)
"""


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extended")
    shutil.copytree(ROOT / "underfoot", folder / "underfoot", copy_function=os.symlink)
    plates, peaks, _ = blocks("docs/extending.md", "python")
    registry = folder / "underfoot/analyses/registry.py"
    text = registry.read_text()
    for name, module in {"plates": plates, "peaks": peaks, "starts": STARTS, "cracks": CRACKS, "whole": SOUND}.items():
        registry.with_name(f"{name}.py").write_text(module)
        text = text.replace("MODULES = (\n", f'MODULES = (\n    "{name}",\n')
    registry.unlink()
    registry.write_text(text)
    with serving(folder, PYTHONPATH=str(folder), PYTHONSAFEPATH="1") as server:
        yield server


def upload(server, paths, detectors):
    project = server.api("post", "projects/", json={"name": "Works"}).json()["id"]
    asset = {"project": project, "name": "North arm", "kind": "road", "geometry": ROAD}
    asset = server.api("post", "assets/", json=asset).json()["id"]
    files = [("files", (path.name, path.read_bytes())) for path in paths]
    survey = server.api("post", "surveys/", data={"asset": asset, "detectors": detectors}, files=files).json()["id"]
    assert server.wait(f"surveys/{survey}/")["status"] == "done"
    return asset, survey


def listed(server, path):
    answer = server.api("get", path).json()
    return (
        [{"id": one["id"]} | one["properties"] for one in answer["features"]]
        if "features" in answer
        else answer["results"]
    )


def results(server, survey):
    until(lambda: all(one["status"] in ("done", "failed") for one in listed(server, f"results/?survey={survey}")))
    return [one for one in listed(server, f"results/?survey={survey}") if one["analysis"] in ("peaks", "starts")]


def test_a_search_a_profile_and_a_raster_of_lines(extended, tmp_path):
    signal = np.random.default_rng(0).normal(0, 0.05, (1001, 128))
    signal[200:221, 40:44] = 1
    write_dzt(tmp_path / "a.dzt", [signal], Setup(0.25, 0.1, 400))
    write_dzt(tmp_path / "b.dzt", [signal[::-1] * (np.abs(signal[::-1]) < 1)], Setup(0.25, 0.1, 400))
    asset, survey = upload(extended, sorted(tmp_path.glob("*.dzt")), "plates")
    assert [one["analysis"] for one in results(extended, survey)] == ["peaks", "peaks"]  # No line has a position yet.

    extended.api("post", f"surveys/{survey}/setup/", json={"setup": ENTERED})
    for start_m in (0, 100):
        extended.api("post", f"surveys/{survey}/positioning/", json={"positioning": starting_at(start_m)})
        by_analysis = {one["analysis"]: one for one in reversed(results(extended, survey))}
        profile, raster = by_analysis["peaks"], by_analysis["starts"]
        assert np.argmax(profile["profile"]["values"]["peak"]) == 200
        assert extended.api("get", f"results/{raster['id']}/file/").text == str(start_m)
        covered = [cover["intervals_m"] for cover in raster["assessed_cover"].values()]
        assert covered == [[pytest.approx([start_m, start_m + 100], abs=0.01)], []]
        assert [gap["reason"] for gap in raster["not_assessed"]] == ["it is odd"]
    assert len(list(extended.data.rglob("*starts.tif"))) == 1

    (plate,) = listed(extended, f"defects/?asset={asset}")
    assert (plate["label"], plate["rating"]) == ("plate", "verify")
    assert (plate["chainage_m"], plate["length_m"], plate["depth_m"]) == pytest.approx((121, 2, 0.5), abs=0.01)
    extended.api("post", f"defects/{plate['id']}/reviews/", json={"verdict": "confirmed"})
    segments = extended.api("get", f"assets/{asset}/segments/").json()
    assert [one["rating"] for one in segments[:2]] == ["not_assessed", "plan"]
    report = extended.api("post", "reports/", json={"asset": asset, "format": "pdf"}).json()["id"]
    assert extended.wait(f"reports/{report}/")["status"] == "done"
    pages = PdfReader(BytesIO(extended.api("get", f"reports/{report}/file/").content)).pages
    text = " ".join(" ".join(page.extract_text() for page in pages).split())
    assert all(words in text for words in ("Steel plate", "Lift it before milling", "any clipped echo", "not tested"))

    extended.api("delete", f"surveys/{survey}/?confirm=true")
    assert not list(extended.data.rglob("*starts.tif"))


def test_a_photo_counts_as_searched_only_where_every_search_covered_it(extended, tmp_path):
    asset, survey = upload(extended, [drone_jpeg(tmp_path / "a.jpg")], "cracks,whole")
    assert [one["label"] for one in listed(extended, f"defects/?asset={asset}")] == ["crack"]
    assert listed(extended, f"photos/?survey={survey}")[0]["not_assessed"] == "its right half is in shadow"
    extended.api("post", f"surveys/{survey}/rerun/", json={"detectors": ["whole"]})
    extended.wait(f"surveys/{survey}/")
    assert not listed(extended, f"defects/?asset={asset}")
    assert listed(extended, f"photos/?survey={survey}")[0]["not_assessed"] == ""
