"""The rules for ratings: those in force, and every earlier version."""

from django_filters import CharFilter, FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from underfoot.geo.records import from_json
from underfoot.inspections.accounts import access
from underfoot.inspections.api import fields
from underfoot.inspections.api.base import ProjectViewSet
from underfoot.inspections.browsing.filters import IdFilter
from underfoot.inspections.models import Asset, Project, Role, RuleSet
from underfoot.inspections.rating import rule_sets, rules

RULE = (
    "Each has labels, rating, action and due_days; any of the conditions shallower_than_m, from_length_m, "
    "from_share, side, carries_soil and has_grown; and a note of your own as text. The first that fits fires"
)


class RuleSetSerializer(serializers.ModelSerializer):
    user = serializers.StringRelatedField(allow_null=True)
    rules = serializers.ListField(child=fields.Record(), help_text=RULE)
    descriptions = serializers.SerializerMethodField(help_text="Of each rule, from its conditions")

    class Meta:
        model = RuleSet
        fields = "__all__"

    def get_descriptions(self, rule_set: RuleSet) -> list[str]:
        return [rule.description for rule in from_json(list[rules.Rule], rule_set.rules)]


class RulesQuery(serializers.Serializer):
    project = serializers.IntegerField()
    kind = serializers.ChoiceField(Asset.Kind.choices)


class NewRuleSetSerializer(RulesQuery):
    rules = serializers.ListField(child=fields.Record(), allow_null=True, help_text=f"{RULE}. Null for the defaults")
    note = fields.note()


class RuleSetFilter(FilterSet):
    project = IdFilter()
    kind = CharFilter()


class RuleSets(mixins.ListModelMixin, mixins.RetrieveModelMixin, ProjectViewSet):
    queryset = RuleSet.objects.select_related("user")
    serializer_class = RuleSetSerializer
    filterset_class = RuleSetFilter
    writer = Role.MANAGER

    @extend_schema(request=NewRuleSetSerializer)
    def create(self, request: Request) -> Response:
        """Put a new version in force. The project's assets of that kind are rated again."""
        given = self.given(NewRuleSetSerializer)
        project = access.find(Project, request.user, given.pop("project"), self.writer)
        return self.answer(rule_sets.set_rules(project, user=request.user, **given), 201)

    @extend_schema(parameters=[RulesQuery])
    @action(detail=False, url_path="in-force")
    def in_force(self, request: Request) -> Response:
        """The latest version, or else the defaults as version 0."""
        asked = self.asked(RulesQuery)
        project = access.find(Project, request.user, asked["project"])
        return Response(RuleSetSerializer(rules.rule_set(project, asked["kind"])).data)
