"""A list of names is given whole and as it stands, or else only quoted."""

import re

from core.model.records import Message
from core.reasoners.interface import AnswerRequest, Composition
from core.reasoners.local.answering.values import keys_of

_NAME = r"(?:[A-Z][\w-]{1,30}(?: [A-Z][\w-]{1,30})?|me)"
_NAMES = re.compile(rf"\b{_NAME}(?:, {_NAME}){{0,20}}(?:,| and|, and| &| \+) {_NAME}\b")
_PARTED = re.compile(r",? (?:and|&|\+) |, ")
_LEAVES = re.compile(
    r"(?i)\b(?:(?:dropp|pull|back)(?:ed|ing) out|(?:com|stepp)(?:ing|ed) (?:off|down|back)"
    r"|can['’]?t (?:make|come|do)|no longer|withdr[ae]w\w*|cancell?ed|swap\w*|replac\w+"
    r"|instead of|in for|has left)\b"
)
_MOST_LATER = 2
_NEAR_CHARACTERS = 20


def unless_unsettled(request: AnswerRequest, answer: Composition) -> Composition:
    """The messages in its place, if it has only some of a list, or someone who has since left."""
    cited = {id_ for n in answer.facts for id_ in request.facts[n].message_ids}
    cited |= {request.messages[n].id for n in answer.messages}
    given = keys_of(answer.values)
    for position, message in enumerate(request.messages):
        lists = (_PARTED.split(m[0]) for m in _NAMES.finditer(message.text) if message.id in cited)
        for names in (each for each in lists if answer.known and given & keys_of(each)):
            gone = {
                n: _leaving(other) & keys_of(names)
                for n, other in enumerate(request.messages)
                if other.at > message.at and other.id not in cited
            }
            later = [n for n in gone if gone[n]]
            is_stale = any(given & each for each in gone.values())
            if is_stale or _is_partial(request, answer, names):
                return Composition(False, messages=(position, *later[:_MOST_LATER]), quotes=True)
    return answer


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
