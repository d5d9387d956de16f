"""The parts of the local reasoner's question side that load no model."""

from core.consistency.ontology import Ontology, Policy, Relation
from core.model.errors import SetupError
from core.reasoners.interface import OntologyProposal, RelationUse
from core.reasoners.local.answering import spans
from core.reasoners.local.reviewing import review


def use(name, *examples, policy=Policy.MANY):
    known = Ontology().find(name)
    return RelationUse(known[0] if known else Relation(name=name, policy=policy), examples)


def test_a_relation_that_repeats_another_s_facts_backwards_is_its_inverse():
    owner = use("owner", ("Kelp", "Tova"), ("Reef", "Ilan"))
    minds = use("minds", ("Tova", "Kelp"), ("Ilan", "Reef"))

    assert review((minds, owner)) == [OntologyProposal("minds", "owner", inverse=True)]


def test_forms_of_one_word_are_one_relation():
    supplies = use("supplies", ("Calder", "oak"), ("Calder", "ash"))
    supplier = use("supplier", ("tiles", "Mosaica"))

    assert review((supplier, supplies)) == [OntologyProposal("supplier", "supplies", inverse=True)]


def test_relations_that_merely_look_alike_are_left_apart():
    works_at = use("works at", ("Ana", "Acme"))
    works_with = use("works with", ("Ana", "Acme"))

    assert review((works_at, works_with)) == []


def test_a_single_valued_relation_that_keeps_holding_several_is_many_valued():
    pairs = [(holder, value) for holder in ("Ana", "Bo") for value in ("Czech", "Welsh")]

    assert review((use("speaks", *pairs, policy=Policy.SINGLE),)) == [
        OntologyProposal("speaks", policy="many")
    ]


def test_answers_go_on_without_a_reader_that_cannot_be_fetched(monkeypatch):
    tries = []

    def offline(*_):
        tries.append(1)
        raise SetupError("no network")

    monkeypatch.setattr(spans, "load_bert", offline)
    reader = spans.SpanReader()

    assert [reader.load(), reader.load()] == [False, False]
    assert len(tries) == 1
