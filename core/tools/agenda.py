"""`changes`."""

import math
from functools import partial

from core.model.clock import DAY_S, HOUR_S, local_time, near_day
from core.model.errors import NotUnderstoodError, TimeError
from core.model.replies import Reply, say
from core.reasoners.english.times import Lean, TimePhrase, read_time
from core.tools import lines
from core.tools.changes import events_between
from core.tools.old_commands import Command
from core.tools.projects import Projects
from core.tools.request import Request
from core.tools.showing import projects_of, shown

_DAYS_BACK = 7


def _read(projects: Projects, text: str, lean: Lean, example: str) -> TimePhrase:
    try:
        phrase = read_time(text, projects.now, projects.zone, lean)
    except TimeError as error:
        raise NotUnderstoodError(f"{error} Say when, as in {example}.") from None
    if phrase.when.rule:
        raise NotUnderstoodError(f"Name one day or period, as in {example}.")
    return phrase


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
