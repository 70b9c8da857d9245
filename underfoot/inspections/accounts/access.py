"""Users, their tokens, projects and memberships."""

import hashlib
import secrets
from datetime import date
from typing import Any

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.utils import timezone

from underfoot.errors import InputError
from underfoot.geo.datums import DatumShift
from underfoot.geo.records import from_json, to_json
from underfoot.inspections.accounts import audit, letterhead, signing_in
from underfoot.inspections.models import (
    Defect,
    Membership,
    Project,
    Role,
    SegmentAssignment,
    Span,
    SpanAssignment,
    Token,
)
from underfoot.messages import Message


def find(model: Any, user: User, pk: int, role: str = Role.VIEWER) -> Any:
    """The record, if the user has the role in its project. Otherwise a 404, whether or not it exists."""
    return get_object_or_404(model.objects.visible_to(user, role), pk=pk)


@transaction.atomic
def create_user(username: str, password: str, is_administrator: bool = False, email: str = "") -> User:
    user = User(username=User.normalize_username(username), is_superuser=is_administrator, email=email)
    if namesake := User.objects.filter(username__iexact=user.username).first():
        raise InputError("A user named {} already exists.", namesake.username)
    _save_with_password(user, password)
    audit.record("user.created", user, **({"administrator": "yes"} if is_administrator else {}))
    return user


@transaction.atomic
def reset_password(user: User, password: str) -> None:
    """Whoever had the old one may have made tokens with it, so they are revoked."""
    _replace_password(user, password)
    for token in user.tokens.all():
        revoke_token(token)


def change_password(request: HttpRequest, old_password: str, password: str) -> None:
    """The caller's own. Their tokens go on working."""
    if not signing_in.check_password(request, request.user.username, old_password):
        raise InputError("The present password was entered incorrectly.")
    _replace_password(request.user, password)


@transaction.atomic
def _replace_password(user: User, password: str) -> None:
    """Set a password, which signs the user out of every browser."""
    _save_with_password(user, password)
    signing_in.clear_failures(user)
    audit.record("user.password_set", user)


def _save_with_password(user: User, password: str) -> None:
    try:
        validate_password(password, user)
        user.set_password(password)
        user.full_clean()
    except ValidationError as error:
        raise InputError(" ".join(error.messages)) from error
    user.save()


@transaction.atomic
def set_email(user: User, email: str) -> None:
    """An address that its owner has confirmed, or that an administrator has entered."""
    user.email = email
    user.save(update_fields=["email"])
    audit.record("user.email_set", user, email=email)


@transaction.atomic
def set_active(user: User, is_active: bool, by: User) -> None:
    """A user who is deactivated is signed out, and can use no password or token. Their reviews keep their name."""
    if user == by and not is_active:
        raise InputError("You cannot deactivate yourself.")
    if user.is_active != is_active:
        user.is_active = is_active
        user.save(update_fields=["is_active"])
        _end_sessions(user)
        audit.record("user.reactivated" if is_active else "user.deactivated", user, by=by)


def _end_sessions(user: User) -> None:
    living = Session.objects.filter(expire_date__gt=timezone.now()).iterator()
    Session.objects.filter(
        pk__in=[one.pk for one in living if one.get_decoded().get(SESSION_KEY) == str(user.pk)]
    ).delete()


@transaction.atomic
def set_administrator(user: User, is_administrator: bool, by: User | None) -> None:
    if user == by and not is_administrator:
        raise InputError("Only another administrator can take this from you.")
    if user.is_superuser != is_administrator:
        user.is_superuser = is_administrator
        user.save(update_fields=["is_superuser"])
        audit.record("user.administrator_set", user, by=by, administrator="yes" if is_administrator else "no")


@transaction.atomic
def issue_token(user: User, name: str = "", expires_on: date | None = None, is_read_only: bool = False) -> str:
    """A new key, which cannot be shown again."""
    if expires_on and expires_on < timezone.localdate():
        raise InputError("A token's last day must be today or later.")
    key = secrets.token_hex(24)
    token = Token.objects.create(
        user=user, name=name, sha256=_hash(key), expires_on=expires_on, is_read_only=is_read_only
    )
    audit.record("token.issued", user, by=user, token=name or token.pk)
    return key


@transaction.atomic
def revoke_token(token: Token) -> None:
    audit.record("token.revoked", token.user, token=token.name or token.pk)
    token.delete()


def token_of(key: str) -> Token | None:
    """The token with this key, if it still works."""
    today = timezone.localdate()
    working = Token.objects.select_related("user").filter(user__is_active=True).exclude(expires_on__lt=today)
    token = working.filter(sha256=_hash(key)).first()
    if token and token.last_used_on != today:
        Token.objects.filter(pk=token.pk).update(last_used_on=today)
    return token


def _hash(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()  # A key is random, so it needs neither salt nor stretching.


@transaction.atomic
def create_project(user: User, name: str, units: str = "m", *, is_demo: bool = False) -> Project:
    project = Project.objects.create(name=name, units=units, is_demo=is_demo)
    Membership.objects.create(project=project, user=user, role=Role.MANAGER)
    audit.record("project.created", project, by=user)
    return project


@transaction.atomic
def change_project(project: Project, name: str | None = None, units: str | None = None) -> None:
    project.name, project.units = name or project.name, units or project.units
    project.save(update_fields=["name", "units"])
    audit.record("project.changed", project, name=project.name, units=project.units)


@transaction.atomic
def set_datum_shift(project: Project, record: dict[str, Any] | None) -> None:
    """Set the shift for later imports and exports. What has been imported stays where it is."""
    project.datum_shift = to_json(from_json(DatumShift, record)) if record else None
    project.save(update_fields=["datum_shift"])
    audit.record("project.changed", project, datum_shift=project.datum_shift)


@transaction.atomic
def delete_project(project: Project) -> None:
    """Delete a project that holds no work. Its audit trail stays, for administrators."""
    project = Project.objects.select_for_update().get(pk=project.pk)
    if project.assets.exists() or project.candidates.exists():
        raise InputError("{} has assets or models of its own, so it cannot be deleted.", project)
    if project.logo_name:
        letterhead.set_logo(project, None)
    audit.record("project.deleted", project)
    project.delete()


@transaction.atomic
def add_member(project: Project, username: str, role: str) -> Membership:
    if member := project.memberships.filter(user__username=username).first():
        held = Message("", "{!l}", member.get_role_display())
        raise InputError("{} is already a member, with the role of {}. Change that in the list.", username, held)
    return set_member(project, username, role)


@transaction.atomic
def set_member(project: Project, username: str, role: str) -> Membership:
    """Add a user to a project, or change their role."""
    user = User.objects.filter(username=username).first()
    if user is None:
        raise InputError("There is no user named {}.", username)
    if role != Role.MANAGER:
        _require_another_manager(project, user)
    audit.record("member.set", project, member=user, role=role)
    given = {"role": role, "is_by_group": False}
    return Membership.objects.update_or_create(project=project, user=user, defaults=given)[0]


@transaction.atomic
def remove_member(membership: Membership) -> None:
    if membership.is_by_group:
        raise InputError("{} has this role through a group. Take them out of it, or remove its role.", membership.user)
    _require_another_manager(membership.project, membership.user)
    end_membership(membership)


def end_membership(membership: Membership) -> None:
    """Their work goes back to nobody, so that it does not seem to be in hand."""
    audit.record("member.removed", membership.project, member=membership.user)
    for model in (Defect, Span, SegmentAssignment, SpanAssignment):
        model.objects.filter(**{model.project_path: membership.project}, assignee=membership.user).update(assignee=None)
    membership.delete()


def _require_another_manager(project: Project, leaving: User) -> None:
    managers = project.memberships.select_for_update().filter(role=Role.MANAGER).values_list("user", flat=True)
    if list(managers) == [leaving.pk]:
        raise InputError("{} is the project's only manager. Make someone else a manager first.", leaving.username)
