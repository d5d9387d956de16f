"""The names in a reply that its sources lack."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise

import regex
from nicknames import NickNamer
from rapidfuzz.distance import Prefix

from core.reasoners.checking.figures import LINK
from core.reasoners.checking.languages import UNSPACED, Language, english, folded, words_of

_TOKEN = regex.compile(r"[\p{L}\p{M}]+(?:[-'’][\p{L}\p{M}]+)*")
# After anything else, such as a colon, a bullet or a quotation mark, any word may have a capital.
_WITHIN_A_SENTENCE = regex.compile(r"(?r)(?:[\p{L}\p{M}],?|\d,) \Z")
_CASED = regex.compile(r"[\p{Lu}\p{Ll}]")
# Capitals that name nobody.
_PLAIN = frozenset(
    {"i", "ok", "am", "pm", "utc", "gmt", "eur", "usd", "gbp", "id", "url", "pdf", "pin", "dm"}
    | {"eta", "tbd", "fyi", "q", "wifi", "cairn", "slack", "telegram", "english", "uhr"}
)
_CAPITALISE_NOUNS = frozenset({"de"})
# In the others, a name's ending changes with its place in the sentence.
_UNINFLECTED = frozenset({"en", "es", "fr", "it", "pt", "ca", "nl", "de", "da", "nb", "sv", "id"})
_LEAST_STEM = 3


def unsupported_names(
    text: str, sources: Sequence[str], known: Iterable[str], languages: tuple[Language, ...]
) -> list[str]:
    """`known` are other names that the writer has seen, and so may have mixed up with these."""
    text = LINK.sub(" ; ", text)
    said = folded(" ; ".join(sources))
    said_words = {*words_of(said), *words_of(said.replace("-", ""))}
    known = list(known)
    proper = {folded(word) for name in known for word in words_of(name) if word[0].isupper()}
    inflects = languages[0].code not in _UNINFLECTED
    spoken = (*languages, english())

    def is_supported(word: str) -> bool:
        forms = {word, word.removesuffix("s"), f"{word}s"}
        if forms & said_words or word in _PLAIN or any(x.is_of_the_calendar(word) for x in spoken):
            return True
        return inflects and any(_shares_stem(word, other) for other in said_words)

    def looks_like_a_name(word: str) -> bool:
        """For a word whose capital shows nothing."""
        if any(word in language.common for language in spoken):
            return False
        is_given_name = languages[0] is english() and word in _given_names()
        return word in proper or is_given_name or _stands_in(word, folded(text), said, proper)

    found = []
    for word, is_within in _capitalised(text):
        key = folded(word)
        shows = is_within and languages[0].code not in _CAPITALISE_NOUNS
        if not is_supported(key) and (shows or looks_like_a_name(key)):
            found.append(word)
    # In a script with no capitals, only a name that is known can be told from other words.
    uncased = (name for name in known if len(name) > 1 and not _CASED.search(name))
    return found + [name for name in uncased if _holds(text, name) and folded(name) not in said]


def _capitalised(text: str) -> Iterator[tuple[str, bool]]:
    """Each word with a capital, and whether it is within a sentence."""
    for token in _TOKEN.finditer(text):
        is_within = bool(_WITHIN_A_SENTENCE.match(text, max(0, token.start() - 3), token.start()))
        if folded(token[0]).replace("-", "") in _PLAIN:
            continue
        for place, word in enumerate(regex.findall(r"[\p{Lu}\p{Ll}\p{M}]+", token[0])):
            if word[0].isupper() and len(word) > 1:
                yield word, is_within or place > 0


def _stands_in(word: str, text: str, said: str, proper: set[str]) -> bool:
    """Whether it has the place of a name that the reply leaves out, before the same two words."""
    written, source = words_of(text), words_of(said)
    after = {
        pair for first, pair in zip(written, pairwise(written[1:]), strict=False) if first == word
    }
    return any(
        first in proper and first not in written and pair in after
        for first, pair in zip(source, pairwise(source[1:]), strict=False)
    )


def _shares_stem(one: str, other: str) -> bool:
    return Prefix.similarity(one, other) >= max(_LEAST_STEM, min(len(one), len(other)) - 2)


def _holds(text: str, name: str) -> bool:
    return (
        name in text
        if UNSPACED.search(name)
        else set(words_of(name) or [""]) <= set(words_of(text))
    )


@cache
def _given_names() -> frozenset[str]:
    return frozenset(NickNamer().nickname_lookup)
