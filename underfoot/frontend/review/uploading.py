"""An upload, from choosing its files to what was understood of them."""

from typing import Any

import numpy as np
from django.conf import settings
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from underfoot.aerial.camera import HEIGHT, lacking
from underfoot.analyses.registry import SEARCHES
from underfoot.frontend.review.upload_forms import DiscardUpload, Start, Upload
from underfoot.frontend.views.page import about, paged, show
from underfoot.geo.alignment import Alignment
from underfoot.geo.assets import Shape
from underfoot.geo.positions import away_from, from_map
from underfoot.inspections.api.transfers import TransferSerializer
from underfoot.inspections.jobs.health import readiness
from underfoot.inspections.model_versions import current_model
from underfoot.inspections.models import Asset, Role, Stage, Status, Survey
from underfoot.inspections.placing.photo_inputs import as_tagged
from underfoot.inspections.placing.positioning import place_line
from underfoot.inspections.presentation.gaps import other_warnings
from underfoot.inspections.shapes import shape_of
from underfoot.inspections.surveying.corrections import in_natural_order
from underfoot.pipeline.photos.projection import HINTERLAND_M

_SAMPLED = 200


def _given(draft: Survey | None = None) -> dict[str, Any]:
    return {
        "limits": {"bytes": settings.UPLOAD_MAX_BYTES, "files": settings.DATA_UPLOAD_MAX_NUMBER_FILES},
        "transfers": TransferSerializer(draft.transfers if draft else (), many=True).data,
        "unsent": draft.unsent_files() if draft else [],
    }


@about(Asset, Role.INSPECTOR)
def upload(request: HttpRequest, asset: Asset) -> HttpResponse:
    unfinished = asset.surveys.filter(is_held=True)
    return show(request, "review/upload", asset, [Upload], asset=asset, given=_given(), unfinished=unfinished)


@about(Survey, Role.INSPECTOR)
def draft(request: HttpRequest, survey: Survey) -> HttpResponse:
    if not survey.is_held:
        return redirect("survey", survey.pk)
    known = {"asset": survey.asset, "survey": survey}
    if survey.status in (Status.QUEUED, Status.RUNNING):
        return show(
            request, "review/reading", survey, [DiscardUpload], **known, no_worker=not all(readiness().values())
        )
    if survey.stage == Stage.READY and request.method == "GET":
        known |= _understood(request, survey)
    return show(request, "review/upload", survey, [Upload, Start, DiscardUpload], **known, given=_given(survey))


def _understood(request: HttpRequest, survey: Survey) -> dict[str, Any]:
    """Lines are placed here, without being stored, so that a wrong start or track shows before the run."""
    failed, shape = list(survey.files.exclude(error="")), shape_of(survey.asset)
    page = paged(request, in_natural_order(list(survey.lines.all())))
    lines = []
    for line in page:
        placed = place_line(line, shape)
        line.is_placed = placed.route is not None
        setup = line.read | line.entered
        ends = [end.chainage_m for end in placed.at([0, line.traces - 1])]
        lines.append(
            {
                "line": line,
                "setup": setup,
                "length_m": setup.get("trace_spacing_m") and setup["trace_spacing_m"] * (line.traces - 1),
                "ends": [shape.format(end) for end in ends if end is not None and isinstance(shape, Alignment)],
                "warnings": [*line.read_warnings, *placed.warnings],
            }
        )
    photos = survey.photos.aggregate(
        all=Count("id"),
        unsearched=Count("id", filter=~Q(kind="visible")),
        unplaced=Count("id", filter=Q(read__pose=None) & Q(read__window=None)),
    )
    return {
        "is_read": True,
        "page": page,
        "lines": lines,
        "any_unplaced": not all(line.is_placed for line in page),
        "photos": photos | {"astray_m": _astray_m(survey, shape), "lacking": _lacking(survey)},
        "failed": failed,
        "sought": [(SEARCHES[key].title, current_model(survey.asset.project, key)) for key in survey.detectors],
        "warnings": other_warnings(survey.read_warnings, failed),
    }


def _lacking(survey: Survey) -> list[str]:
    """The camera settings that its first positioned photos lack, and need to be laid on the ground."""
    posed = survey.photos.filter(kind="visible").exclude(read__pose=None).values_list("read", flat=True)[:_SAMPLED]
    missing = {name for read in posed for name in lacking(as_tagged(read, survey))}
    return sorted(missing - {HEIGHT} if survey.terrain_name else missing)


def _astray_m(survey: Survey, shape: Shape | None) -> float | None:
    """How far the nearest photo was taken from the asset, if that is too far for any of them to be placed on it."""
    lonlat = np.array(survey.photos.exclude(read__pose=None).values_list("read__pose__lon", "read__pose__lat"), float)
    if shape is None or not len(lonlat):
        return None
    nearest_m = float(away_from(shape, from_map(shape, lonlat, np.zeros(len(lonlat)))).min())
    return nearest_m if nearest_m > HINTERLAND_M else None
