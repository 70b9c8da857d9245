"""The audit trail. A service records what it does, in its transaction; the request says who asked, and from where."""

import json
from collections.abc import Callable
from contextvars import ContextVar
from functools import reduce
from typing import Any

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse

from underfoot.inspections.accounts.addresses import client_address
from underfoot.inspections.models import Project
from underfoot.inspections.models.audit import AuditEntry

# The keys are stored, so they never change. The part before the dot is the topic.
ACTIONS = {
    "sign_in.succeeded": "Signed in",
    "sign_in.failed": "Failed to sign in",
    "token.issued": "Issued a token",
    "token.revoked": "Revoked a token",
    "user.created": "Created a user",
    "user.password_set": "Set a password",
    "user.deactivated": "Deactivated a user",
    "user.reactivated": "Reactivated a user",
    "user.administrator_set": "Changed who administers",
    "user.second_factor_added": "Added a second factor",
    "user.second_factor_removed": "Removed a second factor",
    "user.recovery_code_used": "Used a recovery code",
    "user.connected": "Connected single sign-on",
    "user.disconnected": "Disconnected single sign-on",
    "user.email_set": "Set an e-mail address",
    "project.created": "Created the project",
    "project.changed": "Changed the project",
    "project.deleted": "Deleted the project",
    "member.set": "Gave a role",
    "member.removed": "Removed a member",
    "member.group_set": "Gave a role to a group",
    "member.group_removed": "Took a role from a group",
    "asset.created": "Created an asset",
    "asset.changed": "Changed an asset",
    "asset.deleted": "Deleted an asset",
    "asset.cores_added": "Entered cores or trial pits",
    "asset.core_deleted": "Removed a core or a trial pit",
    "survey.layers_corrected": "Corrected an interface",
    "survey.uploaded": "Uploaded a survey",
    "survey.corrected": "Corrected a survey",
    "survey.rerun": "Ran a survey again",
    "survey.cancelled": "Cancelled a survey",
    "survey.deleted": "Deleted a survey",
    "run.drawn": "Drew a utility run",
    "run.changed": "Changed a utility run",
    "run.joined": "Joined utility runs",
    "run.deleted": "Deleted a utility run",
    "run.restored": "Restored a utility run",
    "run.reviewed": "Reviewed a utility run",
    "run.signed_off": "Signed off a utility plan",
    "work.assigned": "Assigned work",
    "webhook.created": "Added a webhook",
    "webhook.deleted": "Removed a webhook",
    "rules.changed": "Changed the rules",
    "report.requested": "Asked for a report",
    "model.training": "Began to train a model",
    "model.imported": "Imported a model",
    "model.promoted": "Put a model to use",
    "model.rolled_back": "Rolled a model back",
}
TOPICS = {
    "sign_in": "Sign-ins",
    "token": "Tokens",
    "user": "Users",
    "project": "Projects",
    "member": "Members",
    "asset": "Assets",
    "survey": "Surveys",
    "run": "Utility plans",
    "work": "Assignments",
    "webhook": "Webhooks",
    "rules": "Rules",
    "report": "Reports",
    "model": "Models",
}
_LONGEST_VALUE, _LONGEST_DETAIL = 200, 1000

_request: ContextVar[HttpRequest | None] = ContextVar("request", default=None)


def middleware(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def remembering(request: HttpRequest) -> HttpResponse:
        before = _request.set(request)
        try:
            return respond(request)
        finally:
            _request.reset(before)

    return remembering


def record(action: str, subject: Any, /, *, by: User | None = None, **details: Any) -> None:
    """Note an action on a user or on a record of a project. Call it before the subject is deleted.

    The details are kept as text, each cut short. `by` is needed only where no signed-in request is being answered.
    """
    if action not in ACTIONS:
        raise KeyError(action)
    request, project = _request.get(), _project_of(subject)
    user = by or getattr(request, "user", None)
    asset = getattr(subject, "asset", None)
    AuditEntry.objects.create(
        username=user.get_username() if user else "",
        address=client_address(request) if request else None,
        action=action,
        project_id=project and project.pk,
        project_name=project.name if project else "",
        subject_kind=subject._meta.model_name if subject else "",
        subject_id=subject and subject.pk,
        subject=", ".join(str(part) for part in (asset, subject) if part),
        detail=_cut("; ".join(f"{name}: {_text(value)}" for name, value in details.items()), _LONGEST_DETAIL),
    )


def _project_of(subject: Any) -> Project | None:
    if isinstance(subject, Project):
        return subject
    return reduce(getattr, subject.project_path.split("__"), subject) if hasattr(subject, "project_path") else None


def _text(value: Any) -> str:
    text = json.dumps(value, default=str, ensure_ascii=False) if isinstance(value, dict | list | None) else str(value)
    return _cut(text, _LONGEST_VALUE)


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"
