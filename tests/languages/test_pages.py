from django.urls import reverse

from tests.inspections.reports.scenery import worn_road
from underfoot.inspections.accounts import language
from underfoot.languages import checks


def test_columns_sort_and_the_map_has_captions_in_either_language(client, planted, road, manager):
    worn_road(planted, road, manager)
    client.force_login(manager)
    orders, titles = {}, {}
    for code in ("en", "zh-hans"):
        language.choose(manager, code)
        columns = client.get(reverse("findings", args=[road.pk])).context["listing"]["columns"]
        orders[code] = [column.get("order") for column in columns]
        titles[code] = [lane["title"] for lane in client.get(f"/api/v1/maps/{road.pk}/strip/").json()["lanes"]]

    assert "-score" in orders["en"] and orders["zh-hans"] == orders["en"]
    assert "Rating" in titles["en"] and "处置等级" in titles["zh-hans"]


def test_a_form_answers_in_chinese_and_stores_english(client, road, manager):
    client.force_login(manager)
    language.choose(manager, "zh-hans")
    sent = {"action": "remove", "version": 0, "number": 1}

    page = client.post(reverse("rules", args=[road.pk]), sent, follow=True)

    assert any("版本 1 已生效" in text for text in checks.texts_in(page.text))
    note = road.project.rule_sets.get().note
    assert note.startswith("Removed: Void") and note.isascii()
