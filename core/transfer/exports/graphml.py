"""Facts as GraphML: a node for each entity and each literal, and an edge for each fact."""

import io
import re

import networkx as nx

from core.model.clock import iso_time
from core.model.records import Term, TermKind
from core.transfer.facts import FactRow

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_graphml(rows: list[FactRow]) -> str:
    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    for number, row in enumerate(rows):
        attributes = _clean(
            label=row.relation,
            state=row.state.value,
            valid_from=iso_time(row.valid_from),
            valid_until=iso_time(row.valid_until),
            author=row.author,
            said_at=iso_time(row.said_at),
            channel=row.channel,
            visibility="private" if row.private else "public",
            # Gephi and NetworkX keep "source" for an edge's start.
            message=row.source,
        )
        ends = [_add_node(graph, term, f"value{number}") for term in (row.subject, row.object)]
        graph.add_edge(ends[0], ends[1], f"fact{number}", **attributes)
    output = io.BytesIO()
    nx.write_graphml_xml(graph, output, named_key_ids=False)
    return output.getvalue().decode()


def _add_node(graph: "nx.MultiDiGraph[str]", term: Term, literal_id: str) -> str:
    node = term.entity if term.kind is TermKind.ENTITY else literal_id
    graph.add_node(node, **_clean(label=term.text, kind=term.kind.value, type=term.type))
    return node


def _clean(**attributes: str) -> dict[str, str]:
    return {name: _NOT_IN_XML.sub("", text) for name, text in attributes.items() if text}
