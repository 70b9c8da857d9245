"""Many assets at once: on one map, and in a project's summary."""

from io import BytesIO

from django.http import FileResponse
from django.urls import path
from django.utils.decorators import method_decorator
from django.views.decorators.gzip import gzip_page
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from underfoot.inspections.accounts import language
from underfoot.inspections.api import fields
from underfoot.inspections.api.base import A_FILE, WHOLE, ProjectViewSet
from underfoot.inspections.browsing import project_summary
from underfoot.inspections.maps import network
from underfoot.inspections.models import Asset, Project
from underfoot.inspections.reports import project_files


class MapViewQuery(serializers.Serializer):
    box = fields.Box(required=False, help_text="West, south, east and north, in degrees; by default the world")
    zoom = serializers.IntegerField(default=2, min_value=0, max_value=30, help_text="At 0 the world is 256 pixels wide")
    project = serializers.IntegerField(required=False, min_value=1, max_value=2**63 - 1)


class SinceQuery(serializers.Serializer):
    since = serializers.DateField(required=False, help_text=f"By default {project_summary.USUAL_DAYS} days ago")


@method_decorator([gzip_page, language.for_pages], "dispatch")
class NetworkMap(ProjectViewSet):
    queryset = Asset.objects.none()
    filter_backends = ()
    pagination_class = None

    @extend_schema(parameters=[MapViewQuery], responses=OpenApiTypes.OBJECT)
    def drawing(self, request: Request) -> Response:
        """The caller's assets in a view, as shapes or markers in their ratings, and the urgent defects."""
        return Response(network.in_view(request.user, **self.asked(MapViewQuery)))


class Summaries(ProjectViewSet):
    queryset = Project.objects.all()

    @extend_schema(parameters=[SinceQuery], responses=A_FILE)
    @action(**WHOLE, url_path="summary/pdf")
    def pdf(self, request: Request, pk: str) -> FileResponse:
        """Length by rating, overdue work, ground not assessed and the change since a day, for all its assets."""
        return self._file("pdf")

    @extend_schema(parameters=[SinceQuery], responses=A_FILE)
    @action(**WHOLE, url_path="summary/csv")
    def csv(self, request: Request, pk: str) -> FileResponse:
        """The figures of the PDF, in one row for each asset."""
        return self._file("csv")

    def _file(self, extension: str) -> FileResponse:
        summary = project_summary.summary_of(self.get_object(), self.request.user, **self.asked(SinceQuery))
        name, content = project_files.build(summary, self.request.user, extension)
        return FileResponse(BytesIO(content), as_attachment=True, filename=name)


urlpatterns = [path("overview/map/", NetworkMap.as_view({"get": "drawing"}), name="overview-map")]
