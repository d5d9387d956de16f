"""Each event and task of a calendar, as a record."""

import re
import time
import warnings
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta, tzinfo
from functools import cached_property
from typing import Any

from icalendar import Component, Timezone

from core.model.clock import zone_info
from core.model.errors import TimeError
from core.model.items import ItemFields, ItemKind, ItemState
from core.model.text import shorten, storable
from core.model.when import When
from core.model.when_wording import describe
from core.transfer.loading.history import Skipped
from core.transfer.loading.item_files import Record, as_sentences
from core.transfer.notices import Notices
from core.transfer.options import Options
from core.transfer.reading.files import InputFile, as_seen
from core.transfer.reading.values import plain_name
from core.transfer.sources.calendar import times
from core.transfer.sources.calendar.components import PROPERTY, Block, blocks_of
from core.transfer.sources.notes.html import to_markdown

_KINDS = {"VEVENT": ItemKind.EVENT, "VTODO": ItemKind.TASK}
_STATES = {
    "TENTATIVE": ItemState.PENCILLED,
    "CANCELLED": ItemState.CANCELLED,
    "COMPLETED": ItemState.DONE,
    "IN-PROCESS": ItemState.STARTED,
}
_TIMES = ("DTSTART", "DTEND", "DUE", "DURATION", "RRULE", "RDATE", "EXDATE", "RECURRENCE-ID")
_MOST_EXTRA_DATES = 500
_MOST_ZONES, _MOST_ZONE_RULES = 1000, 100
_YEARLY = re.compile(
    r"RRULE:FREQ=YEARLY(?:;(?:INTERVAL=1|UNTIL=\w+|BYMONTH=\d+|BYDAY=-?[1-4]\w\w|WKST=\w\w))*"
)
# What `icalendar` raises for text that is not as the standard has it.
_FAULTS = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    ArithmeticError,
    OSError,
    AssertionError,
)


class Calendar:
    platform = "calendar"
    description = "a calendar"

    def __init__(self, file: InputFile, options: Options) -> None:
        self.file, self._zone = file, options.zone
        self._notices = Notices(file.name)
        self._method = ""
        # The zones that the file defines under names of its own.
        self._zones: dict[str, tzinfo] = {}

    @property
    def lists_all(self) -> bool:
        """An invitation speaks of its own event alone."""
        return self._method in ("", "PUBLISH")

    def notices(self) -> list[str]:
        return list(self._notices)

    def records(self) -> Iterator[Record | Skipped]:
        self._notices, moved = Notices(self.file.name), self._moved
        for block in blocks_of(self.file):
            if block.name in (PROPERTY, "VTIMEZONE"):
                continue
            if block.name not in _KINDS or self._method in ("REPLY", "COUNTER"):
                yield Skipped("not_an_event")
            elif not block.lines:
                yield Skipped("too_long")
            else:
                try:
                    yield from self._read(block, moved)
                except _FAULTS as error:
                    cause = str(error) if isinstance(error, TimeError) else "It can't be read."
                    self._notices.add(block.line, f"an entry is left out. {cause.rstrip('.')}")
                    yield Skipped("malformed")

    @cached_property
    def _moved(self) -> dict[str, list[date]]:
        """A first pass, for the times of each repeat that have entries of their own."""
        moved: dict[str, list[date]] = {}
        for block in blocks_of(self.file):
            name, _, value = block.lines[0].partition(":") if block.lines else ("", "", "")
            if name.upper() == "METHOD":
                self._method = value.strip().upper()
            elif name.upper() == "X-WR-TIMEZONE":
                self._zone = times.known_zone(value.strip()) or self._zone
            elif block.name == "VTIMEZONE" and len(self._zones) < _MOST_ZONES:
                with suppress(*_FAULTS):
                    self._zones |= _defined_zone(block)
        for block in blocks_of(self.file):
            if block.has("RECURRENCE-ID"):
                with suppress(*_FAULTS):
                    entry = _parsed(block)
                    replaced = self._moment(block, entry["RECURRENCE-ID"])
                    moved.setdefault(_words(entry, "UID"), []).append(replaced)
        return moved

    def _read(self, block: Block, moved: dict[str, list[date]]) -> list[Record]:
        entry, kind = _parsed(block), _KINDS[block.name]
        if any(name in _TIMES for name, _ in entry.errors):
            raise TimeError("One of its times is not written as the standard has it.")
        uid, when = _words(entry, "UID"), self._when(block, entry, kind)
        key = uid or f"{_words(entry, 'SUMMARY')} {when}"
        if replaces := entry.get("RECURRENCE-ID"):
            key += f" {times.day_of(self._moment(block, replaces), 'UTC')}"
            if replaces.params.get("RANGE"):
                self._notices.add(block.line, "a change to all later times is made to one alone")
        elif when and when.rule:
            skipped = [*self._dates(block, entry, "EXDATE"), *moved.get(uid, ())]
            when, all_fit = times.without(when, skipped, When.at(time.time(), when.zone).day)
            if not all_fit:
                self._notices.add(block.line, "a repeat has too many exceptions; the nearest stay")
        record = self._record(entry, kind, key, when)
        extra = self._dates(block, entry, "RDATE")
        if len(extra) > _MOST_EXTRA_DATES:
            raise TimeError(f"It lists over {_MOST_EXTRA_DATES} dates.")
        return [record] + [
            self._record(entry, kind, f"{key} {other.day}", other)
            for other in (_at(when, start) for start in extra if when)
            if when and other.start != when.start
        ]

    def _record(self, entry: Component, kind: ItemKind, key: str, when: When | None) -> Record:
        status = "CANCELLED" if self._method == "CANCEL" else _words(entry, "STATUS").upper()
        state = _STATES.get(status or "COMPLETED" * ("COMPLETED" in entry))
        usual = ItemState.PLANNED if kind is ItemKind.EVENT else ItemState.OPEN
        fields = ItemFields(
            title=_words(entry, "SUMMARY") or "(no title)",
            state=state or usual,
            people=_people(entry),
            when=when,
            place=_words(entry, "LOCATION"),
        )
        description = _words(entry, "DESCRIPTION")
        if re.search(r"</?(?:a|b|br|p|div|span|ul|html-blob)\b", description):
            description = to_markdown(description).strip()
        details = {
            # From a time long ago, so that no day is "tomorrow".
            "When" if kind is ItemKind.EVENT else "Due": describe(when, 0) if when else "",
            "Where": fields.place,
            "With": ", ".join(fields.people),
            "Status": state or "",
        }
        said = (f"{name}: {value}" for name, value in details.items() if value)
        stamps = [
            each.dt
            for each in _all(entry, "LAST-MODIFIED") + _all(entry, "DTSTAMP")
            if _is_time(each)
        ]
        return Record(
            key,
            kind,
            fields,
            as_sentences([fields.title, *said, description]),
            is_key_unique=len(_words(entry, "UID")) > len("1234567"),
            changed_at=max(stamps[0].timestamp(), 1.0) if stamps else None,
            url=_words(entry, "URL"),
            is_private=_words(entry, "CLASS").upper() in ("PRIVATE", "CONFIDENTIAL"),
        )

    def _when(self, block: Block, entry: Component, kind: ItemKind) -> When | None:
        begins = entry.get("DTSTART" if kind is ItemKind.EVENT else "DUE")
        if begins is None:
            if kind is ItemKind.EVENT:
                raise TimeError("It has no start.")
            return None
        start, end = self._moment(block, begins), None
        if kind is ItemKind.EVENT and "DTEND" in entry:
            end = self._moment(block, entry["DTEND"])
        elif kind is ItemKind.EVENT and "DURATION" in entry:
            end = start + _all(entry, "DURATION")[0].dt
        rules = [rule.to_ical().decode() for rule in _all(entry, "RRULE")]
        if len(rules) > 1:
            raise TimeError("It repeats by several rules.")
        own = times.known_zone(str(begins.params.get("TZID", "")))
        # A repeat in UTC keeps to UTC's clock all year.
        is_utc = isinstance(start, datetime) and start.tzinfo and "TZID" not in begins.params
        return times.when_of(start, end, own or ("UTC" if is_utc and rules else self._zone), *rules)

    def _dates(self, block: Block, entry: Component, name: str) -> list[date]:
        lists = _all(entry, name)
        return [self._moment(block, each, whole.params) for whole in lists for each in whole.dts]

    def _moment(self, block: Block, value: Any, params: Any = None) -> date:
        """Never by `icalendar`'s own zones, which one file leaves behind for the next."""
        moment = value.dt[0] if isinstance(value.dt, tuple) else value.dt
        name = str((params or value.params).get("TZID", ""))
        if not isinstance(moment, date):
            raise TimeError("One of its times is not a date.")
        if not (name and isinstance(moment, datetime)):
            return moment
        if zone := times.known_zone(name):
            return moment.replace(tzinfo=zone_info(zone))
        if name in self._zones:
            return moment.replace(tzinfo=self._zones[name])
        unknown = f"the zone “{shorten(name, 60)}” is unknown, so its times are in {self._zone}"
        self._notices.add(block.line, unknown)
        return moment.replace(tzinfo=None)


def _parsed(block: Block) -> Component:
    with warnings.catch_warnings(action="ignore"):
        return Component.from_ical(storable("\r\n".join(block.lines)) + "\r\n")


def _defined_zone(block: Block) -> dict[str, tzinfo]:
    """None with a rule that no clock follows, which could take for ever to work out."""
    rules = [line.upper() for line in block.lines if line.upper().startswith("RRULE")]
    if len(rules) > _MOST_ZONE_RULES or not all(map(_YEARLY.fullmatch, rules)):
        return {}
    zone = _parsed(block)
    return {zone.tz_name: zone.to_tz(lookup_tzid=False)} if isinstance(zone, Timezone) else {}


def _all(entry: Component, name: str) -> list[Any]:
    found = entry.get(name, [])
    return found if isinstance(found, list) else [found]


def _is_time(value: Any) -> bool:
    return isinstance(getattr(value, "__dict__", {}).get("dt"), datetime)


def _words(entry: Component, name: str) -> str:
    return as_seen(" ".join(map(str, _all(entry, name)))).strip()


def _at(when: When, start: date) -> When:
    """Once, at another start and for as long."""
    length = when.end - when.start if when.end else timedelta()
    return times.when_of(start, start + length, when.zone)


def _people(entry: Component) -> tuple[str, ...]:
    """Those who are coming. An event with no guests is for whoever reads the calendar."""
    guests = _all(entry, "ATTENDEE")
    names = (
        str(each.params.get("CN") or re.sub(r"(?i)^mailto:", "", each)).strip('" ')
        for each in (_all(entry, "ORGANIZER") if guests else []) + guests
        if str(each.params.get("CUTYPE", "")).upper() not in ("ROOM", "RESOURCE")
        and str(each.params.get("PARTSTAT", "")).upper() != "DECLINED"
    )
    return tuple(dict.fromkeys(map(plain_name, filter(None, names))))
