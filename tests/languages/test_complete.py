"""No English is left for a reader of Chinese."""

import re

import pytest
from django.urls import reverse

from tests.inspections.reports.scenery import issued, pdf_pages, worn_road
from underfoot.detectors.catalogue import CATALOGUE
from underfoot.languages import catalogues, checks

PAGES = "asset segments findings linked gaps surveys compare work rules reports settings utility-plan review upload"


@pytest.mark.parametrize("area", catalogues.AREAS)
def test_all_text_is_marked_and_translated(area):
    assert checks.of_area(area) == []


def left_in_english(texts, road, manager):
    """Less what users typed, the names of languages, detectors and papers, and what the translations keep."""
    kept = [catalogues.translated(one) for area in catalogues.AREAS for one in catalogues.usable(area)]
    names = [road.name, road.project.name, manager.username, *road.surveys.values_list("name", flat=True)]
    names += ["no signal", "Cored", "A manhole"]  # planted by `worn_road`
    names += [*catalogues.NAMES.values(), *CATALOGUE, *(one.card.paper for one in CATALOGUE.values())]
    allowed = checks.english_words(re.sub(r"\{.*?\}|%\(\w+\)s|<.*?>", " ", " ".join(kept + names)))
    return sorted({text for text in texts if checks.english_words(text) - allowed})


def test_pages(client, planted, road, manager):
    worn_road(planted, road, manager)
    client.force_login(manager)
    addresses = [
        *map(reverse, ("projects", "account", "status", "nearby")),
        *(reverse(name, args=[road.project_id]) for name in ("project", "project-summary", "members")),
        *(reverse(name, args=[road.pk]) for name in PAGES.split()),
        reverse("survey", args=[road.surveys.first().pk]),
        reverse("finding", args=[road.defects.first().pk]),
    ]
    pages = [client.get(address, headers={"Accept-Language": "zh-CN"}, follow=True) for address in addresses]

    assert {page.status_code for page in pages} == {200}
    assert left_in_english([text for page in pages for text in checks.texts_in(page.text)], road, manager) == []


def test_pdf(planted, road, manager, work):
    worn_road(planted, road, manager)
    pages = pdf_pages(issued(road, manager, work, "pdf", language="zh-hans").path.read_bytes())
    runs = re.findall(r"[ -~]+", " ".join(pages))

    assert left_in_english(runs, road, manager) == []
