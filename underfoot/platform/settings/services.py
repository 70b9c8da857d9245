"""The database, the broker and the files: all that the web server and the workers share."""

import os
from urllib.parse import parse_qsl, quote, urlencode

import dj_database_url

from underfoot.platform import folders, stores
from underfoot.platform.settings import libraries, variables


def verified(url: str) -> str:
    """A `rediss://` address that checks the server's certificate and name, unless it says otherwise itself."""
    if not url.lower().startswith("rediss://"):
        return url
    address, _, query = url.partition("?")
    return (
        f"{address}?{urlencode({'ssl_cert_reqs': 'required', 'ssl_check_hostname': 'true'} | dict(parse_qsl(query)))}"
    )


GEOS_LIBRARY_PATH, GDAL_LIBRARY_PATH = libraries.geos(), libraries.gdal()

DATA_DIR = folders.data_dir()

# With no server named, this leads nowhere, and not to whatever else listens on this machine.
_NOT_STARTED = str(DATA_DIR / "servers-not-started")
DATABASES = {
    "default": dj_database_url.parse(
        os.environ.get("DATABASE_URL") or f"postgresql://{quote(_NOT_STARTED, safe='')}/underfoot",
        engine="django.contrib.gis.db.backends.postgis",
        conn_max_age=60,
        conn_health_checks=True,
    )
}
# Either side notices within a minute that the other's machine has gone, so that its locks do not hold up the rest.
_PROBES = {"keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3}
DATABASES["default"]["OPTIONS"] = {**_PROBES, **DATABASES["default"].get("OPTIONS", {})}
DATABASE_SESSION = {f"tcp_{name}": str(value) for name, value in _PROBES.items()}  # set on each new connection
# The web server and the workers add their limits to that. Migrations, backups and commands have none.
LOCK_WAIT_S = variables.above_zero("UNDERFOOT_LOCK_WAIT_S", 30)
_STATEMENT_MS = 1000 * variables.above_zero("UNDERFOOT_STATEMENT_S", 300)
WEB_TIME_LIMITS = {"statement_timeout": f"{_STATEMENT_MS:.0f}", "lock_timeout": f"{1000 * LOCK_WAIT_S:.0f}"}
WORKER_TIME_LIMITS = WEB_TIME_LIMITS | {"lock_timeout": f"{_STATEMENT_MS / 2:.0f}"}  # A job has results to lose.
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = os.environ.get("UNDERFOOT_TIME_ZONE") or "UTC"

CELERY_BROKER_URL = verified(os.environ.get("REDIS_URL") or f"redis+socket://{_NOT_STARTED}")
_BROKER_S = variables.above_zero("UNDERFOOT_BROKER_S", 5)  # of silence, after which a connection is made anew
CELERY_BROKER_TRANSPORT_OPTIONS = dict.fromkeys(
    ("socket_timeout", "socket_connect_timeout", "health_check_interval"), _BROKER_S
)
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_TASK_ACKS_LATE = True  # so that a busy process holds no second message back from an idle one
CELERY_DB_REUSE_MAX = 1000  # jobs on one connection to the database; else each would open its own
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = False  # A job needs no broker once it is claimed.
LEASE_S = max(round(variables.above_zero("UNDERFOOT_LEASE_S", 45)), 3)
JOB_S = 3600 * variables.above_zero("UNDERFOOT_JOB_HOURS", 6)

STORAGES = {
    "default": stores.from_environment(),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
MEDIA_ROOT = DATA_DIR / "files"
SCRATCH_DIR = DATA_DIR / "scratch"
COPIES_DIR = DATA_DIR / "copies"
COPIES_MAX_BYTES = int(variables.above_zero("UNDERFOOT_COPIES_GB", 20) * 1e9)
FILE_UPLOAD_PERMISSIONS = 0o400
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
FILE_UPLOAD_HANDLERS = ["underfoot.inspections.storage.receiving.HashingUploadHandler"]
FILE_UPLOAD_TEMP_DIR = DATA_DIR / "incoming"  # on the same disk as the originals, so that keeping one is a link
FILE_UPLOAD_TEMP_DIR.mkdir(mode=0o700, exist_ok=True)
UPLOAD_MAX_BYTES = int(variables.above_zero("UNDERFOOT_UPLOAD_MAX_GB", 64) * 1e9)
# With none set, it follows the size of the disk.
RESERVE_BYTES = os.environ.get("UNDERFOOT_RESERVE_GB") and int(variables.above_zero("UNDERFOOT_RESERVE_GB", 0) * 1e9)
SILENCE_S = variables.above_zero("UNDERFOOT_SILENCE_S", 60)  # of a client, after which its connection is closed
DRAFT_DAYS = variables.above_zero("UNDERFOOT_DRAFT_DAYS", 14)
DATA_UPLOAD_MAX_NUMBER_FILES = 10_000
DATA_UPLOAD_MAX_NUMBER_FIELDS = DATA_UPLOAD_MAX_NUMBER_FILES + 1_000
DATA_UPLOAD_MAX_MEMORY_SIZE = 50_000_000  # of a request, less its files
