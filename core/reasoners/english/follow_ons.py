"""Requests that lean on the turn before: "and tomorrow?", "make that 4pm", "cancel that"."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile

from core.reasoners.english.parts import Reading
from core.reasoners.english.phrasing import Phrased
from core.reasoners.english.slots import typed
from core.reasoners.interface import Call, Turn

_REMINDING = ("remind", "change_reminder", "snooze")
_MOVES = {
    **dict.fromkeys(_REMINDING, "change_reminder"),
    **dict.fromkeys(("add_event", "change_event"), "change_event.moved"),
    **dict.fromkeys(("add_task", "update_task"), "update_task.due"),
}
# The arguments that each slot of "and …?" may replace, the likeliest first.
_REPLACED = {
    "when": ("period", "when"),
    "where": ("channel",),
    "who": ("person", "about", "name", "words"),
    "what": ("about", "list_name", "words", "duty", "name", "person"),
}
_SHORTHANDS = {
    "mine": Call("tasks", {"person": "me"}),
    "overdue": Call("tasks", {"state": "overdue"}),
    "blocked": Call("tasks", {"state": "blocked"}),
}


def in_context(reading: Reading, turn: Turn) -> Reading:
    """The act that "make that 4pm" or "cancel that" comes to, after what was last done."""
    last = _last_call(turn)
    tool = last.tool if last else ""
    is_read = any(spec.name == tool for spec in turn.reading_tools)
    if reading.act == "move" and is_read:
        return replace(reading, act="again", slots={"when": reading.slots.get("new", ())})
    if reading.act == "move":
        return replace(reading, act=_MOVES.get(tool, "correct"))
    if reading.act == "again" and tool == "add_to_list" and set(reading.slots) == {"what"}:
        return replace(reading, act=tool)
    if reading.act == "cancel_that" and tool in _REMINDING:
        return replace(reading, act="cancel_reminder")
    if reading.act == "cancel_that":
        is_written = any(spec.name == tool for spec in turn.changing_tools)
        return replace(reading, act="undo" if is_written else "unclear")
    return reading


def asked_again(reading: Reading, turn: Turn) -> Call | None:
    """The last showing call, with what "and tomorrow?" or "same for travel" changes in it."""
    last = _last_call(turn)
    last = last and _SHORTHANDS.get(last.tool, last)
    spec = next((spec for spec in turn.reading_tools if last and spec.name == last.tool), None)
    if last is None or spec is None or not reading.slots:
        return None
    changed = {}
    for slot in reading.slots:
        fitting = [name for name in _REPLACED[slot] if name in spec.arguments.model_fields]
        if not fitting:
            return None
        name = next((name for name in fitting if last.arguments.get(name)), fitting[0])
        changed[name] = reading.words(slot)
    question = turn.question
    new = typed(spec.arguments, changed, question.now, question.timezone)
    return Call(spec.name, {**_without_paging(last.arguments), **new})


def added_together(phrased: Phrased, turn: Turn) -> Call | None:
    """A total of nothing in particular, just after others, is of their period and subjects."""
    calls = [call for past in turn.history for call in past.calls or [Call("", {})]]
    totals = list(takewhile(lambda call: call.tool == "total", reversed(calls)))
    if phrased.tool != "total" or phrased.slots or not totals:
        return None
    subjects = [call.arguments.get("about") for call in totals]
    about = [words for each in subjects if isinstance(each, list | tuple) for words in each]
    kept = _without_paging(totals[0].arguments)
    return Call("total", {**kept, "about": about if len(set(about)) > 1 else []})


def _last_call(turn: Turn) -> Call | None:
    return turn.history[-1].calls[-1] if turn.history and turn.history[-1].calls else None


def _without_paging(arguments: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in arguments.items() if name not in ("skip", "resume_at")}
