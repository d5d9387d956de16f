"""What two names' spelling says about whether they name one thing."""

import re
from enum import IntEnum
from functools import cache

from nicknames import NickNamer
from rapidfuzz.distance import OSA

from core.model.text import name_key, name_words

PERSON = "person"
# Words that say what sort of undertaking something is, and nothing of which one.
_LABELS = frozenset({"project", "initiative", "programme", "program", "effort", "workstream"})
_KIND_WORDS = _LABELS | {"service", "team", "api", "app", "account", "system", "tool", "ltd", "inc"}
_TITLES = frozenset({"mr", "mrs", "ms", "miss", "dr", "prof", "professor", "sir"})
_MEN, _WOMEN = frozenset({"mr", "sir"}), frozenset({"mrs", "ms", "miss"})
_TICKET = re.compile(r"\b[A-Z]{2,10}-\d+\b")
_LINKING_WORDS = frozenset({"of", "for", "to", "in", "at", "on", "and", "de", "with", "from"})


class Likeness(IntEnum):
    DIFFERENT = 0
    # One word differs. They are worth a question if the two words mean nearly the same.
    ONE_WORD_APART = 1
    MAYBE = 2
    # The new name abridges the known one, and joins it if it abridges no other.
    SHORT_FORM = 3
    SAME = 4


def compare(new: str, new_type: str, known: str, known_type: str) -> Likeness:
    people = PERSON in (new_type, known_type)
    if _TICKET.match(new) and _TICKET.match(known) and _starts_with_other(new, known):
        return Likeness.SAME
    if kinds_clash(new_type, known_type) or are_plainly_two(new, known):
        return Likeness.DIFFERENT
    ours, theirs = _words(new), _words(known)
    if "".join(ours) == "".join(theirs):
        if _numbers(ours) != _numbers(theirs):
            return Likeness.DIFFERENT
        return Likeness.MAYBE if _differ_by_an_s(new, known, people=people) else Likeness.SAME
    if _is_acronym(new, theirs) or _is_acronym(known, ours):
        return Likeness.MAYBE
    if set(ours) < set(theirs):
        likeness = _shorter(ours, known, people=people)
        is_unsure = _differ_by_an_s(new, known, people=people)
        return min(likeness, Likeness.MAYBE) if is_unsure else likeness
    if set(theirs) < set(ours):
        return _longer(theirs, new, people=people)
    return _overlapping(new, known, people=people)


def are_other_codes(one: str, other: str) -> bool:
    """PAY-431 is never PAY-432, whatever anyone says."""
    ours, theirs = _TICKET.fullmatch(one), _TICKET.fullmatch(other)
    return bool(ours and theirs) and one != other and one.split("-")[0] == other.split("-")[0]


def are_plainly_two(one: str, other: str) -> bool:
    """Names with other numbers, Mr and Mrs, or Rev C and its boards."""
    titles = {*name_words(one)[:1], *name_words(other)[:1]}
    ours, theirs = sorted((_words(one), _words(other)), key=len)
    if (titles & _MEN and titles & _WOMEN) or not (_numbers(ours) and _numbers(theirs)):
        return bool(titles & _MEN and titles & _WOMEN)
    rest = set(theirs[len(ours) :])
    is_part = theirs[: len(ours)] == ours and not rest <= _KIND_WORDS
    return _numbers(ours) != _numbers(theirs) or (is_part and ours[-1] in _numbers(ours))


def _starts_with_other(one: str, other: str) -> bool:
    """Such as "PAY-432" and "PAY-432 refund bug"."""
    shorter, longer = sorted((name_words(one), name_words(other)), key=len)
    return (
        len(shorter) == 2 and longer[:2] == shorter and len(_TICKET.findall(f"{one} {other}")) == 2
    )


def _differ_by_an_s(new: str, known: str, *, people: bool) -> bool:
    """A plural is the same thing, but Andreas is not Andrea."""
    ours, theirs = set(name_key(new).split()), set(name_key(known).split())
    are_names = people or all(name.istitle() and " " not in name for name in (new, known))
    stems = {word.removesuffix("s") for word in theirs - ours}
    is_possessive = re.search(r"['’]s\b", f"{new} {known}")
    return (
        are_names and not is_possessive and any(w.removesuffix("s") in stems for w in ours - theirs)
    )


def kinds_clash(one: str, other: str) -> bool:
    """Reasoners' other types are too loose to tell things apart, but a person is not a thing."""
    return bool(one and other) and (one == PERSON) != (other == PERSON)


def differing_words(one: str, other: str) -> tuple[str, str]:
    ours, theirs = _words(one), _words(other)
    return (
        " ".join(word for word in ours if word not in theirs),
        " ".join(word for word in theirs if word not in ours),
    )


def lookup_words(name: str) -> set[str]:
    """Words that a similar name may hold, beyond misspellings of this one's."""
    words = _words(name)
    found = {*words, "".join(words), *(nick for word in words[:1] for nick in _nicknames(word))}
    return found | {"".join(word[0] for word in words if word not in _LINKING_WORDS)}


def _shorter(ours: tuple[str, ...], known: str, *, people: bool) -> Likeness:
    theirs = _words(known)
    rest = set(theirs) - set(ours)
    if re.search(r"['’]s\b", known) or rest & _LINKING_WORDS:
        # "Dario's team" is not Dario, nor "University of Lima" Lima.
        return Likeness.SHORT_FORM if _is_head(ours, known) else Likeness.DIFFERENT
    if rest <= _KIND_WORDS:
        return Likeness.DIFFERENT if people else Likeness.SHORT_FORM
    if theirs[-len(ours) :] == ours:
        return Likeness.SHORT_FORM if people or _is_head(ours, known) else Likeness.DIFFERENT
    if theirs[: len(ours)] == ours:
        if people or _is_proper(known):
            return Likeness.SHORT_FORM
        return Likeness.MAYBE if _numbers(tuple(rest)) else Likeness.DIFFERENT
    return Likeness.MAYBE if ours[-1] == theirs[-1] else Likeness.DIFFERENT


def _longer(theirs: tuple[str, ...], new: str, *, people: bool) -> Likeness:
    ours = _words(new)
    rest = set(ours) - set(theirs)
    if re.search(r"['’]s\b", new) or rest & _LINKING_WORDS:
        return Likeness.DIFFERENT
    if rest <= _LABELS and not people:
        return Likeness.SAME
    if rest <= _KIND_WORDS:
        return Likeness.DIFFERENT if people else Likeness.MAYBE
    same_head = ours[-1] == theirs[-1]
    versioned = len(_numbers(tuple(rest))) == len(rest)
    return Likeness.MAYBE if same_head or versioned or _is_proper(new) else Likeness.DIFFERENT


def _overlapping(new: str, known: str, *, people: bool) -> Likeness:
    ours, theirs = _words(new), _words(known)
    one, other = differing_words(new, known)
    shared = set(ours) & set(theirs)
    proper = _is_proper(new) and _is_proper(known)
    if not one:
        return Likeness.MAYBE
    if len(ours) == len(theirs) and " " not in one and " " not in other:
        if _is_typo(one, other, strict=people or proper):
            return Likeness.SAME
        if (people or proper) and other in _nicknames(one):
            return Likeness.MAYBE
        if min(len(one), len(other)) >= (4 if shared else 7) and OSA.distance(one, other) == 1:
            return Likeness.MAYBE
    if not shared - _LINKING_WORDS:
        return Likeness.DIFFERENT
    distinctive = shared - _KIND_WORDS - _LINKING_WORDS
    if distinctive and set(f"{one} {other}".split()) <= _KIND_WORDS - {"team"}:
        return Likeness.MAYBE
    if people:
        return (
            Likeness.MAYBE
            if one[:2] == other[:2] or _nicknames(one) & {other}
            else (Likeness.DIFFERENT)
        )
    if proper and ours[0] == theirs[0] and ours[0] in distinctive:
        return Likeness.MAYBE
    # "The Leeds show" and "the York show" are siblings, however close two cities' vectors are.
    siblings = not proper and _is_capitalised(one, new) and _is_capitalised(other, known)
    return Likeness.DIFFERENT if siblings or " " in one + other else Likeness.ONE_WORD_APART


def _is_capitalised(word: str, name: str) -> bool:
    return any(part[0].isupper() and name_words(part) == (word,) for part in name.split())


def _is_typo(one: str, other: str, *, strict: bool) -> bool:
    """Swapped letters are always a slip. Another letter may make another name or a short word."""
    length = min(len(one), len(other))
    if length < 4 or one[0] != other[0] or OSA.distance(one, other) != 1:
        return False
    if any(character.isdigit() for character in one + other):
        return False
    if sorted(one) == sorted(other):
        return True
    return not strict and length >= (7 if len(one) == len(other) else 5)


def _is_head(ours: tuple[str, ...], known: str) -> bool:
    """Whether the words are a common noun that ends the known name, as "report" does."""
    return (
        _words(known)[-len(ours) :] == ours
        and not _is_proper(known)
        and (not set(_words(known)) & _LINKING_WORDS)
    )


def _is_proper(name: str) -> bool:
    words = [word for word in name.split() if word.casefold() not in _LINKING_WORDS | {"the"}]
    return all(not word[0].islower() for word in words)


def _is_acronym(name: str, words: tuple[str, ...]) -> bool:
    initials = "".join(word[0] for word in words if word not in _LINKING_WORDS)
    return name.isupper() and len(initials) > 1 and name.casefold().replace(".", "") == initials


def _numbers(words: tuple[str, ...]) -> list[str]:
    """Digits, and lone letters after the first word, as in "plan B"."""
    letters = [word for word in words[1:] if len(word) == 1 and word.isascii() and word.isalpha()]
    return [*re.findall(r"\d+(?:\.\d+)*", " ".join(words)), *letters]


def _words(name: str) -> tuple[str, ...]:
    words = name_words(name) or (name,)
    return words[1:] if len(words) > 1 and words[0] in _TITLES else words


@cache
def _namer() -> NickNamer:
    return NickNamer()


def _nicknames(word: str) -> set[str]:
    return set(_namer().nicknames_of(word) | _namer().canonicals_of(word))
