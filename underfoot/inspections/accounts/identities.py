"""From what the provider says of a person, to a user with the roles that their groups give."""

import re
from itertools import count
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction

from underfoot.errors import InputError
from underfoot.inspections.accounts import access, audit
from underfoot.inspections.models import Membership, Project, Role
from underfoot.inspections.models.sign_on import GroupRole, Identity

ANYONE = "*"


def sign_in(claims: dict[str, Any]) -> User:
    """The user with this identity, who is made if need be. A like name or address never leads to an existing user."""
    with transaction.atomic():
        identity = Identity.objects.filter(issuer=claims["iss"], subject=claims["sub"]).first()
        if identity is None and _is_admitted(claims):
            identity = Identity(user=_new_user(claims), issuer=claims["iss"], subject=claims["sub"])
        if identity:  # Also of one who is then refused, so that their tokens lose the roles too.
            _update(identity, claims)
    if identity is None or not _is_admitted(claims):
        raise InputError("Your account at {} is not in the group that may use this server.", settings.OIDC_NAME)
    if not identity.user.is_active:
        raise InputError("Your account here has been deactivated. Ask whoever runs this server.")
    audit.record("sign_in.succeeded", identity.user, by=identity.user, provider=identity.issuer)
    return identity.user


@transaction.atomic
def connect(user: User, claims: dict[str, Any]) -> None:
    """Let a user who has a password sign in with this identity too."""
    if not _is_admitted(claims):
        raise InputError("Your account at {} is not in the group that may use this server.", settings.OIDC_NAME)
    if Identity.objects.filter(issuer=claims["iss"], subject=claims["sub"]).exclude(user=user).exists():
        raise InputError("That account at {} already belongs to another user here.", settings.OIDC_NAME)
    identity = Identity.objects.filter(user=user).first() or Identity(user=user)
    identity.issuer, identity.subject = claims["iss"], claims["sub"]
    audit.record("user.connected", user, provider=identity.issuer)
    _update(identity, claims)


@transaction.atomic
def disconnect(user: User) -> None:
    """The user loses what their groups gave."""
    if identity := Identity.objects.filter(user=user).first():
        _update(identity, {})
        identity.delete()
        audit.record("user.disconnected", user, provider=identity.issuer)


@transaction.atomic
def set_group_role(project: Project, group: str, role: str) -> GroupRole:
    given = GroupRole.objects.update_or_create(project=project, group=group, defaults={"role": role})[0]
    audit.record("member.group_set", project, group=group, role=role)
    _give_roles_of(group)
    return given


@transaction.atomic
def remove_group_role(given: GroupRole) -> None:
    audit.record("member.group_removed", given.project, group=given.group)
    given.delete()
    _give_roles_of(given.group)


def _groups(claims: dict[str, Any]) -> list[str]:
    named = claims.get(settings.OIDC_GROUPS_CLAIM) or []
    return [str(group) for group in (named if isinstance(named, list) else [named])]


def _is_admitted(claims: dict[str, Any]) -> bool:
    wanted = {settings.OIDC_USER_GROUP, settings.OIDC_ADMIN_GROUP} - {""}
    return settings.OIDC_USER_GROUP == ANYONE or bool(wanted & set(_groups(claims)))


def _new_user(claims: dict[str, Any]) -> User:
    given = User.normalize_username(str(claims.get("preferred_username") or claims.get("email") or claims["sub"]))
    name = re.sub(r"[^\w.@+-]+", "-", given)[:140]
    if User.objects.filter(username__iexact=name).exclude(identity__issuer=claims["iss"]).exists():
        raise InputError(
            "A user named {0} already exists here. If that is you, sign in with your password, and connect {1} on "
            "your account page. If not, ask whoever runs this server.",
            name,
            settings.OIDC_NAME,
        )
    names = (f"{name}-{number}" if number > 1 else name for number in count(1))
    user = User.objects.create_user(next(x for x in names if not User.objects.filter(username__iexact=x).exists()))
    audit.record("user.created", user, provider=claims["iss"])
    return user


def _update(identity: Identity, claims: dict[str, Any]) -> None:
    user = identity.user
    identity.groups = _groups(claims) if _is_admitted(claims) else []
    is_administrator = bool(settings.OIDC_ADMIN_GROUP) and settings.OIDC_ADMIN_GROUP in identity.groups
    if is_administrator != user.is_superuser and (is_administrator or identity.made_administrator):
        access.set_administrator(user, is_administrator, by=None)
        identity.made_administrator = is_administrator
    identity.save()
    if not user.has_usable_password():
        is_doubted = str(claims.get("email_verified")).lower() == "false"
        user.email = "" if is_doubted else str(claims.get("email") or "")[:254]
        user.save(update_fields=["email"])
    _give_roles(identity)


def _give_roles_of(group: str) -> None:
    for identity in Identity.objects.filter(groups__contains=[group]).select_related("user"):
        _give_roles(identity)


def _give_roles(identity: Identity) -> None:
    """The highest role that any of their groups gives, in each project where no manager has given them one."""
    user, given = identity.user, GroupRole.objects.filter(group__in=identity.groups).select_related("project")
    roles = {one.project: one.role for one in sorted(given, key=lambda one: Role.values.index(one.role))}
    for membership in user.memberships.select_related("project"):
        if not membership.is_by_group or membership.role == roles.get(membership.project):
            roles.pop(membership.project, None)
        elif membership.project not in roles:
            access.end_membership(membership)
    for project, role in roles.items():
        Membership.objects.update_or_create(project=project, user=user, defaults={"role": role, "is_by_group": True})
        audit.record("member.set", project, member=user, role=role, source="group")
