"""Words that hold both a subject and a time: "the deck by Friday", "travel last month"."""

import re
from collections.abc import Iterator, Mapping

from core.model.errors import NotUnderstoodError, TimeError
from core.reasoners.english.slots import period_of
from core.reasoners.english.times import Lean, find_times, read_time

Slots = Mapping[str, str]
Readings = Iterator[Mapping[str, object]]

_DANGLING = re.compile(r"(?i)(?:[\s,]+(?:due|on|at|for|in|from|by|during|of))*[\s,]*$|^[\s,]+")
_AGAINST = re.compile(r"(?i),? (?:vs\.?|versus|against|than|compared (?:to|with)) ")
_STATES = {
    "done": "done",
    "finish": "done",
    "complete": "done",
    "close": "done",
    "drop": "dropped",
    "reopen": "open",
    "start": "started",
    "cancel": "cancelled",
    "call off": "cancelled",
    "confirm": "planned",
    "unassigned": "unowned",
    "late": "overdue",
    "owe me": "owed_to_me",
    "owes me": "owed_to_me",
}


def due(slots: Slots, now: float, zone: str) -> Readings:
    try:
        if "period" in slots:
            read_time(slots["period"], now, zone)
    except TimeError as error:
        usage = "Say when, as in `due this week` or `due by Friday`."
        raise NotUnderstoodError(f"{error} {usage}") from None
    yield slots


def state(slots: Slots, *_: object) -> Readings:
    yield _with_state(slots)


def tasks(slots: Slots, now: float, zone: str) -> Readings:
    """What was done "on Friday" was done last Friday."""
    lean = Lean.PAST if _with_state(slots).get("state") == "done" else Lean.NEAR
    parted = _parted(_with_state(slots), "about", "period", now, zone, lean)
    if "period" in parted and lean is Lean.PAST:
        yield {**parted, "period": period_of(read_time(parted["period"], now, zone, lean), zone)}
    else:
        yield parted


def task(slots: Slots, now: float, zone: str) -> Readings:
    yield _parted(slots, "title", "due", now, zone, Lean.FUTURE)


def event(slots: Slots, now: float, zone: str) -> Readings:
    parted = _parted(slots, "title", "when", now, zone, Lean.FUTURE, anywhere=True)
    if not (parted.get("when") and parted.get("title")):
        raise NotUnderstoodError("Say what and when, as in `add event dentist Thursday at 4pm`.")
    yield parted


def event_change(slots: Slots, now: float, zone: str) -> Readings:
    """The time may tell which one is meant, or else be part of its name: "the Friday club"."""
    yield _parted(_with_state(slots), "event", "on", now, zone, Lean.FUTURE)
    yield _with_state(slots)


def agenda(slots: Slots, now: float, zone: str) -> Readings:
    parted = _parted(slots, "about", "period", now, zone, Lean.NEAR)
    # "The agenda for Friday" is that day's.
    is_a_day = "period" in parted and "about" not in parted
    yield {name: words for name, words in parted.items() if not (is_a_day and name == "detail")}


def named_list(slots: Slots, *_: object) -> Readings:
    is_work = re.fullmatch(
        r"(?i)(?:my )?(?:to[- ]?dos?|tasks?|jobs?)(?: list)?", slots.get("list_name", "")
    )
    yield {**slots, "or_tasks": True} if is_work else slots


def past(slots: Slots, now: float, zone: str) -> Readings:
    yield _parted(slots, "about", "period", now, zone, Lean.PAST)


def total(slots: Slots, now: float, zone: str) -> Readings:
    """ "Travel this month vs last month" compares two periods, and "Leo vs Nell" two subjects."""
    said = dict(slots)
    for name in ("period", "about"):
        first, *others = _AGAINST.split(said.get(name, ""), maxsplit=1)
        other = (
            _parted({"about": others[0]}, "about", "versus", now, zone, Lean.PAST) if others else {}
        )
        if other.keys() == {"versus"}:
            said |= {name: first, **other}
        elif others and name == "about":
            said[name] = f"{first}, {others[0]}"
    yield from past(said, now, zone)


def _with_state(slots: Slots) -> dict[str, str]:
    return {
        name: _STATES.get(words.casefold(), words) if name == "state" else words
        for name, words in slots.items()
    }


def _parted(
    slots: Slots,
    subject: str,
    time: str,
    now: float,
    zone: str,
    lean: Lean,
    *,
    anywhere: bool = False,
) -> Slots:
    """Move a time at either end of one slot into another, unless that is filled."""
    words = slots.get(subject, "")
    found = [] if time in slots else find_times(words, now, zone, lean)
    fitting = [p for p in found if anywhere or not p.start or p.end == len(words)]
    if not fitting:
        return slots
    phrase = fitting[-1]
    before = _DANGLING.sub("", f" {words[: phrase.start]}")
    after = re.sub(r"^['’]s\b", "", words[phrase.end :]).strip(" ,")
    said = {subject: f"{before} {after}".strip(), time: words[phrase.start : phrase.end]}
    return {name: words for name, words in {**slots, **said}.items() if words}
