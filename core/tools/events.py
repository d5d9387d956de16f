"""What is on, when something is, and whether there is room for more."""

import math
from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from typing import Literal

from pydantic import Field

from core.model.arguments import Arguments, Period, Time
from core.model.clock import DAY_S, local_time, midnight
from core.model.items import ItemKind
from core.model.precision import Precision
from core.model.replies import Line, Reply, bold, line
from core.model.text import shorten
from core.model.when_wording import describe
from core.tools import diary, lines
from core.tools.definition import Group, tool
from core.tools.diary import Plan, Sort
from core.tools.finding import Candidate
from core.tools.item_lines import capitalised, iso, sourced
from core.tools.item_replies import answer
from core.tools.item_search import candidate, last_spoken_of, loosely, only_points, spoken_of
from core.tools.paging import Paged, page
from core.tools.request import Request
from core.tools.showing import projects_of
from core.tools.someone import ME, someone

Detail = Literal["when", "time", "times", "where", "who", "agenda"]

_DAYS_AHEAD = 7
_MOST_BESIDE = 5


class AgendaArguments(Paged):
    period: Period | None = None
    about: str = Field(
        "", description="A few words of one event, to get its next time and details."
    )
    person: str = Field("", description="Whose. `me` is the asker.")
    detail: Detail | None = Field(None, description="What is asked of that one event.")


@tool(Group.CALENDAR, "agenda [WHEN]", featured=True)
async def agenda(request: Request, arguments: AgendaArguments) -> list[Reply]:
    """What is on in the next week, or as in `agenda tomorrow`.

    It covers events, absences, rotas and what is due. With `about`, it gives one event's time,
    place, people and points to discuss.
    """
    now, zone = request.now, request.zone
    start, end = now, midnight(local_time(now, zone).date() + timedelta(_DAYS_AHEAD + 1), zone)
    words = "in the next week"
    if arguments.period:
        start, end = diary.span(request, arguments.period)
        words = diary.period_words(start, end, now, zone)
    is_one = bool(arguments.about or (arguments.detail and not arguments.period))
    plans, whose = diary.all_plans(projects_of(request), -math.inf if is_one else start), ""
    if arguments.person:
        person = someone(request, arguments.person)
        plans = [p for p in plans if diary.concerns(request.workspace.directory, person, p)]
        whose = f" for {'you' if person.is_asker else person.name}"
    if is_one:
        return await _about_one(request, plans, arguments)
    show = partial(diary.plan_line, now=now, zone=zone)
    found = diary.during(plans, start, end)
    if not found:
        coming = _coming([plan for plan in plans if plan.sort is Sort.EVENT], max(now, start))
        later = lines.section("Next", coming[:1], show)
        return answer(request, [f"I have nothing noted{whose} {words}.", *later])
    shown = page(request, agenda, arguments, found, partial(show, day=words.removeprefix("on ")))
    top = line(bold(capitalised(f"{words}{whose}".removeprefix("on "))))
    said = (plan.said for plan in shown.rows)
    return answer(request, [top, *shown.lines], said, (p.title for p in found), shown.buttons)


def _coming(plans: Sequence[Plan], now: float) -> list[Plan]:
    found = (plan.next_from(now) for plan in plans if plan.is_on)
    return sorted(filter(None, found), key=lambda plan: plan.starts_at)


async def plans_like(request: Request, words: str, plans: Sequence[Plan]) -> list[Plan]:
    candidates = []
    for plan in plans:
        own = candidate(plan.item) if plan.item else Candidate(None, plan.title)
        candidates.append(Candidate(plan, own.name, own.context))
    raised = [(plan.item.raised if plan.item else plan.said).message_id for plan in plans]
    return await loosely(request, words, candidates, raised)


async def _about_one(
    request: Request, plans: list[Plan], arguments: AgendaArguments
) -> list[Reply]:
    now, words = request.now, arguments.about
    if not only_points(words):
        found = await plans_like(request, words, plans)
    else:
        events = [plan.item for plan in plans if plan.item and plan.sort is Sort.EVENT]
        found = list(map(Plan.of, await spoken_of(request, events)))
    if arguments.detail == "agenda":
        found = [plan for plan in found if plan.item and plan.item.agenda] or found
    # A task to book the dentist is not the visit.
    found = [plan for plan in found if plan.sort is not Sort.DUE] or found
    within = diary.during(found, *diary.span(request, arguments.period)) if arguments.period else []
    if arguments.period and not within and (then := _as_it_stood(request, found, arguments.period)):
        return then
    undated = [plan for plan in found if plan.is_on and not plan.when]
    called_off = [
        plan for plan in found if not plan.is_on and (plan.next_from(now) or not plan.when)
    ]
    past = sorted(found, key=lambda plan: (plan.is_on, plan.starts_at))[-1:]
    chosen = within or _coming(found, now) or undated[::-1] or called_off[::-1] or past
    if not chosen:
        like = f"like “{shorten(words, 80)}”" if words else "that you have just spoken of"
        return answer(request, [f"I have nothing in the calendar {like}."])
    first, *others = chosen
    show = partial(diary.plan_line, now=now, zone=request.zone)
    shown = _told(request, first) + lines.section("After that", others, show, _MOST_BESIDE)
    said = [first.said, *(first.item.agenda if first.item else ())]
    asked = chosen[: 1 + _MOST_BESIDE] if arguments.detail == "times" else [first]
    return answer(request, shown, said, (v for p in asked for v in _values(p, arguments.detail)))


def _as_it_stood(request: Request, plans: list[Plan], period: Period) -> list[Reply]:
    """A past period in which the one event didn't fall asks what its time was then."""
    end, zone = period.bounds(request.zone)[1], request.zone
    item = plans[0].item if len(plans) == 1 and end <= request.now else None
    then = item and request.view.items.get(item.id, lambda claim: claim.at < end)
    if not (item and then and then.when and then.when.starts_at >= end):
        return []
    plan = Plan.of(then)
    was = f"At that time, {plan.title} was set for {diary.time_of(plan, request.now, zone)}."
    return answer(request, [sourced(was, plan.said, zone)], [plan.said], [iso(then.when)])


def _told(request: Request, plan: Plan) -> list[Line]:
    now, zone, item = request.now, request.zone, plan.item
    name = capitalised(plan.title) + diary.details(plan)
    when = diary.time_of(plan, now, zone)
    if item and item.is_called_off:
        why = f" ({item.reason})" if item.reason else ""
        return [sourced(f"{name} is cancelled{why}.", plan.said, zone)]
    verb = "is" if plan.next_from(now) else "was"
    words = f"{name} {verb}{' due' * (plan.sort is Sort.DUE)} {when}"
    if item and item.when and item.when.rule:
        words = f"{name} is {describe(item.when, now, zone)}"
    shown = [sourced(f"{words}." if plan.when else f"{name} has no date yet.", plan.said, zone)]
    points = item.agenda if item else ()
    return shown + lines.section(
        "Agenda", points, lambda p: sourced(f"• {p.object.text}", p, zone), 30
    )


def _values(plan: Plan, detail: Detail | None) -> list[str]:
    item = plan.item
    points = [point.object.text for point in item.agenda] if item else []
    if not plan.is_on:
        return ["cancelled"]
    if detail == "where":
        return [item.place] if item and item.place else []
    if detail == "who" or (plan.sort is Sort.DUTY and not detail):
        return list(plan.people)
    if detail == "agenda":
        return points
    if detail == "time" and plan.when and plan.when.precision is not Precision.TIME:
        return []
    return [iso(plan.when)] if plan.when else [] if detail else points


class AvailabilityArguments(Arguments):
    when: Time | None = Field(None, description="Leave it out for the event last spoken of.")
    person: str = Field("", description="Leave it out for the asker.")


@tool(Group.CALENDAR, "clashes WHEN")
async def availability(request: Request, arguments: AvailabilityArguments) -> list[Reply]:
    """Whether you are free, or what is in the way, as in `clashes Friday afternoon`."""
    now, zone, items = request.now, request.zone, request.view.items
    person = someone(request, arguments.person or ME)
    event = None if arguments.when else await last_spoken_of(request, items.of_kind(ItemKind.EVENT))
    when = arguments.when.when(zone) if arguments.when else event.when if event else None
    if when is None:
        return await agenda.run(request, AgendaArguments(person=arguments.person or ME))
    plans = [
        plan
        for plan in diary.all_plans(projects_of(request), when.starts_at - DAY_S)
        if plan.sort is not Sort.DUE and plan.is_on and not (event and plan.id == event.id)
        if diary.concerns(request.workspace.directory, person, plan)
    ]
    first = when.coming(now) or when
    day = midnight(first.day, when.zone), midnight(first.last_day + timedelta(1), when.zone)
    that_day = diary.during(plans, *day)
    in_the_way = [
        plan
        for plan in (plans if when.rule else that_day)
        if plan.when and plan.sort is not Sort.DUTY and diary.clashes(plan.when, when)
    ]
    beside = [plan for plan in that_day if plan.id not in {each.id for each in in_the_way}]
    show = partial(diary.plan_line, now=now, zone=zone)
    who, time = "you" if person.is_asker else person.name, describe(when, now, zone)
    has = "You already have" if person.is_asker else f"{who} already has"
    shown = lines.section(f"{has} something then ({time})", in_the_way, show)
    shown = shown or [line(f"I have nothing noted for {who} then ({time}).")]
    shown += lines.section("The same day", beside, show, _MOST_BESIDE)
    # An empty day proves little, since the plan may be in a message that gave no event.
    values = [plan.title for plan in in_the_way] or ["free"] * bool(beside)
    return answer(request, shown, (plan.said for plan in (*in_the_way, *beside)), values)
