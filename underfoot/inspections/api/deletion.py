"""Deleting a survey, and asking first what would go with it."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from underfoot.inspections.accounts import access
from underfoot.inspections.api.base import WHOLE, ProjectViewSet
from underfoot.inspections.models import Role, Survey
from underfoot.inspections.shapes import locked
from underfoot.inspections.surveying import surveys
from underfoot.inspections.surveying.deletion_preview import preview_deletion


class LossSerializer(serializers.Serializer):
    summary = serializers.CharField()
    files, size_bytes, findings = serializers.IntegerField(), serializers.IntegerField(), serializers.IntegerField()
    defects = serializers.IntegerField(help_text="That no other survey has seen")
    confirmed_defects = serializers.IntegerField(help_text="Among those")
    reviews, field_checks = serializers.IntegerField(), serializers.IntegerField()
    checked_stretches = serializers.IntegerField(help_text="That reviewers checked whole, for training")
    layer_corrections = serializers.IntegerField(help_text="That reviewers made to its interfaces")
    defects_kept = serializers.IntegerField(help_text="That another survey has seen too")


class UnconfirmedSerializer(serializers.Serializer):
    detail, code, deletion = serializers.CharField(), serializers.CharField(), LossSerializer()


class ConfirmQuery(serializers.Serializer):
    confirm = serializers.BooleanField(default=False, help_text="Needed if any reviewer's work would be lost")


class SurveyDeletion(ProjectViewSet):
    @extend_schema(responses=LossSerializer)
    @action(**WHOLE)
    def deletion(self, request: Request, pk: str) -> Response:
        """What would be deleted with the survey."""
        return Response(LossSerializer(preview_deletion(self.get_object())).data)

    @extend_schema(parameters=[ConfirmQuery], responses={204: None, 409: UnconfirmedSerializer})
    def destroy(self, request: Request, pk: str) -> Response:
        """Delete it for good, with its files and findings. Only a manager may, unless it is a draft."""
        survey = self.get_object()
        with locked(survey.asset_id):
            is_draft = Survey.objects.filter(pk=survey.pk, is_held=True).exists()
            survey = access.find(Survey, request.user, survey.pk, self.writer if is_draft else Role.MANAGER)
            if not self.asked(ConfirmQuery)["confirm"] and (loss := preview_deletion(survey)).has_human_work:
                detail = f"{survey} has been reviewed. {loss.summary} To delete it, add ?confirm=true."
                refusal = {"detail": detail, "code": "unconfirmed", "deletion": loss}
                return Response(UnconfirmedSerializer(refusal).data, 409)
            surveys.delete_survey(survey)
        return Response(status=204)
