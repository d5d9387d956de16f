import base64
import time
from dataclasses import replace

import pytest

from bots.console.one_question import ask_once
from core import upkeep
from core.conversation import intake, program_tools, revisions
from core.conversation.assistant import Assistant
from core.conversation.turn import respond
from core.model.clock import DAY_S
from core.privacy.suppression import forward_id
from core.store.messages import Lane
from core.transfer.exporting import Format, export
from tests.exports import imported
from tests.team import Team

PASSWORD = "sunflower42"
TOLD = f"the wifi password is {PASSWORD}"
ASKED = "wifi | password?"


@pytest.fixture
async def told(team):
    await team.say("Noor", TOLD, "@Noor")
    return team.last


async def graph_text(workspace, label=""):
    rows = await workspace.graph.read(f"MATCH (n{label}) RETURN properties(n)")
    return repr(rows)


async def exported(workspace, format_=Format.JSON, **options):
    return "".join([piece async for piece in export(workspace, format_, **options)])


async def values(team, question=ASKED):
    return (await team.ask("Noor", question, "@Noor")).data["values"]


async def test_a_password_comes_back_in_its_own_chat(team):
    posts = await team.say("Noor", TOLD, "@Noor")
    assert "I sealed the password" in posts[0].text
    assert posts[1].text == f"Noted: wifi password is {PASSWORD}."

    answer = await team.ask("Noor", ASKED, "@Noor")
    assert PASSWORD in answer.text and answer.data["values"] == [PASSWORD]
    assert PASSWORD in (await team.ask("Noor", "why", "@Noor")).text


async def test_only_its_message_holds_the_value(team, reasoner, embedder, monkeypatch):
    seen = []
    for owner, name in [(reasoner, "extract"), (reasoner, "compose"), (embedder, "encode")]:
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda a, real=real, **k: seen.append(a) or real(a, **k))
    await team.say("Noor", TOLD, "@Noor")
    await team.say("Noor", "Kelp | owner | Noor", "@Noor")
    question = await team.message("Noor", ASKED, "@Noor")
    await intake.receive(team.workspace, question)
    await respond(team.workspace, question.id)

    assert "[sealed-" in await graph_text(team.workspace, ":Outgoing")
    assert (await graph_text(team.workspace)).count(PASSWORD) == 1
    assert "[sealed-" in repr(seen) and PASSWORD not in repr(seen) and "Sealed(" not in repr(seen)


async def test_no_other_reader_sees_it(team, told):
    workspace, noor = team.workspace, await team.person("Noor")
    everything = workspace.directory.everything()
    assistant = Assistant(workspace, noor.id)
    [asked] = await ask_once(workspace, ASKED, noor)
    assert asked.data["values"] == ["[sealed]"] and "only in the direct chat" in asked.text
    shown = [
        asked,
        await ask_once(workspace, "about wifi", None),
        await team.ask("Noor", ASKED),
        await team.ask("Ilan", ASKED, "@Ilan"),
        await program_tools.call(assistant, "look_up", {"name": "wifi"}),
        await workspace.messages.get(everything, [told.id]),
        *[await exported(workspace, f, audience=everything) for f in Format if f != Format.JSON],
    ]
    assert PASSWORD not in repr(shown)


async def test_a_copied_placeholder_opens_nothing_elsewhere(team, told):
    [stored] = await team.workspace.messages.get(team.workspace.directory.everything(), [told.id])
    await team.channel("@Noor/2", ["Noor"], team.workspace.directory.channels["test:@Noor"].kind)
    for name, where in [("Noor", "#general"), ("Ilan", "@Ilan"), ("Noor", "@Noor/2")]:
        reply = await team.ask(name, f"remind me tomorrow at 9 that {stored.text}", where)
        assert "[sealed]" in reply.text and PASSWORD not in reply.text


async def test_a_reminder_brings_it_back(team):
    await team.say("Noor", "remind me tomorrow at 9 that the door code is 4711", "@Noor")
    assert "4711" not in await graph_text(team.workspace, ":Document")
    [reminder] = await team.tick("2026-03-03T09:01")
    assert "4711" in reminder.text


async def test_a_later_value_replaces_it_and_another_things_does_not(team, told):
    posts = await team.say("Noor", "the guest wifi password is Visitors2026", "@Noor")
    posts += await team.say("Noor", "at Sam's, their wifi is Marigold55", "@Noor")
    posts += await team.say("Noor", "our wifi is tulip7788", "@Noor")
    assert f"tulip7788 (was {PASSWORD})" in posts[-1].text
    posts += await team.say("Noor", "the password for the wifi is tulip7788", "@Noor")
    assert "was" not in posts[-1].text
    assert not any(post.reply.is_card for post in posts)
    assert await values(team) == ["tulip7788"]
    assert await values(team, "guest wifi | password?") == ["Visitors2026"]


async def test_news_of_a_change_and_a_correction_need_not_name_the_thing_in_full(team):
    question = "school side gate | access code?"
    await team.say("Noor", "side gate at school is code 4725", "@Noor")
    await team.say("Noor", "they changed the side gate to 6038 apparently", "@Noor")
    assert await values(team, question) == ["6038"]
    await team.say("Noor", "oh they changed the code, it's 0920 now", "@Noor")
    await team.say("Noor", "sorry, it's 0921", "@Noor")
    assert await values(team, question) == ["0921"]
    assert "0921" not in await graph_text(team.workspace, ":Claim")


async def test_an_edit_takes_the_old_value(team, told):
    assert not any("I sealed" in post.text for post in await team.edit(told, f"{TOLD}."))
    edited = replace(told, text="the wifi password is tulip77", edited_at=team.now + 1)
    await revisions.apply(team.workspace, await revisions.note_edit(team.workspace, edited))
    assert "I sealed the password" in (await team.settle())[0].text
    assert await values(team) == ["tulip77"]
    assert PASSWORD not in await graph_text(team.workspace)


@pytest.mark.parametrize("how", ["deletion", "retention", "erasure"])
async def test_it_goes_with_its_message(team, told, how, monkeypatch):
    assert await values(team) == [PASSWORD]
    if how == "deletion":
        await team.delete(told)
        await intake.receive(team.workspace, told)
    elif how == "retention":
        kept = team.workspace.settings.model_copy(update={"retention_days": 30})
        monkeypatch.setattr(team.workspace.services, "settings", kept)
        await team.tick(time.time() + 400 * DAY_S)
    else:
        await team.say("Noor", "forget me for good", "@Noor")
    assert PASSWORD not in await graph_text(team.workspace)


async def test_nothing_is_sealed_during_a_pause(team):
    await team.say("Noor", "pause", "@Noor")
    [post] = await team.say("Noor", TOLD, "@Noor")
    assert "I haven't remembered that" in post.text
    assert PASSWORD not in await graph_text(team.workspace)


async def test_my_data_and_the_json_export_are_whole(team, told, services, tmp_path):
    own = await team.ask("Noor", "my data", "@Noor")
    assert PASSWORD in base64.b64decode(own.attachment).decode()

    (tmp_path / "all.json").write_text(await exported(team.workspace))
    copy = Team(await services.workspace("copy"))
    await imported(copy.workspace, tmp_path / "all.json")
    await upkeep.settle(copy.workspace, tuple(Lane))
    assert (await copy.ask("Noor", ASKED, "@Noor", id="test:new")).data["values"] == [PASSWORD]


async def test_a_sealed_forward_is_known_again_in_an_export(team):
    await team.say("Noor", TOLD, "@Noor", author="test:host", forwarded_by="test:Noor")
    [stored] = (await team.workspace.messages.stored([team.last.id])).values()
    assert stored.message.sealed and forward_id(stored.message) == forward_id(team.last)


async def test_keys_and_cards_are_masked_in_a_direct_chat_too(team):
    key = "ghp_" + "a1" * 18
    posts = await team.say("Noor", f"use {key} and pay with 4111 1111 1111 1111", "@Noor")
    assert "I masked the key and the card number" in posts[0].text
    stored = await graph_text(team.workspace)
    assert key not in stored and "4111 1111" not in stored


async def test_a_channels_password_is_masked_and_only_who_addressed_the_bot_is_told(team):
    assert await team.say("Noor", TOLD) == []
    posts = await team.tell("Noor", TOLD)
    assert "I masked the password" in posts[0].text and "our direct chat" in posts[0].text
    assert PASSWORD not in await graph_text(team.workspace)


async def test_a_bare_answer_in_a_channel_is_masked_live_and_in_an_import(team):
    await team.say("Ilan", "anyone know the wifi password?")
    await team.say("Noor", PASSWORD)
    question = await team.message("Ilan", "what's the door code?", "#old")
    await intake.receive_history(
        team.workspace, [question, await team.message("Bo", "90417", "#old")]
    )
    stored = await graph_text(team.workspace, ":Message")
    assert PASSWORD not in stored and '"90417"' not in stored and stored.count("[masked]") == 2


async def test_a_program_is_told_what_was_masked(team):
    noor = await team.person("Noor")
    note = await Assistant(team.workspace, noor.id).remember(noor, TOLD, share=False)
    [answer] = await ask_once(team.workspace, f"is the wifi password {PASSWORD}?", noor)
    assert "I masked the password" in note.notice and "I masked the password" in answer.text
    assert PASSWORD not in await graph_text(team.workspace)
