"""Cleaning text for the store, and normalising names so that they can be compared."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

import regex

from core.model import limits

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
# Marks of direction, soft hyphens and spaces of no width. The joiners change how words look.
_INVISIBLE = re.compile("[\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_POSSESSIVE = re.compile(r"['’]s\b")
_NAME_WORD = re.compile(r"[^\s!-/:-@\[-`{-~‘’“”«»–—…]+(?:[+#]+|(?:\.\d+)*)")
_LATIN_ACCENT = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
_CONTEXT = 200
_SURPLUS_MARKS = regex.compile(r"\p{M}{30}\K\p{M}+")
_ARTICLES = frozenset({"the", "a", "an", "our"})


def storable(text: str) -> str:
    """Drop NUL and lone surrogates, either of which fails a whole query."""
    return _UNSTORABLE.sub("", text)


def visible(text: str) -> str:
    """Drop the marks that phones and editors put around names, and that nobody sees."""
    return _INVISIBLE.sub("", text)


def normalised(form: Literal["NFKC", "NFKD"], text: str) -> str:
    """Without the marks past a letter's thirtieth, as sorting those takes quadratic time."""
    return text if text.isascii() else unicodedata.normalize(form, _SURPLUS_MARKS.sub("", text))


def name_key(name: str) -> str:
    """A name without its case, Latin accents, punctuation or leading article, in any script."""
    return _short_key(name) if len(name) <= limits.NAME_CHARACTERS else _key(name)


def _key(name: str) -> str:
    plain = _LATIN_ACCENT.sub("", normalised("NFKD", visible(name).casefold()))
    plain = unicodedata.normalize("NFC", plain)
    words = _NAME_WORD.findall(_POSSESSIVE.sub("s", plain))
    if len(words) > 1 and words[0] in _ARTICLES:
        del words[0]
    return " ".join(words) or plain.strip()


_short_key = lru_cache(maxsize=100_000)(_key)


def shorten(text: str, limit: int) -> str:
    """One line of at most `limit` characters."""
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def in_context(words: str, context: str) -> tuple[str, range]:
    """Words with the text around them, and their place in it. If that is in doubt, they alone."""
    start = context.find(words)
    if start < 0 or context.find(words, start + 1) >= 0:
        return words, range(len(words))
    before = context[max(0, start - _CONTEXT) : start]
    text = before + context[start : start + len(words) + _CONTEXT]
    return text, range(len(before), len(before) + len(words))


def listed(names: Iterable[str], conjunction: str = "and") -> str:
    """Such as "Ana, Bo and Cy"."""
    *others, last = list(names) or [""]
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def name_words(name: str) -> tuple[str, ...]:
    """The words of a name's key, each without a plural or possessive s."""
    words = name_key(name).split()
    return tuple(w[:-1] if len(w) > 3 and w[-1] == "s" and w[-2] != "s" else w for w in words)
