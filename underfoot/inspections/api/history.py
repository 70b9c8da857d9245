"""How history and work lengths are answered."""

from rest_framework import serializers

from underfoot.inspections.models import Change, Observation, Rating
from underfoot.inspections.rating.work_lengths import WorkLength


class ObservationSerializer(serializers.ModelSerializer):
    class Meta:
        model = Observation
        exclude = ["plan", "plan_x_m", "defect_from_m", "pin", "extent", "cells_m"]


class StepSerializer(serializers.Serializer):
    survey = serializers.IntegerField(source="survey.pk")
    day = serializers.DateField(source="survey.day")
    change = serializers.ChoiceField(Change.choices)
    observation = ObservationSerializer(allow_null=True)


class ComparedSerializer(serializers.Serializer):
    defect = serializers.IntegerField(source="defect.pk")
    reference = serializers.CharField(source="defect.reference")
    state = serializers.CharField(source="defect.state")
    change = serializers.ChoiceField(Change.choices)
    before, after = ObservationSerializer(allow_null=True), ObservationSerializer(allow_null=True)
    was_searched = serializers.BooleanField(help_text="By the earlier survey. If not, a new defect may be an old one")


class WorkLengthSerializer(serializers.Serializer):
    priority, name = serializers.IntegerField(), serializers.CharField()
    rating = serializers.ChoiceField(Rating.choices)
    action, due_on = serializers.CharField(), serializers.DateField()
    chainage_from, chainage_to = serializers.CharField(), serializers.CharField()
    along_from_m, along_to_m = serializers.FloatField(allow_null=True), serializers.FloatField(allow_null=True)
    length_m, affected_m = serializers.FloatField(allow_null=True), serializers.FloatField()
    defects = serializers.SerializerMethodField()
    segments = serializers.SerializerMethodField(help_text="In place of defects, if a rule on a measure calls for it")
    assignees = serializers.ListField(child=serializers.CharField(), help_text="Of its defects or segments")
    unassigned = serializers.IntegerField(help_text="How many of those have no assignee")
    order_numbers = serializers.ListField(child=serializers.CharField())

    def get_defects(self, length: WorkLength) -> list[int]:
        return [defect.pk for defect in length.defects]

    def get_segments(self, length: WorkLength) -> list[int]:
        return [segment.pk for segment in length.segments]
