"""Resumable uploads into a draft survey: tus 1.0.0, with its creation and termination extensions."""

from base64 import b64decode
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import UnsupportedMediaType
from rest_framework.request import Request
from rest_framework.response import Response

from underfoot.errors import InputError
from underfoot.inspections.accounts import access
from underfoot.inspections.api.base import ProjectViewSet
from underfoot.inspections.intake import transfers
from underfoot.inspections.models import Survey, Transfer

VERSION = "1.0.0"
BYTES = "application/offset+octet-stream"
METADATA = "survey, filename (with its folders), and optionally sha256, fingerprint and role (track); values in Base64"


class TransferSerializer(serializers.ModelSerializer):
    offset = serializers.IntegerField(help_text="How many bytes have arrived")

    class Meta:
        model = Transfer
        fields = ["id", "name", "size_bytes", "offset"]


class MetadataSerializer(serializers.Serializer):
    survey = serializers.IntegerField()
    filename = serializers.CharField(trim_whitespace=False)
    sha256 = serializers.RegexField("^[0-9a-fA-F]{64}$", default="")
    fingerprint = serializers.CharField(default="", allow_blank=True)
    role = serializers.CharField(default="", allow_blank=True)


def _header(name: str, kind: type, description: str = "") -> OpenApiParameter:
    return OpenApiParameter(name, kind, OpenApiParameter.HEADER, required=True, description=description)


class Transfers(ProjectViewSet):
    queryset = Transfer.objects.select_related("survey")
    serializer_class = TransferSerializer

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Response:
        """For clients and proxies that cannot send every method."""
        method = request.headers.get("X-HTTP-Method-Override", "").upper()
        if request.method == "POST" and method in ("PATCH", "DELETE", "HEAD"):
            request.method = method
        return super().dispatch(request, *args, **kwargs)

    @extend_schema(request=None, parameters=[_header("Upload-Length", int), _header("Upload-Metadata", str, METADATA)])
    def create(self, request: Request) -> Response:
        """Announce a file. With the same hash or fingerprint as before, it is the same transfer, and can go on."""
        given = self._metadata()
        survey = access.find(Survey, request.user, given["survey"], self.writer)
        known = {"sha256": given["sha256"], "fingerprint": given["fingerprint"], "is_track": given["role"] == "track"}
        transfer = transfers.begin(survey, given["filename"], self._number("Upload-Length"), **known)
        # A path alone, because behind a proxy the server may not know its own scheme.
        return self._state(transfer, 201, Location=reverse("api:transfer-detail", args=[transfer.pk]))

    def retrieve(self, request: Request, pk: str) -> Response:
        """How much has arrived. HEAD gives it in `Upload-Offset`."""
        return self._state(self.get_object(), 200)

    @extend_schema(
        request={BYTES: OpenApiTypes.BINARY}, parameters=[_header("Upload-Offset", int)], responses={204: None}
    )
    def partial_update(self, request: Request, pk: str) -> Response:
        """Send more of the file."""
        transfer = self.get_object()
        if request.content_type != BYTES:
            raise UnsupportedMediaType(request.content_type)
        offset = self._number("Upload-Offset")
        if "Transfer-Encoding" in request.headers:  # Django would read none of a body that has no length.
            transfers.receive(transfer, offset, request.META["wsgi.input"])
        else:
            transfers.receive(transfer, offset, request.stream, self._number("Content-Length") if request.stream else 0)
        return self._state(transfer, 204)

    def destroy(self, request: Request, pk: str) -> Response:
        """Take the file out of the draft."""
        transfers.remove(self.get_object())
        return Response(status=204)

    def options(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        offered = {"Tus-Version": VERSION, "Tus-Extension": "creation,termination"}
        return Response(status=204, headers=offered | {"Tus-Max-Size": settings.UPLOAD_MAX_BYTES})

    def finalize_response(self, request: Request, response: Response, *args: Any, **kwargs: Any) -> Response:
        response["Tus-Resumable"], response["Cache-Control"] = VERSION, "no-store"
        return super().finalize_response(request, response, *args, **kwargs)

    def _state(self, transfer: Transfer, status: int, **headers: str) -> Response:
        state = TransferSerializer(transfer).data
        sizes = {"Upload-Offset": state["offset"], "Upload-Length": transfer.size_bytes}
        return Response(
            None if status == 204 or self.request.method == "HEAD" else state, status, headers=headers | sizes
        )

    def _number(self, header: str) -> int:
        text = self.request.headers.get(header, "")
        if not (text.isdecimal() and len(text) < 19):
            raise InputError("The header {} is needed, as a number of bytes.", header)
        return int(text)

    def _metadata(self) -> dict[str, Any]:
        pairs = (pair.strip().partition(" ") for pair in self.request.headers.get("Upload-Metadata", "").split(","))
        try:
            form = MetadataSerializer(data={key: b64decode(value, validate=True).decode() for key, _, value in pairs})
        except ValueError:
            raise InputError("Upload-Metadata is pairs of a key and a value in Base64, with commas between.") from None
        form.is_valid(raise_exception=True)
        return form.validated_data
