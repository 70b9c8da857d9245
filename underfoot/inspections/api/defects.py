"""Defects as GeoJSON, and all that a reviewer may do to one."""

from typing import Any

from django.db.models import Prefetch, QuerySet
from django.http import Http404
from django_filters.utils import translate_validation
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework_gis.serializers import GeoFeatureModelSerializer

from underfoot.inspections.accounts import access, language
from underfoot.inspections.api import fields
from underfoot.inspections.api.assignments import DefectAssignmentSerializer
from underfoot.inspections.api.base import WHOLE, GeoJsonViewSet
from underfoot.inspections.api.history import StepSerializer
from underfoot.inspections.api.lines import SureSerializer
from underfoot.inspections.api.reviews import CheckSerializer, ReviewSerializer
from underfoot.inspections.browsing import timelines, worklist
from underfoot.inspections.browsing.filters import DefectFilter
from underfoot.inspections.browsing.tiers import Possible
from underfoot.inspections.models import Change, Defect, FieldCheck, Finding, Reason, State
from underfoot.inspections.models.tallies import Tally
from underfoot.inspections.reviewing import assignments, checks, regrouping, reviews
from underfoot.languages.speaking import speaking

REVIEWED = {201: ReviewSerializer, 409: OpenApiTypes.OBJECT}


class DefectSerializer(GeoFeatureModelSerializer):
    reference = serializers.CharField()
    change = serializers.ChoiceField(Change.choices, read_only=True)
    findings = serializers.PrimaryKeyRelatedField(many=True, read_only=True)
    evidence = serializers.CharField(source="best_finding.model.evidence")
    line = serializers.IntegerField(source="best_finding.line_id", allow_null=True)
    photo = serializers.IntegerField(source="best_finding.photo_id", allow_null=True)
    crop = serializers.HyperlinkedRelatedField("api:finding-crop", source="best_finding", read_only=True)
    labels = serializers.SerializerMethodField(help_text="The classes to which it may be changed")
    is_simulated = serializers.BooleanField(source="survey.is_simulated")
    structure = serializers.StringRelatedField(allow_null=True)
    assignee = serializers.SlugRelatedField("username", read_only=True, allow_null=True)
    missed_by = serializers.ListField(
        child=serializers.IntegerField(), help_text="Surveys that searched its place in vain"
    )

    class Meta:
        model = Defect
        geo_field = "geometry"
        id_field = "id"
        exclude = [
            "number",
            "first_finding",
            "merged_into",
            "last_change",
            "paused_deadlines",
            "would_be_act_now",
            "cells_m",
        ]

    def get_labels(self, defect: Defect) -> list[str]:
        known, key = self.context.setdefault("labels", {}), (defect.label, defect.asset_id)  # A page has many alike.
        if key not in known:
            known[key] = list(reviews.labels_for(*key))
        return known[key]


class NearDefectSerializer(DefectSerializer):
    away_m = serializers.FloatField()


class NearQuery(serializers.Serializer):
    lon, lat = serializers.FloatField(), serializers.FloatField()
    within_m = serializers.FloatField(default=worklist.NEAR_M, min_value=0)


class DecisionSerializer(serializers.Serializer):
    verdict = serializers.ChoiceField(State.choices)
    reason = serializers.ChoiceField(Reason.choices, required=False, allow_blank=True, help_text="For a rejection")
    label = serializers.CharField(required=False, allow_blank=True, help_text="To change its class")
    repaired_on = serializers.DateField(required=False, allow_null=True, help_text="For a repair; by default today")
    note = fields.note()


class VerdictSerializer(DecisionSerializer):
    version = fields.version()


class SeenSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    version = fields.version()


class VerdictsSerializer(DecisionSerializer):
    defects = SeenSerializer(many=True, allow_empty=False, max_length=reviews.MOST_AT_ONCE)


class ConflictSerializer(serializers.Serializer):
    id, detail = serializers.IntegerField(), serializers.CharField()


class OutcomeSerializer(serializers.Serializer):
    reviews, conflicts = ReviewSerializer(many=True), ConflictSerializer(many=True)


class SplitSerializer(serializers.Serializer):
    findings = serializers.ListField(child=serializers.IntegerField(), help_text="Those that are another thing")
    version = fields.version()


class MergeSerializer(serializers.Serializer):
    other = serializers.IntegerField()


class NewCheckSerializer(SureSerializer):
    found = serializers.ChoiceField(FieldCheck.Found.choices)
    depth_m = serializers.FloatField(required=False, allow_null=True, help_text="The true depth to its top")
    carries_soil = serializers.BooleanField(required=False, allow_null=True, help_text="For piping or leakage")
    note = fields.note()
    photo = serializers.FileField(required=False)
    key = serializers.CharField(required=False, max_length=100, help_text="Send the same again with a retry")


class Defects(GeoJsonViewSet):
    queryset = Defect.objects.current().prefetch_related(
        "survey", Prefetch("findings", Finding.objects.only("defect")), "best_finding__model", "structure", "assignee"
    )
    serializer_class = DefectSerializer
    filterset_class = DefectFilter

    def total(self) -> int | None:
        if self.action == "near":
            return None
        chosen, counted = self._chosen(), Tally.objects.visible_to(self.request.user)
        waiting = counted.filter(state=State.UNREVIEWED)
        return chosen.total(waiting if self.action == "queue" else counted) if chosen.is_valid() else None

    @extend_schema(responses=DefectSerializer(many=True), filters=True)
    @action(detail=False)
    def queue(self, request: Request) -> Response:
        """The defects that wait for a review, the most pressing first. Possible findings come last, unless left out."""
        if not (chosen := self._chosen()).is_valid():
            raise translate_validation(chosen.errors)
        return self._page(worklist.queue(chosen.qs), DefectSerializer)

    @extend_schema(parameters=[NearQuery], responses=NearDefectSerializer(many=True), filters=True)
    @action(detail=False)
    def near(self, request: Request) -> Response:
        """The defects that count in a rating, nearest first."""
        found = worklist.near(self.filter_queryset(self.get_queryset()), **self.asked(NearQuery))
        return self._page(found, NearDefectSerializer)

    @extend_schema(responses=ReviewSerializer(many=True))
    @action(**WHOLE)
    def reviews(self, request: Request, pk: str) -> Response:
        return Response(ReviewSerializer(self.get_object().history(), many=True).data)

    @extend_schema(request=VerdictSerializer, responses=REVIEWED)
    @reviews.mapping.post
    def review(self, request: Request, pk: str) -> Response:
        """Give a verdict. It is refused with 409 if someone has reviewed the defect since its `version`."""
        review = reviews.review(self.get_object(), request.user, **self.given(VerdictSerializer))
        return Response(ReviewSerializer(review).data, 201)

    @extend_schema(request=VerdictsSerializer, responses=OutcomeSerializer)
    @action(["post"], detail=False, url_path="review-many")
    def review_many(self, request: Request) -> Response:
        """One verdict for many. Those that someone has reviewed meanwhile are left, and listed."""
        given = self.given(VerdictsSerializer)
        versions = {one["id"]: one.get("version") for one in given.pop("defects")}
        defects = list(Defect.objects.visible_to(request.user, self.writer).filter(pk__in=versions))
        if len(defects) < len(versions):
            raise Http404
        with speaking(language.of_script(request)):  # The review queue shows each conflict.
            made, conflicts = reviews.review_many(defects, request.user, versions=versions, **given)
            left = [{"id": pk, "detail": str(detail)} for pk, detail in conflicts.items()]
        return Response(OutcomeSerializer({"reviews": made, "conflicts": left}).data)

    @extend_schema(request=DefectAssignmentSerializer, responses={204: None})
    @action(["post"], detail=False)
    def assign(self, request: Request) -> Response:
        """Set the assignee or the order number of defects. Null clears one, and one that is left out stays."""
        given = self.given(DefectAssignmentSerializer)
        ids = given.pop("defects")
        assignments.assign(access.find(Defect, request.user, ids[0], self.writer).asset, ids, **given)
        return Response(status=204)

    @extend_schema(responses=StepSerializer(many=True))
    @action(**WHOLE)
    def timeline(self, request: Request, pk: str) -> Response:
        """What each survey saw of the defect, oldest first."""
        return Response(StepSerializer(timelines.timeline(self.get_object()), many=True).data)

    @extend_schema(request=SplitSerializer)
    @action(["post"], detail=True)
    def split(self, request: Request, pk: str) -> Response:
        """Make some of its findings a defect apart, which is the answer."""
        defect, given = self.get_object(), self.given(SplitSerializer)
        findings = [access.find(Finding, request.user, pk) for pk in given.pop("findings")]
        return self.answer(regrouping.split(defect, request.user, findings, **given))

    @extend_schema(request=MergeSerializer)
    @action(["post"], detail=True)
    def merge(self, request: Request, pk: str) -> Response:
        """Make it one with another defect."""
        defect = self.get_object()
        other = access.find(Defect, request.user, self.given(MergeSerializer)["other"], self.writer)
        return self.answer(regrouping.merge(defect, other, request.user))

    @extend_schema(request=NewCheckSerializer, responses={201: CheckSerializer})
    @action(["post"], detail=True)
    def checks(self, request: Request, pk: str) -> Response:
        """Record what was found on site. It confirms or rejects the defect, and a true depth calibrates its lines."""
        check = checks.record_check(self.get_object(), request.user, **self.given(NewCheckSerializer))
        return Response(CheckSerializer(check, context=self.get_serializer_context()).data, 201)

    def _chosen(self) -> DefectFilter:
        usual = {"possible": Possible.INCLUDE} if self.action == "queue" else {}
        return DefectFilter(usual | self.request.query_params.dict(), self.get_queryset())

    def _page(self, defects: QuerySet, form: Any) -> Response:
        page = form(self.paginate_queryset(defects), many=True, context=self.get_serializer_context())
        return self.get_paginated_response(page.data)
