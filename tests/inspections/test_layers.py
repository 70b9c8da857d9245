import csv
import io
from datetime import date

import numpy as np
import pyogrio
import pytest
from django.urls import reverse

from tests import layered
from tests.inspections.reports.scenery import pdf_pages
from tests.scenes import starting_at
from tests.stack import ROAD
from underfoot.errors import InputError
from underfoot.inspections import assets
from underfoot.inspections.intake.uploads import create_survey
from underfoot.inspections.maps.layers import strip_of
from underfoot.inspections.models import Segment
from underfoot.inspections.presentation import figures, samples
from underfoot.inspections.presentation import layers as shown
from underfoot.inspections.rating import ratings
from underfoot.inspections.rating.rule_sets import set_rules
from underfoot.inspections.reports.reporting import request_report
from underfoot.inspections.reviewing import layers
from underfoot.inspections.surveying import corrections, surveys
from underfoot.inspections.surveying.deletion_preview import preview_deletion
from underfoot.radar.signal import measure_signal

CLEAN, HORN = "clean_ballast_m", {"antenna_height_m": 0.35, "antenna_separation_m": 0.12}


@pytest.fixture
def upload(planted, work, manager, tmp_path):
    def run(asset, paths, kind="bed", setup=HORN, **options):
        line = layered.line(kind)[0].radargram()
        planted.scene, planted.signal = {}, measure_signal(line, line.setup)
        survey = create_survey(asset, manager, paths, setup=setup, positioning=starting_at(0), **options)
        work()
        assert not survey.results.exclude(status="done")
        survey.refresh_from_db()
        return survey

    return run


@pytest.fixture
def railway(project):
    return assets.create_asset(project, "Up line", "railway", ROAD)


@pytest.fixture
def survey(railway, upload, tmp_path):
    return upload(railway, [layered.write(tmp_path / "up.dzt", layered.line("bed")[0])], surveyed_on=date(2026, 1, 1))


def figure(asset, measure=CLEAN):
    return next((row for row in figures.rows_of(asset, asset.segments.all()) if row.figure.measure == measure), None)


def issued(asset, manager, work, format, **options):
    report = request_report(asset, manager, format, **options)
    work()
    report.refresh_from_db()
    assert not report.error
    return report.path


def test_figures_follow_the_line_the_segments_and_the_structures(railway, survey):
    truth, first = layered.line("bed")[1][0], figure(railway).figure
    assert (first.median, first.worst_tenth) == pytest.approx(np.percentile(truth, [50, 10]), rel=0.08)
    assert (first.source, first.segment.start_m) == ("assumed", 0) and first.measured > 0.95
    corrections.set_positioning(survey, starting_at(200))
    assert (figure(railway).figure.segment.start_m, figure(railway).figure.median) == (200, first.median)
    assets.set_structures(railway, [{"name": "Bridge", "start_m": 220, "end_m": 248}])
    assert figure(railway).figure.measured == pytest.approx(0.7, abs=0.03)
    assets.change_asset(railway, segment_size_m=50)
    assert figure(railway).figure.measured == pytest.approx(0.4, abs=0.05)
    surveys.delete_survey(survey)
    assert figure(railway) is None


def test_a_report_in_chinese_gives_the_limits_of_layers_in_chinese(railway, survey, manager, work):
    text = " ".join(pdf_pages(issued(railway, manager, work, "pdf", language="zh-hans").read_bytes()))
    assert "空缺只表示界面未显现" in text and "A gap means" not in text


def test_a_report_charts_the_centre_and_both_shoulders_on_one_page(railway, upload, manager, work, tmp_path):
    offsets_m = {"left.dzt": -1.4, "centre.dzt": 0, "right.dzt": 1.4}
    survey = upload(railway, [layered.write(tmp_path / name, layered.line("bed")[0]) for name in offsets_m])
    for line in survey.lines.all():
        corrections.set_positioning(survey, starting_at(0, offset_m=offsets_m[line.name]), [line])
    pages = pdf_pages(issued(railway, manager, work, "pdf").read_bytes())
    (chart,) = (page for page in pages if page.count("Moisture (relative)") == 3)
    assert "Channel 0, left" in chart and "Channel 0, right" in chart


def test_a_correction_fires_a_rule_outlives_a_rerun_and_can_be_undone(railway, survey, manager, work):
    line, before = survey.lines.get(), figure(railway).figure.median
    drawn = layers.correct(line, manager, CLEAN, "drawn", [[0, 62], [600, 62]])
    surveys.rerun(survey)
    work()
    segment, row = railway.segments.first(), figure(railway)
    assert (row.figure.corrected, row.share_beyond) == pytest.approx((0.6, 0.6), abs=0.05)
    assert (segment.rating, segment.rule.split(" for ")[0]) == ("plan", "Clean ballast under 0.2 m")
    layers.take_back(drawn)
    assert figure(railway).figure.median == before and railway.segments.first().rating != "plan"
    layers.correct(line, manager, CLEAN, "erased", [[0, 0], [500, 0]])
    assert figure(railway).figure.measured == pytest.approx(0.5, abs=0.03)
    with pytest.raises(InputError, match="on the radargram"):
        layers.correct(line, manager, CLEAN, "drawn", [[0, 62], [5000, 62]])


def test_layers_never_hide_that_a_segment_was_not_assessed(railway, survey, manager):
    def rated():
        ratings.rate(railway)
        return railway.segments.first()

    railway = layers.set_design_thickness(railway, {CLEAN: 0.9})
    assert rated().rating == "monitor"
    railway.segments.update(coverage=0)
    assert (rated().rating, rated().due_on) == ("not_assessed", None)
    layers.correct(survey.lines.get(), manager, CLEAN, "drawn", [[0, 62], [600, 62]])
    assert rated().rating == "plan"
    assert rated().rule.endswith("Not assessed for defects: surveyed, but the data could not be assessed")


def test_deleting_a_survey_warns_of_its_corrections(survey, manager):
    assert not preview_deletion(survey).has_human_work
    layers.correct(survey.lines.get(), manager, CLEAN, "erased", [[0, 0], [500, 0]])
    assert (loss := preview_deletion(survey)).has_human_work and "1 correction to its layers" in loss.summary


def test_retracking_finds_the_echo_near_a_rough_course(railway, survey, manager, client):
    client.force_login(manager)
    line = survey.lines.get()
    seen = client.get(reverse("api:interface-detail", args=[line.pk]), {"first": 100, "last": 200}).json()
    samples = seen["interfaces"][1]["samples"]
    rough = [[seen["traces"][at], samples[at] + 5] for at in (0, 25, -1)]
    made = layers.correct(line, manager, "ballast_bottom_m", "retracked", rough)
    assert np.nanmedian(np.abs(np.array(made.points, float)[:, 1] - samples)) < 1
    with pytest.raises(InputError, match="No echo"):
        layers.correct(line, manager, "ballast_bottom_m", "retracked", [[100, 185], [200, 185]])


def test_cores_calibrate_every_survey_and_show_their_residuals(railway, survey, upload, manager, tmp_path):
    truth, before, table = layered.line("bed")[1], figure(railway).figure.median, tmp_path / "pits.csv"
    rows = [f"P{at};K0+0{at};2026-01-02;{1100 * truth[0, 10 * at]:.0f};" for at in (30, 50)]
    table.write_text("Trial pits\n\nPit;Chainage;Date;Clean ballast (mm);Ballast bottom (mm)\n" + "\n".join(rows))
    for _ in range(2):
        layers.import_cores(railway, manager, table)
    wrong = layers.add_core(railway, manager, "K0+040", depths_m={CLEAN: 2.5})
    first, unused, second = shown.residuals(railway)
    assert first.uncalibrated_m < -0.04 and abs(first.held_out_m) < 0.02 and abs(second.calibrated_m) < 0.01
    assert (unused.core, unused.use.code) == (wrong, "core_implausible")
    between = strip_of(railway, 20, 55)["lanes"][0]["mean"][CLEAN]
    assert np.mean(between) == pytest.approx(1.1 * truth[0, 200:550].mean(), rel=0.02)
    assert figure(railway).figure.median > 1.1 * before
    later = upload(railway, [tmp_path / "up.dzt"], surveyed_on=date(2026, 6, 1))
    assert (figure(railway).figure.survey, figure(railway).figure.source) == (later, "calibrated")
    (lane,) = strip_of(railway, survey=later.pk, earlier=survey.pk)["lanes"]
    assert set(lane["change"][CLEAN]) == {0, None}
    for core in railway.cores.all():
        layers.delete_core(core)
    assert (figure(railway).figure.median, figure(railway).figure.source) == (before, "assumed")
    table.write_text("name,chainage,clean ballast\nP1,K0+010,350")
    with pytest.raises(InputError, match=r"row 2.*Check its unit"):
        layers.import_cores(railway, manager, table)


def test_samples_calibrate_an_index_and_show_their_residuals(railway, survey, upload, manager, work, tmp_path):
    clean_m, bottom_m = layered.line("bed")[1]
    fouled, table = 1 - clean_m / bottom_m, tmp_path / "pits.csv"
    places_m = (np.argsort(fouled[50:950:10])[[0, 55, 70, 89]] + 5).tolist()

    def enter(places_m, slope, day="2026-01-03"):
        rows = [f"P{at},K0+{at:03},{day},{20 + slope * fouled[10 * at]:.1f}%,4" for at in places_m]
        table.write_text("pit,chainage,date,fouling (%),water content\n" + "\n".join(rows))
        layers.import_cores(railway, manager, table)
        return [one for one in samples.residuals(railway) if one.kind.key == "fouling_percent"]

    assert {one.use.code for one in enter(places_m[:2], 40)} == {"sample_too_few"}
    assert {one.use.code for one in enter(places_m, -20)} == {"sample_unsound"}
    assert figure(railway, "fouling_index").title == "Fouling (relative)"
    assert all(one.use.code == "sample_used" and abs(one.held_out) < 4 for one in enter(places_m, 40, "2026-03-01"))
    assert {one.use.code for one in samples.residuals(railway)} == {"sample_used", "sample_stale"}
    row = figure(railway, "fouling_index")
    assert row.title == "Fouling (calibrated on samples)" and figure(railway, "moisture_index").fit is None
    assert row.worst_tenth_percent == pytest.approx(20 + 40 * np.percentile(fouled, 90), abs=2)
    steps = csv.DictReader(io.StringIO(issued(railway, manager, work, "layers_csv").read_text("utf-8-sig")))
    assert max(float(one["fouling_percent"] or 0) for one in steps) == pytest.approx(20 + 40 * fouled.max(), abs=3)
    with pytest.raises(InputError, match="from 0 to 100%"):
        layers.add_core(railway, manager, "K0+040", samples={"fouling_percent": 120})
    surveys.delete_survey(survey)
    assert {one.use.code for one in samples.residuals(railway)} == {"sample_untracked"}


def test_a_plate_in_the_upload_a_design_and_the_exports(road, upload, manager, work, tmp_path):
    survey = upload(road, layered.write_pavement(tmp_path), "pavement", setup={})
    truth, row = layered.line("pavement")[1][0], figure(road, "asphalt_m")
    assert [line.name for line in survey.lines.all()] == ["lane.dzt"]
    assert row.figure.source == "plate" and row.figure.median == pytest.approx(np.median(truth), rel=0.02)
    layers.set_design_thickness(road, {"asphalt_m": 0.4})
    assert road.segments.first().rating == "plan"
    rule = {"labels": [], "rating": "monitor", "action": "Look", "due_days": 9, "measure": "asphalt_m", "limit": 0.3}
    set_rules(road.project, "road", manager, [rule])
    assert road.segments.first().rule == "Asphalt or slab under 0.3 m anywhere in the segment"
    with pytest.raises(InputError, match="either a limit"):
        set_rules(road.project, "road", manager, [rule | {"design_share": 0.9}])

    layers.add_core(road, manager, "K0+300", depths_m={"asphalt_m": 0.2})
    steps = list(
        csv.DictReader(io.StringIO(issued(road, manager, work, "layers_csv", step_m=10).read_text("utf-8-sig")))
    )
    assert [float(one["chainage_m"]) for one in steps[:2]] == [5, 15]
    assert float(steps[1]["asphalt_m"]) == pytest.approx(truth[80:160].mean(), rel=0.03)
    assert "asphalt_m,Channel 0" in issued(road, manager, work, "figures_csv").read_text()
    package = tmp_path / "map.gpkg"
    package.write_bytes(issued(road, manager, work, "gpkg").read_bytes())
    assert {"layers", "cores", "segment_figures"} <= set(pyogrio.list_layers(package)[:, 0])
    for format in ("dxf", "kml", "geojson"):
        issued(road, manager, work, format)


def test_segments_too_narrow_to_point_at_are_joined_in_the_strip_chart(railway, manager, client):
    client.force_login(manager)
    railway.segments.all().delete()
    Segment.objects.bulk_create(
        Segment(asset=railway, along_from_m=n / 4, along_to_m=(n + 1) / 4, rating="plan" if n == 400 else "no_finding")
        for n in range(1400)
    )
    marks = client.get(reverse("api:map-strip", args=[railway.pk])).json()["lanes"][0]["marks"]
    assert len(marks) <= 3
    assert [(one["from_m"], one["to_m"]) for one in marks if one["style"] == "segment plan"] == [(100, 100.25)]
