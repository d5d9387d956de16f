"""Cutting a message into the sentences that its author asserts, and those into words."""

import re
from functools import cache

from stop_words import get_stop_words

# Longer than this is prose or a paste, in which a reader of chat finds mostly mistakes.
MAX_SENTENCE_WORDS = 60

CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
# A quotation, a row of a pasted table, or a checklist's open entry, which is not so yet.
_QUOTED_LINE = re.compile(r"^[ \t]*(?:[>|]|To do: ).*$", re.MULTILINE)
_QUOTED = re.compile(r"\"([^\"\n]{1,2000})\"|“([^“”\n]{1,2000})”|«([^«»\n]{1,2000})»")
_INLINE_CODE = re.compile(r"`([^`\n]{1,2000})`")
_STRUCK_OUT = re.compile(r"(?<!\S)~{1,2}[^\s~\d][^~\n]{0,500}~{1,2}(?!\w)")
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,2}|_{1,2})(?=\w)([^*_\n]{1,200})\1(?![\w*])")
_EMOJI_CODE = re.compile(r"(?<!\w):[a-z][a-z0-9_+-]{0,40}:")
_LIST_MARKER = re.compile(r"^\s*(?:[-*•#]{1,6}|\d{1,6}[.)])\s+(?:\[[ x]\]\s+)?")
_SENTENCE_END = re.compile(r"(?<=[.!?…])\s+")
_ABBREVIATION = re.compile(
    r"(?:^|[\s(.])(?:[A-Z]|(?i:dr|mr|mrs|ms|prof|st|mt|jr|sr|vs|e\.g|i\.e|approx|ext|dept|rev)"
    r"|Inc|Ltd|Co|Corp|Bros|(?i:jan|feb|aug|sept?|oct|nov|dec))\.$"
)
_WORD = re.compile(
    r"https?://\S+|[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|['’](?:s|m|re|ll|ve|d)\b"
    r"|(?:[^\W\d_]\.){2,}|\w+(?:(?:[-./&]|(?<=\d)[,:](?=\d)|['’](?!(?:s|m|re|ll|ve|d)\b))\w+)*"
    r"(?:\+\+|#)?|\.(?=\.(?:\s|$))(?<=\w\.)|([^\w\s])\1*",
    re.IGNORECASE,
)
# A quotation or a piece of code this short is a name: "Salt Road", `sync_job`.
_MAX_NAME_WORDS = 3
_NEIGHBOURS, _FOREIGN_WORDS = ("es", "fr", "de", "pt", "it"), 3
_CLAUSE_VERB = re.compile(r"\b(?:is|are|was|were|has|owns|will)\b|[=;{}]")


def split_words(sentence: str) -> list[tuple[int, int]]:
    """Where each word starts and ends. Punctuation and a trailing 's are words of their own."""
    return [match.span() for match in _WORD.finditer(sentence)]


def split_sentences(text: str) -> list[str]:
    """The sentences of a message, without its code, quotations and markup."""
    text = _QUOTED_LINE.sub("", CODE_BLOCK.sub("\n", text.replace("\0", "")))
    text = _INLINE_CODE.sub(_name_or_nothing, _QUOTED.sub(_name_or_nothing, text))
    text = _EMPHASIS.sub(r"\2", _EMOJI_CODE.sub("🙂", _STRUCK_OUT.sub("", text)))
    sentences: list[str] = []
    for line in text.splitlines():
        pieces: list[str] = []
        for piece in _SENTENCE_END.split(" ".join(_LIST_MARKER.sub("", line).split())):
            if pieces and _ABBREVIATION.search(pieces[-1][-10:]) and not _starts_afresh(piece):
                pieces[-1] += f" {piece}"
            else:
                pieces.append(piece)
        sentences += (part for piece in pieces for part in _within_limit(piece))
    return [sentence for sentence in sentences if _may_be_english(sentence)]


def _may_be_english(sentence: str) -> bool:
    """The networks would find names and tasks in any language, and mostly wrong ones."""
    words = re.findall(r"\w+", sentence.lower())
    english, foreign = (sum(word in common for word in words) for common in _common_words())
    return bool(words) and (foreign < _FOREIGN_WORDS or foreign <= 2 * english)


@cache
def _common_words() -> tuple[frozenset[str], frozenset[str]]:
    """Those of English alone, and those of its neighbours alone."""
    english = frozenset(get_stop_words("en"))
    others = frozenset(word for code in _NEIGHBOURS for word in get_stop_words(code))
    return english - others, frozenset(w for w in others - english if w.isalpha())


def _within_limit(sentence: str) -> list[str]:
    """A sentence that is too long may still have clauses that are not."""
    parts = [sentence] if len(split_words(sentence)) <= MAX_SENTENCE_WORDS else sentence.split("; ")
    return [part for part in parts if len(split_words(part)) <= MAX_SENTENCE_WORDS]


def _starts_afresh(piece: str) -> bool:
    return piece.partition(" ")[0] in ("The", "It", "He", "She", "They", "We", "I")


def _name_or_nothing(match: re.Match[str]) -> str:
    inside = match[match.lastindex or 0]
    is_name = len(inside.split()) <= _MAX_NAME_WORDS and not _CLAUSE_VERB.search(inside)
    # A quoted name has capitals or is too short to state a thing, unlike "tova runs kelp".
    looks_named = inside.count(" ") < 2 or all(word[0].isupper() for word in inside.split())
    return inside if is_name and looks_named else '""'


def plain_word(word: str) -> str:
    """As the networks read it."""
    if "://" in word:
        return "http"
    if "@" in word[1:]:
        return "@ com"
    # "!!!" says no more than "!", and the base model knows only the straight apostrophe.
    return (word if word[0].isalnum() or word[0] in "_'’" else word[0]).replace("’", "'")


def spelling_of(word: str) -> int:
    return 3 if len(word) > 1 and word.isupper() else 2 if word[0].isupper() else 1
