"""A project's members and settings."""

from django.http import HttpRequest, HttpResponse

from underfoot.frontend.forms.projects import (
    AddMember,
    ChangeProject,
    ChangeRole,
    DeleteProject,
    RemoveMember,
    SetDatumShift,
    SetLetterhead,
)
from underfoot.frontend.forms.sign_on import RemoveGroupRole, SetGroupRole
from underfoot.frontend.views.page import about, show
from underfoot.inspections.models import Project, Role


@about(Project)
def members(request: HttpRequest, project: Project) -> HttpResponse:
    of_members = AddMember, ChangeRole, RemoveMember, SetGroupRole, RemoveGroupRole
    actions = *of_members, ChangeProject, SetLetterhead, SetDatumShift, DeleteProject
    listed = project.memberships.select_related("user")
    return show(request, "members", project, actions, project=project, members=listed, roles=Role.choices)
