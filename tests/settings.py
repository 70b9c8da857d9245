"""The product's settings, with a data folder that lasts as long as the test run."""

import os
import tempfile

_folder = tempfile.TemporaryDirectory(prefix="underfoot-tests-")
# Tests never touch the servers or the data that the environment names.
_SERVERS = ("DATABASE_URL", "REDIS_URL", "UNDERFOOT_S3_", "UNDERFOOT_SMTP_", "UNDERFOOT_OIDC_", "UNDERFOOT_WEBHOOK_")
for _variable in [name for name in os.environ if name.startswith(_SERVERS)]:
    del os.environ[_variable]
os.environ.update(UNDERFOOT_DATA_DIR=_folder.name, UNDERFOOT_BASEMAP="none")

from underfoot.platform.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
