"""Uploads, their progress, and what was made of each line."""

from typing import Any

from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext

from underfoot import units
from underfoot.frontend.forms.corrections import AddKnownDepth, RemoveKnownDepth, SetPosition, SetSetup
from underfoot.frontend.forms.flights import SetFlight
from underfoot.frontend.forms.surveys import Cancel, DeleteSurvey, Rerun, Retry, SetDetails
from underfoot.frontend.views.page import about, paged, roles_in, show
from underfoot.inspections.formatting import wording
from underfoot.inspections.jobs.health import readiness
from underfoot.inspections.models import Asset, RadarLine, Role, State, Status, Survey
from underfoot.inspections.models.findings import ACCEPTED_STATES
from underfoot.inspections.models.jobs import UNDER_WAY
from underfoot.inspections.presentation import decks, reach_text, rows, slices
from underfoot.inspections.presentation.gaps import other_warnings, stretch_place
from underfoot.inspections.surveying.corrections import in_natural_order


@about(Asset)
def surveys(request: HttpRequest, asset: Asset) -> HttpResponse:
    page = paged(request, asset.surveys.select_related("uploaded_by"))
    return show(request, "surveys", asset, asset=asset, page=page, live=any(one.status in UNDER_WAY for one in page))


@about(Survey)
def survey(request: HttpRequest, survey: Survey) -> HttpResponse:
    if survey.is_held and roles_in(request, survey)[Role.INSPECTOR]:
        return redirect("draft", survey.pk)
    lines = survey.lines.defer(*RadarLine.BULKY, "marks")
    shown = Q(findings__defect__isnull=False)
    is_possible = Q(findings__is_unsupported=True) & ~Q(findings__state__in=ACCEPTED_STATES)
    counted = lines.annotate(
        found=Count("findings", filter=shown & ~is_possible),
        possible=Count("findings", filter=shown & is_possible & Q(findings__state=State.UNREVIEWED)),
    )
    failed = list(survey.files.exclude(error=""))
    seen = survey.asset.defects.current().filter(pk__in=survey.findings.values("defect"))
    page, reported = paged(request, in_natural_order(list(counted))), Q(is_possible=False)
    for one in page:
        one.start = _start_of(one, survey.asset)
    return show(
        request,
        "survey",
        survey,
        [SetPosition, SetSetup, SetFlight, SetDetails, Rerun, Cancel, Retry, DeleteSurvey]
        if survey.is_finished or request.POST
        else [Cancel, DeleteSurvey],
        asset=survey.asset,
        survey=survey,
        page=page,
        photos=paged(request, _photos(survey), "photos"),
        **seen.aggregate(
            found=Count("pk", filter=reported),
            inventory=Count("pk", filter=reported & Q(is_inventory=True)),
            possible=Count("pk", filter=rows.UNSEEN),
        ),
        reach=reach_text.summary(counted) if survey.status == Status.DONE else "",
        unsearched=survey.photos.exclude(not_assessed="").count(),
        failed=failed,
        slices=_slices_of(survey),
        deck=decks.Deck.of(survey) if survey.status == Status.DONE else None,
        warnings=other_warnings(survey.warnings, failed),
        no_worker=survey.has_no_worker or (survey.status == Status.QUEUED and not readiness()["broker"]),
    )


def _slices_of(survey: Survey) -> dict[str, Any]:
    """Its result, its sets of slices, and why there are none."""
    results = slices.results_of(survey.asset).filter(survey=survey)
    result, sets = results.first(), slices.SliceSet.all_of(results)
    reasons = [result.error, *(gap["reason"] for gap in result.not_assessed)] if result and not sets else []
    return {"result": result, "sets": sets, "why_none": wording.sentence(next(filter(None, reasons), ""))}


def _start_of(line: RadarLine, asset: Asset) -> str:
    """The start chainage that was entered for a line, so that a mistake shows among its neighbours."""
    spec = line.positioning
    if spec.get("kind") != "chainage" or not line.is_placed:
        return ""
    is_decreasing = spec.get("decreasing") if spec.get("end_m") is None else spec["end_m"] < spec["start_m"]
    said = (wording.chainage(asset, spec["start_m"]), gettext("decreasing") if is_decreasing else gettext("increasing"))
    return ", ".join(filter(None, (*said, wording.offset(spec.get("offset_m")))))


def _photos(survey: Survey) -> QuerySet:
    found = Count("findings", filter=Q(findings__defect__isnull=False))
    photos = survey.photos.defer("read", "used", "search", "searched", "assessed")
    return photos.annotate(found=found, is_searched=Q(searched__isnull=False)).order_by("id")


def _in_unit(name: str, value: float | None) -> float | None:
    return units.of(value) if value is not None and units.is_length(name) else value


@about(RadarLine)
def line(request: HttpRequest, line: RadarLine) -> HttpResponse:
    values = [
        (
            f"{title} ({wording.unit_of(name)})",
            _in_unit(name, line.used.get(name)),
            line.sources.get(name, "unknown"),
            _in_unit(name, line.read.get(name)),
        )
        for name, (title, _) in wording.SETUP_FIELDS.items()
    ]
    return show(
        request,
        "line",
        line,
        [SetPosition, SetSetup, AddKnownDepth, RemoveKnownDepth],
        asset=line.survey.asset,
        line=line,
        values=values,
        stretches=[(stretch_place(line, one), one) for one in line.not_assessed],
    )
