"""Reviews and field checks. Neither can be changed once it is made."""

from dataclasses import asdict
from typing import Any

from django.http import FileResponse, Http404
from django.utils.translation import gettext
from django_filters import FilterSet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.reverse import reverse

from underfoot.inspections import storage
from underfoot.inspections.api.base import ProjectViewSet
from underfoot.inspections.browsing.filters import IdFilter
from underfoot.inspections.models import FieldCheck, Review
from underfoot.inspections.reviewing import checks, reviews


class ReviewSerializer(serializers.ModelSerializer):
    user = serializers.StringRelatedField()
    version = serializers.IntegerField(source="pk", help_text="Of the defect, once this review was made")

    class Meta:
        model = Review
        exclude = ["findings", "before"]


class ReviewFilter(FilterSet):
    asset = IdFilter("defect__asset")


class Reviews(mixins.ListModelMixin, mixins.RetrieveModelMixin, ProjectViewSet):
    queryset = Review.objects.select_related("user")
    serializer_class = ReviewSerializer
    filterset_class = ReviewFilter

    @extend_schema(request=None, responses={201: ReviewSerializer, 409: OpenApiTypes.OBJECT})
    @action(["post"], detail=True)
    def undo(self, request: Request, pk: str) -> Response:
        """Take back your own review, if nobody has made another since."""
        return self.answer(reviews.undo(self.get_object(), request.user), 201)


class CheckSerializer(serializers.ModelSerializer):
    user = serializers.StringRelatedField()
    defect = serializers.IntegerField(source="finding.defect_id")
    photo = serializers.SerializerMethodField()

    class Meta:
        model = FieldCheck
        fields = "__all__"

    def get_photo(self, check: FieldCheck) -> str | None:
        return reverse("api:check-photo", [check.pk], request=self.context["request"]) if check.photo_sha256 else None


class HitRateSerializer(serializers.Serializer):
    label = serializers.CharField()
    checked, hits = serializers.IntegerField(), serializers.IntegerField()
    rate = serializers.FloatField()
    low, high = serializers.FloatField(help_text="Of its 95% interval"), serializers.FloatField()


class CheckFilter(FilterSet):
    project = IdFilter("finding__survey__asset__project")
    asset = IdFilter("finding__survey__asset")
    defect = IdFilter("finding__defect")


class Checks(mixins.ListModelMixin, mixins.RetrieveModelMixin, ProjectViewSet):
    """What was found on site."""

    queryset = FieldCheck.objects.select_related("user", "finding")
    serializer_class = CheckSerializer
    filterset_class = CheckFilter

    @extend_schema(responses={(200, "image/jpeg"): OpenApiTypes.BINARY})
    @action(detail=True)
    def photo(self, request: Request, pk: str) -> Any:
        if not (name := self.get_object().photo_name):
            raise Http404
        try:
            return FileResponse(storage.stream(name), content_type="image/jpeg", headers={"Cache-Control": "private"})
        except FileNotFoundError as error:
            raise NotFound(
                gettext("The photo is missing from the server's files. Restore it from a backup.")
            ) from error

    @extend_schema(responses=HitRateSerializer(many=True))
    @action(detail=False, url_path="hit-rates", pagination_class=None)
    def hit_rates(self, request: Request) -> Response:
        """By class, how many of the reported defects that were checked turned out to be there."""
        return Response([asdict(rate) for rate in checks.hit_rates(self.filter_queryset(self.get_queryset()))])
