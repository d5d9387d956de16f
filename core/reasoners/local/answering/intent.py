"""Tell what a message to the bot is when its form doesn't: a question, a statement or a command.

In doubt it is a statement, since only statements are remembered.
"""

import re

from core.reasoners.local.answering.meaning import is_attribute, roots
from core.reasoners.local.answering.question_forms import AUXILIARIES, WH_WORDS, plain_question
from core.reasoners.local.answering.sentences import Read
from core.reasoners.local.extraction.reading import Kind, Passage, Reading
from core.reasoners.local.extraction.sentences import split_sentences
from core.reasoners.local.parser import load_english

_LONGEST_REQUEST = 300
_POLITE = re.compile(
    r"\W*(?:(?:please|pls|kindly|(?:can|could|would|will) you|i(?: want| need|'d like| would like)"
    r"(?: you)? to|let'?s|let me)\b\W*)+",
    re.IGNORECASE,
)
_SHOW = re.compile(
    r"(?:(?:show|list|see|display|view|draw)(?: me| us)?|(?:give|tell|send|get|make) (?:me|us))\b"
    r"(?: (?:all|of|the|my|our|a|an|your|everything|what you know)\b)*\s*",
    re.IGNORECASE,
)
_PLEASE = re.compile(r"(?<!\W)\W+(?:please|pls|plz)\W*$", re.IGNORECASE)
_ASKS_LATER = re.compile(
    rf"(?:on|in|at|for|as of|by) [^,.]+,? (?:{'|'.join(sorted(WH_WORDS))}) ", re.I
)


def asks(text: str, read: Read) -> bool:
    text = text.replace("’", "'").strip()
    if re.search(r"[?？؟](?:[^\w?？؟]|_)*$", text):
        return True
    if len(text) > _LONGEST_REQUEST or "\n" in text:
        return False
    polite = _POLITE.match(text)
    bare = _PLEASE.sub("", text[polite.end() if polite else 0 :]).rstrip(".! ")
    show = _SHOW.match(bare)
    readings = read([Passage(sentence) for sentence in split_sentences(text)])
    return _asks(text, readings) or (
        bool(bare[show.end() :]) if show else _is_query(bare, readings)
    )


def _asks(text: str, readings: list[Reading]) -> bool:
    plain = plain_question(text).lower()
    later = _ASKS_LATER.match(plain)
    first = re.findall(r"[a-z]+", plain[later.end() :] if later else plain)[:2]
    if not first or later:
        return bool(AUXILIARIES.intersection(first[:1]))
    says_something = any(reading.links for reading in readings)
    if first[0] not in WH_WORDS:
        return first[0] in AUXILIARIES and any(reading.asks for reading in readings)
    # "When the tiles come, Ana lays them" and "what a day" only start like questions.
    clauses = re.split(r"[,.!;] ", plain)
    if says_something and len(clauses) > 1 and not WH_WORDS.intersection(clauses[-1].split()):
        return False
    return not (first[0] in ("when", "what") and set(first[1:]) & {"a", "an", "the"})


def _is_query(text: str, readings: list[Reading]) -> bool:
    """Such as "Ana's email" or "date of the launch": an attribute, and no value for it."""
    literals = (Kind.DATE, Kind.AMOUNT, Kind.TEXT)
    has_value = any(m.kind in literals for reading in readings for m in reading.mentions)
    if has_value or re.search(r"[,.:;!=\d]", text):
        return False
    main = re.split(r" (?:whoever|whatever|that|who)\b", text)[0]
    tokens = list(load_english()(main))
    if len(tokens) < 2 or any(token.pos_ in ("VERB", "AUX") for token in tokens[1:]):
        return False
    head = next((n for n, token in enumerate(tokens) if token.lower_ in ("of", "for")), len(tokens))
    is_sentence = head == len(tokens) and tokens[0].pos_ in ("VERB", "ADJ", "INTJ")
    return head > 0 and not is_sentence and is_attribute(roots(tokens[head - 1].lower_))
