"""Stored files on their way out. They pass through the server, which has checked the caller's role."""

from django.http import FileResponse
from django.utils.translation import gettext
from rest_framework.exceptions import NotFound

from underfoot.inspections import storage
from underfoot.inspections.storage.backend import PIECE_BYTES


def download(stored_name: str, name: str, size_bytes: int) -> FileResponse:
    try:
        response = FileResponse(storage.stream(stored_name), as_attachment=True, filename=name)
    except FileNotFoundError as error:
        raise NotFound(
            gettext("{name} is missing from the server's files. Restore it from a backup.").format(name=name)
        ) from error
    response.block_size, response["Content-Length"] = PIECE_BYTES, size_bytes
    return response
