"""Deadlines, events and warnings as lines of a reply, each with its source."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from core.consistency.facts import Fact, State
from core.consistency.statuses import DEPENDS_ON
from core.consistency.wording import sentence, show_term, source, sourced, value_of
from core.model.audience import Directory
from core.model.clock import local_time, near_day, show_day
from core.model.replies import Line, Span, bold, line
from core.tools.fact_events import Event
from core.tools.projects import Dated, Projects, Slip

T = TypeVar("T")

MOST_LISTED = 15


def section(
    heading: str,
    items: Sequence[T],
    show: Callable[[T], Line],
    most: int = MOST_LISTED,
    command: str = "",
) -> list[Line]:
    """Nothing at all when there are no items. `command` gives the whole list."""
    if not items:
        return []
    hint = f": say `{command}`" * bool(command)
    rest = [line(f"…and {len(items) - most:,} more{hint}.")] if len(items) > most else []
    return [line(bold(heading)), *map(show, items[:most]), *rest]


def value_text(projects: Projects, fact: Fact) -> str:
    return show_term(value_of(projects.view, fact))


def timing(projects: Projects, dated: Dated) -> str:
    """Such as "due tomorrow" or "was due Fri 6 Mar"."""
    when = near_day(dated.day, projects.today)
    if dated.is_deadline:
        return f"was due {when}" if dated.day < projects.today else f"due {when}"
    return f"ends {when}" if dated.fact.slot.relation == "end date" else when


def owner_names(projects: Projects, thing: str) -> str:
    return ", ".join(dict.fromkeys(value_text(projects, fact) for fact in projects.owners(thing)))


def owned_name(projects: Projects, thing: str) -> str:
    owners = owner_names(projects, thing)
    return projects.name(thing) + (f" ({owners})" if owners else "")


def work_line(projects: Projects, thing: str, said: Fact, *, with_owner: bool = True) -> Line:
    """Such as "• Kelp (Ana): due Fri 6 Mar, blocked", and who stated `said`."""
    dated, status = projects.date_of(thing), projects.status(thing)
    parts = [
        timing(projects, dated) if dated else "",
        value_text(projects, status) if status else "",
    ]
    details = ", ".join(filter(None, parts))
    name = owned_name(projects, thing) if with_owner else projects.name(thing)
    words = f"• {name}{': ' if details else ''}{details} — "
    return line(words, source(said.sources[0], projects.zone))


def dated_line(projects: Projects, dated: Dated) -> Line:
    return work_line(projects, dated.thing, dated.fact)


def trouble(projects: Projects, thing: str) -> str:
    """How a thing stands, for the line of whatever depends on it."""
    dated, status = projects.date_of(thing), projects.status(thing)
    parts = [
        value_text(projects, status) if status else "",
        timing(projects, dated) if dated else "",
    ]
    return ", ".join(filter(None, parts))


def blocked_line(projects: Projects, fact: Fact) -> Line:
    standing = trouble(projects, fact.key) if fact.slot.relation == DEPENDS_ON else ""
    words = sentence(projects.view, fact) + (f" ({standing})" if standing else "")
    return line(f"• {words} — ", source(fact.sources[0], projects.zone))


def event_line(projects: Projects, directory: Directory, event: Event) -> Line:
    fact, zone = event.fact, projects.zone
    words = sentence(projects.view, fact)
    if event.decision:
        who = directory.name_of(event.decision.answered_by)
        return line(f"• No longer so: {words} — ", Span(f"{who}, {_day(event.at, zone)}"))
    if event.ended and fact.ended_by:
        return line(f"• No longer so: {words} — ", source(fact.ended_by, zone))
    notes = []
    if event.replaced:
        notes.append(f"was {', '.join(value_text(projects, old) for old in event.replaced)}")
    if fact.standing is State.PENDING:
        notes.append("awaits a decision")
    elif fact.sources[0].past:
        notes.append("in the past")
    elif fact.start > fact.sources[0].at:
        notes.append(f"from {_day(fact.start, zone)}")
    words += f" ({'; '.join(notes)})" if notes else ""
    return line(f"• {words} — ", source(fact.sources[0], zone))


def slip_lines(projects: Projects, slip: Slip) -> list[Line]:
    threatened, cause = slip.threatened, slip.cause
    days = (cause.day - threatened.day).days
    name = owned_name(projects, threatened.thing)
    late = f"{days} {'day' if days == 1 else 'days'}"
    facts = (threatened.fact, *slip.chain, cause.fact)
    return [
        line(bold(f"{name} is at risk:"), f" {projects.name(cause.thing)} comes {late} too late."),
        *(sourced(projects.view, fact, projects.zone) for fact in facts),
    ]


def _day(at: float, zone: str) -> str:
    return show_day(local_time(at, zone).date())
