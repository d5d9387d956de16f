"""Serve the parts of a message that ask: by a tool, or from facts and messages."""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import replace
from functools import partial

from core.model.errors import InputError
from core.reasoners.english.acts import acts, phrased, worded_alike
from core.reasoners.english.follow_ons import added_together, asked_again
from core.reasoners.english.later_words import unread_change
from core.reasoners.english.parts import Reading
from core.reasoners.english.phrasing import Phrased
from core.reasoners.english.steps import Step
from core.reasoners.english.turns import call_with_slots, from_evidence
from core.reasoners.interface import AnswerRequest, Composition, Desk, Outcome, ToolResult, Turn

Compose = Callable[[AnswerRequest], Awaitable[Composition]]

_SURE = 0.7
# Below this, a tool is believed only if it finds the very thing that was named.
_LIKELY = 0.6
_WORTH_A_TRY = 0.15


async def look_up(turn: Turn, desk: Desk, steps: list[Step], compose: Compose) -> Outcome:
    """A tool that finds nothing proves little: the answer may be in a message that gave no item."""
    steps = _without_repeats(turn, steps)
    first, answer = steps[0], None
    if first.call and acts()[first.act].wants_a_link:
        compose = partial(_if_linked, compose)
    # What is unsure may well be a plain question, which no tool would answer as asked.
    is_unsure = first.reading.chance < _SURE and first.part.chance_of("ask") > 0
    if len(steps) == 1 and (not first.call or is_unsure or acts()[first.act].answers_first):
        answer = None if first.act == "again" else (await from_evidence(desk, compose)).answer
        if answer and answer.known:
            return Outcome(answer=answer)
    results = [await _show(turn, desk, step) for step in steps]
    shown = [result for result in results if result and not result.is_refused]
    numbers = tuple(result.number for result in shown if result.number is not None)
    if len(shown) == len(steps) and not any(result.is_empty for result in shown):
        return Outcome(answer=await unread_change(desk, first), show=numbers)
    refusals = [result for result in results if result and result.is_refused]
    is_meant = first.reading.chance >= _LIKELY
    if firm := next((result for result in refusals if result.is_understood and is_meant), None):
        return Outcome(words=firm.text, show=numbers)
    answer = answer or (await from_evidence(desk, compose)).answer
    assert answer
    if answer.known or answer.candidates:
        found = (r.number for r in shown if not r.is_empty and r.number is not None)
        return Outcome(answer=answer, show=tuple(found))
    # No quotation bears on "what's blocked?", which names nothing.
    names_nothing = len(shown) == len(steps) and not any(map(_names_something, steps))
    if len(shown) < len(steps) or (answer.messages and not names_nothing):
        return Outcome(answer=answer, show=numbers)
    return Outcome(show=numbers)


def _names_something(step: Step) -> bool:
    return bool(set(step.reading.slots) - ({"when"} if step.act == "agenda" else set()))


def _without_repeats(turn: Turn, steps: list[Step]) -> list[Step]:
    """In "what did we pick, and why?", the second part adds nothing to the first one's call."""
    kept: list[Step] = []
    for step in steps:
        before = kept[-1] if kept and step.call and kept[-1].act == step.act else None
        if before is None or before.reading.slots.keys() & step.reading.slots.keys():
            kept.append(step)
            continue
        reading = replace(before.reading, slots={**before.reading.slots, **step.reading.slots})
        call = phrased(reading, turn.question, writes=False)
        kept[-1] = replace(before, reading=reading, call=call)
    return kept


async def _if_linked(compose: Compose, evidence: AnswerRequest) -> Composition:
    answer = await compose(evidence)
    said = (*answer.values, *(evidence.messages[n].text for n in answer.messages))
    return answer if any(map(_has_link, said)) else Composition(False)


def _has_link(text: str) -> bool:
    return "://" in text or "www." in text


async def _show(turn: Turn, desk: Desk, step: Step) -> ToolResult | None:
    """The first reading that finds something, or else the best one. None if no tool serves it."""
    try:
        if step.act == "again":
            call = asked_again(step.reading, turn)
        else:
            call = added_together(step.call, turn) if step.call else None
    except InputError:
        return None
    if call:
        return (await desk.call([call]))[0]
    result = None
    if step.call and (step.reading.chance >= _LIKELY or not _may_mislead(step.reading)):
        result = await call_with_slots(turn, desk, step.call)
        if acts()[step.act].wants_a_link and not (result.is_empty or _has_link(result.text)):
            return None
        if result.is_understood and not result.is_empty:
            return result
    for other in _other_calls(turn, step):
        found = await call_with_slots(turn, desk, other)
        if not (found.is_empty or found.is_refused):
            return found
    return result


def _may_mislead(reading: Reading) -> bool:
    """Whether its tool would show something, whatever was asked."""
    act = acts()[reading.act]
    return act.is_broad or bool(act.named_by and act.named_by not in reading.slots)


def _other_calls(turn: Turn, step: Step) -> Iterator[Phrased]:
    """For the readings that are worded alike, or less likely, and that name something to find."""
    showing = {spec.name for spec in turn.reading_tools}
    for reading in (worded_alike(step.reading), *step.part.readings):
        act = acts().get(reading.act) if reading else None
        if not (reading and act) or act.tool not in showing or reading.chance < _WORTH_A_TRY:
            continue
        if act.named_by and act.named_by not in reading.slots:
            reading = replace(reading, slots={act.named_by: (step.part.text,)})
        is_new = reading != step.reading and reading.slots and not act.is_broad
        if is_new and (call := phrased(reading, turn.question, writes=False)):
            yield call
