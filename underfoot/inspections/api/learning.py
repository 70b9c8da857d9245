"""A project's own models: training, importing, comparing and promoting them."""

from typing import Any

from django.http import FileResponse, StreamingHttpResponse
from django_filters import CharFilter, FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from underfoot.detectors.catalogue import CATALOGUE
from underfoot.inspections import model_versions
from underfoot.inspections.accounts import access
from underfoot.inspections.api import fields
from underfoot.inspections.api.base import A_FILE, ProjectViewSet
from underfoot.inspections.browsing.filters import IdFilter
from underfoot.inspections.learning import candidates, comparison_text, overview
from underfoot.inspections.models import Project, Role
from underfoot.inspections.models.learning import Candidate, Split


class CandidateSerializer(serializers.ModelSerializer):
    requested_by = serializers.StringRelatedField()
    is_imported = serializers.BooleanField()
    is_in_use = serializers.SerializerMethodField()
    card = fields.Record(source="model.card", allow_null=True)
    compared_with = serializers.CharField(source="baseline.name", allow_null=True)
    comparison = fields.Record(allow_null=True)
    sample, summary = serializers.SerializerMethodField(), serializers.SerializerMethodField()
    table = serializers.SerializerMethodField(help_text="Rows of a title, the other model's figure, and this one's")

    class Meta:
        model = Candidate
        exclude = [
            "attempt",
            "tries_left",
            "lease_until",
            "worker",
            "start",
            "model",
            "baseline",
            "card_sha256",
            "taught",
        ]

    def get_is_in_use(self, candidate: Candidate) -> bool:
        return candidate.model == model_versions.current_model(candidate.project, candidate.detector)

    def get_sample(self, candidate: Candidate) -> str | None:
        return candidate.comparison and comparison_text.sample_in_words(
            candidate.comparison["sample"], candidate.detector
        )

    def get_summary(self, candidate: Candidate) -> list[str]:
        return comparison_text.summary(candidate)

    def get_table(self, candidate: Candidate) -> list[list[str]]:
        return list(map(list, comparison_text.table(candidate)))


class DetectorChoiceSerializer(serializers.Serializer):
    detector = serializers.ChoiceField(list(CATALOGUE))


class DataSetSerializer(DetectorChoiceSerializer):
    split = serializers.ChoiceField(Split.choices, default=Split.STRETCH, help_text="What is held out")


class TrainingSerializer(DataSetSerializer):
    project = serializers.IntegerField()
    name = serializers.CharField(required=False, allow_blank=True)
    steps = serializers.IntegerField(required=False, min_value=1, max_value=candidates.MOST_STEPS)


class ImportSerializer(serializers.Serializer):
    project = serializers.IntegerField()
    file = serializers.FileField(help_text="The ZIP of an exported model")


class PromotionSerializer(serializers.Serializer):
    anyway = serializers.BooleanField(default=False, help_text="Even if it was not shown to be better")


class CandidateFilter(FilterSet):
    project, detector = IdFilter(), CharFilter()


class Models(mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, ProjectViewSet):
    """A project's own models, fine-tuned or imported, each with its comparison on held-out reviews."""

    queryset = Candidate.objects.select_related("project", "requested_by", "model", "baseline__candidate")
    serializer_class = CandidateSerializer
    filterset_class = CandidateFilter
    writer = Role.MANAGER

    @extend_schema(request=TrainingSerializer)
    def create(self, request: Request) -> Response:
        """Fine-tune a detector on the project's reviews."""
        given = self.given(TrainingSerializer)
        project = access.find(Project, request.user, given.pop("project"), self.writer)
        return self.answer(candidates.request_training(project, request.user, **given), 201)

    @extend_schema(request=ImportSerializer, responses={201: CandidateSerializer})
    @action(["post"], detail=False, url_path="import", url_name="import", parser_classes=[MultiPartParser])
    def bring_in(self, request: Request) -> Response:
        given = self.given(ImportSerializer)
        project = access.find(Project, request.user, given["project"], self.writer)
        return self.answer(candidates.import_model(project, request.user, given["file"]), 201)

    def perform_destroy(self, candidate: Candidate) -> None:
        candidates.discard(candidate)

    @extend_schema(request=PromotionSerializer)
    @action(["post"], detail=True)
    def promote(self, request: Request, pk: str) -> Response:
        model_versions.promote(candidate := self.get_object(), request.user, **self.given(PromotionSerializer))
        return self.answer(candidate)

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def compare(self, request: Request, pk: str) -> Response:
        """Again, with the model now in use and the reviews as they now are."""
        candidates.compare_again(candidate := self.get_object())
        return self.answer(candidate)

    @extend_schema(responses=A_FILE)
    @action(detail=True)
    def file(self, request: Request, pk: str) -> Any:
        """The model's ONNX and safetensors files with their card, as a ZIP."""
        file, name = candidates.packed(self.get_object())
        return FileResponse(file, as_attachment=True, filename=name)


class DetectorStandingSerializer(serializers.Serializer):
    detector, title = serializers.CharField(), serializers.CharField()
    model = serializers.CharField(source="model.name", help_text="In use")
    evidence = serializers.CharField(source="model.evidence")
    earlier = serializers.CharField(allow_null=True, help_text="What rolling back returns to")
    confirmed, rejected, checked = (serializers.IntegerField() for _ in range(3))
    random_checks = fields.Record()
    outdated_surveys = serializers.IntegerField(help_text="Last run with another model")


class LearningSerializer(serializers.Serializer):
    can_train = serializers.BooleanField(help_text="Whether a worker with the train extra is running")
    detectors = DetectorStandingSerializer(many=True)


class Learning(ProjectViewSet):
    """A project's detectors, by the project's id."""

    queryset = Project.objects.all()
    serializer_class = LearningSerializer
    writer = Role.MANAGER

    def retrieve(self, request: Request, pk: str) -> Response:
        project = self.get_object()
        detectors = [overview.detector_status(project, key) for key in CATALOGUE]
        return Response(LearningSerializer({"can_train": candidates.can_train(), "detectors": detectors}).data)

    @extend_schema(request=DetectorChoiceSerializer)
    @action(["post"], detail=True, url_path="roll-back")
    def roll_back(self, request: Request, pk: str) -> Response:
        """Go back to the model that was in use before."""
        model_versions.roll_back(self.get_object(), self.given(DetectorChoiceSerializer)["detector"], request.user)
        return self.retrieve(request, pk)

    @extend_schema(request=DetectorChoiceSerializer, responses={200: {"type": "array", "items": {"type": "integer"}}})
    @action(["post"], detail=True)
    def rerun(self, request: Request, pk: str) -> Response:
        """Run again the surveys that another model searched, and give their ids. Reviews are kept."""
        rerun = candidates.rerun_outdated(self.get_object(), self.given(DetectorChoiceSerializer)["detector"])
        return Response([survey.pk for survey in rerun])

    @extend_schema(parameters=[DataSetSerializer], responses=A_FILE)
    @action(detail=True, url_path="data-set")
    def data_set(self, request: Request, pk: str) -> Any:
        """The reviews as a YOLO folder, in a ZIP."""
        project, asked = self.get_object(), self.asked(DataSetSerializer)
        attached = {"Content-Disposition": f'attachment; filename="{asked["detector"]}-reviews.zip"'}
        return StreamingHttpResponse(candidates.yolo_data_set(project, **asked), "application/zip", headers=attached)
