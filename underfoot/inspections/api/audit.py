"""The audit trail, which nobody can change."""

from django.db.models import QuerySet
from rest_framework import mixins, serializers

from underfoot.inspections.accounts import audit
from underfoot.inspections.api.base import ProjectViewSet
from underfoot.inspections.browsing.audit_search import AuditFilter, address_for
from underfoot.inspections.models.audit import AuditEntry


class AuditEntrySerializer(serializers.ModelSerializer):
    action = serializers.CharField(help_text=", ".join(audit.ACTIONS))
    project = serializers.IntegerField(source="project_id", allow_null=True)
    address = serializers.SerializerMethodField(help_text="For administrators, and for the user whom it concerns")

    class Meta:
        model = AuditEntry
        exclude = ["project_id"]

    def get_address(self, entry: AuditEntry) -> str | None:
        return address_for(self.context["request"].user, entry)


class AuditEntries(mixins.ListModelMixin, ProjectViewSet):
    """Newest first: what was done in the projects that the caller manages, and to their own account."""

    queryset = AuditEntry.objects.none()
    serializer_class = AuditEntrySerializer
    filterset_class = AuditFilter

    def get_queryset(self) -> QuerySet:
        return AuditEntry.objects.visible_to(self.request.user)
