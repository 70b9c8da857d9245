"""The audit trail. A service records what it does, in its transaction; the request says who asked, and from where."""

import json
from collections.abc import Callable
from contextvars import ContextVar
from functools import reduce
from typing import Any

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy

from underfoot.inspections.accounts.addresses import client_address
from underfoot.inspections.models import Project
from underfoot.inspections.models.audit import AuditEntry

# The keys are stored, so they never change. The part before the dot is the topic.
ACTIONS = {
    "sign_in.succeeded": gettext_lazy("Signed in"),
    "sign_in.failed": gettext_lazy("Failed to sign in"),
    "token.issued": gettext_lazy("Issued a token"),
    "token.revoked": gettext_lazy("Revoked a token"),
    "user.created": gettext_lazy("Created a user"),
    "user.password_set": gettext_lazy("Set a password"),
    "user.deactivated": gettext_lazy("Deactivated a user"),
    "user.reactivated": gettext_lazy("Reactivated a user"),
    "user.administrator_set": gettext_lazy("Changed who administers"),
    "user.second_factor_added": gettext_lazy("Added a second factor"),
    "user.second_factor_removed": gettext_lazy("Removed a second factor"),
    "user.recovery_code_used": gettext_lazy("Used a recovery code"),
    "user.connected": gettext_lazy("Connected single sign-on"),
    "user.disconnected": gettext_lazy("Disconnected single sign-on"),
    "user.email_set": gettext_lazy("Set an e-mail address"),
    "project.created": gettext_lazy("Created the project"),
    "project.changed": gettext_lazy("Changed the project"),
    "project.deleted": gettext_lazy("Deleted the project"),
    "member.set": gettext_lazy("Gave a role"),
    "member.removed": gettext_lazy("Removed a member"),
    "member.group_set": gettext_lazy("Gave a role to a group"),
    "member.group_removed": gettext_lazy("Took a role from a group"),
    "asset.created": gettext_lazy("Created an asset"),
    "asset.changed": gettext_lazy("Changed an asset"),
    "asset.deleted": gettext_lazy("Deleted an asset"),
    "asset.cores_added": gettext_lazy("Entered cores or trial pits"),
    "asset.core_deleted": gettext_lazy("Removed a core or a trial pit"),
    "survey.layers_corrected": gettext_lazy("Corrected an interface"),
    "survey.uploaded": gettext_lazy("Uploaded a survey"),
    "survey.corrected": gettext_lazy("Corrected a survey"),
    "survey.rerun": gettext_lazy("Ran a survey again"),
    "survey.cancelled": gettext_lazy("Cancelled a survey"),
    "survey.deleted": gettext_lazy("Deleted a survey"),
    "run.drawn": gettext_lazy("Drew a utility run"),
    "run.changed": gettext_lazy("Changed a utility run"),
    "run.joined": gettext_lazy("Joined utility runs"),
    "run.deleted": gettext_lazy("Deleted a utility run"),
    "run.restored": gettext_lazy("Restored a utility run"),
    "run.reviewed": gettext_lazy("Reviewed a utility run"),
    "run.signed_off": gettext_lazy("Signed off a utility plan"),
    "work.assigned": gettext_lazy("Assigned work"),
    "webhook.created": gettext_lazy("Added a webhook"),
    "webhook.deleted": gettext_lazy("Removed a webhook"),
    "rules.changed": gettext_lazy("Changed the rules"),
    "report.requested": gettext_lazy("Asked for a report"),
    "model.training": gettext_lazy("Began to train a model"),
    "model.imported": gettext_lazy("Imported a model"),
    "model.promoted": gettext_lazy("Put a model to use"),
    "model.rolled_back": gettext_lazy("Rolled a model back"),
}
TOPICS = {
    "sign_in": "Sign-ins",
    "token": gettext_lazy("Tokens"),
    "user": gettext_lazy("Users"),
    "project": gettext_lazy("Projects"),
    "member": gettext_lazy("Members"),
    "asset": gettext_lazy("Assets"),
    "survey": gettext_lazy("Surveys"),
    "run": gettext_lazy("Utility plans"),
    "work": gettext_lazy("Assignments"),
    "webhook": gettext_lazy("Webhooks"),
    "rules": gettext_lazy("Rules"),
    "report": gettext_lazy("Reports"),
    "model": gettext_lazy("Models"),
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
