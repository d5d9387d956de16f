"""Facts and relations as RDF in Turtle.

A current fact is a plain triple. Every fact is also an `rdf:Statement`, with its state and source.
"""

from urllib.parse import quote

from rdflib import OWL, RDF, RDFS, SKOS, XSD, BNode, Graph, Literal, Namespace, URIRef

from core.consistency.facts import State
from core.consistency.ontology import Relation
from core.model.clock import iso_time
from core.model.records import Term, TermKind
from core.transfer.facts import FactRow

CAIRN = Namespace("urn:cairn:vocabulary:")
_ENTITY = Namespace("urn:cairn:entity:")
_RELATION = Namespace("urn:cairn:relation:")
_TYPE = Namespace("urn:cairn:type:")


def write_turtle(rows: list[FactRow], relations: list[Relation]) -> str:
    graph = Graph(bind_namespaces="core")
    prefixes = {"cairn": CAIRN, "entity": _ENTITY, "relation": _RELATION, "type": _TYPE}
    for prefix, namespace in (prefixes | {"skos": Namespace(str(SKOS))}).items():
        graph.bind(prefix, namespace)
    for relation in relations:
        _add_relation(graph, relation)
    for number, row in enumerate(rows):
        triple = _node(graph, row.subject), _iri(_RELATION, row.relation), _node(graph, row.object)
        graph.add((triple[1], RDFS.label, Literal(row.relation)))
        if row.state is State.CURRENT:
            graph.add(triple)
        fact = BNode(f"fact{number:08}")
        graph.add((fact, RDF.type, RDF.Statement))
        for role, node in zip((RDF.subject, RDF.predicate, RDF.object), triple, strict=True):
            graph.add((fact, role, node))
        times = {"validFrom": row.valid_from, "validUntil": row.valid_until, "saidAt": row.said_at}
        for name, at in times.items():
            if at is not None:
                graph.add((fact, CAIRN[name], Literal(iso_time(at), datatype=XSD.dateTime)))
        texts = {"state": row.state.value, "author": row.author, "channel": row.channel}
        texts |= {"source": row.source, "visibility": "private" if row.private else "public"}
        texts["unit"] = row.object.type if row.object.kind is TermKind.AMOUNT else ""
        for name, text in texts.items():
            if text:
                graph.add((fact, CAIRN[name], Literal(text)))
    return graph.serialize(format="turtle")


def _add_relation(graph: Graph, relation: Relation) -> None:
    node = _iri(_RELATION, relation.name)
    graph.add((node, RDF.type, RDF.Property))
    graph.add((node, RDFS.label, Literal(relation.name)))
    graph.add((node, CAIRN.policy, Literal(relation.policy.value)))
    if relation.acyclic:
        graph.add((node, RDF.type, OWL.AsymmetricProperty))
    if relation.phrase:
        graph.add((node, CAIRN.phrase, Literal(relation.phrase)))
    for role, wordings in ((SKOS.altLabel, relation.synonyms), (CAIRN.inverse, relation.inverses)):
        for wording in wordings:
            graph.add((node, role, Literal(wording)))


def _iri(namespace: Namespace, name: str) -> URIRef:
    return namespace[quote(name.replace(" ", "_"), safe="")]


def _node(graph: Graph, term: Term) -> URIRef | Literal:
    if term.kind is TermKind.ENTITY:
        node = _ENTITY[f"e{term.entity}"]
        graph.add((node, RDFS.label, Literal(term.text)))
        if term.type:
            graph.add((node, RDF.type, _iri(_TYPE, term.type)))
        return node
    if term.kind is TermKind.AMOUNT:
        return Literal(term.text, datatype=XSD.decimal if "." in term.text else XSD.integer)
    if term.kind is TermKind.TEXT:
        return Literal(term.text)
    if len(term.text) == len("12-31"):
        return Literal(f"--{term.text}", datatype=XSD.gMonthDay)
    timed = "T" in term.text
    return Literal(term.text + ":00" * timed, datatype=XSD.dateTime if timed else XSD.date)
