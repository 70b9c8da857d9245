"""Importing a model, seeing it compared, and choosing."""

import shutil
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from django.urls import reverse
from django.utils.html import escape

from tests import scenes
from underfoot.detectors.catalogue import CATALOGUE
from underfoot.errors import InputError
from underfoot.inspections import model_versions, storage
from underfoot.inspections.accounts import access
from underfoot.inspections.intake import drafts, transfers
from underfoot.inspections.intake.uploads import create_survey
from underfoot.inspections.learning import candidates, stretches
from underfoot.inspections.reviewing import reviews
from underfoot.simulation.scenes import road as roads
from underfoot.simulation.scenes.wet_street import RIG
from underfoot.simulation.surveys import write_line
from underfoot.training.adapting import rehearsal

VOIDS = CATALOGUE["road_voids"]


@pytest.fixture
def bring_in(project, manager, work, tmp_path, monkeypatch):
    """The shipped weights, under another card."""
    monkeypatch.setattr(rehearsal, "LINES", 1)

    def imported(name, threshold):
        folder = shutil.copytree(VOIDS.model_folder, tmp_path / name)
        replace(VOIDS.card, name=name, threshold=threshold).save(folder)
        candidate = candidates.import_model(project, manager, tmp_path / shutil.make_archive(folder, "zip", folder))
        work()
        candidate.refresh_from_db()
        return candidate

    return imported


def test_a_worse_candidate_is_shown_as_worse(bring_in, road, manager, work, client, tmp_path):
    write_line(tmp_path / "line.dzt", roads.road(np.random.default_rng(0), 330, RIG))
    survey = create_survey(road, manager, [tmp_path / "line.dzt"], detectors=["road_voids"])
    work()
    survey.refresh_from_db()
    assert survey.status == "done", survey.error
    reviews.review_many(list(road.defects.reported()), manager, "confirmed")
    stretches.mark_checked(survey.lines.get(), manager, 0, 4800)
    timid = bring_in("timid", 1)
    assert not timid.error
    figures = timid.comparison
    assert figures["verdict"] == "worse"
    assert (figures["current"]["missed"], figures["candidate"]["missed"]) == (0, figures["sample"]["confirmed"])
    assert figures["sample"]["confirmed"] < road.defects.count() / 2
    client.force_login(manager)
    page = client.get(reverse("candidate", args=[timid.pk])).text
    assert "Worse. On the held-out ground" in page
    assert "Promote it anyway" in page
    with pytest.raises(InputError, match="not been shown to be better"):
        model_versions.promote(timid, manager)
    candidates.discard(timid)
    assert not road.project.candidates.exists()


def test_promotions_are_one_projects_and_roll_back_in_turn(bring_in, project, manager):
    first, second = bring_in("first", 0.7), bring_in("second", 0.6)
    assert first.comparison["verdict"] == "too_few"
    assert first.model.evidence.startswith("imported, and by its own card")
    assert set(first.stored_files()) == {one.name for one in storage.walk(first.model.folder)}
    for candidate in (first, second):
        model_versions.promote(candidate, manager, anyway=True)
    assert model_versions.entry_of(model_versions.current_model(project, VOIDS.key)).card.threshold == 0.6
    assert model_versions.current_model(access.create_project(manager, "Another"), VOIDS.key).name == "shipped"
    assert [model_versions.roll_back(project, VOIDS.key, manager).name for _ in range(2)] == ["first", "shipped"]
    with pytest.raises(InputError, match="already runs the shipped"):
        model_versions.roll_back(project, VOIDS.key, manager)


def test_a_projects_own_model_keeps_the_shipped_ones_warnings(bring_in, road, manager, work, client, tmp_path):
    own = bring_in("own", 0.7)
    model_versions.promote(own, manager, anyway=True)
    assert own.model.evidence.endswith(f"the shipped model was {VOIDS.card.evidence}")
    own.model.card["limits"] = ["It was compared with another."]
    assert VOIDS.card.limits[0] in own.model.gravest_limits[1]
    draft = drafts.create_draft(road, manager)
    data = scenes.write_line(tmp_path / "line.dzt").read_bytes()
    transfers.receive(transfers.begin(draft, "line.dzt", len(data)), 0, BytesIO(data), len(data))
    drafts.read(draft)
    work()
    client.force_login(manager)
    assert f"model own, {escape(own.model.evidence)}" in client.get(reverse("draft", args=[draft.pk])).text
