"""The evidence as a small graph: an edge for each fact, and looser ones for what messages say."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from core.consistency.ontology import Policy, Relation
from core.reasoners.interface import AnswerRequest, KnownFact
from core.reasoners.local.answering.meaning import (
    GRAMMAR_WORDS,
    Cue,
    cues_of,
    relations_meant,
    roots,
)
from core.records import Term, TermKind
from core.text import name_key

PERSON = "person"
# How surely a word of the message behind a fact is about that fact.
_SOURCE_WORD = 0.8
_LONGEST_SOURCE_WORDS = 40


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
    # A fact, its relation and its position in the request; none of them for a loose edge.
    fact: KnownFact | None = None
    relation: Relation | None = None
    position: int = 0
    # For a loose edge, whose position is its message's: how doubtful it is, and its sentence.
    doubt: float = 0.0
    sentence: str = ""

    def other(self, node: Node) -> Node:
        return self.value if node is self.holder else self.holder

    @property
    def name(self) -> str:
        return self.relation.name if self.relation else ""

    @property
    def is_opinion(self) -> bool:
        return self.relation is not None and self.relation.policy is Policy.OPINION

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
        said = " ".join(texts.get(id_, "") for id_ in fact.message_ids[:2])
        cues = (*cues_of(relation), *_source_cues(said, fact, request))
        author = web.person(fact.author_name)
        web.add(Edge(holder, value, cues, author, fact.said_at, fact, relation, position))
    return web


def _source_cues(said: str, fact: KnownFact, request: AnswerRequest) -> list[Cue]:
    """The speaker's own words for a fact, less those that belong to the message's other facts."""
    words = re.findall(r"[^\W\d_]{2,}", said.lower())
    if len(words) > _LONGEST_SOURCE_WORDS:
        return []
    siblings = [f for f in request.facts if not set(f.message_ids).isdisjoint(fact.message_ids)]
    others = {f.relation for f in siblings} - {fact.relation}
    taken = " ".join([*others, *(f"{f.holder} {f.value.text}" for f in siblings)])
    taken_roots = frozenset().union(*map(roots, name_key(taken).split()))
    return [
        Cue(word, roots(word), _SOURCE_WORD, attracts=False)
        for word in dict.fromkeys(words)
        if word not in GRAMMAR_WORDS
        and not roots(word) & taken_roots
        and not relations_meant(roots(word)) & others
    ]
