"""Naming a relation after the words that state it, reusing a known name where one fits."""

import re
from collections.abc import Iterable
from functools import lru_cache

import Stemmer

_FUNCTION_WORDS = frozenset({"is", "a", "an", "the", "also", "still", "now", "new", "current"})
_PAST_FORM = re.compile(r"\w*(?:[^e]ed|orn|own|ilt|ught|ade|ept|eld|old|ent|tten|aid|ote|ave|won)$")


def verb_wording(cue: str) -> str:
    """ "writing" reads as "is writing", and "monitor" as "monitors"."""
    verb, *rest = cue.casefold().split()
    if verb.endswith("ing") and re.search("[aeiouy]", verb[:-3]):
        verb = f"is {verb}"
    elif verb == "have":
        verb = "has"
    elif re.search("(?:ss|sh|ch|x|o)$", verb):
        verb += "es"
    elif re.search("[^aeiou]y$", verb):
        verb = verb[:-1] + "ies"
    elif not (verb.endswith("s") or _PAST_FORM.match(verb) or rest[-1:] in (["by"], ["of"])):
        verb += "s"
    return " ".join([verb, *rest])


def known_wording(wording: str, known: Iterable[str]) -> str:
    """The known relation that differs from a wording only by inflection, or else the wording."""
    return next((name for name in known if _stems(name) == _stems(wording)), wording)


@lru_cache(maxsize=10_000)
def _stems(wording: str) -> tuple[str, ...]:
    words = [word for word in wording.casefold().split() if word not in _FUNCTION_WORDS]
    # A stemmer may not be shared between threads.
    return tuple(Stemmer.Stemmer("english").stemWords(words))
