"""Naming a relation after the words that state it, reusing a known name where one fits."""

import re
from collections.abc import Iterable
from functools import lru_cache

import Stemmer

_FUNCTION_WORDS = frozenset({"is", "a", "an", "the", "also", "still", "now", "new", "current"})
_PREPOSITIONS = frozenset({"for", "on", "in", "at", "to", "from", "by", "with", "of", "under"})
_PAST_FORM = re.compile(
    r"\w*(?:[^e]ed|orn|own|ilt|ught|ade|ept|eld|old|ent|tten|aid|ote|ave|won)$|(?:sang|grew|drew|flew|ran|began|fell|took|spoke|set|read)$"
)


def verb_wording(cue: str) -> str:
    """A verb as it follows one subject: "writing" is "is writing", "monitor" is "monitors"."""
    # "Written in the language of" is "written in".
    verb, *rest = re.sub(r" (?:the|an?)(?: .*)?$", "", cue.casefold()).split()
    if verb in _PREPOSITIONS or (verb.endswith("ing") and re.search("[aeiouy]", verb[:-3])):
        verb = f"is {verb}"
    elif verb in ("have", "got"):
        verb = "has"
    elif re.search("(?:ss|sh|ch|x|o)$", verb):
        verb += "es"
    elif re.search("[^aeiou]y$", verb):
        verb = verb[:-1] + "ies"
    elif not (verb.endswith("s") or _PAST_FORM.match(verb) or rest[-1:] in (["by"], ["of"])):
        verb += "s"
    return " ".join([verb, *rest])


def singular(noun: str) -> str:
    """Each of someone's kids is one fact."""
    return re.sub(r"(?<=[^sui])s$|(?<=child)ren$", "", re.sub(r"(?<=..[^aeiou])ies$", "y", noun))


def known_wording(wording: str, known: Iterable[str]) -> str:
    """The known relation that differs from a wording only by inflection, or else the wording."""
    return next((name for name in known if stems(name) == stems(wording)), wording)


@lru_cache(maxsize=10_000)
def stems(wording: str) -> tuple[str, ...]:
    words = [word for word in wording.casefold().split() if word not in _FUNCTION_WORDS]
    # A stemmer may not be shared between threads.
    return tuple(Stemmer.Stemmer("english").stemWords(words))
