"""All that has a time: events, tasks that are due, and facts with a date."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from enum import Enum, auto
from itertools import islice

from core.consistency.facts import Fact
from core.consistency.statuses import BIRTHDAY, DEADLINE
from core.consistency.view import View
from core.consistency.wording import source
from core.model.arguments import Period
from core.model.audience import Directory
from core.model.clock import HOUR_S, local_time, short_day
from core.model.errors import TimeError
from core.model.items import EventSort, Item, ItemField, ItemKind, ItemState
from core.model.precision import Precision
from core.model.records import ChannelKind, Claim, TermKind
from core.model.replies import Line, line
from core.model.text import listed, name_words, shorten
from core.model.when import When
from core.model.when_wording import describe
from core.tools import item_lines
from core.tools.projects import Projects, day_of
from core.tools.request import Request
from core.tools.someone import Someone

# How long something with a start and no end is taken to last.
USUAL_LENGTH_S = HOUR_S
_MOST_REPEATS = 3
_LEAP_YEAR = 2000
_AFTER_NAME = {"date": "", DEADLINE: "", "start date": " starts", "end date": " ends"}


class Sort(Enum):
    EVENT = auto()
    DUE = auto()
    AWAY = auto()
    DUTY = auto()


_SORTS = {EventSort.PLAIN: Sort.EVENT, EventSort.ABSENCE: Sort.AWAY, EventSort.ROTA: Sort.DUTY}


@dataclass(frozen=True, slots=True)
class Plan:
    id: str
    sort: Sort
    title: str
    when: When | None
    said: Claim
    people: tuple[str, ...] = ()
    item: Item | None = None

    @classmethod
    def of(cls, item: Item) -> "Plan":
        sort = Sort.DUE if item.kind is ItemKind.TASK else _SORTS[item.sort]
        said = item.source(ItemField.STATE if item.is_called_off else ItemField.WHEN)
        people = tuple(item_lines.names(item))
        return cls(item.id, sort, item_lines.title(item), item.when, said, people, item)

    @property
    def is_on(self) -> bool:
        return self.item is None or self.item.is_open

    @property
    def starts_at(self) -> float:
        return self.when.starts_at if self.when else math.inf

    def next_from(self, now: float) -> "Plan | None":
        """As it next comes round. What has only just begun still counts."""
        is_moment = self.when and self.when.starts_at == self.when.ends_at
        coming = self.when and next(
            self.when.occurrences(now - USUAL_LENGTH_S * bool(is_moment)), None
        )
        return replace(self, when=coming) if coming else None


def all_plans(projects: Projects, since: float = -math.inf) -> list[Plan]:
    """In the order said, with cancelled events and those that have no date yet.

    With `since`, it may leave out those that don't come round from then on.
    """
    items = projects.view.items
    tasks = [task for task in items.open(ItemKind.TASK) if task.when]
    events = items.of_kind(ItemKind.EVENT, since)
    plans = [*map(Plan.of, (*events, *tasks)), *_dated_facts(projects, since)]
    return sorted(plans, key=lambda plan: plan.said.order)


def during(plans: Iterable[Plan], start: float, end: float) -> list[Plan]:
    """Each time that one comes round, the earliest first. A frequent one is given once."""
    found = []
    for plan in plans:
        if plan.when and plan.is_on:
            times = list(islice(plan.when.occurrences(start, end), _MOST_REPEATS + 1))
            is_frequent = len(times) > _MOST_REPEATS
            found += [plan] if is_frequent else [replace(plan, when=each) for each in times]
    return sorted(found, key=lambda plan: (plan.next_from(start) or plan).starts_at)


def span(request: Request, period: Period) -> tuple[float, float]:
    """From now, if it has no start. A bare time takes in what is going on then."""
    start, end = period.bounds(request.zone)
    if end == start:
        return start - USUAL_LENGTH_S + 1, start + USUAL_LENGTH_S
    return start if math.isfinite(start) else min(request.now, end - 1), end


def concerns(directory: Directory, person: Someone, plan: Plan) -> bool:
    """It names them, is in their own diary, or is for everybody."""
    channel = directory.channels.get((plan.item.raised if plan.item else plan.said).channel)
    is_own_diary = channel is not None and channel.kind is ChannelKind.DIRECT
    if (plan.item and person.takes_part(plan.item)) or person.is_named_in(plan.title):
        return True
    if person.name in plan.people:
        return True
    if plan.sort is not Sort.EVENT:
        return not plan.people and plan.said.author in person.accounts
    return person.is_asker if is_own_diary else not plan.people


def clashes(one: When, other: When) -> bool:
    return _lasting(one).overlaps(_lasting(other))


def _lasting(when: When) -> When:
    if when.precision is not Precision.TIME or when.end:
        return when
    return replace(when, end=When.at(when.starts_at + USUAL_LENGTH_S, when.zone).start)


def is_an_item(view: View, fact: Fact) -> bool:
    """A message may be read both as an item and as a fact. The item is the one kept up to date."""
    name = set(name_words(view.entities.name(fact.slot.holder)))
    # "Sure thing" gives a fact, and the request that it answers has raised the item.
    said = {id_ for claim in fact.sources for id_ in (claim.message_id, *claim.context_ids)}
    for item in (item for id_ in said for item in view.items.from_message(id_)):
        title, code = set(name_words(item.title)), set(name_words(item.code))
        is_same_day = item.when is not None and item.when.day == day_of(fact)
        is_alike = 2 * len(name & title) >= len(name | title) or (is_same_day and name & title)
        if item.kind in (ItemKind.TASK, ItemKind.EVENT) and (is_alike or (code and code <= name)):
            return True
    return False


def expect_twins(view: View, facts: Iterable[Fact]) -> None:
    """`is_an_item` will be asked of these."""
    view.expect_messages((id_ for fact in facts for id_ in fact.message_ids), folded=True)


def _dated_facts(projects: Projects, since: float) -> Iterable[Plan]:
    view = projects.view
    known = map(view.relations.get, view.relations.ontology.relations)
    for relation in dict.fromkeys(each.name for each in known if each.value is TermKind.DATE):
        facts = projects.in_play(relation, since)
        expect_twins(view, facts)
        for fact in facts:
            thing, when = fact.slot.holder, _when_of(fact, projects.zone)
            if when is None or projects.is_finished(thing) or is_an_item(view, fact):
                continue
            title = projects.name(thing) + _AFTER_NAME.get(relation, f"'s {relation}")
            sort = Sort.DUE if relation == DEADLINE else Sort.EVENT
            owners = tuple(dict.fromkeys(projects.name(f.key) for f in projects.owners(thing)))
            yield Plan(f"{thing}-{relation}", sort, title, when, fact.sources[0], owners)


def _when_of(fact: Fact, zone: str) -> When | None:
    text = fact.value.text
    with suppress(TimeError):
        if fact.value.kind is not TermKind.DATE:
            return None
        if day_of(fact) and fact.slot.relation != BIRTHDAY:
            return When.from_iso(text, zone=zone)
        day = text[5:10] if day_of(fact) else text
        return When.from_iso(f"{_LEAP_YEAR}-{day}", zone=zone, rule="FREQ=YEARLY")
    return None


def plan_line(plan: Plan, now: float, zone: str, day: str = "") -> Line:
    """Such as "• Tomorrow at 16:00: dentist (Nell)". A heading's `day` is not said again."""
    when = time_of(plan, now, zone)
    # A stretch of days keeps its first.
    if plan.when and plan.when.day == plan.when.last_day:
        when = f"{when} ".removeprefix(f"{day} ").strip()
    words = {
        Sort.DUE: f"{plan.title}{details(plan)} is due",
        Sort.AWAY: f"{who(plan)} away{kind_of_leave(plan)}",
        Sort.DUTY: f"{plan.title}, {who(plan)}",
    }.get(plan.sort, plan.title + details(plan))
    if plan.item and plan.item.agenda:
        points = "; ".join(point.object.text for point in plan.item.agenda)
        words += f". Agenda: {shorten(points, 200)}"
    words = item_lines.capitalised(f"{when}: {words}" if when else words)
    return line(f"• {words} — ", source(plan.said, zone))


def kind_of_leave(plan: Plan) -> str:
    """In brackets, unless it adds nothing to "away"."""
    return "" if plan.title.casefold() == "away" else item_lines.bracketed(plan.title)


def time_of(plan: Plan, now: float, zone: str) -> str:
    return describe(plan.when, now, zone) if plan.when else "no date yet"


def who(plan: Plan) -> str:
    return listed(people_of(plan))


def people_of(plan: Plan) -> tuple[str, ...]:
    """Leave or a turn that names nobody is its speaker's."""
    return plan.people or ((plan.item.raised if plan.item else plan.said).author_name,)


def details(plan: Plan) -> str:
    title, item = set(name_words(plan.title)), plan.item
    people = [name for name in plan.people if not set(name_words(name)) <= title]
    return item_lines.bracketed(
        listed(people),
        f"at {item.place}" if item and item.place else "",
        "pencilled in" if item and item.state is ItemState.PENCILLED else "",
    )


def period_words(start: float, end: float, now: float, zone: str) -> str:
    """Such as "tomorrow", "by Fri 6 Mar" or "from Mon 2 Mar to Sun 8 Mar"."""
    today = local_time(now, zone).date()
    first = local_time(start, zone).date() if math.isfinite(start) else date.min
    last = local_time(max(start, end - 1), zone).date() if math.isfinite(end) else date.max
    if first == last:
        near = describe(When.days(first, last, zone), now)
        clocks = [f"{local_time(at, zone):%H:%M}" for at in (start, end)]
        hours = f" from {clocks[0]} to {clocks[1]}" * (clocks[0] != clocks[1] and start != now)
        return (near if abs((first - today).days) <= 1 else f"on {near}") + hours
    is_month = last < date.max and last.replace(day=1) == first and (last + timedelta(1)).day == 1
    if is_month:
        return f"in {first:%B}" + f" {first.year}" * (first.year != today.year)
    if first == date.min:
        return f"up to {short_day(last, today)}" if last < date.max else "so far"
    onward = f"to {short_day(last, today)}" if last < date.max else "on"
    return f"from {short_day(first, today)} {onward}"
