"""Views over many claims, and over one person's several accounts."""

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.consistency import constraints
from core.consistency.confidence import confidence
from core.consistency.index import RecordIndex
from core.consistency.ontology import Ontology
from core.consistency.view import View
from core.model.records import Claim, Person, Term, TermKind, entity_id
from core.tools.projects import Projects

ANA = {
    "slack:ana": Person("slack:ana", "Ana", linked=("telegram:ana",)),
    "telegram:ana": Person("telegram:ana", "Ana", linked=("slack:ana",)),
}


def name(text):
    return Term(text, entity=entity_id("test", text))


def view_of(statements, people=None):
    index = RecordIndex()
    for n, (author, subject, relation, value) in enumerate(statements):
        where = {"position": 0, "channel": "general", "at": float(n), "learned_at": 0.0}
        said = Claim(
            f"m{n}", name(subject), relation, value, **where, author=author, author_name=""
        )
        index.set_claims(said.message_id, [said])
    return View("test", index, frozenset({"general"}), Ontology(), people=people)


@given(st.lists(st.tuples(st.integers(0, 8), st.integers(0, 8))), st.permutations(range(9)))
def test_cycle_groups_are_the_same_in_whatever_order_they_are_asked_for(edges, order):
    graph = nx.DiGraph(edges)
    graph.add_nodes_from(order)
    groups = {}
    for node in order:
        if node not in groups:
            for group in constraints.cycle_groups(
                node, graph.successors, graph.predecessors, groups
            ):
                groups |= dict.fromkeys(group, frozenset(group))
    assert set(groups.values()) == set(map(frozenset, nx.strongly_connected_components(graph)))


def test_a_long_chain_of_dependencies_is_not_walked_anew_for_each_link(monkeypatch):
    size, due = 300, Term("2026-03-02", TermKind.DATE)
    links = [("ana", f"t{n}", "depends on", name(f"t{n + 1}")) for n in range(size)]
    view = view_of([*links, *(("ana", f"t{n}", "deadline", due) for n in range(size))])
    steps, naming, current = [], View._entries_naming, View.current
    monkeypatch.setattr(View, "_entries_naming", lambda *a: steps.append(a) or naming(*a))
    monkeypatch.setattr(View, "current", lambda *a: steps.append(a) or current(*a))
    projects = Projects(view, 1000.0, "UTC")
    assert len(projects.waiting()) == size
    assert projects.slips(dated.thing for dated in projects.dates()) == []
    assert len(steps) < 30 * size


@pytest.mark.parametrize(("people", "views"), [(ANA, ["ready"]), ({}, ["ready", "rough"])])
def test_an_opinion_replaces_the_same_persons_from_a_linked_account(people, views):
    said = {"slack:ana": "rough", "telegram:ana": "ready"}
    view = view_of(
        [(who, "Kelp", "assessment", Term(text, TermKind.TEXT)) for who, text in said.items()],
        people,
    )
    facts = view.current(name("Kelp").entity, "assessment", 10.0)
    assert sorted(fact.value.text for fact in facts) == views


def test_linked_accounts_do_not_corroborate_each_other():
    view = view_of([(who, "Kelp", "status", Term("slow", TermKind.TEXT)) for who in ANA], ANA)
    [fact] = view.all_facts()
    assert confidence(view, fact, 1.0).support == pytest.approx(0.81)
