"""What a reminder can hang on: an event, a task's due time, or a thing's date."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from core.consistency.facts import Fact
from core.consistency.twins import twin_of
from core.consistency.view import View
from core.model.arguments import Period
from core.model.clock import DAY_S, HOUR_S, local_time
from core.model.errors import TimeError
from core.model.items import Item, ItemKind
from core.model.precision import Precision
from core.model.records import TermKind
from core.model.when import When
from core.store.reminders import Anchor
from core.tools.finding import Candidate, best, closest
from core.tools.projects import DATED
from core.tools.request import Request

DAY_MINUTES = 24 * 60
MOST_MINUTES = 366 * DAY_MINUTES
_RELATIONS = (*DATED, "start date", "birthday")
_YEARLESS = len("12-31")
_UNITS = (("week", 7 * DAY_MINUTES), ("day", DAY_MINUTES), ("hour", 60), ("minute", 1))


@dataclass(frozen=True, slots=True)
class Occasion:
    id: str
    relation: str
    title: str
    when: When
    # When it was last spoken of.
    said_at: float
    context: str = ""


@dataclass(frozen=True, slots=True)
class Ring:
    """One occurrence of an occasion, and when its reminder goes off."""

    occurrence: When
    at: float

    @property
    def over_at(self) -> float:
        return max(self.occurrence.starts_at, self.at)


def occasion_of(view: View, anchor: Anchor, now: float, zone: str) -> Occasion | None:
    """None while it is cancelled, finished, undated or unknown."""
    if not anchor.relation:
        item = view.items.get(anchor.id)
        return _of_item(item) if item else None
    facts = view.current(view.entities.canonical(anchor.id), anchor.relation, now)
    return _of_fact(view, facts[-1], now, zone) if facts else None


def rings(anchor: Anchor, when: When, zone: str) -> Iterator[Ring]:
    """Those that are still to be sent, in order."""
    ahead = timedelta(minutes=anchor.ahead_minutes)
    for each in when.occurrences(anchor.done_until + min(ahead.total_seconds(), 0) - 2 * DAY_S):
        if ahead < timedelta() and each.precision is Precision.TIME:
            moment = When.at(each.ends_at, zone)
        elif each.precision is Precision.TIME:
            moment = When.at(each.starts_at, zone)
        else:
            moment = each.in_zone(zone).timed()
        moment = moment.shifted(-ahead)
        ring = Ring(each, (moment.at_time(anchor.clock) if anchor.clock else moment).starts_at)
        if ring.over_at > anchor.done_until:
            yield ring


def lead_words(anchor: Anchor) -> str:
    """Such as "20 minutes before"."""
    minutes = abs(anchor.ahead_minutes)
    if not minutes:
        return "on the day of" if anchor.clock else "for"
    unit, count = next((name, minutes // size) for name, size in _UNITS if not minutes % size)
    side = "before" if anchor.ahead_minutes > 0 else "after"
    return f"{count} {unit}{'s' * (count > 1)} {side}"


async def find_occasion(
    request: Request, view: View, words: str, day: Period | None
) -> Occasion | None:
    """Of those that fit, one that was just spoken of, or else the next. No words fit them all."""
    now = request.now
    start, end = (day or Period()).bounds(request.zone)
    coming = {
        occasion: first.starts_at
        for occasion in _occasions(view, now, request.zone)
        if (first := next(occasion.when.occurrences(max(now, start), end), None))
    }
    in_order = sorted(coming, key=lambda each: (coming[each], bool(each.relation)))
    candidates = [Candidate(each, each.title, each.context) for each in in_order]
    fitting = in_order
    if words:
        fitting = await best(words, candidates) or await closest(
            request.workspace.embedder, words, candidates
        )
    fresh = [each for each in fitting if now - each.said_at < HOUR_S]
    if fresh:
        return max(fresh, key=lambda each: each.said_at)
    return fitting[0] if fitting and (words or (day and len(fitting) == 1)) else None


def _occasions(view: View, now: float, zone: str) -> Iterator[Occasion]:
    items = (*view.items.of_kind(ItemKind.EVENT), *view.items.open(ItemKind.TASK))
    facts = (fact for name in _RELATIONS for fact in view.facts_of(name) if fact.holds(now))
    # An event knows its time of day, and the fact that came with it doesn't.
    facts = (fact for fact in facts if not twin_of(view, fact))
    yield from filter(None, map(_of_item, items))
    yield from filter(None, (_of_fact(view, fact, now, zone) for fact in facts))


def _of_item(item: Item) -> Occasion | None:
    if not (item.when and item.is_open):
        return None
    context = " ".join([item.code, item.about, item.place, *(party.name for party in item.people)])
    return Occasion(item.id, "", item.title, item.when, item.changed_at, context)


def _of_fact(view: View, fact: Fact, now: float, zone: str) -> Occasion | None:
    """A date with no year comes round every year."""
    holder, relation = fact.slot.holder, fact.slot.relation
    text, name, rule = fact.value.text, view.entities.name(holder), None
    if fact.value.kind is not TermKind.DATE:
        return None
    if len(text) == _YEARLESS or relation == "birthday":
        month, day = map(int, text[:10][-_YEARLESS:].split("-"))
        text = f"{local_time(now, zone).year - 1}-01-01"
        rule = f"FREQ=YEARLY;BYMONTH={month};BYMONTHDAY={day}"
    title = name if relation == "date" else f"{name}'s {relation}"
    with suppress(TimeError):
        when = When.from_iso(text, zone=zone, rule=rule)
        return Occasion(holder, relation, title, when, fact.sources[-1].at)
    return None
