"""Which store holds the files: the data folder, or the S3 bucket that the environment names."""

import os
from typing import Any

from underfoot.errors import InputError


def from_environment() -> dict[str, Any]:
    """The store's settings, as Django's STORAGES takes them."""
    if not (bucket := os.environ.get("UNDERFOOT_S3_BUCKET")):
        return {"BACKEND": "underfoot.inspections.storage.folder.FolderStorage"}
    keys = {name: os.environ.get(f"UNDERFOOT_S3_{name.upper()}") for name in ("access_key", "secret_key")}
    if not all(keys.values()):  # Without them boto would search the machine and the network for some.
        raise InputError("UNDERFOOT_S3_BUCKET needs UNDERFOOT_S3_ACCESS_KEY and UNDERFOOT_S3_SECRET_KEY.")
    where = {
        "bucket_name": bucket,
        "endpoint_url": os.environ.get("UNDERFOOT_S3_ENDPOINT") or None,
        "region_name": os.environ.get("UNDERFOOT_S3_REGION") or "us-east-1",
    }
    return {"BACKEND": "underfoot.inspections.storage.bucket.BucketStorage", "OPTIONS": where | keys}
