"""Take a turn from a message's parts: show, answer, remember, change, or refuse in words."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from core.model.errors import InputError
from core.model.text import shorten
from core.reasoners.english.acts import acts, phrased
from core.reasoners.english.corrections import bare_value
from core.reasoners.english.follow_ons import in_context
from core.reasoners.english.looking_up import Compose, look_up
from core.reasoners.english.parts import Part
from core.reasoners.english.steps import Step
from core.reasoners.english.turns import call_with_slots
from core.reasoners.interface import (
    AnswerRequest,
    Call,
    Composition,
    Desk,
    Outcome,
    Turn,
)

# Chances, which the model's temperature makes about as good as their word.
_SURE_TO_WRITE = 0.7
# Less will do when the rest is spread thin, with no second reading near it.
_UNRIVALLED, _LEAD = 0.6, 6
_SURE_TO_REFUSE = 0.6
_SURE_TO_IGNORE = 0.7
_WORTH_KEEPING = 0.25
# Below this it is likelier not to be the request that it most resembles.
_EVEN = 0.5
_SURELY_NEWS = 0.85
# Of its few likeliest readings together.
_HARDLY_A_LOOKUP, _LEADING = 0.4, 3

_WORDS = {
    "greeting": "Hello. Tell me things or ask me about them; `help` has examples.",
    "never_mind": "All right. To take back a fact, say `forget that`.",
}
_QUIET = ("chatter", *_WORDS)
_REFUSALS = {
    "cannot": "I can't do “{}”: I only keep and look up notes, tasks, events, lists and reminders.",
    "unclear": "I can't tell what you want by “{}”. Say it another way, or see `help`.",
}
_CLAUSE_END = re.compile(r"[.!;,] ")
_NONE_OF_IT = " So I have done none of it."
# "That's wrong?" changes no fact.
_NOT_WHEN_ASKED = ("wrong", "correct", "merge", "split", "set_timezone")


async def serve(turn: Turn, desk: Desk, parts: Sequence[Part], compose: Compose) -> Outcome:
    steps = [_step(part, turn) for part in parts]
    states = any(step.act == "tell" for step in steps)
    writes = [step for step in steps if step.writes]
    if turn.may_change:
        return await _change(turn, desk, writes)
    if turn.failed_command and not any(step.call for step in steps):
        # "Policy changed" is news, and "policy banana" a slip.
        is_news = all(step.part.chance_of("tell") >= _SURELY_NEWS for step in steps)
        if not (is_news or any(step.act == "ask" for step in steps)) or turn.only_asks:
            return Outcome(words=turn.failed_command)
    if refused := next((step for step in steps if step.act in _REFUSALS), None):
        words = _REFUSALS[refused.act].format(shorten(refused.part.text.rstrip(" .,!?"), 80))
        return Outcome(words=words + _NONE_OF_IT * bool(writes), remember=states)
    if looking := [step for step in steps if step.looks_up]:
        if states or writes:
            compose = partial(_only, " ".join(step.part.text for step in looking), compose)
        outcome = await look_up(turn, desk, looking, compose)
        return replace(outcome, remember=states, change=bool(writes))
    if states or writes:
        return Outcome(remember=states, change=bool(writes))
    return Outcome(words=next((_WORDS[step.act] for step in steps if step.act in _WORDS), ""))


async def _only(asked: str, compose: Compose, evidence: AnswerRequest) -> Composition:
    """What else the message says is no part of its question."""
    return await compose(replace(evidence, question=replace(evidence.question, text=asked)))


def _step(part: Part, turn: Turn) -> Step:
    """In doubt, a question is answered and a statement kept. Nothing else is done on a guess."""
    reading = in_context(part.best, turn)
    act, is_asked = reading.act, part.text.rstrip().endswith("?")

    def instead(other: str) -> Step:
        return Step(part, replace(reading, act=other))

    may_state = part.chance_of("tell") >= _WORTH_KEEPING and not (is_asked or turn.only_asks)
    if turn.awaited and not is_asked and bare_value(part.text) and act not in _QUIET:
        return instead("tell")
    if turn.only_asks and act in ("tell", "unclear", *_QUIET):
        return instead("ask")
    if is_asked and act in ("tell", "unclear", *_NOT_WHEN_ASKED):
        return instead("ask")
    if act in _QUIET and part.chance_of(*_QUIET) < _SURE_TO_IGNORE:
        return instead("ask" if is_asked else "tell")
    if act in _REFUSALS and reading.chance < _SURE_TO_REFUSE:
        asks = is_asked or turn.only_asks or (part.chance_of("ask") and not may_state)
        return instead("ask" if asks else "tell")
    if act not in acts():
        return Step(part, reading)
    tool = acts()[act].tool
    writes = any(spec.name == tool for spec in turn.changing_tools)
    call = phrased(reading, turn.question, writes=writes)
    if not writes:
        # News that is taken for a lookup is lost, and a question that is kept can be asked again.
        looks = (r.chance for r in part.readings[:_LEADING] if _looks_up(r.act, turn))
        if sum(looks) < _HARDLY_A_LOOKUP and not (is_asked or turn.only_asks):
            return instead("tell")
        return Step(part, reading, call) if call else instead("tell" if may_state else "ask")
    # "Make the bank one 2pm" names the reminder that a bare "make that 2pm" would leave unsaid.
    alike = [
        other
        for other in part.readings
        if in_context(other, turn).act == act or (other.act, act) == ("move", "change_reminder")
    ]
    chance = sum(other.chance for other in alike)
    rival = max((other.chance for other in part.readings if other not in alike), default=0.0)
    if call and (chance >= _SURE_TO_WRITE or chance >= max(_UNRIVALLED, _LEAD * rival)):
        return Step(part, reading, call, writes=True)
    # "Found a lamp! Take that off the list" is news too, and reading it finds what "that" is.
    points_back = not call and len(_CLAUSE_END.split(part.text.strip())) > 1
    # A new time that is read as news might move the wrong thing.
    is_doubtful = chance < _EVEN and "new" not in reading.slots
    is_news = part.chance_of("tell") >= _WORTH_KEEPING / 2 or points_back or is_doubtful
    if is_news and not (is_asked or turn.only_asks):
        return instead("tell")
    return instead("ask" if part.chance_of("ask") >= _WORTH_KEEPING else "unclear")


def _looks_up(act: str, turn: Turn) -> bool:
    tool = acts()[act].tool if act in acts() else None
    return act == "ask" or any(spec.name == tool for spec in turn.reading_tools)


async def _change(turn: Turn, desk: Desk, steps: list[Step]) -> Outcome:
    """All the writes go in one batch, and the core makes none if one is refused."""
    calls = [step.call for step in steps if step.call]
    if len(calls) == 1:
        result = await call_with_slots(turn, desk, calls[0])
        if not result.is_understood and steps[0].part.chance_of("tell") >= _WORTH_KEEPING / 2:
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
