"""Runs along y, crossed by 14 lines along x that are 1 m apart.

y  |    |    |
   |         |      The middle one is not seen from y = 5 to 8, so it is found as two.
   |    |    |
   2    6    10  x
"""

import io
import json
from datetime import date

import ezdxf
import pyogrio
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image
from pypdf import PdfReader

from tests.inspections.reports.scenery import issued, pdf_pages
from tests.scenes import point, starting_at
from underfoot.errors import InputError
from underfoot.inspections import assets, file_inventory, storage
from underfoot.inspections.intake.uploads import create_survey
from underfoot.inspections.models.audit import AuditEntry
from underfoot.inspections.presentation import run_rows
from underfoot.inspections.presentation.sign_off_state import holds, sign_off_text
from underfoot.inspections.reviewing import reviews, sign_offs, utility_runs
from underfoot.inspections.surveying import corrections, surveys

approx = pytest.approx
LAYOUT = {"kind": "grid_layout", "along": "x", "spacing_m": 1}


def scene(shift=0):
    def picks(row):
        depths_m = {20: 0.4, 100: 0.8} | ({} if 5 <= row <= 8 else {60: 0.6})
        return [point(trace + shift, depth_m=depth_m) for trace, depth_m in depths_m.items()]

    return {f"line{row}.dzt": picks(row) for row in range(14)}


@pytest.fixture
def site(project):
    return assets.create_asset(project, "Yard", "site", grid={"size_m": [12, 13]})


@pytest.fixture
def survey(site, planted):
    return planted(site, scene(), traces=121, positioning=LAYOUT, surveyed_on=date(2025, 1, 1))


@pytest.fixture
def edited(site, survey, manager):
    west, south, north, east = site.utility_runs.all()
    utility_runs.change(west, manager, type="gas", owner="=Gasco", quality_level="QL-B", note="Yellow PE")
    utility_runs.change(north, manager, type="water")
    utility_runs.join(south, north, manager)
    utility_runs.delete(east, manager)
    utility_runs.draw(site, manager, [[0, 6.5], [12, 6.5]], "grid", type="power", entered_depth_m=0.45)
    utility_runs.confirm_unreviewed(site, manager)
    sign_offs.sign_off(site, manager, "A. Locator")


def plan(site):
    return [
        (run.reference, run.type, round(run.plan[0][0], 1), round(run.length_m), round(run.depth_m or 0, 2))
        for run in site.utility_runs.on_plan()
    ]


def is_signed(site):
    return holds(site.sign_offs.last())


EDITED = [("U1", "gas", 2, 13, 0.4), ("U2", "water", 6, 13, 0.6), ("U5", "power", 0, 12, 0.45)]


def test_what_was_entered_outlasts_a_cancel_a_rerun_a_correction_and_a_later_survey(
    site, survey, edited, planted, work
):
    assert plan(site) == EDITED
    surveys.cancel(surveys.rerun(survey))
    assert (plan(site), is_signed(site)) == (EDITED, True)
    surveys.rerun(survey)
    work()
    assert (plan(site), is_signed(site)) == (EDITED, True)

    corrections.set_positioning(survey, LAYOUT | {"x_m": 1})
    assert [run[:3] for run in plan(site)] == [("U1", "gas", 3), ("U2", "water", 7), ("U5", "power", 0)]
    assert "has changed since" in sign_off_text(site)
    corrections.set_positioning(survey, LAYOUT)

    later = planted(site, scene(shift=1), traces=121, positioning=LAYOUT, surveyed_on=date(2026, 1, 1))
    assert [run[:4] for run in plan(site)] == [("U1", "gas", 2.1, 13), ("U2", "water", 6.1, 13), EDITED[2][:4]]
    for one in (later, survey):
        surveys.delete_survey(one)
        assert plan(site) == EDITED
    assert {row.basis for row in run_rows.on_plan(site)} == {"No longer detected; as last seen", "Drawn"}


def test_a_deleted_run_hides_no_other_pipe_beside_it_or_under_it(site, survey, edited, planted):
    lines = {f"other{row}.dzt": [point(100, depth_m=0.3), point(112, depth_m=0.8)] for row in range(14)}
    planted(site, lines, traces=121, positioning=LAYOUT, surveyed_on=date(2026, 1, 1))
    assert plan(site)[3:] == [("U6", "unknown", 10, 13, 0.3), ("U7", "unknown", 11.2, 13, 0.8)]


def test_a_reshaped_run_stays_where_it_was_drawn_and_its_moved_picks_show_again(site, survey, manager):
    run = site.utility_runs.first()
    assert utility_runs.corners(run) == [approx([2, 0]), approx([2, 13])]
    utility_runs.change(run, manager, points=[[2, 0], [2, 4], [4, 4]], frame="grid")
    assert (len(run.finding_ids), run.length_m, run.depth_m, len(plan(site))) == (5, approx(6), approx(0.4), 4)
    corrections.set_positioning(survey, LAYOUT | {"x_m": -1})
    run.refresh_from_db()
    assert (run.plan[0], run.is_detected, plan(site)[-1]) == ([2, 0, None], False, ("U5", "unknown", 1, 13, 0.4))


def test_a_verdict_reaches_the_picks_and_can_be_taken_back(site, survey, manager):
    run, before = site.utility_runs.first(), plan(site)
    utility_runs.review(run, manager, "rejected")
    assert (plan(site), site.defects.filter(state="rejected").count()) == (before[1:], 14)
    utility_runs.review(run, manager, "unreviewed")
    assert (plan(site), site.defects.exclude(state="unreviewed").count()) == (before, 0)
    with pytest.raises(reviews.Conflict):
        utility_runs.review(run, manager, "confirmed", version=0)
    with pytest.raises(InputError, match="Not yet reviewed: 4"):
        sign_offs.sign_off(site, manager, "A. Locator")


def test_a_join_and_a_deletion_can_be_undone_and_a_join_loses_no_type(site, edited, manager):
    west, south, north, east, _ = site.utility_runs.all()
    with pytest.raises(InputError, match="differ in type"):
        utility_runs.join(west, south, manager)
    for run in (north, east):
        utility_runs.restore(run, manager)
    assert [(run[0], run[3]) for run in plan(site)] == [("U1", 13), ("U2", 4), ("U3", 4), ("U4", 13), ("U5", 12)]
    done = set(AuditEntry.objects.filter(action__startswith="run.").values_list("action", flat=True))
    assert len(done) == 7


def test_the_api_draws_on_the_globe_and_a_taped_site_takes_it_along(project, client, manager):
    site = assets.create_asset(project, "Tied", "site", grid={"size_m": [9, 9], "origin": {"lon": 5, "lat": 52}})
    client.force_login(manager)

    def send(method, path, **body):
        return getattr(client, method)(f"/api/v1/utility-runs/{path}", body, "application/json")

    drawn = send("post", "", asset=site.pk, frame="globe", points=[[5, 52], [5, 52.00005]], type="sewer").json()
    assert (drawn["properties"]["length_m"], drawn["properties"]["depth_m"]) == (approx(5.56, abs=0.01), None)
    assert send("patch", f"{drawn['id']}/", owner="City", version=0).status_code == 409
    assert "two points" in send("patch", f"{drawn['id']}/", frame="grid", points=[[1, 1], [1, 1]]).json()["detail"]
    assets.change_asset(site, grid={"size_m": [9, 9], "origin": {"lon": 6, "lat": 52}})
    assert send("get", f"{drawn['id']}/").json()["geometry"]["coordinates"][0] == approx([6, 52])
    assert send("delete", f"{drawn['id']}/").status_code == 204
    assert [client.get(f"/api/v1/utility-runs/?{query}").json()["count"] for query in ("", "removed=true")] == [0, 1]


def test_each_type_has_its_layer_with_its_colour_and_depths(site, edited, manager, work, tmp_path):
    drawing = ezdxf.readfile(issued(site, manager, work, "dxf").path)
    (gas,) = drawing.modelspace().query('POLYLINE[layer=="RUN_GAS"]')
    assert tuple(next(iter(gas.points()))) == approx((2, 0, -0.4))
    assert [drawing.layers.get(name).rgb for name in ("RUN_GAS", "RUN_POWER")] == [(242, 196, 0), (227, 27, 35)]
    assert drawing.layers.get("LINKED").is_off() and "RUN_UNKNOWN" not in drawing.layers
    texts = [text.dxf.text for text in drawing.modelspace().query("TEXT")]
    assert "U1 gas, 0.40 m deep, QL-B, =Gasco" in texts and any("Signed off by A. Locator" in one for one in texts)

    utility_runs.draw(site, manager, [[0, 1], [3, 1]], "grid", type="power")
    (path := tmp_path / "map.gpkg").write_bytes(issued(site, manager, work, "gpkg").path.read_bytes())
    assert dict(pyogrio.list_layers(path).tolist())["runs_water"] == "LineString Z"
    power = pyogrio.read_dataframe(path, layer="runs_power")
    assert [line.coords[0] for line in power.geometry] == [(0, 6.5, -0.45), (0, 1)]
    styles = pyogrio.read_dataframe(path, layer="layer_styles").set_index("f_table_name")
    assert "#0a64e6" in styles.styleQML["runs_water"]


def test_a_sites_report_goes_by_run_and_leaves_nothing_out(site, planted, manager, work):
    lines = scene()
    lines["line1.dzt"] += [point(40, depth_m=0.2), point(80, depth_m=1.2), point(115, depth_m=0.9, score=0.4)]
    planted(site, lines, traces=121, positioning=LAYOUT)
    assets.change_asset(site, minimum_cover_m=0.5)
    utility_runs.delete(site.utility_runs.last(), manager)
    first, *rest = pdf_pages(issued(site, manager, work, "pdf").path.read_bytes())
    for words in ("Survey report", "1:125 on A4", "Depth reached", "Not signed off", "3 runs not yet", "Checked by"):
        assert words in first
    text = " ".join(rest)
    assert "A rule rates 14 picks, on 1 run" in text and "U4 (Deleted)" in text
    on_sound_runs = site.defects.filter(x_m__range=(5.9, 6.1))
    assert [one.reference for one in site.defects.exclude(pk__in=on_sound_runs) if one.reference not in text] == []
    assert site.defects.filter(is_possible=True).count() == 1 and on_sound_runs[0].reference not in text


def picture(size, format="PNG"):
    Image.new("1" if format == "PNG" else "RGB", size).save(content := io.BytesIO(), format)
    return content.getvalue()


def test_a_report_carries_the_projects_letterhead(road, client, manager, work, django_capture_on_commit_callbacks):
    client.force_login(manager)
    address = f"/api/v1/projects/{road.project_id}/"

    def send(content):
        with django_capture_on_commit_callbacks(execute=True):
            return client.post(f"{address}logo/", {"file": SimpleUploadedFile("logo.png", content)}).json()

    for content, why in (
        (b"<svg/>", "not a PNG"),
        (picture((90, 90), "JPEG")[:-30], "damaged"),
        (picture((6000, 6000)), "megapixels"),
        (bytes(5_000_001), "5 MB"),
    ):
        assert why in send(content)["detail"]
    send(picture((30, 10)))
    (first,) = file_inventory.kept()
    send(picture((2000, 500), "JPEG"))
    assert not storage.backend.exists(first.name) and not file_inventory.verify().missing
    details = {"client": "#Acme *Ltd*", "job_number": "J-17", "has_signature_block": True}
    client.patch(address, details, "application/json")
    for format in ("pdf", "dig_list"):
        page = PdfReader(issued(road, manager, work, format).path).pages[0]
        assert "Client: #Acme *Ltd* · Job: J-17" in page.extract_text() and "Checked by" in page.extract_text()
        assert page.images[0].image.size == (900, 225)
    storage.remove(file_inventory.kept()[0].name)
    assert [one.owner for one in file_inventory.verify().missing] == [f"project {road.project_id}"]


def test_a_run_under_a_road_is_reshaped_and_exported_on_the_globe(road, planted, manager, work):
    survey = planted(road, {f"lane{lane}.dzt": [point(60)] for lane in range(4)}, traces=121)
    for lane, line in enumerate(survey.lines.all()):
        corrections.set_positioning(survey, starting_at(10, offset_m=lane / 2), [line])
    (run,) = road.utility_runs.on_plan()
    utility_runs.change(run, manager, type="water", points=utility_runs.corners(run), frame="globe")
    assert (len(run.finding_ids), run.plan[0][0], run.length_m) == approx((4, 16, 1.5), abs=0.01)
    features = json.loads(issued(road, manager, work, "geojson").path.read_bytes())["features"]
    (water,) = [one for one in features if one["properties"]["layer"] == "runs_water"]
    assert water["geometry"]["coordinates"][0][1] == approx(52 + 16 / 111_267, abs=1e-6)


def test_the_arlington_slab_takes_six_pages_at_most_before_and_after_a_rerun(real_data, project, manager, work):
    def report():
        pages = pdf_pages(issued(slab, manager, work, "pdf").path.read_bytes())
        listed = slab.defects.open() | slab.defects.filter(is_possible=True)
        assert len(pages) <= 6 and [one.reference for one in listed if one.reference not in " ".join(pages)] == []
        return pages

    slab = assets.create_asset(project, "Slab", "site", grid={"size_m": [1.83, 1.22]})
    files = sorted((real_data / "raw/gssi-fhwa-arlington").glob("*.DZT"))
    survey = create_survey(slab, manager, files, positioning=LAYOUT | {"spacing_m": 0.1016})
    work()
    assert "Not signed off" in report()[0]

    assets.change_asset(slab, minimum_cover_m=0.3)  # so that every pick is rated
    assert utility_runs.confirm_unreviewed(slab, manager, "bar")
    sign_offs.sign_off(slab, manager, "A. Locator")
    before = plan(slab)
    surveys.rerun(survey)
    work()
    assert plan(slab) == before and "Signed off by A. Locator" in report()[0]
