"""Turning a message into the passages that are indexed."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import regex

from core.model.clock import DAY_S
from core.model.cues import Language
from core.model.records import Message
from core.search.terms import terms_of, words_of
from core.store.search_index import Passage, key_of, message_key
from core.store.timeline import PLACE, moment_of
from core.store.words import POSTING

# Bytes follow a tokenizer's count across scripts better than characters do.
CHUNK_BYTES = 600
NAME_WORDS = 3
# Where to split, best first: after a sentence or line, after a word, after any character.
_BREAKS = tuple(
    regex.compile(pattern, regex.V1 | regex.DOTALL)
    for pattern in (r"(?<=[.!?…।؟]\s|[。！？\n])", r"(?<=\s)", r"(?<=.)")
)
_QUESTION_MARK = regex.compile(r"[?？؟]")


def chunks_of(text: str) -> list[str]:
    """The whole text, in pieces that an embedding model reads to the end."""
    if len(text.encode()) <= CHUNK_BYTES:
        return [text]
    chunks, size = [""], 0
    for piece in _pieces(text):
        if size + len(piece.encode()) > CHUNK_BYTES:
            chunks.append("")
            size = 0
        chunks[-1] += piece
        size += len(piece.encode())
    return [chunk.strip() for chunk in chunks if chunk.strip()] or [""]


def passages_of(message: Message, language: Language) -> list[Passage]:
    return [_passage(message, language, *chunk) for chunk in enumerate(chunks_of(message.text))]


# Who spoke and on which day are indexed as terms, under signs that no word starts with.


def speaker_term(words: list[str]) -> str:
    return "@" + " ".join(words)


def day_term(at: float) -> str:
    return f"#{int(at // DAY_S)}"


def _pieces(text: str, level: int = 0) -> Iterator[str]:
    for piece in _BREAKS[level].split(text):
        if len(piece.encode()) <= CHUNK_BYTES:
            yield piece
        else:
            yield from _pieces(piece, level + 1)


def _passage(message: Message, language: Language, position: int, text: str) -> Passage:
    key, channel = message_key(message.id) + position, key_of(message.channel)
    counts = Counter(terms_of(text))
    length = counts.total()
    name = [word for word, _, _ in words_of(message.author_name)][:NAME_WORDS]
    counts.update({speaker_term(name), speaker_term(name[:1]), day_term(message.at)})
    postings = np.array([(key, channel, length, n) for n in counts.values()], POSTING)
    order = (moment_of(message.at), len(message.id), message.id.encode()[-10:], position)
    traits = (key, length, bool(_QUESTION_MARK.search(text)), language.mentions_a_day(text))
    places = [
        (key_of(message.channel, root), *order, *traits, bool(root))
        for root in _conversations(message)
    ]
    return Passage(
        key,
        f"{message.author_name}: {text}",
        length,
        {term: posting.tobytes() for term, posting in zip(counts, postings, strict=True)},
        np.array(places, PLACE).tobytes(),
    )


def _conversations(message: Message) -> list[str]:
    """Its thread or else the channel's own flow, the replies to it, and those beside it."""
    return list(dict.fromkeys([message.thread or "", message.id, message.reply_to or message.id]))
