"""The overview, and each project with its assets and members."""

from typing import Any

from django.contrib.auth.decorators import login_required
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache

from underfoot.frontend.forms.projects import (
    AddMember,
    ChangeProject,
    ChangeRole,
    CreateProject,
    DeleteProject,
    RemoveMember,
    SetDatumShift,
    SetLetterhead,
)
from underfoot.frontend.views.page import about, paged, show
from underfoot.inspections.browsing import overview
from underfoot.inspections.models import Project, Role, Survey

_LISTED = 5


def _overview(request: HttpRequest, assets: QuerySet) -> dict[str, Any]:
    """The assets as a table, and above it the first few of what needs action, waits for review or is running."""
    listed = list(assets)
    running = Survey.objects.filter(asset__in=[one for one in listed if one.running], status__in=overview.UNDER_WAY)
    return {
        "page": paged(request, listed),
        "urgent": [asset for asset in listed if asset.act_now or asset.overdue],
        "waiting": [asset for asset in listed if asset.to_review or asset.possible],
        "running": list(running.select_related("asset").order_by("id")),
        "may_review": Project.objects.visible_to(request.user, Role.INSPECTOR),
        "first_few": f":{_LISTED}",
    }


@never_cache
@login_required
def projects(request: HttpRequest) -> HttpResponse:
    context = _overview(request, overview.assets(request.user))
    return show(request, "projects", request.user, [CreateProject], projects=overview.projects(request.user), **context)


@about(Project)
def project(request: HttpRequest, project: Project) -> HttpResponse:
    context = _overview(request, overview.assets(request.user).filter(project=project))
    return show(request, "project", project, project=project, **context)


@about(Project)
def members(request: HttpRequest, project: Project) -> HttpResponse:
    actions = AddMember, ChangeRole, RemoveMember, ChangeProject, SetLetterhead, SetDatumShift, DeleteProject
    listed = project.memberships.select_related("user")
    return show(request, "members", project, actions, project=project, members=listed, roles=Role.choices)
