"""What tools take: structured values that belong to no language."""

import math
from datetime import date
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, field_validator

from core.model.errors import TimeError
from core.model.precision import Precision
from core.model.text import storable
from core.model.when import Days, When


class Arguments(BaseModel):
    """The base of every tool's arguments. By itself it is that of a tool that takes none."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    @field_validator("*", mode="before")
    @classmethod
    def _storable(cls, value: object) -> object:
        """JSON can spell characters that would fail a whole query."""
        if isinstance(value, list | tuple):
            return [cls._storable(each) for each in value]
        return storable(value) if isinstance(value, str) else value


class Time(Arguments):
    """A moment or a stretch, once or repeated, on the asker's clock."""

    start: str = Field(
        description="2026-06-15T16:30, 2026-06-15Tmorning, 2026-06-15, 2026-W25 or 2026-06. "
        "For a repeat, its first time."
    )
    end: str = Field("", description="Where one occurrence ends: a time, or its last day.")
    zone: str = Field("", description="An IANA name or +03:00, only if the asker named a zone.")
    rule: str = Field("", description="An RFC 5545 RRULE, such as FREQ=MONTHLY;BYMONTHDAY=1.")
    exceptions: tuple[str, ...] = Field((), description="Days that a repeat skips, or FIRST/LAST.")

    @classmethod
    def of(cls, when: When, *, with_zone: bool) -> Self:
        _, span, zone, rule, skipped = (*str(when).split(" "), "", "")[:5]
        start, _, end = span.partition("/")
        exceptions = tuple(skipped[1:].split(",")) if skipped else ()
        return cls(start=start, end=end, zone=zone * with_zone, rule=rule, exceptions=exceptions)

    def when(self, zone: str) -> When:
        """`zone` is the asker's. Whatever is unsound raises `TimeError`."""
        return When.from_iso(self.start, self.end, self.zone or zone, self.rule, self.exceptions)


class Alarm(Time):
    """When something is to go off, once or repeated, on the asker's clock."""


class Period(Arguments):
    """A stretch on the asker's clock. For one day, week or month, give it as first and last."""

    first: str = Field("", description="2026-06-15T16:30, 2026-06-15, 2026-W25 or 2026-06.")
    last: str = Field("", description="The same forms, inclusive. An empty side is open.")

    def __bool__(self) -> bool:
        """With both sides open it is no period at all."""
        return bool(self.first or self.last)

    def bounds(self, zone: str) -> tuple[float, float]:
        """In epoch seconds, the end excluded. An open side is infinite."""
        first, last = self._sides(zone)
        start = first.starts_at if first else -math.inf
        if last is None:
            return start, math.inf
        return start, last.starts_at if last.precision is Precision.TIME else last.ends_at

    def days(self, zone: str) -> Days:
        """An open side is `date.min` or `date.max`."""
        first, last = self._sides(zone)
        return first.day if first else date.min, last.last_day if last else date.max

    def _sides(self, zone: str) -> tuple[When | None, When | None]:
        first, last = (
            When.from_iso(side, zone=zone) if side else None for side in (self.first, self.last)
        )
        if (
            first
            and last
            and last.ends_at < first.starts_at + (last.precision is not Precision.TIME)
        ):
            raise TimeError("That period ends before it starts.")
        return first, last


class PastPeriod(Period):
    """A stretch that has begun. For one day, week or month, give it as first and last."""
