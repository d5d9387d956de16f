"""Which edges count at the moment that a question is about."""

from datetime import date, timedelta

from core.consistency.facts import State
from core.model.clock import midnight
from core.reasoners.english.times import Reach
from core.reasoners.local.answering.paths import Admit
from core.reasoners.local.answering.question_forms import Ask, Role, Word
from core.reasoners.local.answering.web import Edge

_ACCEPTED = (State.CURRENT, State.PAST, State.FUTURE)
# The cost of falling back on what is no more, is not yet, or is only a guess.
_OTHER_TIME = 0.3
_GUESS = 0.45


def is_accepted(edge: Edge) -> bool:
    return edge.fact is not None and edge.fact.state in _ACCEPTED


def began(edge: Edge) -> float:
    """When a fact began to hold. One told only in hindsight came before all others."""
    start = edge.fact.start if edge.fact else edge.said_at
    return -float("inf") if start is None else start


def at_present(ask: Ask) -> Admit:
    def admit(edge: Edge, is_last: bool) -> float | None:
        state = edge.fact.state if edge.fact else State.CURRENT
        if ask.negated and is_last:
            return 0.0 if state == State.NEGATED else None
        if state == State.CURRENT:
            return _OTHER_TIME / 2 if ask.future and is_last else 0.0
        if state == State.FUTURE:
            return 0.0 if ask.future else _OTHER_TIME
        if state == State.PAST:
            return _OTHER_TIME if ask.past else None
        return _GUESS if state == State.UNCERTAIN and is_last else None

    return admit


def as_of(moment: float) -> Admit:
    """The answer must have held then. What leads to it may be described as it is now."""

    def admit(edge: Edge, is_last: bool) -> float | None:
        fact = edge.fact
        if fact is None:
            return 0.0
        if is_accepted(edge) and began(edge) <= moment and (fact.end is None or moment < fact.end):
            return 0.0 if fact.start is not None else _OTHER_TIME
        return 0.1 if fact.state == State.CURRENT and not is_last else None

    return admit


def at_any_time(edge: Edge, is_last: bool) -> float | None:
    if edge.fact is None or edge.fact.state == State.CURRENT:
        return 0.0
    return None if not is_accepted(edge) else 0.0 if is_last else 0.1


def end_of(day: date, zone: str) -> float:
    return midnight(day + timedelta(1), zone) - 1e-3


def moment_of(word: Word, ask: Ask, zone: str) -> float:
    """The end of the day or the period that a question's date names, or its eve after "before"."""
    first, last = word.days[0 if ask.past or (not ask.future and word.reach is Reach.AS_OF) else -1]
    return end_of(first - timedelta(1) if word.reach is Reach.BEFORE else last, zone)


def dates_the_question(ask: Ask) -> tuple[Word | None, bool]:
    """A date that may say when the question is about, and whether that is its likelier sense.

    The other sense is a value, as in "the job that was due on 3 May".
    """
    for word in ask.words:
        if word.role is Role.DATE:
            is_value = word.after.startswith(("due", "schedul", "start")) or word.after.endswith(
                "due"
            )
            return word, word.reach is Reach.AS_OF or ((ask.past or ask.future) and not is_value)
    return None, False
