"""A project of simulated surveys, which go through the same pipeline as any upload."""

import tempfile
from dataclasses import asdict
from pathlib import Path

from django.contrib.auth.models import User
from django.db import transaction

from underfoot.inspections.accounts.access import create_project
from underfoot.inspections.assets import create_asset
from underfoot.inspections.intake.uploads import create_survey
from underfoot.inspections.models import Asset, Project, Survey
from underfoot.inspections.reviewing.layers import set_design_thickness
from underfoot.simulation.demo import demo_surveys
from underfoot.simulation.flight import demo_flight


@transaction.atomic
def add_demo() -> list[Survey]:
    """The surveys that were queued: none if the project is already there."""
    if Project.objects.filter(is_demo=True).exists():
        return []
    admin = User.objects.filter(is_superuser=True).earliest("id")
    project = create_project(admin, "Demo (simulated)", is_demo=True)
    assets: dict[str, Asset] = {}
    surveys = []
    with tempfile.TemporaryDirectory() as folder:
        for demo in demo_surveys(Path(folder)):
            if demo.asset_name not in assets:
                name = _simulated(demo.asset_name)
                design = dict(demo.design)
                limits = {"minimum_cover_m": design.pop("minimum_cover_m", None), "design": design}
                limits["segment_size_m"] = demo.segment_size_m
                assets[demo.asset_name] = create_asset(project, name, demo.asset_kind, demo.geometry, **limits)
            if asphalt_m := demo.design.get("asphalt_m"):
                set_design_thickness(assets[demo.asset_name], {"asphalt_m": asphalt_m})
            start = {"kind": "chainage", "start_m": demo.start_chainage_m}
            survey = create_survey(
                assets[demo.asset_name],
                admin,
                demo.files,
                name="Simulated survey",
                detectors=demo.detectors,
                positioning=None if demo.start_chainage_m is None else start,
                setup=asdict(demo.setup),
                is_simulated=True,
            )
            surveys.append(survey)
        surveys.append(_add_flight(project, admin, Path(folder)))
    return surveys


def _add_flight(project: Project, admin: User, folder: Path) -> Survey:
    demo = demo_flight(folder)
    levee = create_asset(project, _simulated(demo.asset_name), "embankment", demo.geometry, water_side=demo.water_side)
    return create_survey(levee, admin, demo.files, name="Simulated flight", is_simulated=True)


def _simulated(name: str) -> str:
    return name if "simulated" in name.lower() else f"{name} (simulated)"
