"""Utility runs, and the sign-offs of their plan."""

from typing import Any

from django.db.models import QuerySet
from django_filters import BooleanFilter, ChoiceFilter, FilterSet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework_gis.serializers import GeoFeatureModelSerializer

from underfoot.inspections.accounts.access import find
from underfoot.inspections.api.base import GeoJsonViewSet, ProjectViewSet
from underfoot.inspections.browsing.filters import IdFilter
from underfoot.inspections.models import Asset, PlanSignOff, State, UtilityRun
from underfoot.inspections.models.utility_runs import IS_REMOVED
from underfoot.inspections.presentation.sign_off_state import holds
from underfoot.inspections.reviewing import sign_offs, utility_runs


class UtilityRunSerializer(GeoFeatureModelSerializer):
    reference = serializers.CharField()

    class Meta:
        model = UtilityRun
        geo_field = "geometry"
        exclude = ["number"]


class RunVersionSerializer(serializers.Serializer):
    version = serializers.IntegerField(required=False, allow_null=True, help_text="Of the run, as you saw it")


class RunDetailsSerializer(serializers.Serializer):
    type = serializers.ChoiceField(UtilityRun.Type.choices, required=False)
    owner = serializers.CharField(required=False, allow_blank=True, max_length=200)
    note = serializers.CharField(required=False, allow_blank=True, max_length=2000)
    quality_level = serializers.CharField(required=False, allow_blank=True, max_length=20)
    entered_depth_m = serializers.FloatField(
        required=False, allow_null=True, min_value=0, max_value=utility_runs.DEEPEST_M
    )
    points = serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField()),
        help_text="Its course. In a change, [] makes it follow its picks again",
    )
    frame = serializers.CharField(help_text="grid, for x and y in metres; or globe, for longitude and latitude")


class NewRunSerializer(RunDetailsSerializer):
    asset = serializers.IntegerField()


class RunChangeSerializer(RunDetailsSerializer, RunVersionSerializer):
    pass


class RunVerdictSerializer(RunVersionSerializer):
    verdict = serializers.ChoiceField(State.choices, help_text="A run cannot be repaired; its picks can")


class JoinSerializer(RunVersionSerializer):
    other = serializers.IntegerField(help_text="The id of the run that becomes part of this one")


class RunFilter(FilterSet):
    asset = IdFilter()
    type = ChoiceFilter(choices=UtilityRun.Type.choices)
    removed = BooleanFilter(method="unchanged", label="Those that were deleted, rejected or joined, instead")

    def unchanged(self, queryset: QuerySet, *_: Any) -> QuerySet:
        return queryset

    def filter_queryset(self, queryset: QuerySet) -> QuerySet:
        chosen = super().filter_queryset(queryset)
        return chosen.filter(IS_REMOVED) if self.form.cleaned_data.get("removed") else chosen.on_plan()


_CHANGED = {200: UtilityRunSerializer, 409: OpenApiTypes.OBJECT}


class UtilityRuns(GeoJsonViewSet):
    """Pipes, cables and bars, detected or drawn. What is entered here outlasts every later analysis."""

    queryset = UtilityRun.objects.all()
    serializer_class = UtilityRunSerializer
    filterset_class = RunFilter

    @extend_schema(request=NewRunSerializer, responses={201: UtilityRunSerializer})
    def create(self, request: Request) -> Response:
        """Draw a run. It starts as confirmed."""
        given = self.given(NewRunSerializer)
        asset = find(Asset, request.user, given.pop("asset"), self.writer)
        return self.answer(utility_runs.draw(asset, request.user, **given), 201)

    @extend_schema(request=RunChangeSerializer, responses=_CHANGED)
    def partial_update(self, request: Request, pk: str) -> Response:
        utility_runs.change(run := self.get_object(), request.user, **self.given(RunChangeSerializer, partial=True))
        return self.answer(run)

    def destroy(self, request: Request, pk: str) -> Response:
        """Take it off the plan. Its picks stay, and it can be restored."""
        utility_runs.delete(self.get_object(), request.user)
        return Response(status=204)

    @extend_schema(request=RunVerdictSerializer, responses=_CHANGED)
    @action(detail=True, methods=["post"])
    def review(self, request: Request, pk: str) -> Response:
        """Give a verdict, which its picks take too."""
        utility_runs.review(run := self.get_object(), request.user, **self.given(RunVerdictSerializer))
        return self.answer(run)

    @extend_schema(request=JoinSerializer, responses=_CHANGED)
    @action(detail=True, methods=["post"])
    def join(self, request: Request, pk: str) -> Response:
        run, given = self.get_object(), self.given(JoinSerializer)
        utility_runs.join(run, find(UtilityRun, request.user, given.pop("other"), self.writer), request.user, **given)
        return self.answer(run)

    @extend_schema(request=RunVersionSerializer, responses=_CHANGED)
    @action(detail=True, methods=["post"])
    def restore(self, request: Request, pk: str) -> Response:
        """Put back one that was deleted, or part it from the run that it was joined to."""
        utility_runs.restore(run := self.get_object(), request.user, **self.given(RunVersionSerializer))
        return self.answer(run)


class SignOffSerializer(serializers.ModelSerializer):
    asset = serializers.IntegerField(source="asset_id")
    user = serializers.StringRelatedField()
    note = serializers.CharField(required=False, allow_blank=True, max_length=200)
    holds = serializers.SerializerMethodField(help_text="The plan is still as it was signed")

    class Meta:
        model = PlanSignOff
        fields = ["id", "asset", "user", "name", "note", "created_at", "holds"]

    def get_holds(self, record: PlanSignOff) -> bool:
        return holds(record)


class SignOffFilter(FilterSet):
    asset = IdFilter()


class SignOffs(mixins.ListModelMixin, ProjectViewSet):
    queryset = PlanSignOff.objects.select_related("user", "asset")
    serializer_class = SignOffSerializer
    filterset_class = SignOffFilter

    def create(self, request: Request) -> Response:
        """Sign off an asset's utility plan, once every run has been reviewed."""
        given = self.given(SignOffSerializer)
        asset = find(Asset, request.user, given.pop("asset_id"), self.writer)
        return self.answer(sign_offs.sign_off(asset, request.user, **given), 201)
