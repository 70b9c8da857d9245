"""Projects are the one access boundary: every record names its way to one, and `visible_to` follows it."""

from typing import Any, ClassVar, Self

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy

from underfoot.inspections import storage
from underfoot.inspections.models.choices import labelled


class Role(models.TextChoices):
    """Roles in rising order: each may do all that the one before may."""

    VIEWER = labelled("viewer", gettext_lazy("Viewer"))  # reads, and asks for reports
    INSPECTOR = labelled("inspector", gettext_lazy("Inspector"))  # uploads, positions and reviews
    MANAGER = labelled("manager", gettext_lazy("Manager"))  # changes assets and members


class VisibleQuerySet(models.QuerySet):
    def visible_to(self, user: Any, role: str = Role.VIEWER) -> Self:
        """The rows of projects in which the user has this role or a higher one. An administrator has every role."""
        if not user.is_authenticated or not user.is_active:
            return self.none()
        if user.is_superuser:
            return self.all()
        projects = Membership.objects.filter(user=user, role__in=Role.values[Role.values.index(role) :])
        return self.filter(**{f"{self.model.project_path}__in": projects.values("project")})


class ProjectRecord(models.Model):
    project_path: ClassVar[str]

    objects = VisibleQuerySet.as_manager()

    class Meta:
        abstract = True


class Project(ProjectRecord):
    project_path = "pk"

    class Units(models.TextChoices):
        METRES = labelled("m", gettext_lazy("Metres"))
        FEET = labelled("ft", gettext_lazy("Feet"))

    name = models.CharField(max_length=200)
    units = models.CharField(choices=Units, default=Units.METRES, help_text="Of pages and reports, not of the API")
    datum_shift = models.JSONField(null=True)  # a `DatumShift`, for a datum that has no published one
    client = models.CharField(max_length=200, blank=True, default="", help_text="Printed on its reports")
    job_number = models.CharField(max_length=50, blank=True, default="", help_text="Printed on its reports")
    has_signature_block = models.BooleanField(default=False, help_text="Every PDF has a block to sign")
    logo_sha256 = models.CharField(blank=True, default="", help_text="Empty if it has no logo")
    own_classes = models.JSONField(default=list, blank=True)  # the titles of those that it defines, to mark on photos
    is_demo = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name", "id"]

    def __str__(self) -> str:
        return self.name

    @property
    def logo_name(self) -> str | None:
        """In storage. It is a PNG."""
        return f"{storage.REPORTS}/logo-{self.pk}-{self.logo_sha256}.png" if self.logo_sha256 else None

    def stored_files(self) -> dict[str, str]:
        return {name: self.logo_sha256} if (name := self.logo_name) else {}


class Membership(ProjectRecord):
    project_path = "project"

    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.CharField(choices=Role)
    is_by_group = models.BooleanField(default=False, help_text="A group at the sign-on provider gives the role")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role_in_a_project")]


class Token(models.Model):
    """An API key. Only its hash is kept, so a copy of the database signs nobody in."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=200, blank=True)
    sha256 = models.CharField(unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_on = models.DateField(default=timezone.localdate, help_text="Or the day on which it was issued")
    expires_on = models.DateField(null=True, help_text="The last day on which it works. Null for never")
    is_read_only = models.BooleanField(default=False)

    class Meta:
        ordering = ["-id"]
