"""The one form of time for facts, items, reminders, digests and searches."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time, timedelta
from itertools import islice

from pydantic_core import core_schema

from core.model.clock import (
    DAY_S,
    check_zone,
    first_minute,
    fixed_zone,
    moment_at,
    wall_time,
)
from core.model.errors import TimeError
from core.model.precision import DAY_PARTS, USUAL_TIME, Precision, read_iso
from core.model.recurrence import FIRST_YEAR, LAST_YEAR, MOST_TIMES, Rule
from core.model.rule_moves import rule_on_day, shifted_rule
from core.model.text import shorten

# A first and a last day.
Days = tuple[date, date]

MOST_EXCEPTIONS = 50
_SECOND = timedelta(seconds=1)
_WITHIN_A_DAY = (Precision.TIME, Precision.PART_OF_DAY)
_UP_TO_A_DAY = (*_WITHIN_A_DAY, Precision.DAY)
_EARLIEST, _LATEST = (first_minute(date(year, 1, 1)) for year in (FIRST_YEAR, LAST_YEAR))
_OUT_OF_RANGE = f"A time must lie between the years {FIRST_YEAR} and {LAST_YEAR}."


@dataclass(frozen=True, slots=True)
class When:
    """A moment or a stretch of time, once or by a rule. Whatever is unsound raises `TimeError`.

    Its times are what a clock in its zone shows, so 09:00 stays 09:00 when summer time begins.
    """

    # With a rule, it is moved on to the first time that the rule gives.
    start: datetime
    zone: str = "UTC"
    precision: Precision = Precision.TIME
    # The first moment after it. With none, it is as long as its precision: a day, or a month.
    end: datetime | None = None
    rule: Rule | None = None
    # Days on which the rule is skipped. As in RFC 5545, they still use up its COUNT.
    exceptions: tuple[Days, ...] = ()
    # In epoch seconds. It also tells apart the two 01:30s of the night that the clocks go back.
    starts_at: float = field(init=False)

    def __post_init__(self) -> None:
        start, end, precision = self.start, self.end, self.precision
        if any(wall.tzinfo or not _EARLIEST <= wall < _LATEST for wall in (start, end or start)):
            raise TimeError(_OUT_OF_RANGE)
        if end is not None and end < start:
            raise TimeError("That ends before it starts.")
        start = precision.floor(start)
        if end is not None:
            if precision not in _WITHIN_A_DAY:
                end = precision.end_of(precision.floor(max(start, end - _SECOND)))
            end = end.replace(microsecond=0, fold=0)
            if precision is Precision.PART_OF_DAY or end == precision.end_of(start):
                end = None
        if len(self.exceptions) > MOST_EXCEPTIONS:
            raise TimeError(f"A repeat may have {MOST_EXCEPTIONS} exceptions at most.")
        if any(
            not FIRST_YEAR <= a.year <= b.year <= LAST_YEAR or b < a for a, b in self.exceptions
        ):
            raise TimeError("An exception must run from an earlier day to a later one.")
        if self.exceptions and not self.rule:
            raise TimeError("Only a repeat can have exceptions.")
        rule = self.rule and self.rule.spelled_out(start)
        if rule:
            first = _first_time(rule, start, precision)
            start, end = first, end and end + (first - start)
        for name, value in (
            ("start", start),
            ("end", end),
            ("rule", rule),
            ("exceptions", tuple(sorted(set(self.exceptions)))),
            ("starts_at", moment_at(start, check_zone(self.zone))),
        ):
            object.__setattr__(self, name, value)

    @classmethod
    def at(cls, moment: float, zone: str) -> "When":
        try:
            return cls(wall_time(moment, check_zone(zone)), zone)
        except TimeError:
            raise
        except (ValueError, OverflowError, OSError):
            raise TimeError(_OUT_OF_RANGE) from None

    @classmethod
    def days(cls, first: date, last: date, zone: str) -> "When":
        return cls(first_minute(first), zone, Precision.DAY, datetime.combine(last, time.max))

    @classmethod
    def from_iso(
        cls,
        start: str,
        end: str | None = None,
        zone: str = "UTC",
        rule: str | None = None,
        exceptions: Iterable[str] = (),
    ) -> "When":
        """From a tool's arguments. The way that `start` is written gives the precision.

        That is 2026-06-15T16:30, 2026-06-15Tmorning, 2026-06-15, 2026-W25, 2026-06, 2026-Q2 or
        2026. A time with an offset is converted to the zone. An `end` with no time is the last day
        that counts. An exception is a day, a longer unit, or two of them with a slash between.
        """
        if zone.startswith(("+", "-")):
            zone = fixed_zone(read_iso(f"2000-01-01T00:00{zone}")[0].utcoffset() or timedelta())
        first, precision, _ = _read_unit(start, check_zone(zone))
        last = None
        if end:
            _, end_precision, last = _read_unit(end, zone)
            if end_precision is not precision or precision is Precision.PART_OF_DAY:
                is_timed = precision in _WITHIN_A_DAY or end_precision in _WITHIN_A_DAY
                precision = Precision.TIME if is_timed else Precision.DAY
            if last <= first and end_precision is not Precision.TIME:
                raise TimeError("That ends before it starts.")
        repeat = Rule.parse(rule, zone) if rule else None
        if repeat and precision is Precision.DAY and _sets_the_time(repeat) and not end:
            precision = Precision.TIME
        skipped = (_read_days(text, zone) for text in islice(exceptions, MOST_EXCEPTIONS + 1))
        return cls(first, zone, precision, last, repeat, tuple(skipped))

    @classmethod
    def parse(cls, text: str) -> "When":
        """The reverse of `str`."""
        words = text.split(" ")
        if not 3 <= len(words) <= 5:
            raise TimeError(f"“{shorten(text, 60)}” is not a stored time.")
        key, span, zone, rule, skipped = (*words, "", "")[:5]
        start, _, end = span.partition("/")
        when = cls.from_iso(start, end, zone, rule, skipped[1:].split(",") if skipped else ())
        if (
            when._key != key
            and (again := replace(when, start=when.start.replace(fold=1)))._key == key
        ):
            return again
        return when

    def __str__(self) -> str:
        """Such as `20260615T1530Z 2026-06-15T16:30 Europe/London FREQ=DAILY !2026-06-29`.

        The first word is the start in UTC, so that these sort by it. The rest is the truth, and
        stands if a country changes its clocks.
        """
        span = self.precision.write(self.start)
        if self.end:
            last = self.end if self.precision is Precision.TIME else self.end - _SECOND
            span += f"/{self.precision.write(last)}"
        skipped = ",".join(f"{a}/{b}" if a != b else f"{a}" for a, b in self.exceptions)
        words = (self._key, span, self.zone, self.rule, skipped and f"!{skipped}")
        return " ".join(str(word) for word in words if word)

    @property
    def _key(self) -> str:
        utc = datetime.fromtimestamp(self.starts_at, UTC)
        # A Z sorts after any digit, so seconds go after it.
        return f"{utc:%Y%m%dT%H%M}Z" + (f"{utc:%S}" if utc.second else "")

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> core_schema.CoreSchema:
        """A record keeps it as its text."""
        text = core_schema.no_info_after_validator_function(cls.parse, core_schema.str_schema())
        return core_schema.json_or_python_schema(
            text,
            core_schema.union_schema([core_schema.is_instance_schema(cls), text]),
            serialization=core_schema.to_string_ser_schema(),
        )

    @property
    def rrule(self) -> str:
        """The rule as a calendar file wants it, or nothing: UNTIL is in UTC, or a day for days."""
        if not (self.rule and self.rule.until):
            return str(self.rule or "")
        until = f"{self.rule.until:%Y%m%d}"
        if self.precision in _WITHIN_A_DAY:
            utc = datetime.fromtimestamp(moment_at(self.rule.until, self.zone), UTC)
            until = f"{utc:%Y%m%dT%H%M%S}Z"
        return f"{replace(self.rule, until=None)};UNTIL={until}"

    # The next four are those of a repeat's first time.

    @property
    def ends(self) -> datetime:
        return self.end or self.precision.end_of(self.start)

    @property
    def ends_at(self) -> float:
        """The first moment after it, or for a bare time that time."""
        return max(self.starts_at, moment_at(self.ends, self.zone))

    @property
    def day(self) -> date:
        return self.start.date()

    @property
    def last_day(self) -> date:
        """A night belongs to the day on which it falls."""
        is_part = self.precision is Precision.PART_OF_DAY
        return self.day if is_part else max(self.day, (self.ends - _SECOND).date())

    def next_after(self, moment: float) -> "When | None":
        """The first occurrence that starts later than a moment."""
        return next((each for each in self._from(moment) if each.starts_at > moment), None)

    def coming(self, now: float) -> "When | None":
        """As `next_after`, but a day or a part of one counts until it is over."""
        if self.precision is Precision.TIME:
            return self.next_after(now)
        return next(self.occurrences(now), None)

    def occurrences(self, start: float, end: float = math.inf) -> Iterator["When"]:
        """Those that touch the period, in order, as far as 50 years into it. `end` is not in it."""
        for each in self._from(start - (self.ends_at - self.starts_at)):
            if each.starts_at >= end:
                return
            if each.starts_at >= start or each.ends_at > start:
                yield each

    def overlaps(self, other: "When") -> bool:
        """One may end as the other starts. Two repeats are compared over 1,000 times each."""
        ours = islice(self.occurrences(other.starts_at), MOST_TIMES)
        theirs = islice(other.occurrences(self.starts_at), MOST_TIMES)
        one, another = next(ours, None), next(theirs, None)
        while one and another:
            latest_start = max(one.starts_at, another.starts_at)
            if all(e.starts_at == latest_start or e.ends_at > latest_start for e in (one, another)):
                return True
            if one.starts_at < another.starts_at:
                one = next(ours, None)
            else:
                another = next(theirs, None)
        return False

    def _from(self, moment: float) -> Iterator["When"]:
        """Every occurrence, from a little before a moment."""
        if self.rule is None:
            yield self
            return
        # Two days cover any change of the clocks.
        moment = min(max(moment - 2 * DAY_S, self.starts_at), moment_at(_LATEST, self.zone))
        latest = -math.inf
        for wall in _unskipped(self, self.rule, wall_time(moment, self.zone).date()):
            end = self.end and self.end + (wall - self.start)
            if (end or wall) >= _LATEST:
                return
            each = When(wall, self.zone, self.precision, end)
            # A skipped 02:30 comes at 03:30, where the rule may have a time already.
            if each.starts_at > latest:
                latest = each.starts_at
                yield each

    def without(self, first: date, last: date | None = None) -> "When":
        return replace(self, exceptions=(*self.exceptions, (first, last or first)))

    def in_zone(self, zone: str) -> "When":
        """The same times on another zone's clock, as for someone who has moved there."""
        return self if zone == self.zone else replace(self, zone=zone)

    def timed(self) -> "When":
        """With a time of day: 09:00 on its first day, or the usual hour of its part of the day."""
        if self.precision is Precision.TIME:
            return self
        is_part = self.precision is Precision.PART_OF_DAY
        return self.at_time(DAY_PARTS[self.start.time()].usual if is_part else USUAL_TIME)

    def at_time(self, clock: time) -> "When":
        """ "Make that 4pm": the same days, and the same length if it had times."""
        start = datetime.combine(self.day, clock)
        end = self.end and self.end + (start - self.start)
        if self.rule and self.rule.frequency.is_within_a_day:
            raise TimeError("That repeats through the day, so it has no one time to change.")
        rule = self.rule and self.rule.with_clocks([clock])
        is_timed = self.precision is Precision.TIME
        return When(
            start, self.zone, Precision.TIME, end if is_timed else None, rule, self.exceptions
        )

    def on_day(self, day: date) -> "When":
        """ "Make that Thursday": the same time and length. A weekly repeat moves with it."""
        if self.precision not in _UP_TO_A_DAY:
            return When.days(day, day, self.zone)
        rule, gap = self.rule and rule_on_day(self.rule, day), day - self.day
        return replace(self, start=self.start + gap, end=self.end and self.end + gap, rule=rule)

    def shifted(self, offset: timedelta) -> "When":
        """Whole days keep the time of day. Any other offset is time that really passes."""
        if abs(offset) > _LATEST - _EARLIEST or not (
            _EARLIEST - self.start <= offset < _LATEST - self.ends
        ):
            raise TimeError(_OUT_OF_RANGE)
        by_days = not offset % timedelta(1)
        if not by_days and self.precision is not Precision.TIME:
            return self.timed().shifted(offset)
        if by_days and self.precision not in _UP_TO_A_DAY:
            return When.days(self.day + offset, self.last_day + offset, self.zone)
        start = self.start + offset
        if not (by_days or self.rule):
            start = wall_time(self.starts_at + offset.total_seconds(), self.zone)
        end, days = self.end and self.end + (start - self.start), start.date() - self.day
        rule = self.rule and shifted_rule(self.rule, self.start, offset)
        skipped = tuple((first + days, last + days) for first, last in self.exceptions)
        return When(start, self.zone, self.precision, end, rule, skipped)


def _sets_the_time(rule: Rule) -> bool:
    return bool(rule.hours or rule.minutes or rule.frequency.is_within_a_day)


def _first_time(rule: Rule, start: datetime, precision: Precision) -> datetime:
    if precision not in _UP_TO_A_DAY:
        raise TimeError("A repeat must start on a day or at a time.")
    if precision is not Precision.TIME and _sets_the_time(rule):
        raise TimeError("A rule with hours or minutes must start at a time.")
    first = next(rule.times(start.replace(fold=0), start.date()), None)
    if first is None or first >= _LATEST:
        raise TimeError("That repeat never comes round.")
    return first


def _unskipped(when: When, rule: Rule, since: date) -> Iterator[datetime]:
    """An exception is leapt, since it may be a century long."""
    for first, last in (*when.exceptions, (date.max, date.max)):
        if since < first:
            for wall in rule.times(when.start, since):
                if wall.date() >= first:
                    break
                yield wall
            else:
                return
        since = max(since, min(last, _LATEST.date()) + timedelta(1))


def _read_unit(text: str, zone: str) -> tuple[datetime, Precision, datetime]:
    """Its first moment on the zone's clock, its precision, and the first moment after it."""
    wall, precision = read_iso(text)
    if not FIRST_YEAR <= wall.year < LAST_YEAR:
        raise TimeError(_OUT_OF_RANGE)
    wall = wall_time(wall.timestamp(), zone) if wall.tzinfo else wall
    return wall, precision, precision.end_of(wall)


def _read_days(text: str, zone: str) -> Days:
    first, _, last = text.partition("/")
    start, precision, end = _read_unit(last or first, zone)
    last_day = start.date() if precision in _WITHIN_A_DAY else (end - _SECOND).date()
    return _read_unit(first, zone)[0].date(), last_day
