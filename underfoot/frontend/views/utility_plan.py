"""An asset's utility plan as a table; and one run, as a page or as a panel beside the map."""

import json

import shapely
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from underfoot.frontend.forms import utility_runs as forms
from underfoot.frontend.views.maps import map_focus
from underfoot.frontend.views.page import about, is_panel, show
from underfoot.frontend.views.tables import listing_of
from underfoot.inspections import bulk
from underfoot.inspections.models import Asset, UtilityRun
from underfoot.inspections.models.utility_runs import IS_REMOVED, RUN_LABEL
from underfoot.inspections.presentation import asset_totals, rows, run_rows, tables
from underfoot.inspections.presentation.sign_off_state import sign_off_text
from underfoot.inspections.reviewing import utility_runs

_LISTED = 50


def _on_map(run: UtilityRun) -> str:
    return reverse("asset", args=[run.asset_id], query={"run": run.pk, "frame": utility_runs.frame_of(run)})


@about(Asset)
def plan(request: HttpRequest, asset: Asset) -> HttpResponse:
    removed = asset.utility_runs.filter(IS_REMOVED).select_related("joined_into")
    runs = run_rows.on_plan(asset)
    picks = asset.defects.reported().filter(~rows.CLOSED, label=RUN_LABEL)
    return show(
        request,
        "utility_plan",
        asset,
        [forms.ConfirmRuns, forms.SignOff],
        asset=asset,
        listing=listing_of(request, run_rows.columns(asset), runs, lambda row: _on_map(row.run)),
        removed=[(run, run_rows.status(run)) for run in removed],
        signed=sign_off_text(asset),
        possible=asset_totals.summary(asset).possible,
        blind_direction=run_rows.blind_direction(asset),
        loose=picks.exclude(pk__in=bulk.ids(pick.pk for row in runs for pick in row.picks)).count(),
    )


@about(UtilityRun)
def run(request: HttpRequest, run: UtilityRun) -> HttpResponse:
    asset, (row,) = run.asset, run_rows.with_picks([run])
    return show(
        request,
        "parts/utility_run" if is_panel(request, asset.pk) else "utility_run",
        run,
        [forms.DescribeRun, forms.ReviewRun, forms.JoinRuns, forms.FollowPicks, forms.DeleteRun, forms.RestoreRun],
        asset=asset,
        run=run,
        row=row,
        status=run_rows.status(run),
        course=tables.course(asset)(run),
        corners=json.dumps(utility_runs.corners(run)),
        listed=utility_runs.picks_of(run).select_related("best_finding")[:_LISTED],
        on_map=_on_map(run),
        where=map_focus(run.geometry, shapely.LineString([at[:2] for at in run.plan]).bounds),
    )
