"""Ground that reviewers have checked, and what to review next."""

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from underfoot.errors import InputError
from underfoot.inspections.accounts import access
from underfoot.inspections.api import fields
from underfoot.inspections.api.base import ProjectViewSet, SurveyPartFilter
from underfoot.inspections.browsing.filters import IdFilter
from underfoot.inspections.learning import stretches, suggestions
from underfoot.inspections.models import Asset, Photo, RadarLine
from underfoot.inspections.models.learning import CheckedStretch


class CheckedStretchSerializer(serializers.ModelSerializer):
    user = serializers.StringRelatedField()

    class Meta:
        model = CheckedStretch
        fields = "__all__"


class NewStretchSerializer(serializers.Serializer):
    line = serializers.IntegerField(required=False)
    photo = serializers.IntegerField(required=False, help_text="In place of a line")
    first_trace = serializers.IntegerField(required=False, min_value=0)
    last_trace = serializers.IntegerField(required=False, min_value=0)
    detectors = fields.texts(required=False, help_text="By default, all that ran on it")
    is_random = serializers.BooleanField(default=False, help_text="It was one of the lots that were offered")


class StretchFilter(SurveyPartFilter):
    line, photo = IdFilter(), IdFilter()


class CheckedStretches(mixins.ListModelMixin, mixins.DestroyModelMixin, ProjectViewSet):
    """Lengths of line, and photos, in which a reviewer has marked all that there is to find."""

    queryset = CheckedStretch.objects.select_related("user")
    serializer_class = CheckedStretchSerializer
    filterset_class = StretchFilter

    @extend_schema(request=NewStretchSerializer, responses={201: {"type": "array", "items": {"type": "object"}}})
    def create(self, request: Request) -> Response:
        """Gives one record for each detector."""
        given = self.given(NewStretchSerializer)
        if ("line" in given) == ("photo" in given):
            raise InputError("Give a line or a photo.")
        name, model = ("line", RadarLine) if "line" in given else ("photo", Photo)
        source = access.find(model, request.user, given.pop(name), self.writer)
        made = stretches.mark_checked(source, request.user, **given)
        return Response(CheckedStretchSerializer(made, many=True).data, 201)

    def perform_destroy(self, stretch: CheckedStretch) -> None:
        stretches.withdraw(stretch)


class LotSerializer(serializers.Serializer):
    line, photo = serializers.IntegerField(allow_null=True), serializers.IntegerField(allow_null=True)
    first_trace, last_trace = serializers.IntegerField(allow_null=True), serializers.IntegerField(allow_null=True)


class OffersSerializer(serializers.Serializer):
    defects = serializers.ListField(child=serializers.IntegerField(), help_text="The most informative first")
    lots = LotSerializer(many=True, help_text="Stretches with no finding, drawn at random")


class Offers(ProjectViewSet):
    """What to review next for a detector to learn most, by the asset's id."""

    queryset = Asset.objects.all()
    serializer_class = OffersSerializer

    def retrieve(self, request: Request, pk: str) -> Response:
        asset = self.get_object()
        defects = suggestions.most_informative(asset.defects.all(), 100)
        return Response(
            OffersSerializer({"defects": [one.pk for one in defects], "lots": stretches.spot_checks(asset)}).data
        )
