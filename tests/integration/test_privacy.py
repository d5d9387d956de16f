import base64
import json
import time

import pytest

from core import upkeep
from core.conversation import intake
from core.model.clock import DAY_S
from core.model.records import AuditEntry, Role
from core.privacy import erasure
from core.store.changes import Changes
from core.store.messages import Lane
from tests.team import eventually


async def stored_texts(team):
    pages = team.workspace.messages.scan(team.workspace.directory.everything())
    return sorted([stored.message.text async for page in pages for stored in page])


def names(team):
    return sorted(entity.name for entity in team.view().entities.all())


async def three_people_talk(team):
    await team.say("Quentin", "I | owns | Kelp ;; Reef | status | paused")
    own = team.last
    await team.say("Bo", "Quentin | location | Oslo ;; Slate | status | done")
    await team.say("Bo", "Quentin's laptop | status | broken")
    return own


async def test_forget_me_asks_first_and_only_they_can_agree(team):
    await three_people_talk(team)
    [question] = await team.tell("Quentin", "forget me")
    assert (await team.press("Bo", question, "yes")).refused
    await team.press("Quentin", question, "no")
    assert "Quentin" in names(team)

    await team.press("Quentin", question, "yes")
    assert "other people's messages that name you, and old backups" in team.courier.posts[-1].text
    assert names(team) == ["Slate"]
    assert len(await stored_texts(team)) == 2
    assert team.workspace.directory.name_of("test:Quentin") == "someone"


async def test_neither_an_import_nor_rereading_brings_an_erased_person_back(team):
    own = await three_people_talk(team)
    unseen = await team.message("Quentin", "I | likes | tea")
    await team.tell("Quentin", "forget me for good")
    assert await intake.receive_history(team.workspace, [own, unseen]) == {"erased": 2}
    await upkeep.reextract(team.workspace)
    await upkeep.settle(team.workspace, tuple(Lane))
    await team.settle()
    assert names(team) == ["Slate"]


async def test_erasure_closes_cards_that_name_the_person_and_spares_their_namesake(team):
    await team.person("Alex/1"), await team.person("Alex/2")
    await team.say("Alex/2", "I | owns | Kelp")
    [card] = await team.say("Alex/1", "I | owns | Kelp")
    await team.tell("Alex/1", "forget me for good")
    assert "Alex" not in card.text
    assert team.values("Kelp", "owner") == ["Alex"]


async def test_the_sweeper_finishes_an_erasure_that_a_crash_cut_short(team):
    await three_people_talk(team)
    person = await team.person("Quentin")
    async with team.workspace.writing() as changes:
        await erasure.stage_person(team.workspace, changes, person, by=person.id, at=team.now)
    await upkeep.sweep(team.workspace)

    async def finished():
        return not await team.workspace.documents.find(erasure.Erasure)

    await eventually(finished)
    assert len(await stored_texts(team)) == 2


async def test_my_data_goes_to_them_alone_and_holds_nothing_they_cannot_read(team):
    await three_people_talk(team)
    await team.tell("Bo", "Quentin | role | suspect", "@Bo")
    [post] = await team.tell("Quentin", "my data")
    held = json.loads(base64.b64decode(post.reply.attachment))
    assert post.to.direct
    assert (held["format"], held["version"]) == ("cairn-my-data", 2)
    assert len(held["claims_by_you"]) == 2
    assert [claim["object"]["text"] for claim in held["claims_about_you"]] == ["Oslo", "broken"]


@pytest.mark.parametrize(("stop", "start"), [("opt out", "opt in"), ("pause", "resume")])
async def test_nothing_said_in_a_break_is_stored_even_when_it_comes_again(team, stop, start):
    await team.tell("Ana", stop)
    await team.say("Ana", "Kelp | status | secret")
    missed = team.last
    assert "haven't remembered" in (await team.ask("Ana", "Reef | status | secret")).text
    await team.tell("Ana", start)
    await intake.receive(team.workspace, missed)
    await team.say("Ana", "Slate | status | done")
    assert names(team) == ["Slate"]
    assert not any("secret" in text for text in await stored_texts(team))


@pytest.fixture
def settings(settings):
    return settings.model_copy(update={"retention_days": 1000})


async def test_retention_deletes_old_messages_and_refuses_older_imports(team):
    await team.say("Ana", "Kelp | status | paused", at=time.time() - 999 * DAY_S)
    await team.say("Ana", "Reef | status | paused", at=time.time())
    await team.tick(time.time() + 2 * DAY_S)
    assert names(team) == ["Reef"]
    old = await team.message("Ana", "Tide | status | done", at=0.0)
    assert await intake.receive_history(team.workspace, [old]) == {"past_retention": 1}


async def test_a_read_only_person_can_ask_and_nothing_more(team):
    await team.person("Root", platform_admin=True)
    await team.say("Ana", "Kelp | owner | Tova")
    assert "Only an admin" in (await team.ask("Ana", "role Root read-only")).text
    await team.tell("Root", "make Ana read-only")
    assert (await team.person("Ana")).role is Role.READ_ONLY
    await team.say("Ana", "Kelp | owner | Ilan | change")
    assert "needs the member role" in (await team.ask("Ana", "forget Kelp")).text
    assert (await team.ask("Ana", "Kelp | owner?")).data["values"] == ["Tova"]


async def test_the_audit_trail_outlives_erasure_and_holds_no_text(team):
    await team.say("Ana", "Kelp | owner | Tova")
    [card] = await team.say("Bo", "Kelp | owner | Ilan")
    await team.press("Bo", card, "keep")
    for text in ("undo", "my data", "forget me for good"):
        await team.tell("Bo", text)
    entries = sorted(await team.workspace.documents.find(AuditEntry), key=lambda entry: entry.at)
    done = [entry.action for entry in entries if entry.actor == "test:Bo"]
    assert done == ["taught", "decided", "undid", "exported", "erased"]
    assert "Ilan" not in repr(entries)


async def test_review_holds_a_fact_and_its_message_until_approved(team):
    await team.person("Root", platform_admin=True)
    await team.tell("Root", "review all")
    [card] = await team.say("Ana", "Kelp | owner | Tova")
    assert (await team.ask("Bo", "Kelp | owner?")).data["evidence"] == []
    await team.press("Root", card, "yes")
    assert (await team.ask("Bo", "Kelp | owner?")).data["values"] == ["Tova"]


@pytest.mark.parametrize(
    ("mode", "held", "free"),
    [
        ("doubtful", "Kelp | owner | Tova | confidence=0.5", "Reef | owner | Tova"),
        ("sensitive", "Tova:person | diagnosed with | asthma", "I | diagnosed with | asthma"),
    ],
)
async def test_review_can_be_narrowed(team, mode, held, free):
    await team.person("Root", platform_admin=True)
    await team.tell("Root", f"review {mode}")
    assert await team.say("Ana", free) == []
    [card] = await team.say("Ana", held)
    await team.press("Ana", card, "no")
    assert len(team.view().all_facts()) == 1


async def test_a_pasted_key_reaches_neither_the_store_nor_the_reasoner(team, reasoner):
    await team.say("Ana", "deploy with sk-" + "a1" * 15)
    assert await stored_texts(team) == ["deploy with [masked]"]
    assert reasoner.requests[0].messages[0].text == "deploy with [masked]"


async def test_too_many_questions_in_a_minute_get_a_refusal(team):
    replies = [await team.ask("Ana", "help", at=600.0) for _ in range(31)]
    assert ["Ask again shortly" in reply.text for reply in replies[-2:]] == [False, True]


async def test_a_person_sets_their_time_zone_by_its_city(team):
    assert "Asia/Tokyo, where it is 18:01" in (await team.ask("Ana", "timezone tokyo")).text
    assert team.workspace.zone_of("test:Ana") == "Asia/Tokyo"


async def test_rereading_keeps_each_fact_as_held_or_free_as_it_was(team):
    await team.person("Root", platform_admin=True)
    await team.say("Ana", "Reef | owner | Ilan")
    await team.tell("Root", "review all")
    [card] = await team.say("Ana", "Kelp | owner | Tova")
    await team.press("Root", card, "no")
    for mode in ("all", "off"):
        await team.tell("Root", f"review {mode}")
        await upkeep.reextract(team.workspace)
        await upkeep.settle(team.workspace, tuple(Lane))
        await team.settle()
        assert names(team) == ["Ilan", "Reef"]


async def test_erasure_spares_a_thing_that_one_merged_with_oneself_in_private(team):
    await team.say("Bo", "Kelp | status | paused")
    await team.say("Juniper", "I | location | Oslo")
    await team.tell("Juniper", "merge Kelp into me", "@Juniper")
    await team.tell("Juniper", "forget me for good")
    assert names(team) == ["Kelp"]


async def test_a_late_write_does_not_bring_a_deleted_message_back(team):
    await team.say("Ana", "Kelp | status | paused")
    await team.delete(team.last)
    await team.workspace.commit(Changes(messages={team.last.id: team.last}))
    assert await stored_texts(team) == []


async def test_forwarding_to_the_bot_keeps_no_words_of_someone_who_opted_out(team):
    await team.person("Bo")
    await team.tell("Ana", "opt out")
    await team.tell("Ana", "Kelp | status | secret", "@Bo", forwarded_by="test:Bo")
    assert await stored_texts(team) == ["opt out"]
