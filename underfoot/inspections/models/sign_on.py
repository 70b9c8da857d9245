"""Ways to sign in besides a password alone: a second factor, and an identity at an OpenID Connect provider."""

from django.conf import settings
from django.db import models

from underfoot.inspections.models.access import Project, ProjectRecord, Role


class SecondFactor(models.Model):
    """The secret that a user's authenticator app shares with the server (RFC 6238)."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="second_factor")
    secret = models.CharField()
    last_step = models.BigIntegerField(default=0)  # of the last code that was taken, so that none is taken twice
    recovery_hashes = models.JSONField(default=list)  # of the recovery codes that are still unused


class Identity(models.Model):
    """Who a user is at a provider. Only the issuer and the subject identify them: names and addresses can change."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="identity")
    issuer = models.CharField()
    subject = models.CharField()
    groups = models.JSONField(default=list)  # at their last sign-in
    made_administrator = models.BooleanField(default=False)  # by a group, which can then also take it back

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="one_user_of_an_identity")]


class GroupRole(ProjectRecord):
    """The role in a project that a group at the provider gives."""

    project_path = "project"

    project = models.ForeignKey(Project, models.CASCADE, related_name="group_roles")
    group = models.CharField(max_length=200)
    role = models.CharField(choices=Role)

    class Meta:
        ordering = ["group", "id"]
        constraints = [models.UniqueConstraint(fields=["project", "group"], name="one_role_of_a_group")]
