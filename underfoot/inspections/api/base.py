"""The one place where the API applies project roles."""

from typing import Any

from django.db.models import QuerySet
from django_filters import FilterSet
from drf_spectacular.types import OpenApiTypes
from rest_framework import mixins, serializers, viewsets
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response

from underfoot.inspections.api.paging import GeoJsonPages
from underfoot.inspections.browsing.filters import IdFilter
from underfoot.inspections.models import Role

A_FILE = {(200, "application/octet-stream"): OpenApiTypes.BINARY}
WHOLE = {"detail": True, "pagination_class": None, "filter_backends": ()}


class AnyAccept(DefaultContentNegotiation):
    """A client that asks for a PDF or a picture gets that, or else a refusal in JSON."""

    def select_renderer(self, request: Any, renderers: list[Any], format_suffix: Any = None) -> tuple[Any, str]:
        return renderers[0], renderers[0].media_type


class ProjectViewSet(viewsets.GenericViewSet):
    """Reading needs any role, and writing `writer`. A record beyond the caller's role is not found."""

    writer: str = Role.INSPECTOR
    content_negotiation_class = AnyAccept
    lookup_value_regex = r"\d+"

    def get_queryset(self) -> QuerySet:
        role = Role.VIEWER if self.request.method in SAFE_METHODS else self.writer
        return super().get_queryset().visible_to(self.request.user, role)

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        response.setdefault("Cache-Control", "private, no-cache")  # so that no proxy shows it to another user
        return super().finalize_response(request, response, *args, **kwargs)

    def given(self, form: type[serializers.Serializer], **options: Any) -> dict[str, Any]:
        serializer = form(data=self.request.data, **options)
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)

    def asked(self, form: type[serializers.Serializer]) -> dict[str, Any]:
        serializer = form(data=self.request.query_params)
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)

    def answer(self, record: Any, status: int = 200) -> Response:
        """The record as it now is."""
        current = self.queryset.get(pk=record.pk)
        return Response(self.serializer_class(current, context=self.get_serializer_context()).data, status)


class GeoJsonViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, ProjectViewSet):
    pagination_class = GeoJsonPages

    def filter_queryset(self, queryset: QuerySet) -> QuerySet:
        """What a list leaves out by default can still be had by its id."""
        return queryset if self.detail else super().filter_queryset(queryset)


class SurveyPartFilter(FilterSet):
    survey = IdFilter()
    asset = IdFilter("survey__asset")
