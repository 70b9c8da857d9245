"""Makes the bucket of a new installation, in a store that the operator runs."""

from botocore.exceptions import BotoCoreError, ClientError
from django.core.files.storage import default_storage

from underfoot.errors import InputError


def make_if_missing() -> None:
    """Make the bucket. Call only while the database is empty. Later, a bucket that is not there is a mistyped name."""
    if not getattr(default_storage, "endpoint_url", None):  # a folder; or Amazon, where its owner makes a bucket
        return
    bucket = default_storage.bucket
    try:
        try:
            bucket.meta.client.head_bucket(Bucket=bucket.name)
        except ClientError as error:
            if error.response["Error"].get("Code") != "404":
                raise
            bucket.create()
    except (BotoCoreError, ClientError) as error:
        raise InputError(f"The bucket {bucket.name} cannot be used: {error}") from error
