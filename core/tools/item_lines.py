"""Items in words, each with its source."""

from core.consistency.item_wording import label
from core.consistency.wording import source
from core.model.clock import local_time
from core.model.items import Item, ItemField, ItemKind, ItemState
from core.model.precision import Precision
from core.model.records import Claim
from core.model.replies import Line, line
from core.model.text import listed, shorten
from core.model.when import When
from core.model.when_wording import describe

_LONGEST_TITLE = 120


def title(item: Item) -> str:
    return shorten(label(item), _LONGEST_TITLE)


def capitalised(text: str) -> str:
    """Only where that can't respell a name such as iOS, or a link."""
    first = text.partition(" ")[0]
    return text[:1].upper() + text[1:] if first.islower() and "/" not in first else text


def names(item: Item) -> list[str]:
    return [party.name for party in item.people]


def told_apart(item: Item, now: float, zone: str) -> str:
    """Enough to tell it from another with its title."""
    details = [listed(names(item)), describe(item.when, now, zone) if item.when else ""]
    return title(item) + bracketed(*details, item.list_name)


def bracketed(*details: str) -> str:
    return f" ({', '.join(filter(None, details))})" if any(details) else ""


def sourced(words: str, said: Claim, zone: str) -> Line:
    return line(f"{words} — ", source(said, zone))


def iso(when: When) -> str:
    """As an answer's value."""
    is_timed = when.precision is Precision.TIME
    return f"{when.start:%Y-%m-%dT%H:%M}" if is_timed else when.day.isoformat()


def is_overdue(task: Item, now: float) -> bool:
    when = task.when
    if when is None or when.rule or not task.is_open or task.kind is not ItemKind.TASK:
        return False
    if when.precision is Precision.TIME:
        return when.ends_at < now
    return when.last_day < local_time(now, when.zone).date()


def standing(task: Item, now: float, zone: str) -> str:
    """Such as "blocked on the cable, was due yesterday". Nothing for an open task with no date."""
    if not task.is_open:
        return task.state + (f" ({task.reason})" if task.is_called_off and task.reason else "")
    state = {ItemState.STARTED: "in progress", ItemState.BLOCKED: "blocked"}.get(task.state, "")
    parts = [f"{state} ({task.blocker})" if task.blocker else state]
    if task.when:
        tense = "was due" if is_overdue(task, now) else "due"
        parts.append(f"{tense} {describe(task.when, now, zone)}")
    return ", ".join(filter(None, parts))


def last_word(item: Item) -> Claim:
    """The latest of the claims that say how it stands."""
    fields = (ItemField.STATE, ItemField.PEOPLE, ItemField.WHEN, ItemField.BLOCKER)
    return max(map(item.source, fields), key=lambda claim: claim.order)


def task_line(task: Item, now: float, zone: str, *, with_people: bool = True) -> Line:
    who = bracketed(listed(names(task))) if with_people else ""
    stands = standing(task, now, zone)
    words = f"• {capitalised(title(task))}{who}{': ' if stands else ''}{stands}"
    return sourced(words, last_word(task), zone)


def task_standing(task: Item, now: float, zone: str) -> str:
    """A whole sentence."""
    name, who, stands = f"“{title(task)}”", listed(names(task)), standing(task, now, zone)
    if not task.is_open:
        return f"{name}{bracketed(who)} is {stands}."
    owned = f"is with {who}" if who else "has no owner"
    opened = "still open" if task.state is ItemState.OPEN else ""
    return f"{name} {owned}: {', '.join(filter(None, (opened, stands)))}."
