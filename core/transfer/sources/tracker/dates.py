"""The dates in a table of tasks. Whatever could be read two ways is refused."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, time

from core.model.errors import TimeError
from core.model.records import TermKind
from core.model.when import When
from core.reasoners.english.times import read_time
from core.transfer.options import DateOrder
from core.transfer.reading.files import InputFile
from core.transfer.reading.values import read_value

_NUMERIC = re.compile(r"(?:[^\W\d]{3,9},? )?(\d\d?)[-./] ?(\d\d?)(?!\d)")
# As Linear writes them: "Fri Mar 06 2026 00:00:00 GMT+0000 (GMT)".
_JAVASCRIPT = re.compile(r"\w{3} (\w{3} \d\d \d{4} \d\d:\d\d:\d\d) GMT([+-]\d{4})")
_MONTHS = 12


def order_shown_by(cells: Iterable[tuple[int, str]], file: InputFile) -> DateOrder | None:
    """One 25/03 tells how to read the rest. Each cell comes with its line."""
    lines: dict[DateOrder, int] = {}
    for line, text in cells:
        found = _NUMERIC.match(text)
        pair = (int(found[1]), int(found[2])) if found else (0, 0)
        if min(pair) <= _MONTHS < max(pair):
            lines.setdefault("dmy" if pair[0] > _MONTHS else "mdy", line)
    if len(lines) > 1:
        raise file.fault(
            f"has the day first in line {lines['dmy']} and the month first in line "
            f"{lines['mdy']}; write its dates like 2026-03-31"
        )
    return next(iter(lines), None)


def read_date(text: str, zone: str, order: DateOrder | None, saved_at: float) -> When | None:
    """None for words such as "ASAP" or "Friday". A date with no year is near the file's own."""
    with suppress(TimeError, OverflowError):
        if moment := _with_offset(text):
            is_day = moment.time() == time.min
            return _day(moment.date(), zone) if is_day else When.at(moment.timestamp(), zone)
        value = read_value(text, TermKind.DATE, order=order)
        if value.kind is not TermKind.DATE:
            has_year = re.search(r"\b(?:19|20)\d\d\b", text) and not re.search(r"\d[-./]\d", text)
            return read_time(text[:100], saved_at, zone).when if has_year else None
        if len(value.text) > len("12-31"):
            return When.from_iso(value.text, zone=zone)
        return _nearest(value.text, When.at(saved_at, zone).day, zone)
    return None


def _with_offset(text: str) -> datetime | None:
    with suppress(ValueError):
        if found := _JAVASCRIPT.match(text):
            return datetime.strptime(found[1] + found[2], "%b %d %Y %H:%M:%S%z")
        moment = datetime.fromisoformat(text.replace(" UTC", "Z"))
        return moment if moment.tzinfo else None
    return None


def _nearest(month_and_day: str, today: date, zone: str) -> When | None:
    days = []
    for year in range(today.year - 1, today.year + 2):
        with suppress(ValueError):
            days.append(date.fromisoformat(f"{year}-{month_and_day}"))
    return _day(min(days, key=lambda day: abs(day - today)), zone) if days else None


def _day(day: date, zone: str) -> When:
    return When.days(day, day, zone)
