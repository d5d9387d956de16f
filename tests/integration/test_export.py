import csv
import io
import json
import time
from pathlib import Path

import networkx as nx
import pytest
import rdflib

from bots.console.one_question import ask_once
from core import upkeep
from core.consistency.facts import State
from core.model.clock import DAY_S
from core.model.errors import InputError
from core.model.records import FORMAT_VERSION, AuditEntry, DecisionKind
from core.privacy import erasure
from core.search.retrieval import search_messages
from core.store.messages import Lane
from core.transfer.exporting import Format, export
from core.transfer.facts import fact_rows
from tests.exports import imported, stored_messages, write
from tests.team import Team

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "export-format-1.json"


@pytest.fixture
async def history(team):
    """A decided conflict, an open one, history, a private fact, a deletion and a question."""
    await team.channel("#leads", ["Ana"])
    await team.say("Ana", "Dario:person | manages | Kelp ;; Kelp | status | delayed")
    (card,) = await team.say("Bo", "Marta | manages | Kelp")
    await team.press("Bo", card, "replace")
    await team.say("Bo", "Kelp | status | done ;; Kelp | deadline | 2026-04-01")
    await team.say("Ana", "Kelp | budget | 150000", "#leads")
    await team.say("Ana", "Reef | owner | Dario")
    await team.say("Bo", "Reef | owner | Marta")
    await team.say("Bo", "Tide | status | active")
    await team.delete(team.last)
    await team.ask("Ana", "Kelp | manager?")
    return team


async def exported(workspace, format_=Format.JSON, **options):
    return "".join([piece async for piece in export(workspace, format_, **options)])


async def exported_whole(workspace, format_):
    audience = None if format_ is Format.JSON else workspace.directory.everything()
    return await exported(workspace, format_, audience=audience)


def rows_of(workspace):
    directory = workspace.directory
    return fact_rows(workspace.view(directory.everything()), directory, time.time())


async def answer(workspace, question, person=None):
    (reply,) = await ask_once(workspace, question, workspace.directory.people.get(person))
    return reply


async def test_json_restores_every_record_under_another_name_without_a_reasoner(
    history, services, reasoner, tmp_path
):
    original, copy = history.workspace, await services.workspace("another name")
    text = await exported(original)
    reasoner.requests.clear()

    counts = await imported(copy, write(tmp_path / "export.json", text))
    await upkeep.settle(copy, tuple(Lane))

    assert counts == {"imported": 7} and not reasoner.requests
    assert json.loads(text)["version"] == FORMAT_VERSION
    assert rows_of(copy) == rows_of(original)
    assert await stored_messages(copy) == await stored_messages(original)
    assert copy.directory == original.directory
    assert await copy.messages.tombstones() == await original.messages.tombstones()
    assert await copy.outbox.counts() == {}
    for question in ("Kelp | manager?", "Kelp | budget?", "Reef | owner?"):
        for person in ("test:Ana", "test:Bo"):
            assert await answer(copy, question, person) == await answer(original, question, person)
    hits = await search_messages(copy, copy.directory.public(), "Reef owner", now=time.time())
    assert "Reef" in hits[0].message.text
    assert "exported" in {entry.action for entry in await copy.documents.find(AuditEntry)}
    assert await imported(copy, tmp_path / "export.json") == {"already_stored": 7}


async def test_a_restored_workspace_goes_on_learning_about_the_same_entities(
    history, services, tmp_path
):
    copy = await services.workspace("copy")
    await imported(copy, write(tmp_path / "export.json", await exported(history.workspace)))
    team = Team(copy)
    team.now = history.now

    await team.say("Bo", "Kelp | deadline | 2026-05-01", id="test:new")
    (question,) = copy.ledger.index.decisions("open", DecisionKind.CARDINALITY)
    await team.press("Bo", question.id, "replace")

    assert team.values("Kelp", "deadline") == ["2026-05-01"]
    assert team.values("Reef", "owner") == ["Marta"]


async def test_an_export_in_format_1_still_imports(workspace):
    assert await imported(workspace, FORMAT_1) == {"imported": 7}

    assert (await answer(workspace, "Kelp | manager?", "test:Bo")).data["values"] == ["Marta"]
    assert (await answer(workspace, "Kelp | budget?", "test:Ana")).data["known"]
    assert not (await answer(workspace, "Kelp | budget?", "test:Bo")).data["known"]


async def test_the_order_of_an_exports_keys_does_not_matter(workspace, tmp_path):
    reordered = dict(reversed(json.loads(FORMAT_1.read_text()).items()))

    assert await imported(workspace, write(tmp_path / "a.json", reordered)) == {"imported": 7}


async def test_unread_messages_are_read_after_the_import(workspace, workers, tmp_path):
    document = json.loads(FORMAT_1.read_text())
    document["messages"][0] |= {"stage": "unread", "claims": []}

    await imported(workspace, write(tmp_path / "export.json", document))
    await upkeep.settle(workspace, tuple(Lane))
    await workspace.sync()

    assert len(workspace.ledger.index.claims("message", "test:m1")) == 2


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda d: d.update(version=FORMAT_VERSION + 1), "Upgrade Cairn"),
        (lambda d: d.pop("decisions"), "lacks its decisions"),
        (lambda d: d["messages"][-1]["message"].pop("at"), "messages, entry 7: message.at"),
        (lambda d: d["messages"][0]["claims"][0].update(channel="test:#leads"), "another message"),
        (lambda d: d["decisions"][0].update(facts=[]), "not a whole cardinality decision"),
        (lambda d: d["people"][0].update(timezone="Mars/Base"), "not a time zone"),
    ],
)
async def test_a_damaged_export_is_refused_whole(workspace, tmp_path, damage, cause):
    document = json.loads(FORMAT_1.read_text())
    damage(document)

    with pytest.raises(InputError, match=cause):
        await imported(workspace, write(tmp_path / "export.json", document))
    assert await workspace.messages.count() == 0


async def test_another_workspaces_export_is_not_merged_into_facts(team):
    await team.say("Ana", "Kelp | status | active")

    with pytest.raises(InputError, match="--workspace"):
        await imported(team.workspace, FORMAT_1)


async def test_an_older_export_does_not_bring_back_the_erased(history, tmp_path):
    workspace = history.workspace
    paths = [
        write(tmp_path / name, await exported_whole(workspace, format_))
        for name, format_ in (("a.json", Format.JSON), ("a.csv", Format.CSV))
    ]
    async with workspace.writing() as changes:
        for who in (workspace.directory.people["test:Bo"], "Dario"):
            await erasure.stage_person(workspace, changes, who, by="test", at=time.time())
    await erasure.carry_out(workspace)
    await erasure.order_workspace(workspace, by="test")
    await erasure.carry_out(workspace)

    for path in paths:
        assert (await imported(workspace, path))["erased"]

    assert "test:Bo" not in workspace.directory.people
    assert {(row.relation, row.author) for row in rows_of(workspace)} == {
        ("status", "Ana"),
        ("budget", "Ana"),
    }


@pytest.mark.parametrize(("format_", "name"), [(Format.JSON, "a.json"), (Format.CSV, "a.csv")])
async def test_an_export_brings_back_nothing_past_retention(
    team, services, tmp_path, format_, name
):
    await team.say("Ana", "Kelp | status | paused", at=time.time() - 9 * DAY_S)
    await team.say("Ana", "Reef | status | paused", at=time.time())
    path = write(tmp_path / name, await exported(team.workspace, format_))
    services.settings = services.settings.model_copy(update={"retention_days": 7})
    copy = await services.workspace("copy")

    assert await imported(copy, path) == {"imported": 1, "past_retention": 1}
    assert [row.subject.text for row in rows_of(copy)] == ["Reef"]


@pytest.mark.parametrize(("format_", "name"), [(Format.CSV, "a.csv"), (Format.TURTLE, "a.ttl")])
async def test_facts_come_back_from_csv_and_turtle(history, services, tmp_path, format_, name):
    def essence(workspace):
        return {
            (r.subject.text, r.relation, r.object.text, r.object.kind, r.state, r.private, r.source)
            for r in rows_of(workspace)
            if r.state is not State.PENDING
        }

    copy = await services.workspace("copy")
    counts = await imported(
        copy, write(tmp_path / name, await exported_whole(history.workspace, format_))
    )

    assert essence(copy) == essence(history.workspace)
    assert counts["not_accepted"] == 1


async def test_turtle_states_only_current_facts_as_plain_triples(history):
    graph = rdflib.Graph().parse(data=await exported(history.workspace, Format.TURTLE))

    managers = graph.objects(None, rdflib.URIRef("urn:cairn:relation:manager"))
    assert [str(graph.value(node, rdflib.RDFS.label)) for node in managers] == ["Marta"]


async def test_graphml_has_an_edge_for_each_fact(history):
    await history.say("Ana", 'Kelp | motto | <b>"a"\x01 & b</b>')
    graph = nx.parse_graphml(await exported_whole(history.workspace, Format.GRAPHML))

    label = dict(graph.nodes(data="label"))
    edges = {(label[a], e["label"], label[b], e["state"]) for a, b, e in graph.edges(data=True)}
    assert len(edges) == len(rows_of(history.workspace))
    assert edges >= {
        ("Kelp", "manager", "Dario", "past"),
        ("Kelp", "motto", '<b>"a" & b</b>', "current"),
    }


async def test_csv_cells_never_run_as_formulas(team, services, tmp_path):
    values = {"=SUM(A1)", "+1+a", "@SUM(1)", "-2+3", "'=a"}
    for number, value in enumerate(values):
        await team.say("=Eve", f"Project {'ABCDE'[number] * 6} | status | {value}")
    text = await exported(team.workspace, Format.CSV)

    rows = list(csv.DictReader(io.StringIO(text)))
    assert {row["object"] for row in rows} == {f"'{value}" for value in values}
    assert {row["author"] for row in rows} == {"'=Eve"}
    copy = await services.workspace("copy")
    await imported(copy, write(tmp_path / "a.csv", text))
    assert {row.object.text for row in rows_of(copy)} == values


async def test_an_export_for_one_person_leaves_out_what_they_may_not_read(history):
    ana, bo = map(history.workspace.directory.of_person, ("test:Ana", "test:Bo"))

    assert "150000" in await exported(history.workspace, Format.CSV, audience=ana)
    assert "150000" not in await exported(history.workspace, Format.CSV, audience=bo)


@pytest.mark.parametrize("pseudonymise", [False, True])
@pytest.mark.parametrize("format_", [Format.CSV, Format.TURTLE, Format.GRAPHML])
async def test_facts_alone_are_the_public_ones_unless_more_is_asked_for(
    history, format_, pseudonymise
):
    await history.say("Ana", "Merger | codeword | Heron ;; Kelp | status | cancelled", "@Ana")

    text = await exported(history.workspace, format_, pseudonymise=pseudonymise)

    assert "2026-04-01" in text
    for private in ("150000", "Merger", "codeword", "cancelled"):
        assert private not in text
        assert private in await exported(history.workspace)


@pytest.mark.parametrize("format_", [Format.CSV, Format.TURTLE, Format.GRAPHML])
async def test_a_pseudonymised_export_names_nobody(history, format_):
    await history.say("Ana", "Marta's laptop | status | lent to dario, see dl@example.com")
    await history.say("Ana", "Marta | phone | 0161 496 0000")
    guids = [row.subject.entity for row in rows_of(history.workspace)]

    text = await exported(history.workspace, format_, pseudonymise=True)

    for clue in ("Ana", "Marta", "Dario", "dario", "example", "0161", "leads,", *guids):
        assert clue not in text
    assert "Kelp" in text and "2026-04-01" in text


async def test_one_person_has_one_pseudonym(history):
    text = await exported(history.workspace, Format.CSV, pseudonymise=True)

    rows = csv.DictReader(io.StringIO(text))
    names = {
        (row["subject"], row["state"]): row["object"] for row in rows if "Person" in row["object"]
    }
    assert names["Kelp", "past"] == names["Reef", "current"] != names["Kelp", "current"]
    with pytest.raises(InputError, match="holds every message"):
        await exported(history.workspace, pseudonymise=True)
