"""The design's rules as checks on a view, shared by the pure and the stored state machines."""

import networkx as nx

from core.consistency.ontology import Policy
from core.model.items import ItemKind
from core.model.records import TermKind


def snapshot(view):
    """All that an audience can learn from a view, free of ids and of when it was learned."""

    def plain(fact):
        value = view.entities.name(fact.key) if fact.value.kind is TermKind.ENTITY else fact.value
        holder = view.entities.name(fact.slot.holder)
        return holder, fact.slot.relation, value, fact.standing, fact.start, fact.end

    facts = [(plain(f), f.message_ids, sorted(map(plain, f.against))) for f in view.all_facts()]
    entities = [
        (e.name, e.type, e.aliases, e.mention_count, [o.name for o in view.entities.named(e.name)])
        for e in view.entities.all()
    ]
    relations = [(relation.name, relation.policy) for relation in view.relations.all()]
    items = [
        (i.id, i.title, i.state, [party.name for party in i.people], i.when, i.message_ids)
        for i in all_items(view)
    ]
    return sorted(map(repr, facts)), sorted(entities), sorted(relations), items


def all_items(view):
    return [item for kind in ItemKind for item in view.items.of_kind(kind)]


def moments(facts):
    return {fact.start for fact in facts if fact.accepted}


def check_single_values(view):
    facts = view.all_facts()
    for slot in {fact.slot for fact in facts}:
        timeline = view.timeline(slot)
        policy = view.relations.get(slot.relation).policy
        if policy in (Policy.SINGLE, Policy.CHANGEABLE) and not timeline.freed:
            for moment in moments(timeline.facts):
                assert len(timeline.at(moment)) <= 1, f"rule 4: two values in {slot.relation}"


def check_no_cycles(view):
    for relation in view.relations.all():
        links = view.facts_of(relation.name) if relation.acyclic else []
        for moment in moments(links):
            graph = nx.DiGraph((f.slot.holder, f.key) for f in links if f.holds(moment))
            assert nx.is_directed_acyclic_graph(graph), f"rule 4: a cycle of {relation.name}"


def check_sources(view, live_message_ids):
    for fact in view.all_facts():
        assert fact.sources, "rule 5: a fact with no source"
        assert set(fact.message_ids) <= set(live_message_ids), "rule 5: a source that is gone"
    for item in all_items(view):
        assert set(item.message_ids) <= set(live_message_ids), "rule 5: an item's source is gone"
