"""Loose edges: things that one sentence mentions together, though it gave no fact about them."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from core.literals import parse_amount, parse_date
from core.reasoners.local.answering.asking import AUXILIARIES, PRONOUNS, SELF_WORDS
from core.reasoners.local.answering.meaning import (
    GRAMMAR_WORDS,
    Cue,
    Subject,
    kindred_cues,
    roots,
)
from core.reasoners.local.answering.web import Edge, Node, Web
from core.reasoners.local.extraction.reading import NAMED_KINDS, Kind, Mention, Passage, Reading
from core.reasoners.local.extraction.sentences import split_sentences
from core.records import Message, Term, TermKind
from core.text import name_key, name_words

Read = Callable[[Sequence[Passage]], list[Reading]]

_MOST_SENTENCES = 120
_MOST_MENTIONS = 7
_DOUBT = 0.25
# For each other mention that stands between the two.
_DISTANCE_DOUBT = 0.12
_BETWEEN, _BESIDE = 0.95, 0.8
_UNASSERTED = re.compile(
    r"\b(?:might|maybe|perhaps|may be|could|would|if|whether|unless|not|no|never|nobody|wish|hope"
    r"|used to|cannot|(?:do|does|did|is|was|are|ca|wo|has|have)n['’]?t)\b|\?",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    message: Message
    # The message's position in the request.
    position: int
    reading: Reading

    @property
    def is_asserted(self) -> bool:
        return not self.reading.asks and not _UNASSERTED.search(self.text)


def read_sentences(messages: Sequence[Message], read: Read) -> list[Sentence]:
    parts = [(s, m, n) for n, m in enumerate(messages) for s in split_sentences(m.text)]
    parts = parts[:_MOST_SENTENCES]
    readings = read([Passage(text) for text, _, _ in parts])
    return [Sentence(*part, reading) for part, reading in zip(parts, readings, strict=True)]


def add_loose_edges(web: Web, sentences: list[Sentence]) -> None:
    request = web.request
    stated: dict[str, list[Edge]] = {}
    for edge in web.edges:
        for id_ in edge.fact.message_ids if edge.fact else ():
            stated.setdefault(id_, []).append(edge)
    known = [node for node in web.nodes.values() if node.kind is TermKind.ENTITY]
    for sentence in sentences:
        message = sentence.message
        if not sentence.is_asserted or message.id in request.superseded:
            continue
        mentions = sentence.reading.mentions
        placed = [(m, node) for m in mentions if (node := _node(web, known, m, message))]
        facts = stated.get(message.id, [])
        spoken_for = {node for edge in facts for node in (edge.holder, edge.value)}
        for edge in _edges(web, sentence, placed[:_MOST_MENTIONS]):
            if not {edge.holder, edge.value} <= spoken_for:
                web.add(edge)


def _edges(web: Web, sentence: Sentence, placed: list[tuple[Mention, Node]]) -> Iterator[Edge]:
    message = sentence.message
    author = web.person(message.author_name)
    for (first, (left, holder)), (second, (right, value)) in combinations(enumerate(placed), 2):
        if TermKind.ENTITY not in (holder.kind, value.kind):
            continue
        passed = [node for _, node in placed[first + 1 : second]]
        # "Ana, Bo and Cy" are equally near whatever is said of them.
        distance = sum(
            node.kind is not value.kind or not _is_list(sentence, right) for node in passed
        )
        cues = tuple(_cues(sentence.text, left, right, [m for m, _ in placed]))
        yield Edge(
            holder,
            value,
            cues,
            author,
            message.at,
            position=sentence.position,
            doubt=_DOUBT + _DISTANCE_DOUBT * distance,
            sentence=sentence.text,
        )


def _is_list(sentence: Sentence, mention: Mention) -> bool:
    return bool(re.search(r"(?:,|\band|&|\+)(?: the| an?)? $", sentence.text[: mention.start]))


def _cues(text: str, left: Mention, right: Mention, mentions: list[Mention]) -> Iterator[Cue]:
    is_passive = bool(re.search(r"\bby (?:the )?$", text[: right.start]))
    subject = Subject.VALUE if is_passive else Subject.HOLDER
    for match in re.finditer(r"[^\W_]+", text.lower()):
        word, at = match[0], match.start()
        inside = next((m for m in mentions if m.start <= at < m.start + len(m.text)), None)
        if inside in (left, right) or word in GRAMMAR_WORDS or word in AUXILIARIES - {"has"}:
            continue
        if inside is None and left.start < at < right.start:
            cue = Cue(word, roots(word), _BETWEEN, subject)
            yield from (cue, *kindred_cues(cue))
        else:
            yield Cue(word, roots(word), _BESIDE, attracts=inside is None)


def _node(web: Web, known: list[Node], mention: Mention, message: Message) -> Node | None:
    text, zone = mention.text, web.request.question.timezone
    if mention.kind is Kind.PRONOUN:
        return web.person(message.author_name) if text.lower() in SELF_WORDS else None
    if mention.kind is Kind.DATE:
        day = parse_date(text, message.at, zone)
        return web.node(Term(day.day.isoformat(), TermKind.DATE)) if day else None
    if mention.kind is Kind.AMOUNT and (amount := parse_amount(text)):
        return web.node(Term(amount.number, TermKind.AMOUNT, amount.unit))
    if mention.kind is Kind.TEXT:
        return web.node(Term(text, TermKind.TEXT))
    if mention.kind not in NAMED_KINDS or name_key(text) in PRONOUNS:
        return None
    if (False, name_key(text)) not in web.nodes:
        # "The inspection" is the building inspection, if there is no other.
        words = name_words(text)
        longer = [n for n in known if _abridges(words, name_words(n.name), is_person=n.is_person)]
        if len(longer) == 1:
            return longer[0]
    return web.node(Term(text, type="" if mention.kind is Kind.THING else mention.kind.value))


def _abridges(short: tuple[str, ...], long: tuple[str, ...], *, is_person: bool) -> bool:
    return short == long[-len(short) :] or (is_person and short == long[: len(short)])
