"""Who is away, and whose turn it is."""

import math
from datetime import timedelta
from functools import partial

from pydantic import Field

from core.model.arguments import Arguments, Period
from core.model.clock import local_time, midnight
from core.model.precision import Precision
from core.model.replies import Line, Reply, bold, line
from core.model.text import shorten
from core.tools import diary, lines
from core.tools.definition import Group, tool
from core.tools.diary import Plan, Sort
from core.tools.events import plans_like
from core.tools.item_lines import capitalised, iso, sourced
from core.tools.item_replies import answer
from core.tools.item_search import run_together
from core.tools.paging import Paged, page
from core.tools.request import Request
from core.tools.showing import projects_of
from core.tools.someone import someone

_DAYS_AHEAD = 14
_MOST_TURNS = 25


class OutArguments(Paged):
    period: Period | None = None
    person: str = Field("", description="To ask whether, or when, one person is away.")


@tool(Group.CALENDAR, "absences [WHEN]")
async def who_is_out(request: Request, arguments: OutArguments) -> list[Reply]:
    """Who is away in the next two weeks, or as in `absences next week`."""
    now, zone, directory = request.now, request.zone, request.workspace.directory
    person = someone(request, arguments.person) if arguments.person else None
    start, end = now, midnight(local_time(now, zone).date() + timedelta(_DAYS_AHEAD + 1), zone)
    words = "in the next two weeks"
    if arguments.period:
        start, end = diary.span(request, arguments.period)
        words = diary.period_words(start, end, now, zone)
    elif person:
        end, words = math.inf, "from now on"
    plans = [
        plan
        for plan in diary.all_plans(projects_of(request), start)
        if plan.sort is Sort.AWAY and (not person or diary.concerns(directory, person, plan))
    ]
    found, show = diary.during(plans, start, end), partial(_absence_line, request)
    if not found:
        whose = f" for {'you' if person.is_asker else person.name}" if person else ""
        later = lines.section("Next", diary.during(plans, max(now, start), math.inf)[:1], show)
        return answer(request, [f"I have no leave noted{whose} {words}.", *later])
    shown = page(request, who_is_out, arguments, found, show)
    values = [name for plan in found for name in diary.people_of(plan)]
    if person and not arguments.period:
        values = [iso(plan.when) for plan in found if plan.when]
    top = [line(bold(f"Away {words}"))] * (not person)
    return answer(
        request, [*top, *shown.lines], (p.said for p in shown.rows), values, shown.buttons
    )


def _absence_line(request: Request, plan: Plan) -> Line:
    several, is_over = len(plan.people) > 1, plan.next_from(request.now) is None
    verb = ("were" if several else "was") if is_over else ("are" if several else "is")
    when = diary.time_of(plan, request.now, request.zone)
    words = f"• {diary.who(plan)} {verb} away {when}{diary.kind_of_leave(plan)}"
    return sourced(words, plan.said, request.zone)


class DutyArguments(Arguments):
    duty: str = Field("", description="Such as `on call`. Leave it out for every rota.")
    period: Period | None = Field(None, description="Leave it out for now.")


@tool(Group.CALENDAR, "rota [WHEN]")
async def on_duty(request: Request, arguments: DutyArguments) -> list[Reply]:
    """Whose turn it is on a rota, now or as in `rota next week`."""
    now, zone = request.now, request.zone
    turns = [p for p in diary.all_plans(projects_of(request)) if p.sort is Sort.DUTY and p.is_on]
    start, end = diary.span(request, arguments.period) if arguments.period else (now, now + 1)
    named = await _rotas_like(request, arguments.duty, turns) if arguments.duty else turns
    found = diary.during(named or turns, start, end) or _handed_over(named or turns, start)
    show = partial(_turn_line, request)
    rota = lines.section("Rota", found, show, _MOST_TURNS)
    if arguments.duty and not named:
        return answer(request, [f"I have no rota like “{shorten(arguments.duty, 80)}”.", *rota])
    if not found:
        words = diary.period_words(start, end, now, zone) if arguments.period else "now"
        later = lines.section("Next", diary.during(named, start, math.inf)[:1], show)
        return answer(request, [f"I have nobody's turn noted {words}.", *later])
    names = (name for plan in found for name in diary.people_of(plan))
    return answer(request, rota, (plan.said for plan in found), names)


async def _rotas_like(request: Request, duty: str, turns: list[Plan]) -> list[Plan]:
    titles = [duty, *(plan.title for plan in await plans_like(request, duty, turns))]
    rotas = set(map(run_together, titles))
    return [plan for plan in turns if run_together(plan.title) in rotas]


def _handed_over(turns: list[Plan], at: float) -> list[Plan]:
    """A turn that was given only a start lasts until the next, or as long as the one before."""
    rotas: dict[str, list[Plan]] = {}
    for plan in sorted(turns, key=lambda plan: plan.starts_at):
        if plan.when and not plan.when.rule:
            rotas.setdefault(run_together(plan.title), []).append(plan)
    found = []
    for rota in rotas.values():
        begun = [plan for plan in rota if plan.starts_at <= at]
        when = begun[-1].when if begun else None
        if when and not when.end and when.precision in (Precision.TIME, Precision.DAY):
            usual = when.starts_at - begun[-2].starts_at if len(begun) > 1 else 0
            found += begun[-1:] * (len(begun) < len(rota) or at < when.starts_at + usual)
    return found


def _turn_line(request: Request, plan: Plan) -> Line:
    when = diary.time_of(plan, request.now, request.zone)
    since = "from " * (plan.next_from(request.now) is None and not (plan.when and plan.when.end))
    words = f"• {capitalised(plan.title)}: {diary.who(plan)}, {since}{when}"
    return sourced(words, plan.said, request.zone)
