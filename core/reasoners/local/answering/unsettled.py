"""An answer that the messages show to be partial or out of date gives way to those messages."""

import re

from core.model.records import Message, Term, TermKind
from core.reasoners.english.amounts import find_amounts
from core.reasoners.english.times import mentions_a_day
from core.reasoners.interface import AnswerRequest, Composition
from core.reasoners.local.answering.clues import CORRECTS
from core.reasoners.local.answering.values import SEPARATOR, keys_of

_NAME = r"(?:[A-Z][\w-]{1,30}(?: [A-Z][\w-]{1,30})?|me)"
_NAMES = re.compile(rf"\b{_NAME}(?:, {_NAME}){{0,20}}(?:,| and|, and| &| \+) {_NAME}\b")
_LEAVES = re.compile(
    r"(?i)\b(?:(?:dropp|pull|back)(?:ed|ing) out|(?:com|stepp)(?:ing|ed) (?:off|down|back)"
    r"|can['’]?t (?:make|come|do)|no longer|withdr[ae]w\w*|cancell?ed|swap\w*|replac\w+"
    r"|instead of|in for|has left)\b"
)
_MOVES = re.compile(r"(?i)\b(?:mov|push|slip|postpon|rebook|reschedul|brought forward|instead)")
_OF_THE_PAST = re.compile(r"(?i)\b(?:was|were|did|originally|used to|as of)\b")
_MOST_LATER = 2
_NEAR_CHARACTERS = 20


def unless_unsettled(request: AnswerRequest, asked: str, answer: Composition) -> Composition:
    if not answer.known or _OF_THE_PAST.search(asked):
        return answer
    quoted = _unsettled_list(request, answer) or _unread_change(request, answer)
    return Composition(False, messages=quoted, quotes=True) if quoted else answer


def _unread_change(request: AnswerRequest, answer: Composition) -> tuple[int, ...]:
    """A later message that gives the same thing another amount or day, and gave it no fact."""
    fact = request.facts[answer.facts[-1]] if answer.facts else None
    if fact is None or fact.value.text not in answer.values:
        return ()
    read = {id_ for f in request.facts if f.holder == fact.holder for id_ in f.message_ids}
    read |= request.superseded
    later = [
        (message.at, n)
        for n, message in enumerate(request.messages)
        if message.at > fact.said_at and message.id not in read
        if keys_of([fact.holder]) <= keys_of([message.text]) and "?" not in message.text
        if CORRECTS.search(message.text) and _gives_another(fact.value, message.text)
    ]
    return (max(later)[1],) if later else ()


def _gives_another(value: Term, text: str) -> bool:
    if value.kind is TermKind.AMOUNT:
        return any(
            found.amount.digits != value.text and found.amount.unit in ("", value.type)
            for found in find_amounts(text)
        )
    return value.kind is TermKind.DATE and mentions_a_day(text) and bool(_MOVES.search(text))


def _unsettled_list(request: AnswerRequest, answer: Composition) -> tuple[int, ...]:
    """It has only some of a list of names, or someone who has since left."""
    cited = {id_ for n in answer.facts for id_ in request.facts[n].message_ids}
    cited |= {request.messages[n].id for n in answer.messages}
    given = keys_of(answer.values)
    for position, message in enumerate(request.messages):
        if message.id not in cited:
            continue
        lists = (re.split(SEPARATOR, found[0]) for found in _NAMES.finditer(message.text))
        for names in (each for each in lists if given & keys_of(each)):
            gone = {
                n: _leaving(other) & keys_of(names)
                for n, other in enumerate(request.messages)
                if other.at > message.at and other.id not in cited
            }
            later = [n for n in gone if gone[n]]
            is_stale = any(given & each for each in gone.values())
            if is_stale or _is_partial(request, answer, names):
                return (position, *later[:_MOST_LATER])
    return ()


def _is_partial(request: AnswerRequest, answer: Composition, names: list[str]) -> bool:
    """Whether the facts have missed the rest of a list that names several for one place."""
    relations = {request.facts[n].relation for n in answer.facts[-1:]}
    ends = (e for f in request.facts if f.relation in relations for e in (f.holder, f.value.text))
    known = keys_of([*ends, *answer.values, "me"])
    return bool(relations) and len(names) > 2 and any(not keys_of([n]) & known for n in names)


def _leaving(message: Message) -> frozenset[str]:
    """The words beside a leaving, among which is the name of whoever left."""
    text = message.text * ("?" not in message.text)
    near = (
        text[max(0, found.start() - _NEAR_CHARACTERS) : found.end() + _NEAR_CHARACTERS]
        for found in _LEAVES.finditer(text)
    )
    return keys_of(near) - {"me"}
