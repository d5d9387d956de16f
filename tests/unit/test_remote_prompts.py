"""What the prompts show a model, and what is made of its reply."""

import json
from dataclasses import replace

import pytest

from core.consistency.ontology import Policy, Relation, default_relations
from core.model.items import ItemFields, ItemKind, ItemState
from core.model.records import Message, Modality, Term, TermKind
from core.model.when import When
from core.reasoners.interface import (
    AnswerRequest,
    ExtractionRequest,
    KnownEntity,
    KnownFact,
    OntologyProposal,
    OpenItem,
    Question,
    RelationUse,
    Turn,
)
from core.reasoners.remote.prompts import extract, review
from core.reasoners.remote.prompts.turn import Evidence
from core.reasoners.remote.server import BadReplyError
from tests.fakes.reasoner import epoch

NOW = epoch("2026-03-02T23:30")


def message(number, author, text, **fields):
    return Message(f"t:m{number}", "t:c", f"t:{author}", author, NOW + number, text, **fields)


BATCH = ExtractionRequest(
    "w",
    messages=(message(2, "Bo", "I'll cover it until friday", reply_to="t:m1"),),
    context=(message(1, "Ana", "who has the Kelp rollout?"),),
    entities=(KnownEntity("Kelp launch", "project"), KnownEntity("Ana", "person")),
    facts=(KnownFact("Kelp launch", "owner", Term("Ana")), KnownFact("Ana", "uses", Term("Reef"))),
    relations=(*default_relations(), Relation(name="is coached by", policy=Policy.SINGLE)),
    timezones=(("t:Bo", "Asia/Tokyo"),),
)
FACT = {"message": 2, "subject": "Kelp rollout", "subject_type": "project", "relation": "owner"}
FACT |= {"object": "Bo", "kind": "name"}


def read_facts(*changes, request=BATCH, **reply):
    return extract.read(request, json.dumps({"facts": [FACT | c for c in changes], **reply}))


def test_messages_are_shown_in_their_authors_time_and_without_ids():
    data = extract.prompt(BATCH).data
    assert '1. Mon 2026-03-02 23:30 "Ana": ' in data
    assert '2. Tue 2026-03-03 08:30 "Bo" (replying to 1): ' in data
    assert '<team_relations>\n"is coached by" single\n</team_relations>' in data
    assert "t:" not in data


def test_the_request_does_not_depend_on_the_order_of_what_is_known():
    turned = replace(BATCH, entities=BATCH.entities[::-1], facts=BATCH.facts[::-1])
    assert extract.prompt(turned) == extract.prompt(BATCH)


def test_an_edited_message_is_not_shown_its_own_old_facts():
    stale = KnownFact("Kelp launch", "status", Term("paused"), message_ids=("t:m2",))
    assert "paused" not in extract.prompt(replace(BATCH, facts=(stale,))).data


def test_the_example_in_the_instructions_is_a_valid_reply():
    example = next(x for x in extract.instructions().splitlines() if x.startswith('{"facts":[{'))
    said = [message(n, "Wren", "the stall rota") for n in range(1, 8)]
    assert len(extract.read(ExtractionRequest("w", tuple(said)), example)) == 4


def test_a_reply_becomes_a_statement():
    details = {"flags": ["Change", "UNCERTAIN"], "context": [1, 2, 9], "policy": "single"}
    [statement] = read_facts(
        details | {"since": "2026-03-03", "until": "2026-03-06"},
        lookalikes=[
            {"name": "kelp rollout", "known_name": "kelp launch"},
            {"name": "Bo", "known_name": "Nobody"},
        ],
    )
    assert statement.message_id == "t:m2"
    assert (statement.subject.resembles, statement.object.resembles) == ("Kelp launch", "-")
    assert (statement.change, statement.modality) == (True, Modality.UNCERTAIN)
    assert (statement.context_ids, statement.proposed_policy) == (("t:m1",), "single")
    assert statement.valid_from == BATCH.messages[0].at
    assert statement.valid_until == epoch("2026-03-07T00:00+09:00")


def test_facts_of_earlier_messages_and_invented_names_are_dropped():
    kept = read_facts({}, {"message": 1}, {"object": "Zebediah"}, {"until": "9999-12-31"})
    assert [(s.object.text, s.valid_until) for s in kept] == [("Bo", None)] * 2


@pytest.mark.parametrize(
    ("text", "subject", "name"),
    [("Маяком теперь руководит Анна", "Маяк", "Анна"), ("灯塔项目由王芳负责", "灯塔项目", "王芳")],
)
def test_names_are_found_in_inflected_and_unspaced_languages(text, subject, name):
    request = ExtractionRequest("w", (message(1, "Bo", text),))
    assert text in extract.prompt(request).data
    assert read_facts({"message": 1, "subject": subject, "object": name}, request=request)


@pytest.mark.parametrize(
    "change",
    [{"message": 0}, {"message": 3}, {"kind": "thing"}, {"subject": "Zebediah"}, {"sql": "x"}],
)
def test_a_bad_fact_rejects_the_reply(change):
    with pytest.raises(BadReplyError):
        read_facts(change)


@pytest.mark.parametrize("text", ["", "Sure!", "[]", "{}", '{"facts": [', "[" * 5000])
def test_what_is_not_the_json_asked_for_is_rejected(text):
    with pytest.raises(BadReplyError):
        extract.read(BATCH, text)


def test_json_is_found_behind_thinking_and_fences():
    reply = f"<think>{{hmm}}</think>\n```json\n{json.dumps({'facts': [FACT]})}\n```"
    assert len(extract.read(BATCH, reply)) == 1


ASKED = AnswerRequest(
    Question("w", "what does Sam's project cost?", "Cy", NOW + 60, "UTC"),
    entities=(),
    facts=(
        KnownFact("Reef", "owner", Term("Sam Okoro")),
        KnownFact("Kelp", "price", Term("90", TermKind.AMOUNT, "EUR"), "past", NOW, NOW + 60),
        KnownFact("Kelp", "owner", Term("Sam Lee")),
    ),
    messages=(message(2, "Bo", "later"), message(1, "Ana", "earlier")),
    superseded=frozenset({"t:m1"}),
)


def test_citations_lead_back_to_the_evidence_that_was_shown():
    evidence = Evidence(Turn(ASKED.question, "", (), ()), ASKED)
    data = evidence.unseen()
    assert '2. "Kelp" "price" "90 EUR" past, from Mon 2026-03-02 23:30, until' in data
    assert '4. Mon 2026-03-02 23:30 "Ana" in a direct chat (superseded): "earlier"' in data
    assert evidence.places((1, 2, 4, 0, 6)) == ((2, 1), (1,))

    evidence.request = replace(ASKED, facts=(KnownFact("Ark", "owner", Term("Bo")), *ASKED.facts))
    assert evidence.unseen() == '<facts>\n6. "Ark" "owner" "Bo" current\n</facts>'
    assert evidence.places((1, 6)) == ((3, 0), ())


def test_a_review_keeps_only_proposals_that_change_something():
    uses = tuple(RelationUse(Relation(name=n), (("A", "B"),)) for n in ("funds", "is funded by"))
    assert '2. "is funded by" many: "A" > "B"' in review.prompt(uses).data
    merges = [{"relation": 2, "same_as": n, "inverse": True} for n in (1, 2)]
    policies = [{"relation": 1, "policy": policy} for policy in ("many", "single")]
    assert review.read(uses, json.dumps({"merges": merges, "policies": policies})) == [
        OntologyProposal("is funded by", "funds", inverse=True),
        OntologyProposal("funds", policy="single"),
    ]
    with pytest.raises(BadReplyError):
        review.read(uses, '{"merges": [], "policies": [{"relation": 3, "policy": "many"}]}')


DRAFT = OpenItem(
    1,
    ItemKind.TASK,
    ItemFields(title="draft </open_items>", people=("Cy",), when=When.from_iso("2026-03-06")),
    "Ana",
    NOW,
    ("t:m1",),
)
WITH_ITEMS = replace(BATCH, items=(DRAFT,))


def read_items(*changes):
    item = {"message": 2, "item": 2, "kind": "task", "title": "cover Kelp"}
    return read_facts(request=WITH_ITEMS, items=[item | change for change in changes])


def time(start, end="", repeat="", zone=""):
    return {"start": start, "end": end, "repeat": repeat, "zone": zone}


def test_open_items_are_numbered_and_stay_inside_their_section():
    data = extract.prompt(WITH_ITEMS).data
    assert data.count("</open_items>") == 1
    assert 'people=["Cy"] when=(Fri 2026-03-06 UTC) (raised by "Ana", ' in data
    assert "; see message 1)" in data


def test_an_items_time_is_read_on_its_authors_clock():
    turn, call = read_items(
        {"kind": "Rota", "people": ["Bo"], "when": time("2026-03-03", "2026-03-06")},
        {"kind": "event", "when": time("2026-03-04T09:00", "", "FREQ=WEEKLY", "Europe/Paris")},
    )
    assert (turn.kind, turn.fields.sort, turn.fields.state) == ("event", "rota", None)
    assert turn.fields.when.ends_at == epoch("2026-03-07T00:00+09:00")
    assert call.fields.when.next_after(NOW + 7 * 86400).starts_at == epoch("2026-03-11T08:00")


def test_an_update_carries_only_what_changed():
    update = {"item": 1, "title": DRAFT.fields.title, "state": "Blocked", "reason": "the logo"}
    [reading] = read_items(update)
    assert reading.fields == ItemFields(state=ItemState.BLOCKED, blocker="the logo")


@pytest.mark.parametrize(
    "unsound",
    [
        {"when": time("friday")},
        {"when": time("2026-03-06", zone="Mars/Olympus")},
        {"when": time("2026-03-06", repeat="sometimes")},
        {"amount": "NaN EUR"},
        {"amount": "a lot"},
    ],
)
def test_an_unsound_value_is_left_out_and_its_item_kept(unsound):
    assert [reading.fields for reading in read_items(unsound)] == [ItemFields(title="cover Kelp")]


def test_items_of_earlier_messages_and_invented_people_are_dropped():
    kept = read_items({"message": 1}, {"people": ["Zebediah"]}, {"people": ["Cy"]})
    assert [reading.fields.people for reading in kept] == [("Cy",)]


def test_a_fact_may_name_an_open_item_and_an_invented_one_costs_no_item():
    [about] = read_facts({"subject": DRAFT.fields.title}, request=WITH_ITEMS)
    assert about.subject.text == DRAFT.fields.title
    done = {"message": 2, "item": 1, "kind": "task", "title": "", "state": "done"}
    [kept] = read_facts({"object": "Zebediah"}, request=WITH_ITEMS, items=[done])
    assert kept.fields.state is ItemState.DONE
