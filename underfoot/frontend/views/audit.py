"""The audit trail: all of it that the user may read, or one project's."""

from typing import Any

from django.contrib.auth.decorators import login_required
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache

from underfoot.frontend.views.page import about, paged, show
from underfoot.inspections.accounts.audit import ACTIONS
from underfoot.inspections.browsing.audit_search import AuditFilter, address_for
from underfoot.inspections.models import Project, Role
from underfoot.inspections.models.audit import AuditEntry


@never_cache
@login_required
def trail(request: HttpRequest) -> HttpResponse:
    return show(request, "audit", None, **_listed(request, AuditEntry.objects.visible_to(request.user)))


@about(Project, Role.MANAGER)
def project_trail(request: HttpRequest, project: Project) -> HttpResponse:
    entries = AuditEntry.objects.filter(project_id=project.pk)
    return show(request, "project_audit", project, project=project, **_listed(request, entries))


def _listed(request: HttpRequest, entries: QuerySet) -> dict[str, Any]:
    chosen = AuditFilter(request.GET, entries)
    page = paged(request, chosen.qs)
    rows = [(entry, ACTIONS.get(entry.action, entry.action), address_for(request.user, entry)) for entry in page]
    return {"filters": chosen.form, "page": page, "rows": rows}
