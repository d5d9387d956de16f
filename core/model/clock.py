"""Times are stored as epoch seconds, and shown in a person's zone."""

from datetime import date, datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

HOUR_S = 3600.0
DAY_S = 24 * HOUR_S


def is_showable(at: float) -> bool:
    """Whether a time lies far enough inside the years 1 to 9999 to do date arithmetic on."""
    return -60_000_000_000 < at < 253_000_000_000


def check_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone; use a name such as Europe/Lisbon") from None
    return name


def local_time(at: float, zone: str) -> datetime:
    return datetime.fromtimestamp(at, ZoneInfo(zone))


def show_day(day: date) -> str:
    return f"{day.day} {day:%b} {day.year}"
