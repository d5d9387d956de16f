"""Take a turn from a message's parts: show, answer, remember, change, or refuse in words."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from core.model.errors import InputError
from core.model.text import shorten
from core.reasoners.english.acts import acts, phrased, worded_alike
from core.reasoners.english.corrections import bare_value
from core.reasoners.english.follow_ons import added_together, asked_again, in_context
from core.reasoners.english.parts import Part, Reading
from core.reasoners.english.phrasing import Phrased
from core.reasoners.english.turns import call_with_slots, from_evidence
from core.reasoners.interface import (
    AnswerRequest,
    Call,
    Composition,
    Desk,
    Outcome,
    ToolResult,
    Turn,
)

Compose = Callable[[AnswerRequest], Awaitable[Composition]]

# Chances, which the model's temperature makes about as good as their word.
_SURE_TO_WRITE = 0.7
_SURE_TO_SHOW = 0.7
_SURE_TO_REFUSE = 0.6
_SURE_TO_IGNORE = 0.7
_WORTH_KEEPING = 0.25
_SURELY_NEWS = 0.85

_WORDS = {
    "greeting": "Hello. Tell me things or ask me about them; `help` has examples.",
    "never_mind": "All right. To take back a fact, say `forget that`.",
}
_QUIET = ("chatter", *_WORDS)
_REFUSALS = {
    "cannot": "I can't do “{}”: I only keep and look up notes, tasks, events, lists and reminders.",
    "unclear": "I can't tell what you want by “{}”. Say it another way, or see `help`.",
}
_NONE_OF_IT = " So I have done none of it."
# "That's wrong?" changes no fact.
_NOT_WHEN_ASKED = ("wrong", "correct", "merge", "split", "set_timezone")


@dataclass(frozen=True, slots=True)
class _Step:
    """What is to be done about one part."""

    part: Part
    reading: Reading
    call: Phrased | None = None
    writes: bool = False

    @property
    def act(self) -> str:
        return self.reading.act

    @property
    def looks_up(self) -> bool:
        return self.act in ("ask", "again") or bool(self.call and not self.writes)


async def serve(turn: Turn, desk: Desk, parts: Sequence[Part], compose: Compose) -> Outcome:
    steps = [_step(part, turn) for part in parts]
    states = any(step.act == "tell" for step in steps)
    writes = [step for step in steps if step.writes]
    if turn.may_change:
        return await _change(turn, desk, writes)
    if turn.failed_command and not any(step.call for step in steps):
        # "Policy changed" is news, and "policy banana" a slip.
        is_news = all(_chance(step.part, "tell") >= _SURELY_NEWS for step in steps)
        if not (is_news or any(step.act == "ask" for step in steps)) or turn.only_asks:
            return Outcome(words=turn.failed_command)
    if refused := next((step for step in steps if step.act in _REFUSALS), None):
        words = _REFUSALS[refused.act].format(shorten(refused.part.text.rstrip(" .,!?"), 80))
        return Outcome(words=words + _NONE_OF_IT * bool(writes), remember=states)
    if looking := [step for step in steps if step.looks_up]:
        if states or writes:
            compose = partial(_only, " ".join(step.part.text for step in looking), compose)
        outcome = await _look_up(turn, desk, looking, compose)
        return replace(outcome, remember=states, change=bool(writes))
    if states or writes:
        return Outcome(remember=states, change=bool(writes))
    return Outcome(words=next((_WORDS[step.act] for step in steps if step.act in _WORDS), ""))


async def _only(asked: str, compose: Compose, evidence: AnswerRequest) -> Composition:
    """What else the message says is no part of its question."""
    return await compose(replace(evidence, question=replace(evidence.question, text=asked)))


def _step(part: Part, turn: Turn) -> _Step:
    """In doubt, a question is answered and a statement kept. Nothing else is done on a guess."""
    reading = in_context(part.best, turn)
    act, is_asked = reading.act, part.text.rstrip().endswith("?")

    def instead(other: str) -> _Step:
        return _Step(part, replace(reading, act=other))

    may_state = _chance(part, "tell") >= _WORTH_KEEPING and not (is_asked or turn.only_asks)
    if turn.awaited and not is_asked and bare_value(part.text) and act not in _QUIET:
        return instead("tell")
    if turn.only_asks and act in ("tell", "unclear", *_QUIET):
        return instead("ask")
    if is_asked and act in ("tell", "unclear", *_NOT_WHEN_ASKED):
        return instead("ask")
    if act in _QUIET and _chance(part, *_QUIET) < _SURE_TO_IGNORE:
        return instead("ask" if is_asked else "tell")
    if act in _REFUSALS and reading.chance < _SURE_TO_REFUSE:
        return instead("tell" if may_state else "ask" if is_asked or _chance(part, "ask") else act)
    if act not in acts():
        return _Step(part, reading)
    tool = acts()[act].tool
    writes = any(spec.name == tool for spec in turn.changing_tools)
    call = phrased(reading, turn.question, writes=writes)
    if not writes:
        return _Step(part, reading, call) if call else instead("tell" if may_state else "ask")
    chance = sum(other.chance for other in part.readings if in_context(other, turn).act == act)
    if call and chance >= _SURE_TO_WRITE:
        return _Step(part, reading, call, writes=True)
    if may_state:
        return instead("tell")
    return instead("ask" if _chance(part, "ask") >= _WORTH_KEEPING else "unclear")


def _chance(part: Part, *of: str) -> float:
    return sum(reading.chance for reading in part.readings if reading.act in of)


async def _look_up(turn: Turn, desk: Desk, steps: list[_Step], compose: Compose) -> Outcome:
    """A tool that finds nothing proves little: the answer may be in a message that gave no item."""
    first = steps[0]
    answer = None
    # What is unsure may well be a plain question, which no tool would answer as asked.
    is_unsure = first.reading.chance < _SURE_TO_SHOW and _chance(first.part, "ask") > 0
    if len(steps) == 1 and first.call and (is_unsure or acts()[first.act].answers_first):
        answer = (await from_evidence(desk, compose)).answer
        if answer and answer.known:
            return Outcome(answer=answer)
    results = [await _show(turn, desk, step) for step in steps]
    shown = [result for result in results if result and not result.is_refused]
    numbers = tuple(result.number for result in shown if result.number is not None)
    if len(shown) == len(steps) and not any(result.is_empty for result in shown):
        return Outcome(show=numbers)
    refusals = [result for result in results if result and result.is_refused]
    if firm := next((result for result in refusals if result.is_understood), None):
        return Outcome(words=firm.text, show=numbers)
    answer = answer or (await from_evidence(desk, compose)).answer
    assert answer
    if answer.known or answer.candidates:
        found = (r.number for r in shown if not r.is_empty and r.number is not None)
        return Outcome(answer=answer, show=tuple(found))
    if answer.messages or len(shown) < len(steps):
        return Outcome(answer=answer, show=numbers)
    return Outcome(show=numbers)


async def _show(turn: Turn, desk: Desk, step: _Step) -> ToolResult | None:
    """None if no tool serves it."""
    try:
        if step.act == "again":
            call = asked_again(step.reading, turn)
        else:
            call = added_together(step.call, turn) if step.call else None
    except InputError:
        return None
    if call:
        return (await desk.call([call]))[0]
    if step.call is None:
        return None
    result = await call_with_slots(turn, desk, step.call)
    alike = worded_alike(step.reading) if result.is_empty else None
    if alike and (other := phrased(alike, turn.question, writes=False)):
        found = await call_with_slots(turn, desk, other)
        return result if found.is_empty or found.is_refused else found
    return result


async def _change(turn: Turn, desk: Desk, steps: list[_Step]) -> Outcome:
    """All the writes go in one batch, and the core makes none if one is refused."""
    calls = [step.call for step in steps if step.call]
    if len(calls) == 1:
        result = await call_with_slots(turn, desk, calls[0])
        if not result.is_understood and _chance(steps[0].part, "tell") >= _WORTH_KEEPING / 2:
            # "My time zone is a mess" only looked like a request.
            return Outcome(remember=True)
        return Outcome(words=result.text if result.number is None else "")
    kinds = {spec.name: spec.arguments for spec in turn.changing_tools}
    now, zone = turn.question.now, turn.question.timezone
    try:
        batch = [Call(c.tool, next(c.readings(kinds[c.tool], now, zone))) for c in calls]
    except InputError as error:
        return Outcome(words=f"{error}{_NONE_OF_IT}")
    await desk.call(batch)
    return Outcome()
