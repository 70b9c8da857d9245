"""What a user is told when a job fails through no fault of its files."""

from django.db import InterfaceError, OperationalError
from psycopg.errors import DiskFull, LockNotAvailable, QueryCanceled

from underfoot.archives import NO_ROOM
from underfoot.inspections.storage import Unavailable
from underfoot.messages import Message

DISK_FULL = Message("disk_full", "The server's disk was full. Retry once there is room.")
STORE_AWAY = Message("store_away", "The file store could not be used. Retry once it is back.")
DATABASE_AWAY = Message("database_away", "The database went away while it was being processed. Retry it.")
TOO_SLOW = Message("too_slow", "The database took too long over it. Retry it, and tell whoever runs this server.")
BUSY = Message("busy", "Other work is changing the same records. Nothing was changed. Try again in a moment.")
OUTAGES = (DISK_FULL.code, STORE_AWAY.code, DATABASE_AWAY.code, TOO_SLOW.code)
TRANSIENT_ERRORS = (OperationalError, InterfaceError, Unavailable)  # errors that may be gone in a moment


def reason_for(error: Exception) -> str:
    if isinstance(error.__cause__, DiskFull) or (isinstance(error, OSError) and error.errno in NO_ROOM):
        return DISK_FULL
    if isinstance(error.__cause__, LockNotAvailable | QueryCanceled):
        return BUSY if isinstance(error.__cause__, LockNotAvailable) else TOO_SLOW
    if isinstance(error, TRANSIENT_ERRORS):
        return STORE_AWAY if isinstance(error, Unavailable) else DATABASE_AWAY
    cause = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
    return Message("server_error", "It failed in the server ({}). The server's log has the details.", cause)
