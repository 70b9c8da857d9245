import io
import re
from datetime import date
from io import BytesIO

import pikepdf
import pypdf
import pytest
from PIL import Image

from tests.inspections.reports.scenery import csv_rows, issued, pdf_pages, worn_road, yard
from tests.scenes import body, point, starting_at
from underfoot.detectors.detection import NotAssessed
from underfoot.inspections import assets
from underfoot.inspections.models import Project
from underfoot.inspections.presentation.scopes import WHOLE
from underfoot.inspections.rating import rule_sets
from underfoot.inspections.reports import blocks, sections, strips, typesetting
from underfoot.inspections.reports.typesetting import SheetPicture
from underfoot.inspections.reviewing import checks, reviews


def pages_of(asset, manager, work, **scope):
    return pdf_pages(issued(asset, manager, work, "pdf", **scope).path.read_bytes())


def test_it_says_what_to_do_what_is_unknown_and_how_it_knows(planted, road, manager, work):
    survey = worn_road(planted, road, manager)
    road.surveys.update(is_simulated=False)  # as if it had come from the field
    report = issued(road, manager, work, "pdf")
    first, *_ = pages = pdf_pages(report.path.read_bytes())
    text = " ".join(pages)

    for said in ("1 segment needs action now", "Close off and repair", "2 segments not assessed"):
        assert said in first
    assert "tested on simulation only" in first
    for segment in road.segments.all():
        assert f"{segment.name} {segment.get_rating_display()} {segment.rule[:20]}" in text
    for said in ("K0+098 to K0+103", "K0+220 to K0+240 on line.dzt", "Not surveyed K0+300 to K0+350", "Cored"):
        assert said in text
    source = survey.files.get()
    assert source.sha256 in text
    assert [one["sha256"] for one in report.manifest["inputs"]] == [source.sha256]
    assert all(model["sha256"] in text for model in report.manifest["models"])
    images = {
        image.data for page in pypdf.PdfReader(io.BytesIO(report.path.read_bytes())).pages for image in page.images
    }
    assert len(images) == 3  # all but the rejected one
    assert "Simulated" not in text


def test_a_sheet_tells_its_defects_history_and_what_was_found_on_site(planted, road, manager, work, tmp_path):
    for year, last_trace in ((2024, 210), (2025, 240)):
        found = [body(200, last_trace), body(280, 290), *([body(600, 610)] if year == 2024 else [])]
        planted(road, found, positioning=starting_at(0), surveyed_on=date(year, 5, 1), name=f"Spring {year}")
    grown, neighbour, gone = road.defects.current().order_by("along_from_m")
    Image.new("RGB", (64, 48), "brown").save(tmp_path / "hole.jpg")
    checks.record_check(grown, manager, "as_reported", depth_m=0.55, note="挖开 = dry", photo=tmp_path / "hole.jpg")
    rule = {"labels": ["void"], "rating": "act_now", "text": "Any void", "action": "Ring Zoë", "due_days": 2}
    rule_sets.set_rules(road.project, "road", manager, [rule], "After the flood")
    report = issued(road, manager, work, "pdf")
    first, *_ = pages = pdf_pages(report.path.read_bytes())
    text = " ".join(pages)

    assert (
        f"K0+020 to K0+029 Void (2) {grown.reference}, {neighbour.reference} Act now Void (note: Any void) Ring Zoë"
        in first
    )
    assert "1 persisting, 1 grown, 1 not seen again" in first
    assert re.search(r"2024-05-01 New, 1.00 m.*?2025-05-01 Grown, 4.00 m", text)
    assert "2025-05-01 Not seen again (survey: Spring 2025)" in text[text.index(f"{gone.reference} Void Verify") :]
    assert "true depth 0.55 m (reported as 0.50 m): 挖开 = dry" in text and "On site," in text
    assert "Void 1 1 100% 21% to 100%" in text
    assert "Rules, version 1 Set by manager" in text and report.manifest["rules_version"] == 1


def test_an_issued_report_does_not_follow_later_changes(planted, road, manager, work):
    planted(road, [body(200, 212, depth_m=0.15)], positioning=starting_at(0))
    before = issued(road, manager, work, "pdf")
    content = before.path.read_bytes()
    reviews.review(road.defects.get(), manager, "rejected")

    assert "No defect was found in the 28% that was assessed" in pages_of(road, manager, work)[0]
    assert before.path.read_bytes() == content


def test_names_print_as_they_were_typed(planted, road, manager, work, tmp_path):
    name = '京沪线 Żółć #panic("x") $x$ <b> *a*'
    assets.change_asset(road, name=name)
    assets.set_structures(road, [{"name": "<桥> & \x07", "kind": "bridge", "start_m": 5, "end_m": 30}])
    planted(road, [point(100)], positioning=starting_at(0), is_simulated=True)
    report = issued(road, manager, work, "pdf")
    pages = pdf_pages(report.path.read_bytes())

    assert name in pages[0]
    assert "<桥> &" in " ".join(pages[:2])  # on the plan
    assert all("Simulated data" in page for page in pages)
    assert report.name.startswith("京沪线-żółć") and "simulated" in report.name


def test_the_fonts_have_every_letter_of_many_languages(road, manager, work):
    assets.change_asset(road, name="京沪线 臺灣 とうきょう 서울 Żółć Đường Дорога Οδός طريق כביש सड़क ถนน ≥ ✔")
    assert 0 not in glyphs_of(issued(road, manager, work, "pdf"))  # which is the box for a missing one
    assets.change_asset(road, name="𠀋")
    assert 0 in glyphs_of(issued(road, manager, work, "pdf"))


def glyphs_of(report):
    with pikepdf.open(report.path) as opened:
        drawn = [one for shown in pikepdf.parse_content_stream(opened.pages[0], "TJ") for one in shown.operands[0]]
        codes = b"".join(bytes(one) for one in drawn if isinstance(one, pikepdf.String))
    return set(memoryview(codes).cast("H"))


def test_a_report_set_in_batches_loses_no_defect_and_numbers_its_pages(planted, road, manager, work, monkeypatch):
    monkeypatch.setattr(typesetting, "BATCH_ROWS", 50)
    monkeypatch.setattr(sections, "MOST_UNRATED", 3)
    found = [*(point(50 * n) for n in range(1, 9)), *(body(500 + 30 * n, 510 + 30 * n) for n in range(12))]
    planted(road, found, positioning=starting_at(0))
    path = issued(road, manager, work, "pdf").path
    pages, reader = pdf_pages(path.read_bytes()), pypdf.PdfReader(path)
    text = " ".join(pages)

    assert reader.outline[-1].title == "Method"
    assert pages[reader.get_destination_page_number(reader.outline[-1])].startswith("Method")
    assert [page.split()[-1] for page in pages] == [str(number + 1) for number in range(len(pages))]
    for defect in road.defects.filter(label="void"):
        assert f"{defect.reference} Void {defect.chainage_from}" in text  # in the table
        assert f"{defect.reference} Void Verify" in text  # on its sheet
    assert "Only the first 3 of 8 are listed here" in text
    assert "An even sample: 3 of 8" in text


def test_a_long_table_is_parted_between_batches_with_no_row_lost(monkeypatch):
    monkeypatch.setattr(typesetting, "BATCH_ROWS", 4)
    table = {"kind": "table", "rows": list(range(10))}
    batches = list(typesetting._batches([blocks.heading("A"), table, blocks.heading("B"), table]))

    assert [row for batch in batches for block in batch for row in block.get("rows", [])] == 2 * table["rows"]
    assert len(batches) > 3 and all(batch[-1]["kind"] == "table" for batch in batches)


def test_a_range_holds_its_own_segments_and_what_reaches_into_them(planted, road, manager, work):
    worn_road(planted, road, manager)
    void, loosening = road.defects.get(state="confirmed"), road.defects.get(label="loosening")
    report = issued(road, manager, work, "pdf", start="K0+130", end="K0+200")
    first, *_ = pages = pdf_pages(report.path.read_bytes())
    text = " ".join(pages)

    assert "K0+100 to K0+200 only" in first and "1 segment has findings to verify" in first
    assert f"{loosening.reference} Loosening Verify" in text
    assert void.reference not in text and "K0+220" not in text and "Not surveyed" not in text
    assert "k0-100-to-k0-200" in report.name


def test_one_cell_has_only_its_own_spans(planted, project, manager, work):
    asset = yard(planted, project)
    texts = {
        name: " ".join(pages_of(asset, manager, work, segment=asset.segments.get(name=name))) for name in ("A1", "B1")
    }

    assert "Cell B1 only" in texts["B1"] and "Shallow span x 6.00" in texts["B1"]
    assert "Shallow span" not in texts["A1"]


def test_a_project_in_feet_is_reported_in_feet(planted, road, manager, work):
    planted(road, [body(200, 230, depth_m=0.6)], positioning=starting_at(0))
    Project.objects.update(units="ft")
    text = " ".join(pages_of(road, manager, work))
    row = csv_rows(issued(road, manager, work, "defects_csv").path.read_bytes())[0]

    for said in (
        "1,148 ft",
        "9.84 ft along the line",
        "Depth to top 1.97 ft",
        "Velocity 0.3281 ft/ns, entered",
        "200 ft",
    ):
        assert said in text
    assert (float(row["length_ft"]), float(row["velocity_ft_per_ns"])) == pytest.approx((9.843, 0.328), abs=0.001)
    assert "length_m" not in row


def test_a_local_grid_has_its_plan_its_conductors_and_its_shallow_span(planted, project, manager, work):
    text = " ".join(pages_of(yard(planted, project), manager, work))

    assert "Local grid, which is not tied to the map" in text
    assert "Shallow span x 6.00" in text
    assert "Along y 3 24.0 m 4.00 m" in text


def test_an_asset_with_nothing_on_it_is_not_called_healthy(project, manager, work):
    text = " ".join(pages_of(assets.create_asset(project, "New", "site"), manager, work))

    assert "no geometry yet, so nothing is rated" in text
    assert "No survey has been uploaded" in text


def test_an_urgent_defect_with_no_position_still_heads_the_first_page(planted, road, manager, work):
    planted(road, [body(200, 212, depth_m=0.15)])
    reviews.review(road.defects.get(), manager, "confirmed")
    first = pages_of(road, manager, work)[0]

    assert "1 defect in no segment needs action now" in first and "Close off and repair" in first


def test_a_lost_original_costs_only_its_pictures(planted, road, manager, work):
    survey = planted(road, [point(100)], detectors=["hyperbola"])
    survey.files.get().path.unlink()
    text = " ".join(pages_of(road, manager, work))

    assert "The radargram could not be drawn" in text
    assert "No part of this asset is known to have been assessed" in text
    assert "No position: 10.00 m along line.dzt" in text
    assert "Not looked for, and so not ruled out: voids and loosening" in text


def test_bars_found_where_nothing_could_be_assessed_say_both_and_why(planted, road, manager, work):
    planted(road, [point(100), NotAssessed(0, 1000, "the antenna is out of range")], positioning=starting_at(0))
    first = pages_of(road, manager, work)[0]

    assert "were found, but no ground could be assessed for defects" in first
    assert "Voids and loosening: the antenna is out of range" in first


def test_ground_that_was_never_surveyed_takes_one_row_and_no_strip(planted, road, manager, work):
    assets.change_asset(road, segment_size_m=2)
    planted(road, [body(100, 110)], traces=201, positioning=starting_at(0))
    text = " ".join(pages_of(road, manager, work))

    assert "K0+020 to K0+350 165 segments Not assessed" in text
    assert "K0+018 to K0+020 No finding" in text
    assert len(list(strips.details(road, WHOLE))) == 1


def test_each_sheet_has_its_own_picture_in_its_own_shape(tmp_path):
    drawn = [((90, 40), "red"), ((30, 50), "lime"), ((90, 40), "blue")]
    shown = [{"picture": SheetPicture.of(Image.new("RGB", *one), tmp_path), "caption": ""} for one in drawn]
    sheet = {"kind": "sheet", "title": "", "rating": "", "facts": [], "events": [], "picture_share": 0.5, "photos": []}
    ratings = {"": {"title": "", "colour": "#fff"}}
    head = {"title": "", "author": "", "footer": "", "is_simulated": False, "ratings": ratings}
    content = typesetting.typeset(head, [sheet | shown[0], sheet | shown[2] | {"photos": shown[1:2]}], tmp_path)

    with pikepdf.open(BytesIO(content)) as opened:
        (page,), seen = opened.pages, []
        for operands, operator in pikepdf.parse_content_stream(page, "cm Do"):
            if str(operator) == "cm":
                placed = operands
            else:
                picture = pikepdf.PdfImage(page.Resources.XObject[operands[0]]).as_pil_image()
                assert abs(float(placed[0] / placed[3])) == pytest.approx(picture.width / picture.height, 0.01)
                seen.append((picture.size, max(range(3), key=picture.getpixel((9, 9)).__getitem__)))
    assert seen == [((90, 40), 0), ((90, 40), 2), ((30, 50), 1)]
