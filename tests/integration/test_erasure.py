"""An erasure takes what is the person's, and nothing else."""

import base64
import json
from dataclasses import replace

import pytest

from core import upkeep
from core.conversation import intake
from core.model.errors import PermanentError, StoreError
from core.model.records import OPERATOR
from core.privacy import erasure
from core.privacy.suppression import mark
from core.store.changes import Changes
from core.store.messages import Lane
from infra.status import describe
from tests.team import Team


def stated(team):
    """Every stored claim, of any channel."""
    index = team.workspace.ledger.index
    claims = (claim for id_ in index.claimed("message") for claim in index.claims("message", id_))
    return sorted(f"{c.subject.text} | {c.relation} | {c.object.text}" for c in claims)


def plain(*texts):
    return sorted(" | ".join(end.partition(":")[0] for end in t.split(" | ")) for t in texts)


async def read_everything(team):
    await upkeep.settle(team.workspace, tuple(Lane))
    await team.settle()


async def forget(team, name):
    return await team.tell(name, "forget me for good", f"@{name}")


# Who is erased, what Tova said in #general that goes, and what stays.
CASES = {
    "a project with their first name": (
        "Phoenix Lee",
        ["Phoenix Lee:person | owns | Reef", "Phoenix | reports to | Ilan"],
        ["Dario | owns | Phoenix", "Phoenix | status | blocked", "Phoenix | location | Oslo"],
    ),
    "a project known only by its state": ("Phoenix Lee", [], ["Phoenix | status | blocked"]),
    "a project with their whole name": (
        "Billing Migration",
        [],
        ["Dario | manages | billing migration", "billing migration | status | delayed"],
    ),
    "a place": ("Paris Adeyemi", ["Paris | likes | tea"], ["offsite | location | Paris:place"]),
    "the only one of that first name": (
        "Dario Rossi",
        ["Dario | status | on leave", "Dario's laptop | status | broken", "Kelp | owner | Dario"],
        ["Kelp | status | paused"],
    ),
    "their whole name in a longer one": (
        "Dario Rossi",
        ["Kelp | status | waiting on Dario Rossi", "Dr Dario Rossi:person | location | Oslo"],
        [],
    ),
    "a first name that someone spoken of has too": (
        "Dario Rossi",
        ["Dario Rossi:person | location | Oslo"],
        ["Dario Bianchi:person | location | Rome", "Dario:person | likes | tea"],
    ),
    "a longer name": ("Ana Maria", [], ["Ana Maria Souza:person | location | Lima"]),
    "plain words": ("May Green", [], ["Kelp | status | green", "Reef | status | back in May"]),
}


@pytest.mark.parametrize(("name", "goes", "stays"), CASES.values(), ids=CASES)
async def test_what_goes_stays_gone_and_what_stays_can_be_read_again(team, name, goes, stays):
    await team.say(name, "Morning all, back at my desk")
    for text in (*stays, *goes):
        await team.say("Tova", text)
    [file] = await team.tell(name, "my data")
    about = json.loads(base64.b64decode(file.reply.attachment))["claims_about_you"]
    assert len(about) == len(goes)

    await forget(team, name)
    assert stated(team) == plain(*stays)
    await upkeep.reextract(team.workspace)
    await read_everything(team)
    assert stated(team) == plain(*stays)


async def test_a_first_name_means_them_only_where_they_are(team):
    await team.channel("#leads", ["Tova", "Sam Ortiz"])
    await team.channel("#family", ["Tova"])
    await team.say("Sam Ortiz", "I | location | Oslo")
    await team.tell("Tova", "Sam:person | allergic to | peanuts", "@Tova")
    await team.say("Tova", "Sam:person | likes | trains", "#family")
    await team.say("Tova", "Sam:person | likes | tea", "#leads")
    await team.tell("Tova", "Sam Ortiz:person | role | suspect", "@Tova")
    await forget(team, "Sam Ortiz")
    spared = ["Sam | allergic to | peanuts", "Sam | likes | trains"]
    assert stated(team) == spared
    assert team.values("Sam", "allergic to", "@Tova") == ["peanuts"]
    await upkeep.reextract(team.workspace)
    await read_everything(team)
    assert stated(team) == spared


async def test_a_first_name_that_two_accounts_have_goes_only_where_it_is_a_mention(team):
    dario = await team.person("Dario Rossi")
    await team.person("Dario Bianchi")
    await team.say("Tova", "Dario | status | on leave")
    await team.say("Tova", "Dario | likes | tea", mentions={"Dario": dario.id})
    await forget(team, "Dario Rossi")
    await upkeep.reextract(team.workspace)
    await read_everything(team)
    assert stated(team) == ["Dario | status | on leave"]


@pytest.mark.parametrize("where", ["#general", "@Bram Jansen"])
@pytest.mark.parametrize("trick", ["merge {} into me", "merge me into {}", "rename {} to Bram"])
@pytest.mark.parametrize("fact", ["Kelp | status | paused", "Odile:person | location | Oslo"])
async def test_their_own_merges_and_renames_never_widen_it(team, trick, where, fact):
    name, relation, value = plain(fact)[0].split(" | ")
    await team.say("Tova", fact)
    await team.say("Bram Jansen", "I | likes | tea")
    done = await team.ask("Bram Jansen", trick.format(name), where)
    assert done.text.startswith(("Merged", "Renamed"))
    await forget(team, "Bram Jansen")
    assert [entity.name for entity in team.view().entities.named(name)] == [name]
    assert team.values(name, relation) == [value]


async def test_taking_a_name_that_is_in_use_does_not_widen_it(team):
    await team.say("Bram", "I | likes | tea")
    await team.say("Tova", "Odile:person | location | Oslo")
    await team.say("Tova", "Bram:person | location | Ghent")
    async with team.workspace.writing() as changes:
        bram = team.workspace.directory.people["test:Bram"]
        changes.people[bram.id] = replace(bram, name="Odile")
    await team.say("Bram", "I | likes | coffee")
    await forget(team, "Bram")
    assert stated(team) == ["Odile | location | Oslo"]


async def test_a_name_that_someone_else_tied_to_them_goes(team):
    await team.say("Dario Rossi", "I | likes | tea")
    await team.say("Tova", "Dee | location | Oslo")
    await team.tell("Tova", "merge Dee into Dario Rossi")
    await forget(team, "Dario Rossi")
    assert stated(team) == []


async def test_what_was_taken_back_about_a_look_alike_stays_taken_back(team):
    await team.say("Sam", "I | location | Oslo")
    await team.tell("Tova", "Sam:person | allergic to | peanuts ;; Sam | likes | tea", "@Tova")
    await team.tell("Tova", "forget Sam likes tea", "@Tova")
    await forget(team, "Sam")
    assert team.values("Sam", "allergic to", "@Tova") == ["peanuts"]
    assert team.values("Sam", "likes", "@Tova") == []


@pytest.mark.parametrize("from_format_1", [False, True])
async def test_a_later_import_brings_the_project_and_not_the_person(team, from_format_1):
    kept = ["Dario | owns | Phoenix", "Phoenix | status | blocked", "Phoenix | location | Oslo"]
    dropped = ["Phoenix Lee | location | Lima", "Phoenix | status | on leave"]
    history = [await team.message("Tova", text, "#old") for text in (*kept, *dropped)]
    if from_format_1:
        changes = Changes()
        for name in ("phoenix", "phoenix lee"):
            changes.put(mark(name, team.now))
        await team.workspace.commit(changes)
    else:
        await forget(team, "Phoenix Lee")
    await intake.receive_history(team.workspace, history)
    await read_everything(team)
    assert stated(team) == sorted(kept)


async def two_phoenixes_and_a_project(team):
    await team.say("Phoenix Lee/1", "I | likes | tea ;; Reef | status | paused")
    await team.say("Phoenix Lee/2", "I | likes | coffee")
    await team.say("Tova", "Dario | owns | Phoenix ;; Phoenix | status | blocked")
    mention = {"Phoenix Lee": "test:Phoenix Lee/1"}
    await team.say("Tova", "Phoenix Lee | location | Oslo", mentions=mention)


async def test_the_confirmation_counts_what_goes_and_mentions_what_stays(team):
    await two_phoenixes_and_a_project(team)
    [question] = await team.tell("Phoenix Lee/1", "forget me")
    assert question.to.direct
    assert "2 messages, 2 facts from those, and 1 fact that others stated" in question.text
    assert "“Phoenix” (2 facts), 1 other account of the same name" in question.text
    [done] = await forget(team, "Phoenix Lee/1")
    assert "I kept 3 of those" in done.text
    assert stated(team) == plain(
        "Dario | owns | Phoenix", "Phoenix | status | blocked", "Phoenix Lee | likes | coffee"
    )


@pytest.mark.parametrize(
    ("asker", "texts"),
    [("Sam Ortiz", ["forget me", "forget me for good"]), ("Root", ["erase person Sam Ortiz"])],
)
async def test_what_is_told_is_the_same_whatever_was_said_out_of_sight(
    services, workers, asker, texts
):
    told = []
    for name, hidden in [
        ("plain", []),
        ("more", ["Sam Ortiz | role | suspect", "Ana | owns | Sam", "Sam Li:person | likes | tea"]),
    ]:
        team = Team(await services.workspace(name))
        await team.person("Root", platform_admin=True)
        await team.channel("#leads", ["Tova"])
        await team.say("Sam Ortiz", "I | likes | tea")
        await team.say("Tova", "Sam | location | Oslo")
        for text in hidden:
            await team.say("Tova", text, "#leads")
        told.append([(await team.ask(asker, text, f"@{asker}")).text for text in texts])
    assert told[0] == told[1]
    assert "1 fact that others stated" in told[0][0]


async def test_an_admin_extends_it_to_the_look_alikes_that_they_can_read(team):
    await team.person("Root", platform_admin=True)
    await two_phoenixes_and_a_project(team)
    await team.tell("Tova", "Phoenix:person | allergic to | peanuts", "@Tova")
    await forget(team, "Phoenix Lee/1")
    for text in ("erase person Phoenix Lee", '/call erase_named {"name": "Phoenix Lee"}'):
        assert "needs the admin role" in (await team.ask("Tova", text)).text

    [question] = await team.tell("Root", "erase person Phoenix Lee")
    assert question.to.direct and "“Phoenix” (2 facts)" in question.text
    assert len(stated(team)) == 4
    await team.press("Root", question, "all")
    assert team.courier.posts[-1].text.startswith("Done. I have erased their messages")
    await upkeep.reextract(team.workspace)
    await read_everything(team)
    assert stated(team) == ["Phoenix | allergic to | peanuts"]


async def test_a_second_account_can_go_with_the_first(team):
    await team.person("Root", platform_admin=True)
    await two_phoenixes_and_a_project(team)
    assert "Mention the one" in (await team.ask("Root", "erase person Phoenix Lee")).text
    mention = {"Phoenix Lee": "test:Phoenix Lee/2"}
    [question] = await team.tell("Root", "erase person Phoenix Lee", mentions=mention)
    await team.press("Root", question, "all")
    assert stated(team) == []
    assert "Phoenix Lee" not in {person.name for person in team.workspace.directory.people.values()}


async def test_a_colleagues_reminder_that_could_not_be_sent_still_can_be(team, monkeypatch):
    async def refuse(*_):
        raise PermanentError("The platform refused it.")

    await team.tell("Tova", "remind me tomorrow at 9 to water the fern", "@Tova")
    with monkeypatch.context() as patch:
        patch.setattr(team.courier, "post", refuse)
        await team.tick("2026-03-03T09:30")
    await forget(team, "Ana")
    await upkeep.retry_failed(team.workspace)
    assert ["water the fern" in post.text for post in await team.settle()] == [True]


async def test_status_shows_an_erasure_until_it_is_repeated(team, monkeypatch):
    async def full_disk(_):
        raise StoreError("The store could not rewrite its files.")

    async def shown():
        return dict(await describe(team.workspace)).get("Erasures", "")

    await team.say("Ana", "I | likes | tea")
    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(erasure, "compact", full_disk)
        await forget(team, "Ana")
    assert (await shown()).startswith("1 unfinished")
    await forget(team, "Ana")
    assert await shown() == ""


async def test_finishing_a_workspaces_erasure_spares_what_was_said_since(team, monkeypatch):
    async def full_disk(_):
        raise StoreError("The store could not rewrite its files.")

    await team.say("Ana", "Kelp | status | paused")
    await erasure.order_workspace(team.workspace, by=OPERATOR)
    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(erasure, "compact", full_disk)
        await erasure.carry_out(team.workspace)
    await team.workspace.sync()
    await team.say("Ana", "Reef | status | paused")
    await erasure.carry_out(team.workspace)
    await read_everything(team)
    assert stated(team) == ["Reef | status | paused"]
    assert (await team.ask("Ana", "Reef | status?")).data["evidence"]
    assert not await team.workspace.documents.find(erasure.Erasure)
