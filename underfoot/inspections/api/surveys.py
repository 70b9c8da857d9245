"""Uploads, and corrections to their lines."""

from pathlib import PurePosixPath
from typing import Any

from django_filters import CharFilter, FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from underfoot.errors import InputError
from underfoot.inspections.accounts import access
from underfoot.inspections.api import fields
from underfoot.inspections.api.base import A_FILE, WHOLE, ProjectViewSet
from underfoot.inspections.api.deletion import SurveyDeletion
from underfoot.inspections.api.downloads import download
from underfoot.inspections.api.history import ComparedSerializer
from underfoot.inspections.api.transfers import TransferSerializer
from underfoot.inspections.browsing import timelines
from underfoot.inspections.browsing.filters import IdFilter
from underfoot.inspections.intake import drafts, uploads
from underfoot.inspections.models import Asset, RadarLine, SourceFile, Status, Survey
from underfoot.inspections.surveying import corrections, surveys


class SourceFileSerializer(serializers.ModelSerializer):
    error_code = fields.Code(source="error")

    class Meta:
        model = SourceFile
        exclude = ["survey", "stored_name"]


class SurveySerializer(serializers.ModelSerializer):
    progress = serializers.FloatField(source="share_done", help_text="0 to 1")
    files = SourceFileSerializer(many=True)
    detectors, warnings, statistics = fields.texts(), fields.texts(), fields.Record()
    error_code, warning_codes = fields.Code(source="error"), fields.warning_codes()
    devices = fields.texts(help_text="That the networks of its latest run ran on")
    flight = fields.FlightField()
    transfers = TransferSerializer(many=True, help_text="Of a draft")
    lines, photos = serializers.IntegerField(source="lines.count"), serializers.IntegerField(source="photos.count")
    is_waiting = serializers.BooleanField(help_text="For its turn: it is under way, but no worker is at work on it")
    seconds_left = serializers.IntegerField(allow_null=True, help_text="At the pace so far")
    items, items_finished = serializers.SerializerMethodField(), serializers.SerializerMethodField()

    class Meta:
        model = Survey
        fields = [
            *("id", "asset", "name", "status", "stage", "progress", "seconds_left", "items", "items_finished"),
            *("error", "error_code", "warnings", "warning_codes"),
            *("detectors", "is_simulated", "surveyed_on", "flown_at", "created_at"),
            *("files", "transfers", "lines", "photos", "flight", "terrain_name", "duplicate_of", "statistics"),
            *("finished_at", "devices", "is_waiting"),
        ]

    def get_items(self, survey: Survey) -> int | None:
        """The jobs of the run under way: one for each photo, and for each detector over each line."""
        return survey.tally.get("items")

    def get_items_finished(self, survey: Survey) -> int | None:
        return survey.tally.get("finished")


class RerunSerializer(serializers.Serializer):
    detectors = serializers.ListField(child=serializers.CharField(allow_blank=True), required=False)


class OptionsSerializer(RerunSerializer):
    name = serializers.CharField(required=False, allow_blank=True, max_length=200)
    surveyed_on = serializers.DateField(required=False)
    start_chainage = serializers.CharField(required=False, help_text="Of the first trace, in the asset's notation")
    direction = serializers.ChoiceField(["increasing", "decreasing"], required=False, help_text="Of chainage")
    offset_m = serializers.FloatField(required=False, help_text="To the right, facing increasing chainage")
    positioning = fields.PositioningField(required=False, help_text="In place of a start chainage")
    setup = fields.SetupField(required=False)
    flight = fields.FlightField(required=False, help_text="For photos that do not state these")
    crs = fields.crs()

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        start, direction, offset_m = (given.pop(key, None) for key in ("start_chainage", "direction", "offset_m"))
        if start and given.keys() & {"positioning", "track"}:
            raise InputError("Give a start chainage or another positioning, not both.")
        if start:
            way = {"decreasing": direction == "decreasing", "offset_m": offset_m or 0}
            given["positioning"] = {"kind": "chainage", "start": start} | way
        elif direction == "decreasing" or offset_m:
            raise InputError("A direction or an offset needs a start chainage.")
        return given


class DraftSerializer(OptionsSerializer):
    asset = serializers.IntegerField()


class UploadSerializer(DraftSerializer):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True))
    paths = fields.texts(required=False, help_text="The files' names with their folders, in the same order")
    track = serializers.FileField(required=False, help_text="CSV or GPX")


class FlightSerializer(serializers.Serializer):
    flight = fields.FlightField(help_text="Null takes a value back")


class CompareQuery(serializers.Serializer):
    earlier = serializers.IntegerField(help_text="Another survey of the asset")


class CorrectionSerializer(serializers.Serializer):
    lines = serializers.ListField(child=serializers.IntegerField(), required=False, help_text="By default, all")


class PositioningSerializer(CorrectionSerializer):
    positioning = fields.PositioningField()


class SetupSerializer(CorrectionSerializer):
    setup = fields.SetupField(help_text="Null takes a value back")


class TiePointsSerializer(CorrectionSerializer):
    file = serializers.FileField()
    crs = fields.crs()


class TrackSerializer(TiePointsSerializer):
    antenna_forward_m = serializers.FloatField(required=False, help_text="Of the radar from the GPS antenna")
    antenna_right_m = serializers.FloatField(required=False)
    accuracy_m = serializers.FloatField(required=False, min_value=0.001)
    first_trace_at = serializers.CharField(required=False, help_text="On the track's clock, as 2026-05-31T14:03:20")
    reverse = serializers.BooleanField(required=False)


class SurveyFilter(FilterSet):
    asset = IdFilter()
    status = CharFilter()


class Surveys(mixins.ListModelMixin, mixins.RetrieveModelMixin, SurveyDeletion):
    queryset = Survey.objects.prefetch_related("files", "transfers")
    serializer_class = SurveySerializer
    filterset_class = SurveyFilter

    @extend_schema(request={"multipart/form-data": UploadSerializer})
    def create(self, request: Request) -> Response:
        """Upload radar files, photos, video or orthomosaics with their side files, or ZIPs of them, and start."""
        given = self.given(UploadSerializer)
        asset = access.find(Asset, request.user, given.pop("asset"), self.writer)
        return self.answer(uploads.create_survey(asset, request.user, **given), 201)

    @extend_schema(request=DraftSerializer, responses={201: SurveySerializer})
    @action(["post"], detail=False)
    def drafts(self, request: Request) -> Response:
        """Begin a survey whose files are sent one by one, as transfers."""
        given = self.given(DraftSerializer)
        asset = access.find(Asset, request.user, given.pop("asset"), self.writer)
        return self.answer(drafts.create_draft(asset, request.user, **given), 201)

    @extend_schema(request=OptionsSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Change a draft; or correct the name or the date of a survey that has been started."""
        survey, given = self.get_object(), self.given(OptionsSerializer)
        if survey.status == Status.DRAFT or given.keys() - {"name", "surveyed_on"}:
            return self.answer(drafts.change_draft(survey, **given))
        surveys.set_details(survey, given.get("name") or survey.name, given.get("surveyed_on", survey.surveyed_on))
        return self.answer(survey)

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def read(self, request: Request, pk: str) -> Response:
        """Read a draft's files. Once its stage is `ready`, its lines, photos and warnings say what was understood."""
        return self.answer(drafts.read(self.get_object()))

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def start(self, request: Request, pk: str) -> Response:
        """Run a draft."""
        return self.answer(drafts.start(self.get_object()))

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def cancel(self, request: Request, pk: str) -> Response:
        """Stop it. Its files stay, and so does the work that is done."""
        return self.answer(surveys.cancel(self.get_object()))

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def retry(self, request: Request, pk: str) -> Response:
        """Do what failed or was cancelled."""
        return self.answer(surveys.retry(self.get_object()))

    @extend_schema(parameters=[CompareQuery], responses=ComparedSerializer(many=True))
    @action(**WHOLE)
    def compare(self, request: Request, pk: str) -> Response:
        """Every defect that this survey or an earlier one showed, and what became of it."""
        later = self.get_object()
        earlier = access.find(Survey, request.user, self.asked(CompareQuery)["earlier"])
        return Response(ComparedSerializer(timelines.compare(earlier, later), many=True).data)

    @extend_schema(request=FlightSerializer)
    @action(["post"], detail=True)
    def flight(self, request: Request, pk: str) -> Response:
        """Fill in what its photos do not state. Run it again if they had no scale when they were searched."""
        corrections.set_flight(survey := self.get_object(), self.given(FlightSerializer)["flight"])
        return self.answer(survey)

    @extend_schema(request=RerunSerializer)
    @action(["post"], detail=True)
    def rerun(self, request: Request, pk: str) -> Response:
        """Detect again. What is found again keeps its reference and its reviews."""
        return self.answer(surveys.rerun(self.get_object(), **self.given(RerunSerializer)))

    @extend_schema(request=PositioningSerializer)
    @action(["post"], detail=True)
    def positioning(self, request: Request, pk: str) -> Response:
        """Say where the lines ran."""
        return self._correct(corrections.set_positioning, PositioningSerializer, "positioning")

    @extend_schema(request=SetupSerializer)
    @action(["post"], detail=True, url_path="setup", url_name="setup")
    def enter_setup(self, request: Request, pk: str) -> Response:
        """Override what was read or assumed."""
        return self._correct(corrections.set_setup, SetupSerializer, "setup")

    @extend_schema(request=TrackSerializer)
    @action(["post"], detail=True)
    def track(self, request: Request, pk: str) -> Response:
        """Position the lines by a CSV or GPX track."""
        return self._correct(corrections.import_track, TrackSerializer, "file")

    @extend_schema(request=TiePointsSerializer)
    @action(["post"], detail=True, url_path="tie-points")
    def tie_points(self, request: Request, pk: str) -> Response:
        """Position the lines by a table of tie points."""
        return self._correct(corrections.import_tie_points, TiePointsSerializer, "file")

    def _correct(self, service: Any, form: type[CorrectionSerializer], subject: str) -> Response:
        survey, given = self.get_object(), self.given(form)
        lines = [access.find(RadarLine, self.request.user, pk) for pk in given.pop("lines", ())]
        service(survey, given.pop(subject), lines, **given)
        return self.answer(survey)


class Files(mixins.RetrieveModelMixin, ProjectViewSet):
    queryset = SourceFile.objects.all()
    serializer_class = SourceFileSerializer

    @extend_schema(responses=A_FILE)
    @action(detail=True)
    def original(self, request: Request, pk: str) -> Any:
        """The file exactly as it was uploaded."""
        source = self.get_object()
        return download(source.stored_name, PurePosixPath(source.name).name, source.size_bytes)
