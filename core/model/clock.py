"""Moments are stored as epoch seconds, and shown in a person's zone."""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError  # noqa: TID251

from core.model.errors import TimeError
from core.model.text import shorten

HOUR_S = 3600.0
DAY_S = 24 * HOUR_S

_FIXED_ZONE = re.compile(r"UTC([+-])(0?\d|1[0-4])(?::([0-5]\d))?", re.ASCII)


def is_showable(at: float) -> bool:
    """Whether a time lies far enough inside the years 1 to 9999 to do date arithmetic on."""
    return -60_000_000_000 < at < 253_000_000_000


@lru_cache(maxsize=1024)
def zone_info(zone: str) -> tzinfo:
    """A zone is a name in the tz database, or hours ahead of UTC, as in `UTC+5:30`."""
    if fixed := _FIXED_ZONE.fullmatch(zone):
        ahead = timedelta(hours=int(fixed[2]), minutes=int(fixed[3] or 0))
        return timezone(ahead if fixed[1] == "+" else -ahead)
    try:
        return ZoneInfo(zone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise TimeError(
            f"{shorten(zone, 60)!r} is not a time zone; use a name such as Europe/Lisbon"
        ) from None


def check_zone(name: str) -> str:
    zone_info(name)
    return name


def fixed_zone(ahead: timedelta) -> str:
    hours, minutes = divmod(abs(ahead) // timedelta(minutes=1), 60)
    sign = "-" if ahead < timedelta() else "+"
    return f"UTC{sign}{hours}:{minutes:02}".removesuffix(":00") if ahead else "UTC"


def show_zone(zone: str) -> str:
    """The tz database's `Etc/GMT+3` is three hours behind, which nobody would guess."""
    is_fixed = zone.startswith("Etc/")
    return fixed_zone(local_time(0, zone).utcoffset() or timedelta()) if is_fixed else zone


def local_time(at: float, zone: str) -> datetime:
    return datetime.fromtimestamp(at, zone_info(zone))


def wall_time(at: float, zone: str) -> datetime:
    """What a clock in the zone shows, to the second."""
    return local_time(at, zone).replace(tzinfo=None, microsecond=0)


def moment_at(wall: datetime, zone: str) -> float:
    """A time that the clocks skip counts as that much later."""
    return wall.replace(tzinfo=zone_info(zone)).timestamp()


def first_minute(day: date) -> datetime:
    return datetime.combine(day, time())


def midnight(day: date, zone: str) -> float:
    """The moment at which a day begins."""
    return moment_at(first_minute(day), zone)


def falls_in(iso_day: str, first: date, last: date) -> bool:
    """Whether a stored date is in a run of days. One with no year, `MM-DD`, is in every year."""
    day = iso_day[:10]
    if len(day) > len("12-31"):
        return first.isoformat() <= day <= last.isoformat()
    start, end = first.isoformat()[5:], last.isoformat()[5:]
    is_open = first == date.min or last == date.max
    if is_open or first.year == last.year:
        return start <= day <= end
    return last.year - first.year > 1 or day >= start or day <= end


def show_day(day: date) -> str:
    return f"{day.day} {day:%b} {day.year}"


def short_day(day: date, today: date) -> str:
    """Such as "Fri 6 Mar", with the year if it is another."""
    return f"{day:%a} {day.day} {day:%b}" + (f" {day.year}" if day.year != today.year else "")


def near_day(day: date, today: date) -> str:
    near = {-1: "yesterday", 0: "today", 1: "tomorrow"}
    return near.get((day - today).days) or short_day(day, today)


def iso_time(at: float | None) -> str:
    if at is None:
        return ""
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
