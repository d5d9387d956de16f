"""An event's times, rule and exceptions as a `When`."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, timedelta

from icalendar.timezone.windows_to_olson import WINDOWS_TO_OLSON

from core.model.clock import check_zone, zone_info
from core.model.errors import TimeError
from core.model.recurrence import Rule
from core.model.when import MOST_EXCEPTIONS, Days, When

_DAY = timedelta(1)


def known_zone(name: str) -> str | None:
    """Outlook names zones as Windows does, and Thunderbird puts a path before them."""
    name = name.strip('"')
    for spelling in (WINDOWS_TO_OLSON.get(name, name), "/".join(name.split("/")[-2:])):
        with suppress(TimeError):
            return check_zone(spelling)
    return None


def when_of(start: date, end: date | None, zone: str, rule: str = "") -> When:
    """An end that is a day is the first day after it."""
    if isinstance(start, datetime):
        first = wall(start, zone)
        last = wall(end, zone) if isinstance(end, datetime) else None
        when = When(first, zone, end=last if last and last > first else None)
    else:
        after = day_of(end, zone) if end else start
        when = When.days(start, after - _DAY if after > start else start, zone)
    return replace(when, rule=Rule.parse(rule, zone)) if rule else when


def wall(moment: datetime, zone: str) -> datetime:
    local = moment.astimezone(zone_info(zone)) if moment.tzinfo else moment
    return local.replace(tzinfo=None, microsecond=0)


def day_of(moment: date, zone: str) -> date:
    return wall(moment, zone).date() if isinstance(moment, datetime) else moment


def without(when: When, skipped: Iterable[date], today: date) -> tuple[When, bool]:
    """And whether all fit. If not, those that are over give way, and then the furthest."""
    runs: list[Days] = []
    for day in sorted({day_of(moment, when.zone) for moment in skipped}):
        if runs and not _comes_between(when, runs[-1][1], day):
            runs[-1] = runs[-1][0], day
        else:
            runs.append((day, day))
    nearest = sorted(runs, key=lambda run: (run[1] < today, abs(run[0] - today)))
    return replace(when, exceptions=tuple(nearest[:MOST_EXCEPTIONS])), len(runs) <= MOST_EXCEPTIONS


def _comes_between(when: When, one: date, other: date) -> bool:
    following = next(when.rule.times(when.start, one + _DAY), None) if when.rule else None
    return following is not None and following.date() < other
