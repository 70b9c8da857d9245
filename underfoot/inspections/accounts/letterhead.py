"""What a project puts on its reports: a logo, the client, a job number and a block to sign."""

import hashlib
from io import BytesIO

from django.db import transaction
from PIL import Image, ImageOps

from underfoot.errors import InputError
from underfoot.inspections import storage
from underfoot.inspections.accounts import audit
from underfoot.inspections.models import Project
from underfoot.inspections.storage.receiving import Upload, on_disk

DETAILS = ("client", "job_number", "has_signature_block")
MOST_LOGO_BYTES, MOST_LOGO_PIXELS = 5_000_000, 25_000_000
_STORED_PIXELS = (900, 450)


@transaction.atomic
def set_details(project: Project, **details: str | bool) -> None:
    for name, value in details.items():
        setattr(project, name, value)
    project.save(update_fields=list(details))
    audit.record("project.changed", project, **details)


@transaction.atomic
def set_logo(project: Project, upload: Upload | None) -> None:
    """Or remove it. Reports that have been issued keep theirs."""
    png = _png(upload) if upload else b""
    before = Project.objects.select_for_update(no_key=True).get(pk=project.pk).logo_name
    project.logo_sha256 = hashlib.sha256(png).hexdigest() if png else ""
    if project.logo_name:
        storage.store(project.logo_name, png)
    project.save(update_fields=["logo_sha256"])
    audit.record("project.changed", project, logo=upload.name if upload else "none")
    if before and before != project.logo_name:
        transaction.on_commit(lambda: storage.remove(before), robust=True)


def _png(upload: Upload) -> bytes:
    """Drawn anew, so that nothing but its pixels reaches a report."""
    with on_disk(upload) as path:
        if path.stat().st_size > MOST_LOGO_BYTES:
            raise InputError("a logo may be up to {:g} MB.", MOST_LOGO_BYTES / 1e6, about=upload.name)
        try:
            with Image.open(path, formats=["PNG", "JPEG", "WEBP"]) as image:
                is_small = image.width * image.height <= MOST_LOGO_PIXELS
                logo = ImageOps.exif_transpose(image).convert("RGBA") if is_small else None
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            raise InputError("it is not a PNG, JPEG or WebP picture, or it is damaged.", about=upload.name) from error
    if logo is None:
        raise InputError("a logo may have up to {:g} megapixels.", MOST_LOGO_PIXELS / 1e6, about=upload.name)
    logo.thumbnail(_STORED_PIXELS)
    logo.info.clear()
    logo.save(png := BytesIO(), "PNG")
    return png.getvalue()
