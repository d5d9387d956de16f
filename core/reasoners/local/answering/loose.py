"""Loose edges: things that one sentence mentions together, though it gave no fact about them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

from core.consistency.facts import State
from core.model.records import Message, Term, TermKind
from core.model.text import name_key, name_words
from core.reasoners.english.amounts import amount_in
from core.reasoners.english.times import day_in
from core.reasoners.local.answering.meaning import (
    CHANGING,
    GRAMMAR_WORDS,
    Cue,
    Subject,
    kindred_cues,
    roots,
)
from core.reasoners.local.answering.question_forms import AUXILIARIES, SELF_WORDS
from core.reasoners.local.answering.sentences import Sentence
from core.reasoners.local.answering.web import Edge, Node, Web, equates
from core.reasoners.local.extraction.reading import NAMED_KINDS, Kind, Mention

_MOST_MENTIONS = 7
_DOUBT = 0.25
# For each other mention that stands between the two, and for an end that is only implied.
_DISTANCE_DOUBT = 0.12
_IMPLIED_DOUBT = 0.12
# A fact is doubted this much when a later sentence seems to give it a new value.
_OVERTAKEN_DOUBT = 0.45
_BETWEEN, _BESIDE = 0.95, 0.8
_PERSONAL = frozenset({"he", "him", "his", "hes", "she", "her", "hers", "shes"})
_IMPERSONAL = frozenset({"it", "its", "they", "them", "their", "those", "these", "that", "this"})
_AT_A_PLACE = re.compile(r"\b(?:in|at) (?:the )?$")
_LIST_GAP = re.compile(r"\s*(?:,|,? and|&|\+|/)(?: the| an?)?\s*", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Placed:
    node: Node
    start: int
    end: int
    implied: bool = False


def add_loose_edges(web: Web, sentences: list[Sentence]) -> None:
    stated: dict[str, list[Edge]] = {}
    for edge in web.edges:
        for id_ in edge.fact.message_ids if edge.fact else ():
            stated.setdefault(id_, []).append(edge)
    placer = _Placer(web, stated)
    for sentence in sentences:
        placed = placer.place(sentence)
        if not sentence.is_plain or sentence.message.id in web.request.superseded:
            continue
        facts = stated.get(sentence.message.id, [])
        spoken_for = {node for edge in facts for node in (edge.holder, edge.value)}
        for edge in _list_mates(sentence, placed, facts, spoken_for):
            web.add(edge)
        author = {edge.author for edge in facts if edge.is_opinion}
        for edge in _edges(web, sentence, placed):
            if not {edge.holder, edge.value} <= spoken_for | author:
                _doubt_earlier_sayings(web, edge)
                web.add(edge if facts else _as_update(web, edge))


def _list_mates(
    sentence: Sentence, placed: list[_Placed], facts: list[Edge], spoken_for: set[Node]
) -> Iterator[Edge]:
    """What a fact says of one thing in a list goes for the others that it missed."""
    for items in _lists(sentence, placed):
        group = [item.node for item in items]
        missed = [node for node in group if node not in spoken_for]
        for edge in facts if missed else ():
            if edge.fact and edge.fact.state == State.CURRENT and not edge.is_opinion:
                loose = replace(edge, fact=None, position=sentence.position, sentence=sentence.text)
                yield from (replace(loose, value=n) for n in missed if edge.value in group)
                yield from (replace(loose, holder=n) for n in missed if edge.holder in group)


def _lists(sentence: Sentence, placed: list[_Placed]) -> list[list[_Placed]]:
    groups: list[list[_Placed]] = []
    for position, item in enumerate(placed):
        before = placed[position - 1]
        gap = sentence.text[before.end : item.start]
        if position and _LIST_GAP.fullmatch(gap) and before.node.kind is item.node.kind:
            groups[-1].append(item)
        else:
            groups.append([item])
    return groups


def _edges(web: Web, sentence: Sentence, placed: list[_Placed]) -> Iterator[Edge]:
    message = sentence.message
    group_of = {n: g for g, group in enumerate(_lists(sentence, placed)) for n in group}
    for left, right in combinations(placed, 2):
        distance = group_of[right] - group_of[left]
        if distance and TermKind.ENTITY in (left.node.kind, right.node.kind):
            doubt = _DISTANCE_DOUBT * (distance - 1)
            doubt += _IMPLIED_DOUBT * (left.implied + right.implied)
            yield Edge(
                left.node,
                right.node,
                tuple(_cues(sentence.text, left, right, placed)),
                web.person(message.author_name),
                message.at,
                position=sentence.position,
                doubt=_DOUBT + doubt,
                sentence=sentence.text,
                equates=equates(sentence.text[left.end : right.start]),
            )


def _doubt_earlier_sayings(web: Web, edge: Edge) -> None:
    """When the same is said again with another value, the later is likelier to hold."""
    wording = edge.sentence.lower().replace(edge.value.name.lower(), "")
    for other in web.around[edge.holder]:
        is_earlier = other.sentence and other.said_at < edge.said_at
        if is_earlier and other.sentence.lower().replace(other.value.name.lower(), "") == wording:
            other.doubt = edge.doubt + _OVERTAKEN_DOUBT


def _as_update(web: Web, edge: Edge) -> Edge:
    """A later sentence that gives a fact a new value takes its place, though it was not read so."""
    said = frozenset().union(*(cue.roots for cue in edge.cues if cue.strength == _BETWEEN))
    is_literal = edge.value.kind in (TermKind.DATE, TermKind.AMOUNT)
    is_moved = is_literal and bool(said & (CHANGING | roots("now")))
    older = [
        other
        for other in web.around[edge.holder]
        if other.fact
        and other.fact.state == State.CURRENT
        and (other.holder, other.value.kind) == (edge.holder, edge.value.kind)
        and other.said_at < edge.said_at
        and not other.takes_many
        and (is_moved or any(cue.roots & said for cue in other.cues if cue.strength == 1))
    ]
    if len(older) != 1 or older[0].value is edge.value:
        return edge
    older[0].doubt = _OVERTAKEN_DOUBT
    return replace(edge, cues=(*edge.cues, *older[0].cues), relation=older[0].relation)


def _cues(text: str, left: _Placed, right: _Placed, placed: list[_Placed]) -> Iterator[Cue]:
    is_passive = bool(re.search(r"\bby (?:the )?$", text[: right.start]))
    subject = Subject.VALUE if is_passive else Subject.HOLDER
    if right.node.kind is TermKind.ENTITY and _AT_A_PLACE.search(text[: right.start]):
        yield from kindred_cues(Cue("location", roots("location"), _BESIDE))
    # Words beyond the next mention are about that one.
    first = max((p.end for p in placed if p.end <= left.start and p is not left), default=0)
    for match in re.finditer(r"[^\W_]+", text.lower()):
        word, at = match[0], match.start()
        inside = next((p for p in placed if p.start <= at < p.end), None)
        if inside in (left, right) or word in GRAMMAR_WORDS or word in AUXILIARIES - {"has"}:
            continue
        if inside is None and left.end <= at < right.start:
            cue = Cue(word, roots(word), _BETWEEN, subject)
            yield from (cue, *kindred_cues(cue))
        elif at >= first or inside:
            yield Cue(word, roots(word), _BESIDE, attracts=inside is None)


class _Placer:
    """Finds the node behind each mention, and what "it" or a dropped subject stands for."""

    def __init__(self, web: Web, stated: dict[str, list[Edge]]) -> None:
        self._web = web
        self._stated = stated
        self._known = [node for node in web.nodes.values() if node.kind is TermKind.ENTITY]
        self._topics: dict[int, list[Node]] = {}

    def place(self, sentence: Sentence) -> list[_Placed]:
        message, reading = sentence.message, sentence.reading
        topics = self._topics.get(id(sentence.previous), [])
        placed: list[_Placed] = []
        for mention in _whole_names(sentence):
            word = mention.text.lower()
            implied = mention.kind is Kind.PRONOUN and word not in SELF_WORDS
            recent = [*(p.node for p in placed), *topics]
            node = _referent(word, recent) if implied else self._node(mention, message)
            if node is not None:
                placed.append(_Placed(node, mention.start, mention.start + len(word), implied))
        drops_subject = any(link.holder.kind is Kind.IMPLIED for link in reading.links)
        is_fragment = len(placed) == 1 and placed[0].start and not placed[0].implied
        if (drops_subject or is_fragment) and topics:
            placed.insert(0, _Placed(topics[0], 0, 0, implied=True))
        holders = [edge.holder for edge in self._stated.get(message.id, ())]
        named = [p.node for p in placed if p.node.kind is TermKind.ENTITY]
        own = sorted([*named, *holders], key=lambda node: node.name == message.author_name)
        self._topics[id(sentence)] = own
        return placed[:_MOST_MENTIONS]

    def _node(self, mention: Mention, message: Message) -> Node | None:
        web, text = self._web, mention.text
        if mention.kind is Kind.PRONOUN:
            return web.person(message.author_name)
        if mention.kind is Kind.DATE:
            found = day_in(text, message.at, web.request.question.timezone, context=message.text)
            return web.node(Term(found.when.day.isoformat(), TermKind.DATE)) if found else None
        if mention.kind is Kind.AMOUNT and (amount := amount_in(text)):
            return web.node(amount.term)
        if mention.kind is Kind.TEXT:
            return web.node(Term(text, TermKind.TEXT))
        if mention.kind not in NAMED_KINDS:
            return None
        if (False, name_key(text)) not in web.nodes and (known := self._meant(text, message)):
            return known
        is_sure = mention.kind is not Kind.THING and not text.islower()
        return web.node(Term(text, type=mention.kind.value if is_sure else ""))

    def _meant(self, text: str, message: Message) -> Node | None:
        """ "The inspection" is the building inspection, and "dad" the speaker's father."""
        speaker = self._web.person(message.author_name)
        found = [node for node in self._known if _abridges(text, node)] or [
            edge.value
            for edge in self._web.around[speaker]
            if edge.fact and edge.holder is speaker and roots(edge.name) & roots(text.lower())
        ]
        return found[0] if len(found) == 1 else None


def _whole_names(sentence: Sentence) -> list[Mention]:
    """The mentions, with "Bank" and "England" in "Bank of England" made one again."""
    mentions: list[Mention] = []
    for mention in sentence.reading.mentions:
        start = mentions[-1].start if mentions else mention.start
        joined = sentence.text[start : mention.start + len(mention.text)]
        are_names = bool(mentions) and {mentions[-1].kind, mention.kind} <= NAMED_KINDS
        if are_names and joined == f"{mentions[-1].text} of {mention.text}" and _is_proper(joined):
            mentions[-1] = replace(mentions[-1], text=joined)
        else:
            mentions.append(mention)
    return mentions


def _is_proper(name: str) -> bool:
    return all(word[0].isupper() for word in name.split() if word not in GRAMMAR_WORDS)


def _referent(pronoun: str, recent: list[Node]) -> Node | None:
    if pronoun not in _PERSONAL | _IMPERSONAL:
        return None
    wants_person = pronoun in _PERSONAL
    fitting = (n for n in recent if n.kind is TermKind.ENTITY and n.is_person == wants_person)
    return next(fitting, None)


def _abridges(text: str, node: Node) -> bool:
    short, long = name_words(text), name_words(node.name)
    ends_it = short == long[-len(short) :] and (text.islower() or node.is_person)
    return ends_it or (_is_proper(node.name) and short == long[: len(short)])
