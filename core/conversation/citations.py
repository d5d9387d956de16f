"""Check a reasoner's answer against the evidence that it was shown."""

import re
from dataclasses import replace

from core.model import limits
from core.model.placeholders import MASK
from core.model.text import name_key, shorten, storable
from core.reasoners.interface import AnswerRequest, Composition

_LONGEST_TEXT = 1500
_MOST_VALUES = 50
_MOST_CLOSEST = 3
# Enough of a word to know it again in another inflection.
_STEM_LETTERS = 4
_VERDICTS = frozenset({"yes", "no", "perhaps"})


def checked(composition: Composition, request: AnswerRequest) -> Composition:
    """An answer stands only if it cites evidence, and its names and words come from there."""
    facts = in_range(composition.facts, len(request.facts))
    messages = in_range(composition.messages, len(request.messages))
    unknown = Composition(
        False,
        unknown_name=_asked(composition.unknown_name, request),
        ambiguous_name=_asked(composition.ambiguous_name, request),
        candidates=composition.candidates,
        messages=() if composition.known else tuple(messages[:_MOST_CLOSEST]),
    )
    values = [shorten(storable(value), limits.VALUE_CHARACTERS) for value in composition.values]
    values = list(dict.fromkeys(filter(None, values)))[:_MOST_VALUES]
    text = storable(composition.text).strip()[:_LONGEST_TEXT]
    text = text if composition.quotes else text or ", ".join(values)
    if not (composition.known and (text or composition.quotes) and (facts or messages)):
        return unknown
    if (
        values
        and {name_key(value) for value in values} == {name_key(MASK)}
        and any(MASK in message.text for message in request.messages)
    ):
        # The value is gone, but whoever said it still knows it.
        return replace(unknown, messages=tuple(messages[:1]))
    fact_texts = [f"{f.holder} {f.relation} {f.value.text} {f.author_name}" for f in request.facts]
    message_texts = [f"{message.author_name} {message.text}" for message in request.messages]
    for value in values:
        cited = [*(fact_texts[n] for n in facts), *(message_texts[n] for n in messages)]
        if is_derived(value) or occurs(value, " ".join([*cited, composition.worked_out])):
            continue
        # The value may be in the evidence under a number that the reasoner got wrong.
        in_facts = [n for n, each in enumerate(fact_texts) if occurs(value, each, wholly=True)]
        in_messages = [
            n for n, each in enumerate(message_texts) if occurs(value, each, wholly=True)
        ]
        if not (in_facts or in_messages):
            return unknown
        facts += in_facts[:1]
        messages += [] if in_facts else in_messages[:1]
    return replace(
        composition, text=text, values=tuple(values), facts=tuple(facts), messages=tuple(messages)
    )


def in_range(positions: tuple[int, ...], count: int) -> list[int]:
    return [position for position in dict.fromkeys(positions) if 0 <= position < count]


def is_derived(value: str) -> bool:
    """Counts, dates and verdicts are worked out from the evidence, and needn't be spelled in it."""
    return value.casefold() in _VERDICTS or bool(re.fullmatch(r"[\d\s.,:+TZ-]+", value))


def occurs(value: str, text: str, *, wholly: bool = False) -> bool:
    key = name_key(f"- {text}")
    found = [_has_stem(key, word[:_STEM_LETTERS]) for word in name_key(value).split()]
    return all(found) if wholly else 2 * sum(found) >= len(found)


def _has_stem(key: str, stem: str) -> bool:
    """Rome is not in Chrome, but a script without spaces may start a word anywhere."""
    return bool(re.search(rf"(?:(?<![a-z])|(?![a-z])){re.escape(stem)}", key))


def _asked(name: str, request: AnswerRequest) -> str:
    """A name is only repeated back if the asker wrote it."""
    name = shorten(storable(name), limits.NAME_CHARACTERS)
    return name if name and name_key(name) in name_key(request.question.text) else ""
