import pytest
from django.test import Client
from django.urls import reverse

from tests.inspections.reports.scenery import issued, pdf_pages, worn_road
from underfoot import units
from underfoot.frontend.forms.lengths import Length
from underfoot.inspections.accounts import access, language
from underfoot.languages.speaking import speaking
from underfoot.lettering import caption_font
from underfoot.messages import phrase, reworded
from underfoot.pipeline.lines import crops

CHINESE = {"Accept-Language": "zh-CN,zh;q=0.9"}


def test_pages_follow_the_browser_until_the_user_chooses(client, manager):
    assert '<html lang="en">' in client.get("/sign-in/").text
    assert '<html lang="zh-hans">' in client.get("/sign-in/", headers=CHINESE).text
    client.post("/language/", {"language": "zh-hans"})
    assert '<html lang="zh-hans">' in client.get("/sign-in/").text

    client.force_login(manager)
    assert "退出登录" in client.get("/").text
    assert language.of_user(manager) == "zh-hans"
    client.post("/language/", {"language": "en"})
    (elsewhere := Client()).force_login(manager)
    assert "Sign out" in elsewhere.get("/", headers=CHINESE).text


def test_programs_get_the_same_in_any_language(client, planted, road, manager, work):
    worn_road(planted, road, manager)
    client.force_login(manager)
    addresses = ["/api/v1/defects/", "/api/v1/rules/", reverse("api:project-summary-csv", args=[road.project_id])]

    def read(headers):
        exports = [issued(road, manager, work, one).path.read_bytes() for one in ("csv", "defects_csv")]
        return exports, [client.get(address, headers=headers).getvalue() for address in addresses]

    in_english = read({})
    language.choose(manager, "zh-hans")
    assert read(CHINESE) == in_english
    assert issued(road, manager, work, "gpkg", language="zh-hans").language == "en"


def test_a_refusal_is_translated_only_for_a_page(client, road, manager):
    language.choose(manager, "zh-hans")
    asked = {"asset": road.pk, "format": "csv", "slice_depths_m": [[1]]}
    token = {"Authorization": f"Token {access.issue_token(manager)}"}
    client.force_login(manager)

    def refusal(headers):
        return client.post("/api/v1/reports/", asked, "application/json", headers=headers).json()["detail"]

    assert refusal(CHINESE | token) == "Depth slices can be chosen only for a PDF."
    assert refusal({}) == "只有 PDF 可以选择深度切片。"


def test_a_report_is_in_its_makers_language_unless_it_has_its_own(road, manager, work):
    language.choose(manager, "zh-hans")

    def last_page(**options):
        return pdf_pages(issued(road, manager, work, "dig_list", **options).path.read_bytes())[-1]

    assert "报告结束" in last_page()
    assert "End of report · Page 1" in last_page(language="en")


def test_only_shipped_wording_is_reworded():
    with speaking("zh-hans"):
        assert reworded("Plan ballast cleaning and drainage work") == "安排道床清筛和排水整治"
        assert reworded("Mud pumping") == "Mud pumping"
        assert str(phrase("Mud pumping")) == "翻浆冒泥"


@pytest.mark.parametrize("code", ["en", "zh-hans"])
def test_a_length_typed_in_feet_is_converted(code):
    with speaking(code), units.using(units.FOOT):
        field = Length(label="Depth")
        assert field.clean("2.5") == 0.762
        assert 'value="5000.5"' in field.widget.render("depth", field.prepare_value(5000.5 * units.FOOT_M))


def test_evidence_is_lettered_in_its_readers_language(client, planted, road, manager, monkeypatch):
    worn_road(planted, road, manager)
    written, write = [], crops._write
    monkeypatch.setattr(crops, "_write", lambda *given: written.append(given[2]) or write(*given))
    client.force_login(manager)
    language.choose(manager, "zh-hans")

    assert client.get(f"/api/v1/findings/{road.surveys.first().findings.first().pk}/crop/").status_code == 200
    assert written[0].startswith("沿测线距离")
    assert caption_font(written[0]).getname()[0] == "Noto Sans CJK SC"
