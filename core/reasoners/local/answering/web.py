"""The evidence as a small graph: an edge for each fact."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from core.consistency.ontology import Policy, Relation
from core.model.records import Term, TermKind
from core.model.text import name_key, name_words
from core.reasoners.interface import AnswerRequest, KnownFact
from core.reasoners.local.answering.meaning import (
    GRAMMAR_WORDS,
    Cue,
    cues_of,
    relations_meant,
    roots,
    roots_of,
)
from core.reasoners.local.extraction.sentences import split_sentences

PERSON = "person"
# How surely a word of the message behind a fact is about that fact.
_SOURCE_WORD, _TRAILING_WORD = 0.82, 0.4
# Words that a name may gain or lose and still be the same thing's.
SORTS = frozenset(name_words("service site department project engine system tool job app api"))
_LIST_GOES_ON = re.compile(r"(?: \([^()]{0,30}\))?(?:,| and| &) ")
_LONGEST_SOURCE_WORDS = 25


@dataclass(eq=False, slots=True)
class Node:
    term: Term
    aliases: tuple[str, ...] = ()
    is_person: bool = False
    # It does what people do, such as owning things: a person, a team or a firm.
    is_agent: bool = False

    @property
    def name(self) -> str:
        return self.term.text

    @property
    def kind(self) -> TermKind:
        return self.term.kind


@dataclass(eq=False, slots=True)
class Edge:
    holder: Node
    value: Node
    cues: tuple[Cue, ...]
    author: Node
    said_at: float
    # A fact, its relation and its position in the request; none of them for a bridge.
    fact: KnownFact | None = None
    relation: Relation | None = None
    position: int = 0
    # The words were "this is that", whatever relation was made of them.
    equates: bool = False

    @property
    def is_bridge(self) -> bool:
        """Its two ends are near enough in name to be one thing. It rests on no message."""
        return self.fact is None

    def other(self, node: Node) -> Node:
        return self.value if node is self.holder else self.holder

    @property
    def name(self) -> str:
        return self.relation.name if self.relation else ""

    @property
    def is_opinion(self) -> bool:
        return self.relation is not None and self.relation.policy is Policy.OPINION

    @property
    def is_transitive(self) -> bool:
        return self.relation is not None and self.relation.acyclic

    @property
    def takes_many(self) -> bool:
        return self.relation is not None and self.relation.policy in (Policy.MANY, Policy.OPINION)


@dataclass(slots=True)
class Web:
    request: AnswerRequest
    nodes: dict[tuple[bool, str], Node] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)
    around: dict[Node, list[Edge]] = field(default_factory=lambda: defaultdict(list))

    def node(self, term: Term) -> Node:
        is_literal = term.kind in (TermKind.DATE, TermKind.AMOUNT)
        key = is_literal, term.text if is_literal else name_key(term.text)
        node = self.nodes.setdefault(key, Node(term))
        if term.kind is TermKind.ENTITY and node.kind is TermKind.TEXT:
            node.term = term
        node.is_person |= term.type == PERSON
        node.is_agent |= term.type in (PERSON, "organisation")
        return node

    def person(self, name: str) -> Node:
        """A speaker, who may be known by their first name alone."""
        known = [self.nodes.get((False, name_key(n))) for n in (name, *name.split()[:1])]
        node = next(filter(None, known), None) or self.node(Term(name))
        node.is_person = node.is_agent = True
        return node

    def add(self, edge: Edge) -> None:
        if edge.holder is not edge.value:
            self.edges.append(edge)
            self.around[edge.holder].append(edge)
            self.around[edge.value].append(edge)


def web_of_facts(request: AnswerRequest) -> Web:
    web = Web(request)
    for entity in request.entities:
        web.node(Term(entity.name, type=entity.type)).aliases = entity.aliases
    ends = [
        (web.node(Term(f.holder, type=f.holder_type)), web.node(f.value)) for f in request.facts
    ]
    relations = {relation.name: relation for relation in request.relations}
    texts = {message.id: message.text for message in request.messages}
    for message in request.messages:
        web.person(message.author_name)
    for position, (fact, (holder, value)) in enumerate(zip(request.facts, ends, strict=True)):
        relation = relations.get(fact.relation) or Relation(name=fact.relation)
        value.is_agent |= relation.family == "responsibility" or relation.value_type == PERSON
        holder.is_agent |= relation.holder_type == PERSON
        said = _sentence_stating(fact, next(filter(None, map(texts.get, fact.message_ids)), ""))
        # Until the evidence is whole, a message's other words may belong to facts not yet seen.
        cues = (*cues_of(relation), *_source_cues(said * request.final, fact, request))
        author = web.person(fact.author_name)
        edge = Edge(holder, value, cues, author, fact.said_at, fact, relation, position)
        _, _, rest = said.partition(fact.holder.lower())
        between, _, after = rest.partition(fact.value.text.lower())
        edge.equates = equates(between) and not _LIST_GOES_ON.match(after)
        web.add(edge)
    _add_bridges(web)
    return web


def _sentence_stating(fact: KnownFact, text: str) -> str:
    ends = fact.holder.lower(), fact.value.text.lower()
    sentences = split_sentences(text.lower()) or [""]
    return max(sentences, key=lambda said: (ends[0] in said) + 2 * (ends[1] in said))


def equates(words_between: str) -> bool:
    return bool(re.fullmatch(r"\s*(?:is|are|['’]s|=|:)(?: now| called| named)?\s*", words_between))


def _add_bridges(web: Web) -> None:
    """ "Ghent" and "the Ghent site" are probably one thing, though nobody has said so."""
    alike: dict[str, list[Node]] = defaultdict(list)
    for node in web.nodes.values():
        if node.kind is TermKind.ENTITY and not node.is_person:
            core = "".join(word for word in name_words(node.name) if word not in SORTS)
            alike[min(roots(core), key=len) if core else node.name].append(node)
    for one, other in (group for group in alike.values() if len(group) == 2):
        web.add(Edge(one, other, (), one, 0.0))


def _source_cues(said: str, fact: KnownFact, request: AnswerRequest) -> list[Cue]:
    """The speaker's own words for a fact, less those that belong to the message's other facts."""
    words = list(re.finditer(r"[^\W\d_]{2,}", said))
    if not 0 < len(words) <= _LONGEST_SOURCE_WORDS:
        return []
    siblings = [f for f in request.facts if not set(f.message_ids).isdisjoint(fact.message_ids)]
    others = {f.relation for f in siblings} - {fact.relation}
    taken = roots_of(
        name_key(" ".join([*others, *(f"{f.holder} {f.value.text}" for f in siblings)]))
    )
    places = [said.find(end.lower()) for end in (fact.holder, fact.value.text)]
    end = max(places) if places[1] >= 0 else len(said)
    return [
        Cue(word[0], roots(word[0]), _SOURCE_WORD, attracts=True)
        if word.start() < end
        else Cue(word[0], roots(word[0]), _TRAILING_WORD, attracts=False)
        for word in words
        if word[0] not in GRAMMAR_WORDS
        and not roots(word[0]) & taken
        and not relations_meant(roots(word[0])) & others
    ]
