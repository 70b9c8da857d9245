"""A project's webhooks, and the log of its messages. For managers only."""

from django.db.models import QuerySet
from django_filters import ChoiceFilter, FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from underfoot.inspections.accounts import access
from underfoot.inspections.alerts import deliveries, webhooks
from underfoot.inspections.api.base import ProjectViewSet
from underfoot.inspections.browsing.filters import IdFilter
from underfoot.inspections.models import Project, Role
from underfoot.inspections.models.alerts import Delivery, Event, Webhook


class WebhookSerializer(serializers.ModelSerializer):
    project = serializers.IntegerField(source="project_id")
    format = serializers.ChoiceField(Webhook.Format.choices, default=Webhook.Format.JSON)
    kinds = serializers.ListField(child=serializers.ChoiceField(Event.Kind.choices), default=Event.Kind.values)

    class Meta:
        model = Webhook
        fields = ["id", "project", "name", "format", "url", "receiver", "kinds", "created_at"]
        read_only_fields = ["receiver"]
        extra_kwargs = {"url": {"write_only": True}}


class NewWebhookSerializer(WebhookSerializer):
    class Meta(WebhookSerializer.Meta):
        fields = [*WebhookSerializer.Meta.fields, "secret"]


class DeliverySerializer(serializers.ModelSerializer):
    user = serializers.SlugRelatedField("username", read_only=True, allow_null=True)
    kinds = serializers.ListField(child=serializers.ChoiceField(Event.Kind.choices))

    class Meta:
        model = Delivery
        exclude = ["new_address", "digest_on"]


class WebhookFilter(FilterSet):
    project = IdFilter()


class DeliveryFilter(WebhookFilter):
    webhook = IdFilter()
    status = ChoiceFilter(choices=Delivery.Progress.choices)


class _ForManagers(mixins.ListModelMixin, ProjectViewSet):
    writer = Role.MANAGER

    def get_queryset(self) -> QuerySet:
        return super().get_queryset().visible_to(self.request.user, Role.MANAGER)


class Webhooks(mixins.DestroyModelMixin, _ForManagers):
    queryset = Webhook.objects.all()
    serializer_class = WebhookSerializer
    filterset_class = WebhookFilter

    @extend_schema(responses={201: NewWebhookSerializer})
    def create(self, request: Request) -> Response:
        """The secret that signs its messages cannot be shown again."""
        given = self.given(WebhookSerializer)
        project = access.find(Project, request.user, given.pop("project_id"), self.writer)
        return Response(NewWebhookSerializer(webhooks.create(project, **given)).data, 201)

    def perform_destroy(self, instance: Webhook) -> None:
        webhooks.delete(instance)

    @extend_schema(request=None, responses={202: DeliverySerializer})
    @action(["post"], detail=True)
    def test(self, request: Request, pk: str) -> Response:
        """Queue a message with no events. The log then says whether it arrived."""
        return Response(DeliverySerializer(webhooks.queue_test(self.get_object())).data, 202)


class Deliveries(_ForManagers):
    queryset = deliveries.for_the_log(Delivery.objects.exclude(project=None))
    serializer_class = DeliverySerializer
    filterset_class = DeliveryFilter

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def retry(self, request: Request, pk: str) -> Response:
        deliveries.retry(delivery := self.get_object())
        return self.answer(delivery)
