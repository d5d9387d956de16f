"""A change to a time, in no language. What it doesn't say stays as it was."""

from dataclasses import replace
from datetime import date, time, timedelta

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from core.model.arguments import Arguments, Time
from core.model.errors import TimeError
from core.model.precision import Precision
from core.model.when import When

_EVENING_HOUR = 17
_EARLY_HOURS = range(5, 9)
_MOST_MINUTES = 100 * 366 * 24 * 60


class Move(Arguments):
    """Give only what changes, on the asker's clock."""

    day: date | None = None
    clock: str = Field("", pattern=r"^(([01]\d|2[0-3]):[0-5]\d)?$", description="Such as 16:00.")
    later_minutes: int = Field(
        0, ge=-_MOST_MINUTES, le=_MOST_MINUTES, description="Negative for earlier."
    )
    to: Time | None = Field(None, description="A whole new time or repeat, in place of the rest.")
    # These three go with `clock`. "Make that 8" may also mean 20:00.
    or_clock: SkipJsonSchema[time | None] = None
    zone: SkipJsonSchema[str] = ""
    length: SkipJsonSchema[timedelta | None] = None

    def applied_to(self, when: When, zone: str) -> When:
        """`zone` is the asker's. Whatever is unsound raises `TimeError`."""
        is_timed = when.precision is Precision.TIME
        if self.to:
            new = self.to.when(zone)
            if when.rule and not new.rule and new.day != new.last_day:
                # "Next week" moves a repeat on, and doesn't end it.
                first = next(when.occurrences(new.starts_at, new.ends_at), None)
                if first is None or first.start == when.start:
                    raise TimeError("That is a repeat. Say the day that it is to move to.")
                return replace(when, start=first.start, end=first.end)
            keeps_clock = is_timed and new.rule and new.precision is Precision.DAY
            return new.at_time(when.start.time()) if keeps_clock else new
        moved = when.on_day(self.day) if self.day else when
        if self.clock:
            clock = time.fromisoformat(self.clock)
            early, late = sorted((clock, self.or_clock or clock))
            if is_timed and when.start.hour >= _EVENING_HOUR:
                clock = late
            elif is_timed and when.start.hour in _EARLY_HOURS and early.hour in _EARLY_HOURS:
                clock = early
            moved = moved.at_time(clock).in_zone(self.zone or zone)
            if self.length:
                moved = replace(moved, end=moved.start + self.length)
        return moved.shifted(timedelta(minutes=self.later_minutes)) if self.later_minutes else moved
