"""What needs action, what waits for review and what is running."""

from django.db.models import QuerySet
from django_filters import FilterSet
from rest_framework import mixins, serializers

from underfoot.inspections.api.base import ProjectViewSet
from underfoot.inspections.browsing import overview
from underfoot.inspections.browsing.filters import IdFilter
from underfoot.inspections.models import Asset


class AssetOverviewSerializer(serializers.ModelSerializer):
    rating = serializers.CharField(allow_null=True, help_text="Its worst; null with no geometry and no defect")
    coverage = serializers.FloatField(help_text="The share that was assessed, 0 to 1")
    act_now = serializers.IntegerField(help_text="Segments")
    overdue = serializers.IntegerField(help_text="Defects, spans and other work whose action is past its date")
    to_review = serializers.IntegerField(help_text="Defects")
    possible = serializers.IntegerField(help_text="Possible findings that nobody has looked at")
    running = serializers.IntegerField(help_text="Surveys")
    failed = serializers.IntegerField(help_text="Surveys")
    last_surveyed_on = serializers.DateField(allow_null=True)

    class Meta:
        model = Asset
        fields = [
            *("id", "project", "name", "kind", "rating", "coverage", "act_now", "overdue"),
            *("to_review", "possible", "running", "failed", "last_surveyed_on"),
        ]


class StandingFilter(FilterSet):
    project = IdFilter()


class Overview(mixins.ListModelMixin, ProjectViewSet):
    """The caller's assets, worst first."""

    queryset = Asset.objects.none()
    serializer_class = AssetOverviewSerializer
    filterset_class = StandingFilter

    def get_queryset(self) -> QuerySet:
        return overview.assets(self.request.user)
