"""Events and deadlines as an iCalendar file, for a chat request and for `cairn export`."""

import base64
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta, timezone
from itertools import islice

from icalendar import Calendar, Event, Timezone, TimezoneStandard, vRecur

from core.model.arguments import Arguments
from core.model.clock import midnight, zone_info
from core.model.items import ItemState
from core.model.precision import Precision
from core.model.records import derived_id
from core.model.replies import Reply, say
from core.model.when import When
from core.tools import diary
from core.tools.definition import Group, tool
from core.tools.diary import Plan, Sort
from core.tools.item_replies import answer
from core.tools.request import Request
from core.tools.showing import projects_of

_TIMED = (Precision.TIME, Precision.PART_OF_DAY)
_STATUSES = {ItemState.PENCILLED: "TENTATIVE", ItemState.CANCELLED: "CANCELLED"}
_MOST_SKIPPED = 5000


@tool(Group.CALENDAR, "calendar file")
async def calendar_file(request: Request, _: Arguments) -> list[Reply]:
    """The events and deadlines that can be seen here, as a file for a calendar app."""
    plans = [plan for plan in diary.all_plans(projects_of(request)) if plan.when]
    if not (count := sum(plan.is_on for plan in plans)):
        return answer(request, ["I have nothing with a date yet, so there is no calendar to give."])
    entries = "1 entry" if count == 1 else f"{count:,} entries"
    reply = say(f"Here is the calendar, with {entries}. It is a copy, so ask again after a change.")
    written = base64.b64encode(write_calendar(plans)).decode()
    return [replace(reply, attachment=written, filename="cairn.ics")]


def write_calendar(plans: Iterable[Plan]) -> bytes:
    """What is cancelled is in it too, so that importing it again takes that out."""
    calendar = Calendar()
    calendar.add("prodid", "-//Cairn//Calendar//EN")
    calendar.add("version", "2.0")
    dated = [(plan, plan.when) for plan in plans if plan.when]
    for zone in sorted({when.zone for _, when in dated if _needs_its_zone(when)}):
        calendar.add_component(_timezone(zone))
    for plan, when in dated:
        calendar.add_component(_event(plan, when))
    return bytes(calendar.to_ical())


def _event(plan: Plan, when: When) -> Event:
    event, item = Event(), plan.item
    event.add("uid", f"{derived_id(plan.id)}@cairn")
    event.add("dtstamp", datetime.fromtimestamp(item.changed_at if item else plan.said.at, UTC))
    event.add("sequence", len(item.message_ids) - 1 if item else 0)
    event.add("summary", _summary(plan))
    zone = {"TZID": _zone_id(when.zone)} if _needs_its_zone(when) else {}
    event.add("dtstart", _moment(when, when.start, when.starts_at), zone)
    if when.precision not in _TIMED:
        event.add("dtend", when.last_day + timedelta(1))
    elif when.ends_at > when.starts_at:
        event.add("dtend", _moment(when, when.ends, when.ends_at), zone)
    if when.rule:
        event.add("rrule", vRecur.from_ical(when.rrule))
    if skipped := [_moment(when, each.start, each.starts_at) for each in _skipped(when)]:
        event.add("exdate", skipped, zone)
    if item and item.place:
        event.add("location", item.place)
    event.add("status", _STATUSES.get(item.state, "CONFIRMED") if item else "CONFIRMED")
    points = [f"- {point.object.text}" for point in item.agenda] if item else []
    notes = [", ".join(plan.people), *points, plan.said.url or ""]
    if any(notes):
        event.add("description", "\n".join(filter(None, notes)))
    return event


def _summary(plan: Plan) -> str:
    return {
        Sort.DUE: f"Due: {plan.title}",
        Sort.AWAY: f"{diary.who(plan)} away{diary.kind_of_leave(plan)}",
        Sort.DUTY: f"{plan.title}: {diary.who(plan)}",
    }.get(plan.sort, plan.title)


def _needs_its_zone(when: When) -> bool:
    """A repeat keeps to its clock when summer time begins. Anything else is given in UTC."""
    return bool(when.rule) and when.precision in _TIMED and when.zone != "UTC"


def _moment(when: When, wall: datetime, at: float) -> date:
    if when.precision not in _TIMED:
        return wall.date()
    return wall if _needs_its_zone(when) else datetime.fromtimestamp(at, UTC)


def _skipped(when: When) -> Iterator[When]:
    every = replace(when, exceptions=())
    times = (
        each
        for first, last in when.exceptions
        for each in every.occurrences(
            midnight(first, when.zone), midnight(last + timedelta(1), when.zone)
        )
        if each.day >= first
    )
    return islice(times, _MOST_SKIPPED)


def _zone_id(zone: str) -> str:
    return zone.replace(":", "")


def _timezone(zone: str) -> Timezone:
    info = zone_info(zone)
    if not isinstance(info, timezone):
        return Timezone.from_tzinfo(info, zone)
    fixed, always = Timezone(), TimezoneStandard()
    fixed.add("tzid", _zone_id(zone))
    always.add("dtstart", datetime.combine(date(1970, 1, 1), datetime.min.time()))
    for side in ("tzoffsetfrom", "tzoffsetto"):
        always.add(side, info.utcoffset(None))
    fixed.add_component(always)
    return fixed
