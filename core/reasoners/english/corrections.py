"""The value that a correction ("actually, it's Marta") or a short reply offers."""

import re

from core.model.text import name_words
from core.reasoners.english.chatter import is_chatter

_NO = r"(?:(?:no|nope|nah|sorry|oops|actually|hmm?)\W+){0,2}"
_THATS_WRONG = (
    rf"{_NO}(?:(?:that|this|it)(?:'?s| is| was) "
    r"(?:wrong|incorrect|false|outdated|out of date|not (?:right|true|correct))"
    r"|(?:that|this|it) isn'?t (?:right|true|correct)|you'?re wrong|wrong|incorrect|not true)"
)
_FORGET_THAT = (
    rf"{_NO}(?:(?:forget|scratch|ignore|disregard) (?:about )?(?:that|this|what i (?:just )?said))"
)
_CORRECTION = re.compile(
    rf"(?:{_THATS_WRONG}\W+|(?:no|nope|sorry|actually|correction)\W+)(?:actually\W+)?"
    r"(?:it'?s|it is|that'?s|(?:it )?should be|make that|i meant)\s+(?:actually\s+)?"
    r"(?P<value>[^,;?\n]{1,80}?)(?:,? (?:actually|now))?(?:,? not [^,;?\n]{1,40}?)?[.! ]*",
    re.IGNORECASE,
)
_FILLER = frozenset(
    {"that", "about", "the", "a", "an", "is", "was", "of", "for", "on", "at", "fact", "my"}
)
_MOST_WORDS = 5
# "No, it's not", "no, that's fine" and "sorry, it's just that..." offer no value.
_NOT_VALUES = re.compile(
    r"(?i)(?:not|fine|ok|okay|all|just|because|that|what|how|why|my (?:bad|mistake|fault))\b"
    r"|(?:right|correct|true|it|good|great|perfect|enough|better|helpful|changed|complicated"
    r"|different|unclear|unknown|dunno|idk|tb[cd]|no(?:ne|body|thing| one| idea)|never ?mind"
    r"|sorry|skip|maybe|later)$"
)


def corrected_value(text: str) -> str | None:
    text = _plain(text)
    match = _CORRECTION.fullmatch(text)
    if not match or _NOT_VALUES.match(match["value"]) or re.fullmatch(_THATS_WRONG, text, re.I):
        return None
    return match["value"] if len(match["value"].split()) <= _MOST_WORDS else None


def is_correction(text: str) -> bool:
    retracts = re.fullmatch(f"{_THATS_WRONG}|{_FORGET_THAT}", _plain(text), re.IGNORECASE)
    return bool(retracts or corrected_value(text))


def bare_value(text: str) -> str | None:
    """A reply to the bot's question that is a name and no more, or "it's" and a value."""
    text = _plain(text)
    if re.fullmatch(r"(?i)(?:that'?s |that would be )?me|i do|i am|i will", text):
        return "me"
    words = text.split()
    if 0 < len(words) <= 3 and all(word[0].isupper() or word[0].isdigit() for word in words):
        return None if is_chatter(text) or _NOT_VALUES.match(text) else text
    return corrected_value(f"actually {text}")


def _plain(text: str) -> str:
    return text.replace("’", "'").strip().rstrip(".! ")


def content_words(fact: str) -> list[str]:
    """Of the words with which someone points at a fact, those that it must have."""
    return [word for word in name_words(fact) if word not in _FILLER]


def is_about_oneself(fact: str) -> bool:
    return bool(re.match(r"(?i)my\b", fact))


def named_person(value: str, speaker: str) -> str:
    return speaker if value.casefold() in ("me", "mine", "i") else value
