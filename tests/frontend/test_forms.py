"""What is typed into a page has the effect that the page promises."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from tests.inspections.reports.scenery import yard
from tests.scenes import point, starting_at
from underfoot.inspections import assets


def chainages(asset):
    return [round(defect.chainage_m, 1) for defect in asset.defects.current()]


def test_every_kind_of_positioning_moves_the_findings(send, planted, road):
    survey = planted(road, [point(100)])
    line = survey.lines.get()

    assert not send("line", line, "position", kind="chainage", start="K0+200", direction="down", offset_m=-2)
    assert (chainages(road), road.defects.get().offset_m) == ([190], -2)
    assert not send("line", line, "position", kind="tie_points", typed="Trace;Chainage\n0;K0+050\n1000;K0+250")
    assert chainages(road) == [70]
    track = SimpleUploadedFile("track.csv", b"trace,lon,lat\n0,5,52.0008987\n1000,5,52.0017974\n")
    assert not send("survey", survey, "position", kind="track", file=track)
    assert chainages(road) == [110]
    assert not send("line", line, "position", antenna_forward_m=2)  # with the track that is already there
    assert chainages(road) == [112]
    assert "no GPS fixes" in send("line", line, "position", kind="gps")
    assert "never occurs" in send("line", line, "position", kind="chainage", start="K7+000")
    assert chainages(road) == [112]
    assert not send("line", line, "position", kind="none")
    assert road.defects.get().geometry is None


def test_a_grid_in_two_directions_is_set_a_run_of_lines_at_a_time(send, planted, project):
    site = assets.create_asset(project, "Slab", "site", grid={"size_m": [10, 10]})
    survey = planted(site, {f"L{n}.dzt": [point(20)] for n in (1, 2, 9, 10)}, traces=101)

    assert not send(
        "survey",
        survey,
        "position",
        kind="grid_layout",
        along="x",
        spacing_m=1,
        length_m=10,
        zigzag="on",
        first=0,
        last=1,
    )
    assert not send(
        "survey", survey, "position", kind="grid_layout", along="y", spacing_m=3, zigzag="", first=2, last=3
    )
    placed = {defect.best_finding.line.name: (defect.x_m, defect.y_m) for defect in site.defects.all()}
    assert placed == {"L1.dzt": (2, 0), "L2.dzt": (8, 1), "L9.dzt": (0, 2), "L10.dzt": (3, 2)}


def test_cross_lines_start_from_the_same_corner_and_the_form_remembers_them(send, planted, project, signed_in):
    site = assets.create_asset(project, "Slab", "site", grid={"size_m": [10, 4]})
    layout = {"kind": "grid_layout", "along": "x", "y_m": 4, "spacing_m": -2, "length_m": 10, "zigzag": True}
    survey = planted(site, {f"L{n}.dzt": [point(10)] for n in range(5)}, traces=101, positioning=layout)
    assert [line.name for line in survey.lines.all() if "outside the site" in str(line.warnings)] == [
        "L3.dzt",
        "L4.dzt",
    ]
    page = signed_in.get(reverse("survey", args=[survey.pk]))
    assert layout.items() <= page.context["forms"]["position"].initial.items()
    assert "From x 10.00, y 2.00 towards -x" in page.text

    assert not send("survey", survey, "position", first=0, turn_after=3, cross_spacing_m=5)
    placed = {defect.best_finding.line.name: (defect.x_m, defect.y_m) for defect in site.defects.all()}
    assert placed == {"L0.dzt": (1, 4), "L1.dzt": (9, 2), "L2.dzt": (1, 0), "L3.dzt": (0, 3), "L4.dzt": (5, 1)}


def test_an_override_can_be_entered_and_taken_back(send, planted, road):
    line = planted(road, [point(100)], positioning=starting_at(0)).lines.get()

    assert not send("line", line, "setup", trace_spacing_m=0.2)
    assert (chainages(road), line.sources["trace_spacing_m"]) == ([20], "entered")
    assert "less than or equal to 0.3" in send("line", line, "setup", velocity_m_per_ns=100)
    assert not send("line", line, "setup", trace_spacing_m="")
    assert (chainages(road), line.sources["trace_spacing_m"], line.sources["velocity_m_per_ns"]) == (
        [10],
        "read",
        "entered",
    )


def test_a_project_in_feet_is_read_and_typed_in_feet(send, signed_in, planted, road):
    line = planted(road, [point(100, depth_m=0.6096)], positioning=starting_at(0)).lines.get()
    assert not send("settings", road, "general", minimum_cover_m=0.1)
    assert not send("members", road.project, "change", units="ft")

    assert not send("settings", road, "general", name="Renamed")
    assert road.minimum_cover_m == 0.1  # which was shown rounded, and left alone
    assert not send("settings", road, "general", minimum_cover_m=30)  # inches
    assert road.minimum_cover_m == 0.762
    assert "less than or equal to 0.9843" in send("line", line, "setup", velocity_m_per_ns=2)
    assert "2.00 ft" in signed_in.get(reverse("finding", args=[road.defects.get().pk])).text
    pages = dict.fromkeys(["asset", "segments", "findings", "gaps", "settings", "upload", "geometry"], road)
    for page, record in (pages | {"line": line, "survey": line.survey, "finding": road.defects.get()}).items():
        text = signed_in.get(reverse(page, args=[record.pk])).text
        assert not re.findall(r".{20}(?:\d m\b|\(m[)/])", text), page


def test_a_known_depth_calibrates_until_it_is_removed(send, planted, road):
    line = planted(road, [point(100, depth_m=0.5)]).lines.get()
    defect = road.defects.get()

    assert not send("finding", defect, "calibrate", depth_m=0.6)
    assert (defect.depth_m, defect.velocity_source) == (pytest.approx(0.6, abs=0.01), "calibrated")
    assert not send("line", line, "forget", trace=100)
    assert road.defects.get().velocity_source == "entered"
    assert not send("line", line, "depth", trace=100, depth_m=0.4)
    assert road.defects.get().depth_m == pytest.approx(0.4, abs=0.01)


def test_changing_the_notation_relabels_and_moves_nothing(send, road):
    assert not send("settings", road, "chainage", start="K1+609.344", equations="K1+700 = K1+690")
    assert not send("settings", road, "chainage", notation="miles_chains")

    assert road.chainage["start_m"] == 1609.344
    assert road.chainage["equations"] == [{"back_m": 1700, "ahead_m": 1690}]
    assert road.segments.first().name.startswith("1m 00ch")
    assert "not an equation" in send("settings", road, "chainage", equations="1m 10ch")


def test_tables_can_be_typed_and_removed(send, planted, road):
    planted(road, [point(100)], positioning=starting_at(0))

    assert not send("settings", road, "structures", typed="name\tfrom\tto\nMill bridge\tK0+005\tK0+015")
    assert road.defects.get().structure.name == "Mill bridge"
    assert not send("settings", road, "segments", typed="name,from,to\nRamp,0,40")
    assert not send("settings", road, "general", name="Renamed", minimum_cover_m=0.8)
    assert [(one.name, one.rating) for one in road.segments.all()] == [("Ramp", "verify")]
    assert not send("settings", road, "markers", typed="chainage,distance\nK0+000,0\nK0+360,350")
    assert road.chainage["markers"]
    assert send("settings", road, "markers") == "Choose a file, or type the table."
    for what in ("structures", "segments", "markers"):
        assert not send("settings", road, "clear", what=what)
    assert (road.structures.count(), road.segments.count(), road.chainage["markers"]) == (0, 4, [])


def test_a_design_keeps_its_drawing_and_a_grid_can_be_tied_to_the_map(send, planted, project):
    site = yard(planted, project)
    lines = "".join(f"0\nLINE\n8\nEARTH\n10\n{x}\n20\n0\n11\n{x}\n21\n8\n" for x in (2, 4, 6, 10))
    drawing = SimpleUploadedFile("grid.dxf", f"0\nSECTION\n2\nENTITIES\n{lines}0\nENDSEC\n0\nEOF\n".encode())

    assert not send("settings", site, "drawing", file=drawing)
    assert not send("settings", site, "design", depth_m=0.3)
    assert [span.kind for span in site.surveys.get().spans.all()] == ["not_detected"]
    assert "both" in send("settings", site, "grid", lat=52)
    assert not send("settings", site, "grid", lat=52, lon=5)
    assert site.defects.first().geometry.coords == pytest.approx((5, 52), abs=1e-3)


def test_an_asset_takes_the_track_of_its_own_survey(send, project, planted, tmp_path):
    asset = assets.create_asset(project, "Unmapped", "road")
    (track := tmp_path / "track.csv").write_text("trace,lon,lat\n0,5,52\n1000,5,52.0008987\n")
    survey = planted(asset, [point(100)], track=track)

    assert not send("geometry", asset, "shape", source="survey", survey=survey.pk)
    assert chainages(asset) == [10]
    assert "three points" in send("new-asset", project, "asset", name="x", kind="site", points="52 5\n52 5.1")
    assert "not a latitude" in send("new-asset", project, "asset", name="x", kind="road", notation="km", points="north")


def test_an_upload_is_checked_before_its_files_are_sent(send, signed_in, road):
    assert "never occurs" in send("upload", road, "upload", kind="chainage", start="K9+000")
    assert send("upload", road, "upload", kind="track", paths='["a.dzt"]') == "Choose the track file."
    assert not road.surveys.exists()

    assert not send("upload", road, "upload", kind="chainage", start="K0+010", antenna_mhz=900)
    survey = road.surveys.get()
    assert (survey.status, survey.entered, survey.positioning["start_m"]) == ("draft", {"antenna_mhz": 900}, 10)
    signed_in.post(reverse("draft", args=[survey.pk]), {"action": "discard"})
    assert not road.surveys.exists()
