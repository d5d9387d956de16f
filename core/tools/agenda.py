"""Lists of work: `mine`, `due`, `overdue`, `blocked` and `changes`."""

import math
from datetime import date, timedelta
from functools import partial

from core.cards.waiting import waiting_for
from core.consistency.facts import Fact
from core.model.clock import DAY_S, HOUR_S, local_time, near_day, short_day
from core.model.errors import NotUnderstoodError, TimeError
from core.model.replies import Line, Reply, line, say
from core.reasoners.english.times import Lean, TimePhrase, read_time
from core.tools import lines
from core.tools.changes import events_between
from core.tools.old_commands import Command
from core.tools.projects import Dated, Projects
from core.tools.request import Request
from core.tools.showing import projects_of, shown

_DAYS_AHEAD = 14
_DAYS_BACK = 7
_MOST_RISKS = 5
_WHAT_IS = r"(?:what(?:'?s| is| are)|(?:is there |is )?anything|which \w+ (?:are|is))"
_NOW = r"(?: (?:right )?now| at the moment| today)?"


def plate(projects: Projects, person: str) -> list[Fact]:
    """The fact that gives a person each unfinished thing of theirs, the soonest due first."""
    owned = {fact.slot.holder: fact for fact in projects.owned_by(person)}
    dated = [each.thing for each in projects.dates(owned)]
    undated = sorted(owned.keys() - dated, key=projects.name)
    return [owned[thing] for thing in (*dated, *undated) if not projects.is_finished(thing)]


def plate_line(projects: Projects, fact: Fact) -> Line:
    dated = projects.date_of(fact.slot.holder)
    said = dated.fact if dated else fact
    return lines.work_line(projects, fact.slot.holder, said, with_owner=False)


async def _mine(request: Request, _: str) -> list[Reply]:
    projects, own = projects_of(request), request.own_entity()
    facts = plate(projects, own.id) if own else []
    things = [fact.slot.holder for fact in facts]
    held_up = [
        link for t in things for link in projects.needs(t) if projects.is_in_trouble(link.key)
    ]
    found = [
        *lines.section("Yours", facts, partial(plate_line, projects)),
        *(lines.slip_lines(projects, slip)[0] for slip in projects.slips(things)[:_MOST_RISKS]),
        *lines.section("Held up", held_up, partial(lines.blocked_line, projects)),
    ] or [line("I know of nothing unfinished that you own, manage or are assigned to.")]
    if count := len(waiting_for(request.workspace, request.audience, request.person)):
        questions = "1 question waits" if count == 1 else f"{count} questions wait"
        found.append(line(f"{questions} for you: say `pending`."))
    return shown(request, say(*found), facts, map(projects.name, things))


async def _due(request: Request, when: str) -> list[Reply]:
    projects = projects_of(request)
    first, last, words = _period(projects, when)
    dates = projects.dates()
    found = [dated for dated in dates if first <= dated.day <= last]
    deadlines = [dated for dated in found if dated.is_deadline]
    others = [dated for dated in found if not dated.is_deadline]
    show = partial(lines.dated_line, projects)
    listed = lines.section(f"Due {words}", deadlines, show)
    if not deadlines:
        later = [dated for dated in dates if dated.is_deadline and dated.day > last]
        listed = [line(f"I know of nothing that is due {words}.")]
        listed += lines.section("Next", later[:1], show)
    listed += lines.section("On the calendar", others, show)
    if late := sum(dated.day < first for dated in projects.overdue()):
        listed.append(line(f"{late:,} overdue from before: say `overdue`."))
    return _dates_shown(request, say(*listed), deadlines or others)


def _period(projects: Projects, when: str) -> tuple[date, date, str]:
    today = projects.today
    if when.casefold() in ("", "soon", "next"):
        return today, today + timedelta(_DAYS_AHEAD), "in the next two weeks"
    first, last = _read(projects, when, Lean.NEAR, "`due this week` or `due by Friday`").days
    if first == date.min:
        return today, last, f"by {near_day(last, today)}"
    if last == date.max:
        return first, last, f"from {near_day(first, today)} on"
    if first == last:
        return first, last, near_day(first, today)
    return first, last, f"{short_day(first, today)} to {short_day(last, today)}"


def _read(projects: Projects, text: str, lean: Lean, example: str) -> TimePhrase:
    try:
        phrase = read_time(text, projects.now, projects.zone, lean)
    except TimeError as error:
        raise NotUnderstoodError(f"{error} Say when, as in {example}.") from None
    if phrase.when.rule:
        raise NotUnderstoodError(f"Name one day or period, as in {example}.")
    return phrase


async def _overdue(request: Request, _: str) -> list[Reply]:
    projects = projects_of(request)
    late = projects.overdue()
    listed = lines.section("Overdue", late, partial(lines.dated_line, projects))
    hint = "Tell me when one is done, or has a new date." if late else "I know of nothing overdue."
    return _dates_shown(request, say(*listed, hint), late)


def _dates_shown(request: Request, reply: Reply, dates: list[Dated]) -> list[Reply]:
    things = [dated.thing for dated in dates]
    names = map(request.view.entities.name, things)
    return shown(request, reply, (d.fact for d in dates), names, things if len(things) == 1 else ())


async def _blocked(request: Request, _: str) -> list[Reply]:
    projects = projects_of(request)
    blocked = projects.blocked()
    waiting = [link for link in projects.waiting() if not projects.is_in_trouble(link.key)]
    show = partial(lines.blocked_line, projects)
    listed = [
        *lines.section("Blocked", blocked, show),
        *lines.section("Waiting on something unfinished", waiting, show),
    ] or [line("I know of nothing that is blocked.")]
    facts = blocked or waiting
    return shown(request, say(*listed), facts, (projects.name(f.slot.holder) for f in facts))


async def _changes(request: Request, when: str) -> list[Reply]:
    projects = projects_of(request)
    if not when:
        return _changes_between(request, projects, request.now - _DAYS_BACK * DAY_S)
    phrase = _read(projects, when, Lean.PAST, "`changes since Monday`")
    start, end = phrase.period
    if not -math.inf < start <= request.now:
        raise NotUnderstoodError("Name a day that is past, as in `changes since Monday`.")
    # One day or time is where to start from, as if "since" were said.
    is_closed = (phrase.when.end or phrase.when.day < phrase.when.last_day) and end < request.now
    return _changes_between(request, projects, start, end if is_closed else None)


async def _missed(request: Request, _: str) -> list[Reply]:
    """Since the person last stated a fact before today's visit, and for a month at most."""
    accounts = request.workspace.directory.accounts(request.person.id)
    said = (c.at for a in accounts for c in request.view.records.claims("author", a.id))
    away = max((at for at in said if at < request.now - 8 * HOUR_S), default=None)
    start = request.now - _DAYS_BACK * DAY_S if away is None else away + 1e-3
    start = max(start, request.now - 30 * DAY_S)
    return _changes_between(request, projects_of(request), start)


def _changes_between(
    request: Request, projects: Projects, start: float, end: float | None = None
) -> list[Reply]:
    events = events_between(request.view, start, end or request.now)[::-1]
    since = near_day(local_time(start, request.zone).date(), projects.today)
    if end:
        since = (
            f"from {since} to {near_day(local_time(end - 1, request.zone).date(), projects.today)}"
        )
    elif since != "today":
        since = f"since {since}"
    show = partial(lines.event_line, projects, request.workspace.directory)
    listed = lines.section(f"Changes {since}, newest first", events, show, most=25)
    reply = say(*listed) if events else say(f"I know of no changes {since}.")
    facts = [event.fact for event in events]
    return shown(request, reply, facts, (projects.name(fact.slot.holder) for fact in facts))


COMMANDS = (
    Command(
        "mine",
        "What you own, manage or are assigned to, the soonest due first.",
        _mine,
        (
            rf"what(?:'?s| is| do i have| have i got) on my plate{_NOW}",
            r"(?:(?:what are|show me|show|list) )?my (?:tasks|deadlines|projects|work|to-?dos)",
        ),
        featured=True,
    ),
    Command(
        "due [WHEN]",
        "Deadlines in the next two weeks, or as in `due this week` and `due by Friday`.",
        _due,
        (
            rf"{_WHAT_IS} (?:due|coming up)(?: (?P<argument>.+))?",
            r"(?:(?:any|what are the|show|list) )?(?:upcoming )?deadlines(?: (?P<argument>.+))?",
        ),
        featured=True,
    ),
    Command(
        "overdue",
        "Deadlines that have passed with the work unfinished.",
        _overdue,
        (rf"{_WHAT_IS} (?:overdue|past due){_NOW}",),
    ),
    Command(
        "blocked",
        "What is blocked, and what waits on something else.",
        _blocked,
        (
            rf"{_WHAT_IS} (?:currently )?(?:blocked|stuck){_NOW}",
            r"(?:(?:any|what are (?:the|our)|show|list) )?blockers",
        ),
    ),
    Command(
        "changes [since WHEN]",
        "What changed in the last week, or as in `changes since Monday`.",
        _changes,
        (
            r"what(?:'?s| has)? changed(?: recently| lately| (?P<argument>.+))?",
            r"what(?:'?s| is) new(?: (?P<argument>.+))?",
            r"what (?:did i miss|have i missed) (?P<argument>.+)",
        ),
    ),
    Command(
        "missed",
        "",
        _missed,
        (r"what (?:did i miss|have i missed)", r"catch me up"),
        hidden=True,
    ),
)
