"""Tell what a message to the bot is when its form doesn't: a question, a statement or a command.

In doubt it is a statement, since only statements are remembered.
"""

import re
import threading

from core.model.embedder import Embedder
from core.reasoners.interface import CommandHint, Intent, Interpretation
from core.reasoners.local.answering.meaning import Nearness, is_attribute, roots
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
# How near a request must be to a command's summary, and how much nearer than to any other's.
_LEAST_NEARNESS, _LEAST_LEAD = 0.53, 0.04
_TURNED = {"i": "you", "me": "you", "my": "your", "you": "I", "your": "my"}
_ASKS_LATER = re.compile(
    rf"(?:on|in|at|for|as of|by) [^,.]+,? (?:{'|'.join(sorted(WH_WORDS))}) ", re.I
)


class Interpreter:
    """`interpret` blocks, and may be called from any thread."""

    def __init__(self, embedder: Embedder, read: Read) -> None:
        self._nearness = Nearness(embedder)
        self._read = read
        self._lock = threading.Lock()

    def interpret(self, text: str, commands: tuple[CommandHint, ...]) -> Interpretation:
        text = text.replace("’", "'").strip()
        if len(text) > _LONGEST_REQUEST or "\n" in text:
            return Interpretation(Intent.STATEMENT)
        polite = _POLITE.match(text)
        bare = _PLEASE.sub("", text[polite.end() if polite else 0 :]).rstrip(".! ")
        show = _SHOW.match(bare)
        wanted = bare[show.end() :] if show else bare
        is_request = bool(polite or show or _PLEASE.search(text))
        if is_request and (command := _spelled(wanted, commands) or _spelled(bare, commands)):
            return Interpretation(Intent.COMMAND, command)

        readings = self._read([Passage(sentence) for sentence in split_sentences(text)])
        if _asks(text, readings) or (not show and _is_query(bare, readings)):
            return Interpretation(Intent.QUESTION)
        if any(reading.links for reading in readings) and not show:
            return Interpretation(Intent.STATEMENT)
        if (is_request or _is_imperative(bare)) and (command := self._meant(bare, commands)):
            return Interpretation(Intent.COMMAND, command)
        return Interpretation(Intent.QUESTION if show and wanted else Intent.STATEMENT)

    def _meant(self, text: str, commands: tuple[CommandHint, ...]) -> str:
        """The command whose summary says nearly the same, of those that need no argument.

        When two are about as near, the help for the likelier one.
        """
        summaries = {
            f"{name}: {hint.summary}": name
            for hint in commands
            for name in [_name(hint)]
            if hint.usage[len(name) :].strip()[:1] in ("", "[")
        }
        # Summaries speak to the reader, so the request is turned round to match.
        text = " ".join(_TURNED.get(word, word) for word in text.lower().split())
        with self._lock:
            self._nearness.trim()
            self._nearness.learn([text, *summaries])
            scores = [(self._nearness.between(text, each), summaries[each]) for each in summaries]
        (best, name), (second, _), *_ = [*sorted(scores, reverse=True), (0, ""), (0, "")]
        if best < _LEAST_NEARNESS:
            return ""
        return name if best - second >= _LEAST_LEAD else f"help {name.split()[0]}"


def _name(hint: CommandHint) -> str:
    match = re.match(r"[a-z-]+(?: [a-z-]+)*", hint.usage)
    return match[0] if match else hint.usage


def _spelled(text: str, commands: tuple[CommandHint, ...]) -> str:
    """The usual form of a request that starts with a command's name, in any inflection."""
    words = text.split()
    for hint in sorted(commands, key=lambda hint: -len(_name(hint))):
        name = _name(hint).split()
        pairs = list(zip(name, words, strict=False))
        if len(pairs) == len(name) and all(roots(a) & roots(b.lower()) for a, b in pairs):
            rest = words[len(name) :]
            if len(rest) > 1 and rest[0].lower() in ("of", "for", "on", "about"):
                del rest[0]
            if not rest or hint.usage != _name(hint):
                return " ".join([*name, *rest])
    return ""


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


def _is_imperative(text: str) -> bool:
    return any(token.tag_ == "VB" for token in load_english()(text)[:1])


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
