"""Read facts and relations from RDF in Turtle: Cairn's own export, or a team's ontology."""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from rdflib import OWL, RDF, RDFS, SKOS, XSD, BNode, Graph, Literal, URIRef
from rdflib.plugins.parsers.notation3 import BadSyntax
from rdflib.term import Node

from core.consistency.facts import State
from core.consistency.ontology import Ontology, Policy, Relation
from core.model.errors import InputError
from core.model.records import Term, TermKind
from core.model.text import storable
from core.transfer import limits
from core.transfer.exports.turtle import CAIRN
from core.transfer.facts import FactRow
from core.transfer.loading.knowledge import Knowledge, amended, expected_kind
from core.transfer.options import Options
from core.transfer.reading.files import InputFile
from core.transfer.reading.values import read_time, read_value

_SCHEMA = tuple(map(str, (RDF, RDFS, OWL, SKOS, CAIRN)))
_ACYCLIC = (OWL.AsymmetricProperty, OWL.TransitiveProperty)
_PROPERTIES = (RDF.Property, OWL.ObjectProperty, OWL.DatatypeProperty, OWL.FunctionalProperty)
_KINDS: dict[Node | None, TermKind] = {
    **dict.fromkeys((XSD.date, XSD.dateTime, XSD.gMonthDay), TermKind.DATE),
    **dict.fromkeys((XSD.decimal, XSD.integer, XSD.int, XSD.double, XSD.float), TermKind.AMOUNT),
    XSD.string: TermKind.TEXT,
}

# rdflib logs a traceback, with the value, for each literal or IRI that it finds odd.
logging.getLogger("rdflib.term").setLevel(logging.ERROR)


class _BoundedGraph(Graph):
    """Prefixes let a small file stand for a huge graph. This also keeps the order of the file."""

    def __init__(self) -> None:
        super().__init__(store="SimpleMemory", bind_namespaces="none")
        self.in_order: list[tuple[Node, Node, Node]] = []

    def add(self, triple: tuple[Node, Node, Node]) -> "_BoundedGraph":
        if len(self.in_order) >= limits.TRIPLES:
            raise InputError(f"it has over {limits.TRIPLES:,} triples. Split it up")
        if any(isinstance(node, URIRef) and len(node) > limits.IRI_CHARACTERS for node in triple):
            raise InputError(f"an IRI is over {limits.IRI_CHARACTERS:,} characters long")
        self.in_order.append(triple)
        return super().add(triple)


def read_turtle(file: InputFile, ontology: Ontology, options: Options) -> Knowledge:
    text = file.read_text()
    try:
        graph = _parse(text)
        relations = list(_relations(graph, ontology))
        widened = Ontology([*ontology.relations.values(), *relations])
        return Knowledge(relations, list(_facts(graph, widened, options.zone)))
    except InputError as error:
        raise file.fault(f"has a fault: {error}") from None


def _parse(text: str) -> _BoundedGraph:
    graph = _BoundedGraph()
    try:
        # Parsing Turtle fetches nothing: `owl:imports` is a triple like any other.
        graph.parse(data=text, format="turtle", publicID="file:///")
    except InputError:
        raise
    except BadSyntax as error:
        raise InputError(f"line {error.lines + 1} is not valid Turtle: {error._why}") from None
    except RecursionError:
        raise InputError("its brackets are nested too deeply") from None
    except Exception:
        # The parser meets other faults with assertions and index errors.
        raise InputError("it is not valid Turtle, or was cut short") from None
    return graph


def _relations(graph: _BoundedGraph, ontology: Ontology) -> Iterator[Relation]:
    declared = dict.fromkeys(
        subject
        for subject, predicate, value in graph.in_order
        if predicate in (CAIRN.policy, OWL.inverseOf)
        or (predicate == RDF.type and value in (*_PROPERTIES, *_ACYCLIC))
    )
    # Of two inverses, the one that can hold a single value names the relation.
    ranked = sorted(declared, key=lambda node: _policy(graph, node) in (None, Policy.MANY))
    absorbed: set[Node] = set()
    for node in ranked:
        if node in absorbed or not isinstance(node, URIRef):
            continue
        inverses = _either_way(graph, node, OWL.inverseOf)
        synonyms = _either_way(graph, node, OWL.equivalentProperty)
        absorbed.update(inverses, synonyms)
        inverses += graph.objects(node, CAIRN.inverse)
        synonyms += graph.objects(node, SKOS.altLabel)
        fields: dict[str, Any] = {
            "policy": _policy(graph, node),
            "synonyms": tuple(sorted(_wording(graph, other) for other in synonyms)),
            "inverses": tuple(sorted(_wording(graph, other) for other in inverses)),
            "phrase": _literal(graph, node, CAIRN.phrase),
            "acyclic": any((node, RDF.type, kind) in graph for kind in _ACYCLIC),
            "value": _KINDS.get(graph.value(node, RDFS.range)),
        }
        if (node, RDF.type, OWL.ObjectProperty) in graph:
            fields["value"] = TermKind.ENTITY
        fields = {name: value for name, value in fields.items() if value}
        wording = _wording(graph, node)
        # Merely declaring "manages" must not cut it loose from the built-in "manager".
        if fields.keys() - {"value"} or ontology.find(wording) is None:
            yield amended(ontology, wording, fields)


def _either_way(graph: Graph, node: Node, predicate: URIRef) -> list[Node]:
    others = {*graph.objects(node, predicate), *graph.subjects(predicate, node)}
    return list(others - {node})


def _policy(graph: Graph, node: Node) -> str | None:
    functional = (node, RDF.type, OWL.FunctionalProperty) in graph
    return _literal(graph, node, CAIRN.policy) or (Policy.SINGLE.value if functional else None)


def _facts(graph: _BoundedGraph, ontology: Ontology, zone: str) -> Iterator[FactRow]:
    described = set()
    for fact in (s for s, p, o in graph.in_order if (p, o) == (RDF.type, RDF.Statement)):
        subject, predicate, value = (
            graph.value(fact, RDF[n]) for n in ("subject", "predicate", "object")
        )
        state = _literal(graph, fact, CAIRN.state)
        if subject is None or predicate is None or value is None or not state:
            continue
        if state not in tuple(State):
            raise InputError(f"a state is {state!r}, and must be one of {', '.join(State)}")
        described.add((subject, predicate, value))
        row = _row(graph, ontology, subject, predicate, value)
        yield replace(
            row,
            object=replace(row.object, type=_literal(graph, fact, CAIRN.unit) or row.object.type),
            state=State(state),
            valid_from=read_time(_literal(graph, fact, CAIRN.validFrom), zone),
            valid_until=read_time(_literal(graph, fact, CAIRN.validUntil), zone),
            author=_literal(graph, fact, CAIRN.author),
            said_at=read_time(_literal(graph, fact, CAIRN.saidAt), zone),
            source=_literal(graph, fact, CAIRN.source),
            private=_literal(graph, fact, CAIRN.visibility) == "private",
        )
    for triple in graph.in_order:
        subject, predicate, _ = triple
        kinds = graph.objects(subject, RDF.type)
        if triple not in described and not any(map(_is_schema, (predicate, *kinds))):
            yield _row(graph, ontology, *triple)


def _is_schema(node: Node) -> bool:
    return str(node).startswith(_SCHEMA) and node not in (OWL.NamedIndividual, OWL.Thing)


def _row(graph: Graph, ontology: Ontology, subject: Node, predicate: Node, value: Node) -> FactRow:
    wording = _wording(graph, predicate)
    if not isinstance(value, Literal):
        return FactRow(_entity(graph, subject), wording, _entity(graph, value))
    kind = _KINDS.get(value.datatype) or expected_kind(ontology, wording) or TermKind.TEXT
    return FactRow(_entity(graph, subject), wording, read_value(storable(str(value)), kind))


def _entity(graph: Graph, node: Node) -> Term:
    kinds = sorted(
        _wording(graph, k) for k in graph.objects(node, RDF.type) if not str(k).startswith(_SCHEMA)
    )
    return Term(_name(graph, node), TermKind.ENTITY, kinds[0] if kinds else "")


def _wording(graph: Graph, node: Node) -> str:
    return _name(graph, node).casefold()


def _name(graph: Graph, node: Node) -> str:
    """A label, in English if there is a choice, or else the last part of the IRI, in words."""
    if isinstance(node, Literal):
        return storable(str(node))
    if label := _literal(graph, node, RDFS.label) or _literal(graph, node, SKOS.prefLabel):
        return label
    if isinstance(node, BNode):
        return ""
    local = unquote(re.split("[#/:]", str(node).rstrip("/#"))[-1])
    return storable(re.sub(r"(?<=.[a-z])(?=[A-Z])|_", " ", local))


def _literal(graph: Graph, node: Node, predicate: URIRef) -> str:
    found = [value for value in graph.objects(node, predicate) if isinstance(value, Literal)]
    found.sort(key=lambda value: ((value.language or "en")[:2] != "en", str(value)))
    return storable(str(found[0])) if found else ""
