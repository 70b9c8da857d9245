"""A PDF has a language of its own, and nothing that programs read has any."""

from django.urls import reverse

from tests.inspections.reports.scenery import issued, pdf_pages, worn_road
from underfoot.inspections.accounts import access, language
from underfoot.inspections.formatting import wording
from underfoot.inspections.maps import styles
from underfoot.inspections.rating import ratings, rules
from underfoot.inspections.reports import blocks, typesetting
from underfoot.languages import catalogues
from underfoot.languages.speaking import speaking

CHINESE = {"Accept-Language": "zh-CN"}


def test_the_form_and_the_api_choose_a_reports_language(client, road, manager, work):
    client.force_login(manager)
    page, token = reverse("reports", args=[road.pk]), {"Authorization": f"Token {access.issue_token(manager)}"}
    assert client.get(page, headers=CHINESE).context["forms"]["report"]["language"].value() == "zh-hans"

    client.post(page, {"action": "report", "format": "dig_list", "scope": "whole", "language": "en"}, headers=CHINESE)
    assert road.reports.get().language == "en"
    road.reports.all().delete()

    language.choose(manager, "en")
    asked = {"asset": road.pk, "format": "dig_list"}
    assert client.post("/api/v1/reports/", asked | {"language": "fr"}, headers=token).status_code == 400
    assert (
        client.post("/api/v1/reports/", asked | {"language": "zh-hans"}, headers=token).json()["language"] == "zh-hans"
    )
    work()
    assert "开挖前须先探明地下管线" in pdf_pages(road.reports.get().path.read_bytes())[0]


def test_a_projects_summary_is_in_its_readers_language(client, road, manager):
    language.choose(manager, "zh-hans")
    client.force_login(manager)
    text = " ".join(pdf_pages(client.get(reverse("api:project-summary-pdf", args=[road.project_id])).getvalue()))

    assert "项目汇总" in text and "未检出不能证明地下没有病害" in text


def test_exports_are_the_same_after_a_reader_of_chinese_has_rated_and_asked(client, planted, road, manager, work):
    worn_road(planted, road, manager)
    client.force_login(manager)
    layers = [f"/api/v1/features/collections/{name}/items" for name in ("defects", "segments")]

    def read(headers):
        formats = ("csv", "defects_csv", "geojson", "kml", "gpx")
        files = [issued(road, manager, work, one).path.read_bytes() for one in formats]
        return files, [client.get(address, headers=headers).json()["features"] for address in layers]

    in_english = read({})
    assert all(in_english[1])
    language.choose(manager, "zh-hans")
    rules.outcome_of.cache_clear()
    rules._to_verify.cache_clear()
    with speaking("zh-hans"):
        ratings.rate(road)
        assert str(road.defects.get(label="loosening").rule).startswith("未复核。若经确认，则为")  # noqa: RUF001
    assert read(CHINESE) == in_english


def test_legends_and_chainages_follow_each_reader_but_typed_names_do_not():
    def read():
        names = [str(wording.stretch(name)) for name in ("K0+000 to K0+100", "1m 5ch to 1m 10ch", "Weir to lock")]
        return [styles.plain()["finding act_now"]["title"], *names]

    with speaking("zh-hans"):
        assert read()[1:] == ["K0+000 至 K0+100", "1m 5ch 至 1m 10ch", "Weir to lock"]
        assert read()[0].endswith("立即处置")
    assert read() == ["Defect: act now", "K0+000 to K0+100", "1m 5ch to 1m 10ch", "Weir to lock"]


def test_a_pdf_can_set_every_character_of_the_catalogues(tmp_path):
    texts = (catalogues.translated(one) for area in catalogues.AREAS for one in catalogues.usable(area))
    used = {one for text in texts for one in text if not one.isascii() and not one.isspace()}
    head = {"title": "", "author": "", "footer": "", "is_simulated": False, "ratings": {}}
    content = typesetting.typeset(head, [blocks.prose(" ".join(sorted(used)))], tmp_path)

    assert used - set("".join(pdf_pages(content))) == set()
