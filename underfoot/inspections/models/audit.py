"""Who did what, and who failed to sign in."""

from typing import Any, Self

from django.db import models

from underfoot.inspections.models.access import Project, Role


class AuditQuerySet(models.QuerySet):
    def visible_to(self, user: Any, role: str = Role.MANAGER) -> Self:
        """What was done in the projects that the user manages, and to their own account. An administrator reads all."""
        if not user.is_authenticated or not user.is_active:
            return self.none()
        if user.is_superuser:
            return self.all()
        managed = Project.objects.visible_to(user, Role.MANAGER)
        return self.filter(models.Q(project_id__in=managed) | models.Q(subject_kind="user", subject_id=user.pk))


class AuditEntry(models.Model):
    """One action. It holds names and plain numbers, and no foreign key, so that it outlives all that it names."""

    at = models.DateTimeField(auto_now_add=True)
    username = models.CharField(blank=True, help_text="Empty for a failed sign-in, or a command on the server")
    address = models.GenericIPAddressField(null=True)
    action = models.CharField()
    project_id = models.BigIntegerField(null=True)
    project_name = models.CharField(blank=True)
    subject_kind = models.CharField(blank=True)
    subject_id = models.BigIntegerField(null=True)
    subject = models.CharField(blank=True, help_text="Its name at the time")
    detail = models.TextField(blank=True)

    objects = AuditQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["project_id", "-id"]), models.Index(fields=["subject_kind", "subject_id"])]


class FailedSignIn(models.Model):
    """One wrong password, counted against one allowance for as long as it is recent."""

    allowance = models.CharField(db_index=True)
    at = models.DateTimeField(auto_now_add=True, db_index=True)
