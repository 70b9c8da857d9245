"""The times of a track, in the many ways that receivers and spreadsheets write them."""

import re
from datetime import UTC, datetime, timedelta

import numpy as np

from underfoot.arrays import FloatArray
from underfoot.errors import InputError
from underfoot.geo.files.cells import CellTable
from underfoot.geo.files.columns import words_of
from underfoot.geo.files.import_log import current_import
from underfoot.geo.files.numbers import is_number, parse_time

TIME_ROLES = ("time", "week_seconds", "elapsed")
_DAY_S, _WEEK_S = 86_400, 604_800
_UNIX_TIME_S = 9e8  # a count of seconds above this is a date
_LATEST_START_S = 3600  # a count that starts later is a clock's, and does not run from the first trace
_SPREADSHEET_EPOCH_DAYS = 25_569  # 1 January 1970, as a spreadsheet counts dates
_UNIX_EPOCH, _GPS_EPOCH = datetime(1970, 1, 1, tzinfo=UTC), datetime(1980, 1, 6, tzinfo=UTC)
_NO_DATE = datetime(2000, 1, 1, tzinfo=UTC)
# GPS time is 18 s ahead of UTC, and was a second less before each of these.
_LEAPS = [datetime(year, month, 1, tzinfo=UTC) for year, month in ((2009, 1), (2012, 7), (2015, 7), (2017, 1))]


def seconds_in(table: CellTable, role: str) -> tuple[FloatArray, datetime | None]:
    """Seconds from a start, which is None if they count from the first trace. GPS time becomes UTC."""
    words = words_of(table.heading(role))
    if not is_number(table.rows[0].text(role)):
        seconds, start = _written(table, role)
        return seconds, _in_utc(start, table) if "gpst" in words else start
    values = _numbers(table, role)
    first = values[0]
    if table.units[role] == "ms" or first > 1000 * _UNIX_TIME_S or (role == "week_seconds" and first > _WEEK_S):
        values, first = values / 1000, first / 1000
    if _UNIX_TIME_S < first < 10 * _UNIX_TIME_S:
        by_gps = _GPS_EPOCH + timedelta(seconds=first)
        is_gps = bool({"gps", "gpst"} & set(words)) and by_gps < datetime.now(UTC)
        return values - first, _in_utc(by_gps, table) if is_gps else _UNIX_EPOCH + timedelta(seconds=first)
    if role == "elapsed":
        return values, None
    if role == "week_seconds" or table.has("week") or "gpst" in words:
        return _of_week(table, values)
    if 0 < np.ptp(values) < 1 and (_SPREADSHEET_EPOCH_DAYS < first < 100_000 or 0 < first < values.max() < 1):
        day = _NO_DATE if first < 1 else _UNIX_EPOCH + timedelta(days=int(first) - _SPREADSHEET_EPOCH_DAYS)
        return _from(day, ((values - int(first)) * _DAY_S).round(3))
    if (of_day := _as_hhmmss(table, role, values)) is not None:
        return _from(_NO_DATE, np.unwrap(of_day, period=_DAY_S))
    if first < _LATEST_START_S and "utc" not in words:
        return values, None
    if first >= _WEEK_S:
        raise table.error('its times, such as "{:.12g}", are not of a known kind. Write them like 14:03:20.5.', first)
    if first >= _DAY_S or "gps" in words:
        return _of_week(table, values)
    current_import().warn(table.name, "clock_assumed", "its times were read as seconds since midnight.")
    return _from(_NO_DATE, np.unwrap(values, period=_DAY_S))


def _numbers(table: CellTable, role: str) -> FloatArray:
    values = []
    for row in table.rows:
        with row.located():
            values.append(row.value(role))
    return np.array(values, dtype=float)


def _as_hhmmss(table: CellTable, role: str, values: FloatArray) -> FloatArray | None:
    """Seconds of the day. A count of seconds soon passes 60 in its last two digits, which hhmmss never does."""
    hours, minutes, seconds = values // 10_000, values // 100 % 100, values % 100
    if values.min() < 0 or hours.max() > 23 or minutes.max() > 59 or seconds.max() >= 60 or table.units[role]:
        return None
    is_stated = re.search("utc|hhmm", table.heading(role).lower()) or re.match(r"0\d{5}", table.rows[0].text(role))
    return hours * 3600 + minutes * 60 + seconds if is_stated or values[0] >= _LATEST_START_S else None


def _of_week(table: CellTable, values: FloatArray) -> tuple[FloatArray, datetime]:
    with table.rows[0].located():
        week = table.rows[0].whole("week")
        if not (0 <= values[0] <= _WEEK_S and 0 <= (week or 0) < 10_000):
            raise InputError("its time is not a second of a GPS week.")
    # Some receivers count weeks only up to 1023, which gives no date.
    day = _GPS_EPOCH + timedelta(weeks=week) if week and week > 1023 else _NO_DATE
    seconds, start = _from(day, np.unwrap(values, period=_WEEK_S))
    return seconds, _in_utc(start, table)


def _from(midnight: datetime, seconds: FloatArray) -> tuple[FloatArray, datetime]:
    return (seconds - seconds[0]).round(6), midnight + timedelta(seconds=seconds[0])


def _in_utc(time: datetime, table: CellTable) -> datetime:
    ahead_s = 18 - sum(time < leap for leap in _LEAPS if time.year > _NO_DATE.year)
    current_import().warn(
        table.name, "gps_time_converted", "its times are GPS time, and were put back {} s to UTC.", ahead_s
    )
    return time - timedelta(seconds=ahead_s)


def _written(table: CellTable, role: str) -> tuple[FloatArray, datetime]:
    times = []
    for row in table.rows:
        with row.located():
            if ":" not in (text := row.text(role)):
                raise InputError('"{}" has no time of day. Write it like 2026-05-31 14:03:20.', text[:40])
            if re.fullmatch(r"\d+:\d+[.,]\d+", text):
                raise InputError(
                    '"{}" has lost its hours. Format the column as hh:mm:ss.00, and save again.', text[:40]
                )
            times.append(parse_time(text))
    seconds = np.array([(time - times[0]).total_seconds() for time in times])
    if not any(time.second or time.microsecond for time in times) and len(set(times)) < len(times):
        raise table.error("its times have lost their seconds. Format the column as hh:mm:ss.00, and save again.")
    if not re.match(r"\d{4}\D", table.rows[0].text(role)):
        # With no date, or one whose day and month could be swapped, only the time of day is trusted.
        seconds = np.unwrap(seconds % _DAY_S, period=_DAY_S)
    return seconds, times[0]
