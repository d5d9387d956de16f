"""The words that a text is found by, in any script."""

import unicodedata
from functools import lru_cache

import regex
import Stemmer

from core.model.text import normalised

# Scripts that put no space between words, and Hangul, which glues its particles on.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(
    rf"(?P<run>[[{_UNSPACED}]&&[\p{{L}}\p{{M}}\p{{N}}]]+)"
    rf"|[[\p{{L}}\p{{N}}]--[{_UNSPACED}]][[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]*",
    regex.V1,
)
_IDEOGRAPH = regex.compile(r"\p{Han}")
_OPTIONAL_MARK = regex.compile(
    r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}])\p{Mn}+|\ufe0f|\u20e3"
)
_THOUSANDS = regex.compile(r"(?<=\d),(?=\d{3}\b)")
_UNDECOMPOSED = str.maketrans("øłđıё", "oldiе")
_LONGEST_TERM = 40
# Chat is too short to tell its language, but its script is plain to see.
_LANGUAGES = {
    "LATIN": "english",
    "CYRILLIC": "russian",
    "GREEK": "greek",
    "ARABIC": "arabic",
    "DEVANAGARI": "hindi",
}
# Other languages' commonest words are kept: their frequency leaves them almost no weight.
_STOP_WORDS = frozenset(
    regex.findall(
        r"\w+",
        """a about after again all also am an and any are as at be because been before being both
        but by can could d did do does doing don for from had has have having he her here hers him
        his how i if in into is it its just ll m me my no nor not of on or our ours out re s she
        should so some such t than that the their theirs them then there these they this those to
        too up us ve very was we were what when where which while who whom whose why will with would
        you your yours""",
    )
)


def terms_of(text: str) -> list[str]:
    """In order, with repeats."""
    terms: list[str] = []
    for match in _WORD.finditer(_THOUSANDS.sub("", normalised("NFKC", text))):
        word = match[0]
        if match["run"]:
            pairs = [word[start : start + 2] for start in range(len(word) - 1)]
            terms += [*pairs, *_IDEOGRAPH.findall(word)] or [word]
        # In capitals, IT and WHO are names.
        elif word.casefold() not in _STOP_WORDS or (len(word) > 1 and word.isupper()):
            terms.append(_stem(word[:_LONGEST_TERM]))
    return terms


def words_of(text: str) -> list[tuple[str, int, int]]:
    """Each word without its case and accents, and where it starts and ends."""
    return [(_plain(match[0]), *match.span()) for match in _WORD.finditer(text)]


def _plain(word: str) -> str:
    parts = normalised("NFKD", word.casefold().translate(_UNDECOMPOSED))
    return unicodedata.normalize("NFC", _OPTIONAL_MARK.sub("", parts))


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    plain = _plain(word)
    language = _LANGUAGES.get(unicodedata.name(plain[0], "").partition(" ")[0])
    # A stemmer can't be shared between threads, and making one costs next to nothing.
    return (str(Stemmer.Stemmer(language, 0).stemWord(plain)) or plain) if language else plain
