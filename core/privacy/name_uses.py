"""The names that a statement holds, and how plainly each stands for a person there."""

import re
from collections.abc import Iterator
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

from core.consistency.ontology import ASSESSMENT, RESPONSIBILITY, Ontology, Relation
from core.consistency.spelling import PERSON
from core.model.items import CODED_FIELDS
from core.model.records import Statement, Term, TermKind
from core.model.text import name_key

_LONGEST_NAME_WORDS = 4
_POSSESSIVE = re.compile(r"['’]s\b")
_WORD = re.compile(r"\w+(?:['’]s\b)?")
# After a plain word, with no capital next. After "in" or "by", May and June are months.
_LONE_CAPITAL = re.compile(r"(?<=[a-z] )(?<!\bin )(?<!\bby )([A-Z]\w+)\b(?! [A-Z\d])")
_HELD_BY_PEOPLE = frozenset({"likes", "dislikes", "allergic to"})
_HELD_BY_THINGS = frozenset({"deadline", "date", "budget", "price", "version", "comes after"})
_MOSTLY_HELD_BY_THINGS = frozenset(
    {"status", "start date", "end date", "uses", "depends on", "part of", "is a", ASSESSMENT}
)
# English words only. A state that is missed here goes by the reasoner's type.
_PERSONAL_STATE = re.compile(
    r"\b(leave|holidays?|vacation|sabbatical|pto|ooo|wfh|sick|ill|unwell|pregnant|married"
    r"|travell?ing|on[ -]call|out of (the )?office)\b",
    re.IGNORECASE,
)


class Sign(IntEnum):
    """What one use says of a name. As an erasure's reach, it is the last sign that goes."""

    # Below every use, so that nothing goes.
    NONE = 0
    PERSON = 1
    LIKELY_PERSON = 2
    UNKNOWN = 3
    LIKELY_THING = 4
    THING = 5


class Use(NamedTuple):
    term: Term
    key: str
    sign: Sign
    # The term is this name, and not a longer one or a text that holds it.
    whole: bool = False


def uses_in(ontology: Ontology, statement: Statement) -> Iterator[Use]:
    if statement.item:
        yield from _in_item(statement)
        return
    relation, inverted = ontology.find(statement.relation) or (Relation(name=""), False)
    holder, value = statement.subject, statement.object
    if inverted:
        holder, value = value, holder
    for term, by_role in ((holder, _as_holder(relation, value)), (value, _as_value(relation))):
        if term.kind is TermKind.ENTITY:
            yield Use(term, name_key(term.text), _with_type(term, by_role), whole=True)
        elif term.kind is TermKind.TEXT:
            plain_word = term.text.islower() and " " not in term.text
            yield Use(term, name_key(term.text), Sign.THING if plain_word else Sign.UNKNOWN)
        else:
            continue
        # "Ana Maria Souza" is not Ana Maria, but "Ana Maria's sister" tells of her.
        if term.type != PERSON or _POSSESSIVE.search(term.text):
            yield from _names_within(term)


def _in_item(statement: Statement) -> Iterator[Use]:
    term = statement.object
    if term.kind is TermKind.ENTITY:
        yield Use(term, name_key(term.text), Sign.PERSON, whole=True)
        yield from _names_within(term) if _POSSESSIVE.search(term.text) else ()
    elif term.text and statement.relation not in CODED_FIELDS:
        yield Use(term, name_key(term.text), Sign.THING if term.text.islower() else Sign.UNKNOWN)
        # A title is a phrase, so "call Priya" is no longer name of something else.
        lone = {name_key(word) for word in _LONE_CAPITAL.findall(term.text)}
        for use in _names_within(term):
            yield use._replace(sign=Sign.UNKNOWN) if use.key in lone else use


def is_one_persons_name(use: Use) -> bool:
    return use.whole and use.sign <= Sign.LIKELY_PERSON and not _POSSESSIVE.search(use.term.text)


def _as_holder(relation: Relation, value: Term) -> Sign:
    personal_state = relation.name == "status" and _PERSONAL_STATE.search(value.text)
    if relation.holder_type == PERSON or relation.name in _HELD_BY_PEOPLE or personal_state:
        return Sign.PERSON
    if relation.family == RESPONSIBILITY or relation.name in _HELD_BY_THINGS:
        return Sign.THING
    return Sign.LIKELY_THING if relation.name in _MOSTLY_HELD_BY_THINGS else Sign.UNKNOWN


def _as_value(relation: Relation) -> Sign:
    person = relation.value_type == PERSON or relation.family == RESPONSIBILITY
    return Sign.PERSON if person else Sign.LIKELY_THING


def _with_type(term: Term, by_role: Sign) -> Sign:
    if term.type == PERSON:
        return min(by_role, Sign.LIKELY_PERSON)
    return Sign.THING if term.type else by_role


def _names_within(term: Term) -> Iterator[Use]:
    words = name_key(_POSSESSIVE.sub("", term.text)).split()
    if len(words) < 2:
        return
    for length in range(2, _LONGEST_NAME_WORDS + 1):
        for start in range(len(words) - length + 1):
            yield Use(term, " ".join(words[start : start + length]), Sign.UNKNOWN)
    # A single word is taken for a name only as an owner, since Will and May are plain words too.
    for before, word in pairwise(["", *_WORD.findall(term.text)]):
        bare = _POSSESSIVE.sub("", word)
        if bare != word and not before[:1].isupper():
            yield Use(term, name_key(bare), Sign.UNKNOWN)
        elif not word.islower():
            yield Use(term, name_key(bare), Sign.THING)
