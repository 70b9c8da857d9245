"""A project that holds one record of every kind."""

from dataclasses import asdict

from affine import Affine

from tests.aerial.builders import drone_jpeg
from tests.scenes import body, starting_at
from underfoot.geo.raster_layers import Band, RasterGrid, write_raster
from underfoot.inspections import storage
from underfoot.inspections.accounts import identities
from underfoot.inspections.alerts import webhooks
from underfoot.inspections.intake import drafts, transfers
from underfoot.inspections.learning import stretches
from underfoot.inspections.models import LinkedLine, Review, Span
from underfoot.inspections.models.learning import Candidate
from underfoot.inspections.rating import rule_sets
from underfoot.inspections.reports.reporting import request_report
from underfoot.inspections.reviewing import checks, sign_offs, utility_runs
from underfoot.pipeline.decks.figures import MEASURES
from underfoot.pipeline.decks.maps import DeckMap
from underfoot.pipeline.slices.slicing import Slices


def _raster_result(survey, analysis, facts, bands, dtype, folder):
    """One blank cell, on the survey's line."""
    grid, path = RasterGrid(1, 1, Affine(1, 0, 637_000, 0, -1, 5_763_000), 32631), folder / f"{analysis}.tif"
    write_raster(path, grid, list(map(Band, bands)), [], dtype=dtype)
    storage.store(name := f"rasters/{survey.key}/{path.name}", path)
    file = {"name": path.name, "stored_name": name, "size_bytes": path.stat().st_size}
    file |= {"sha256": storage.sha256_of(path), "metadata": facts | {"grid": grid.as_json()}}
    return survey.results.create(analysis=analysis, status="done", rasters=[file])


def _slices(survey, folder):
    facts = asdict(Slices([1.0], 1, 1, 400, 0.25, 0.1, "assumed", 0, 1, 1, 1, 0, [0, 0], True, [1.0], [1.0]))
    facts["members"] = [{"name": "line.dzt", "channel": 0, "lag_m": 0}]
    return _raster_result(survey, "slices", facts, ["1 m"], "uint16", folder)


def one_of_everything(road, planted, manager, work, folder):
    """The records, under the first word of their addresses."""
    photo = drone_jpeg(folder / "a.jpg")
    options = {"positioning": starting_at(0), "detectors": ["road_voids", "embankment"], "files": [photo]}
    survey = planted(road, [body(100, 120), body(300, 320), body(500, 520)], **options)
    checked, defect = road.defects.filter(label="void").order_by("pk")[:2]
    check = checks.record_check(checked, manager, "as_reported", photo=photo)
    report = request_report(road, manager, "csv")
    work()
    _raster_result(survey, "deck_maps", asdict(DeckMap(1600, 2, 1, 6, 1, 0)), MEASURES, "float32", folder)
    draft = drafts.create_draft(road, manager)
    webhook = webhooks.create(road.project, "Works", "json", "http://localhost/", ["survey_done"])
    return {
        **dict.fromkeys(("projects", "learning"), road.project),
        "memberships": road.project.memberships.get(),
        "group-roles": identities.set_group_role(road.project, "crew", "viewer"),
        "webhooks": webhook,
        "deliveries": webhooks.queue_test(webhook),
        "rule-sets": rule_sets.set_rules(road.project, "road", manager, None),
        **dict.fromkeys(("assets", "maps", "layers", "review-offers"), road),
        "segments": road.segments.first(),
        **dict.fromkeys(("surveys", "decks"), survey),
        "drafts": draft,
        "transfers": transfers.begin(draft, "b.dzt", 10),
        "files": survey.files.first(),
        **dict.fromkeys(("lines", "radargrams", "interfaces"), survey.lines.get()),
        **dict.fromkeys(("results", "slices"), _slices(survey, folder)),
        "mosaics": survey.results.get(analysis="mosaic"),
        "photos": survey.photos.get(),
        "findings": defect.best_finding,
        "defects": defect,
        "reviews": Review.objects.first(),
        "checks": check,
        "linked-lines": LinkedLine.objects.create(survey=survey, plan=[[0, 0], [1, 0]], finding_ids=[], length_m=1),
        "spans": Span.objects.create(survey=survey, kind="shallow", plan=[[0, 0], [1, 0]], length_m=1),
        "utility-runs": utility_runs.draw(road, manager, [[5, 52.001], [5, 52.0011]], "globe"),
        "sign-offs": sign_offs.sign_off(road, manager, "A. Locator"),
        "cores": road.cores.create(
            name="C1", chainage_m=5, depths_m={"asphalt_m": 0.1}, taken_on="2026-01-01", user=manager
        ),
        "layer-corrections": survey.lines.get().layer_corrections.create(
            measure="asphalt_m", kind="erased", first_trace=0, last_trace=9, user=manager
        ),
        "reports": report,
        "checked-stretches": stretches.mark_checked(survey.lines.get(), manager, 0, 100)[0],
        "models": Candidate.objects.create(
            project=road.project, requested_by=manager, detector="road_voids", name="Ours", steps=1, status="failed"
        ),
    }
