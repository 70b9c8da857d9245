"""Reports, and what lies behind them: the detectors and the rules."""

from dataclasses import asdict
from typing import Any

from django_filters import FilterSet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action, api_view
from rest_framework.request import Request
from rest_framework.response import Response

from underfoot.analyses.registry import SEARCHES
from underfoot.inspections.accounts import access
from underfoot.inspections.api import fields
from underfoot.inspections.api.base import A_FILE, ProjectViewSet
from underfoot.inspections.api.downloads import download
from underfoot.inspections.browsing.filters import IdFilter
from underfoot.inspections.models import Asset, Report, Segment, Status
from underfoot.inspections.rating.rules import CONFIRMED_SPAN_RULES, NO_CONDUCTOR, RULES, SPAN_RULES, UNDER_COVER
from underfoot.inspections.reports import reporting
from underfoot.languages import catalogues


class ReportSerializer(serializers.ModelSerializer):
    manifest, error_code = fields.Record(), fields.Code(source="error")
    slice_depths_m = serializers.ListField(child=serializers.ListField(child=serializers.FloatField()), allow_null=True)

    class Meta:
        model = Report
        exclude = ["attempt", "tries_left", "lease_until", "worker", "progress"]


class NewReportSerializer(serializers.Serializer):
    asset = serializers.IntegerField()
    format = serializers.ChoiceField(Report.Format.choices)
    start = serializers.CharField(required=False, allow_blank=True, help_text="Of a range, in the asset's notation")
    end = serializers.CharField(required=False, allow_blank=True)
    segment = serializers.IntegerField(required=False, help_text="In place of a range")
    crs = serializers.CharField(required=False, allow_blank=True, help_text="For GeoJSON, GeoPackage and DXF")
    language = serializers.ChoiceField(
        list(catalogues.NAMES), required=False, help_text="Of a PDF; by default your own. Exports are in English"
    )
    step_m = serializers.FloatField(required=False, help_text="For a CSV of layers: 0.5 to 1,000. By default 5")
    slice_depths_m = serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField()),
        required=False,
        help_text="For a PDF: each depth slice, as [depth] or [top, bottom]. By default, a site has one or two",
    )


class ReportFilter(FilterSet):
    asset = IdFilter()


class Reports(mixins.ListModelMixin, mixins.RetrieveModelMixin, ProjectViewSet):
    queryset = Report.objects.all()
    serializer_class = ReportSerializer
    filterset_class = ReportFilter

    @extend_schema(request=NewReportSerializer)
    def create(self, request: Request) -> Response:
        given = self.given(NewReportSerializer)
        asset = access.find(Asset, request.user, given.pop("asset"))
        if "segment" in given:
            given["segment"] = access.find(Segment, request.user, given["segment"])
        return self.answer(reporting.request_report(asset, request.user, **given), 201)

    @extend_schema(responses=A_FILE | {409: OpenApiTypes.OBJECT})
    @action(detail=True)
    def file(self, request: Request, pk: str) -> Any:
        report = self.get_object()
        if report.status != Status.DONE:
            return Response({"detail": report.error or f"The report is still {report.status}."}, 409)
        return download(report.stored_name, report.name, report.size_bytes)


class DetectorSerializer(serializers.Serializer):
    key, title = serializers.CharField(), serializers.CharField()
    labels, asset_kinds = fields.texts(source="label_keys"), fields.texts(help_text="On which it runs unasked")
    card = fields.Record()


@extend_schema(responses=DetectorSerializer(many=True))
@api_view()
def detectors(request: Request) -> Response:
    """The detectors, with their models' cards."""
    return Response(DetectorSerializer(SEARCHES.values(), many=True).data)


@extend_schema(responses={200: {"type": "array", "items": {"type": "object"}}})
@api_view()
def rules(request: Request) -> Response:
    """The default rules for ratings, in the order in which they are tried."""
    listed = (*RULES, UNDER_COVER, NO_CONDUCTOR, *CONFIRMED_SPAN_RULES.values(), *SPAN_RULES.values())
    return Response([asdict(rule) | {"text": rule.text or rule.description} for rule in listed])
