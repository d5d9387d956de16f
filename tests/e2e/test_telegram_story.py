"""Conversations through the real SDK: the story, each conflict's card, and Telegram's own forms."""

import json
import time

import pytest

from core import upkeep
from core.model.clock import DAY_S
from tests.exports import imported
from tests.fakes.telegram_world import ANONYMOUS_ADMIN
from tests.team import eventually

pytest_plugins = ["tests.telegram_team"]

DARIO = "Dario manages the delayed billing migration."
MARTA = "Marta manages the billing migration."
WHO = "Who manages the migration?"
PHOTO = [{"file_id": "a", "file_unique_id": "a", "width": 9, "height": 9}]


async def raise_card(crew, chat=None, **fields):
    await crew.say(crew.ana, DARIO, chat or crew.group, **fields)
    [card] = await crew.say(crew.bo, MARTA, chat or crew.group, **fields)
    return card


async def test_the_story(crew, telegram):
    assert await crew.say(crew.ana, DARIO, crew.group) == []
    link = f"https://t.me/c/{str(crew.group.id)[4:].lstrip('0')}/{crew.last['message_id']}"
    assert crew.values("billing migration", "status") == ["delayed"]

    answer = await crew.ask(crew.cy, WHO, crew.group)
    assert "Dario" in answer.text
    assert link in answer.links
    assert answer.quoted == crew.last["message_id"]
    await eventually(lambda: telegram.called("sendChatAction"))

    [card] = await crew.say(crew.bo, MARTA, crew.group)
    assert list(card.buttons) == ["Keep Dario", "Replace with Marta", "Both"]
    assert (card.quoted, card.pings) == (crew.last["message_id"], [])

    await crew.stop()
    telegram.press(crew.bo, card, "Replace with Marta")
    await crew.start()
    await crew.settle()
    assert "Replaced Dario with Marta" in card.text
    assert card.buttons == {}
    assert (await crew.ask(crew.cy, WHO, crew.group)).text.startswith("Marta")


async def test_only_the_people_asked_may_press_and_only_once(crew):
    card = await raise_card(crew)
    keep = card.buttons["Keep Dario"]
    assert (await crew.press(crew.cy, card, "Replace with Marta"))["alert"]
    for forged in ("", "\n:keep", "nonsense", f"{keep}x"):
        assert (await crew.press(crew.bo, card, data=forged))["alert"]
    assert len(card.buttons) == 3

    await crew.press(crew.bo, card, "Both")
    assert "Already decided" in (await crew.press(crew.ana, card, data=keep))["text"]
    assert crew.values("billing migration", "manager") == ["Dario", "Marta"]
    assert list(card.buttons) == ["Always allow several for “manager”"]


async def test_a_reply_in_words_answers_the_card_that_it_quotes(crew):
    first = await raise_card(crew)
    await crew.say(crew.ana, "Tova | manages | Kelp", crew.group)
    [second] = await crew.say(crew.bo, "Ilan | manages | Kelp", crew.group)
    await crew.say(crew.bo, "replace", crew.group, reply_to=first)
    assert "Replaced Dario with Marta" in first.text
    assert len(second.buttons) == 3


async def test_identity_and_logical_cards(crew):
    await crew.say(crew.ana, "Project Alpha:project | depends on | Reef", crew.group)
    [same] = await crew.say(crew.bo, "Tova | owns | Alpha Initiative:project", crew.group)
    await crew.press(crew.bo, same, "Same")
    assert same.text.startswith("✓")
    assert crew.values("Project Alpha", "owner") == ["Tova"]

    [loop] = await crew.say(crew.bo, "Reef | depends on | Project Alpha:project", crew.group)
    assert "loop" in loop.text
    assert len(loop.links) == len(loop.buttons) == 2
    await crew.press(crew.bo, loop, list(loop.buttons)[1])
    assert loop.buttons == {}
    assert crew.values("Reef", "depends on") != []


async def test_a_change_replaces_in_silence(crew):
    await crew.say(crew.ana, "Kelp | status | design", crew.group)
    assert await crew.say(crew.bo, "Kelp | status | testing", crew.group) == []
    assert crew.values("Kelp", "status") == ["testing"]


async def test_an_edit_applies_and_closes_the_card(crew, telegram):
    card = await raise_card(crew)
    telegram.edit(crew.last, "Marta | manages | Reef")
    await crew.settle()
    assert card.text.startswith("No longer needed")
    assert card.buttons == {}
    assert crew.values("Reef", "manager") == ["Marta"]


async def test_deleting_by_command_brings_back_the_value_that_was_replaced(crew):
    await crew.say(crew.ana, "Kelp | status | design", crew.group)
    await crew.say(crew.bo, "Kelp | status | testing", crew.group)
    mistake = crew.last
    await crew.say(crew.bo, "Tova | owns | Reef", crew.group)
    await crew.say(crew.bo, "/delete_that", crew.group, reply_to=mistake)
    assert await crew.stored(mistake) is None
    assert crew.values("Kelp", "status") == ["design"]


async def test_an_edited_question_is_not_answered_again(crew, telegram):
    await crew.ask(crew.ana, "help")
    telegram.edit(crew.last, "help")
    assert await crew.settle() == []


async def test_an_unanswered_card_falls_back_to_the_group_and_calls_the_other_party(crew, telegram):
    await crew.say(crew.cy, DARIO, crew.group)
    await crew.say(crew.bo, MARTA, crew.group)
    await upkeep.tick(crew.workspace, time.time() + DAY_S + 60)
    await crew.settle()
    card = telegram.sent[-1]
    assert (card.chat, card.pings) == (crew.group.id, [crew.cy["id"]])
    await crew.press(crew.cy, card, "Keep Dario")
    assert all("Kept Dario" in shown.text for shown in telegram.sent[-2:])


async def test_a_statement_in_a_direct_chat_is_confirmed(crew):
    reply = await crew.ask(crew.ana, "Tova | owns | Kelp")
    assert reply.text == "Noted: Tova owns Kelp."
    assert reply.quoted is None


async def test_captions_are_read_and_bare_media_is_explained(crew, telegram):
    await crew.say(crew.bo, "Tova | owns | Kelp", crew.group, photo=PHOTO)
    assert crew.values("Kelp", "owner") == ["Tova"]
    telegram.edit(crew.last, "")
    await crew.settle()
    assert crew.values("Kelp", "owner") == []
    assert "a model that can see" in (await crew.ask(crew.ana, "", photo=PHOTO)).text
    assert await crew.say(crew.ana, "", crew.group, photo=PHOTO) == []


async def test_topics_keep_their_replies_and_reply_chains_are_no_topics(crew, telegram):
    topic = telegram.topic(crew.ana, crew.group, "Migration")
    card = await raise_card(crew, topic=topic)
    assert card.topic == topic["message_id"]
    assert (await crew.stored(crew.last)).reply_to is None

    await crew.say(crew.ana, "In General", crew.group)
    assert (await crew.ask(crew.bo, "help", crew.group, reply_to=crew.last)).topic is None
    assert "message_thread_id" in crew.last
    assert "message_thread_id" not in telegram.called("sendMessage")[-1]


async def test_a_reply_takes_its_subject_from_the_message_that_it_quotes(crew):
    await crew.say(
        crew.ana, "Kelp | status | design", crew.group, date=int(time.time() - 3 * DAY_S)
    )
    await crew.say(crew.bo, "it | owner | Tova", crew.group, reply_to=crew.last)
    assert crew.values("Kelp", "owner") == ["Tova"]


async def test_a_forward_is_credited_to_its_author(crew, telegram):
    elsewhere = telegram.group("Elsewhere", [])
    said = telegram.say(telegram.user("Tova"), "Kelp UI | opinion | ready | for", elsewhere)
    telegram.forward(crew.bo, said, crew.group)
    await crew.say(crew.bo, "Kelp UI | opinion | needs work | against", crew.group)
    views = {f.value.text: f.sources[0].author_name for _, f in crew.facts("Kelp UI", "opinion")}
    assert views == {"ready": "Tova", "needs work": "Bo"}


async def test_a_forwarded_command_is_not_run(crew, telegram):
    said = telegram.say(crew.bo, f"admit {crew.bo['id']}", telegram.group("Elsewhere", []))
    telegram.forward(crew.ana, said)
    await crew.settle()
    assert "private" in (await crew.turned_away(crew.bo, "hello")).text


async def test_the_bot_does_not_learn_its_own_words_from_a_forward(crew, telegram):
    reply = await crew.ask(crew.ana, "Tova | owns | Kelp")
    forwarded = telegram.forward(crew.ana, reply.json, crew.group)
    await crew.settle()
    assert await crew.stored(forwarded) is None


async def test_a_username_resolves_to_its_account_after_an_emoji(crew):
    await crew.say(crew.bo, "morning", crew.group)
    await crew.say(crew.ana, "🎉🎉 ;; @bo_tg | owns | Kelp", crew.group)
    [(view, fact)] = crew.facts("Kelp", "owner")
    assert view.entities.get(fact.key).name == "Bo"
    assert set(view.entities.get(fact.key).people) == {f"telegram:{crew.bo['id']}"}


async def test_an_anonymous_admin_is_heard_but_is_nobody(crew):
    anonymous = {"sender_chat": crew.group.json}
    await crew.say(ANONYMOUS_ADMIN, "Tova | owns | Kelp", crew.group, **anonymous)
    assert (await crew.stored(crew.last)).author_name == "Billing"
    assert {person.name for person in crew.workspace.directory.people.values()} == {"Ana"}
    assert (
        "admin role" in (await crew.ask(ANONYMOUS_ADMIN, "admit 5", crew.group, **anonymous)).text
    )


async def test_the_menu_comes_from_the_registry_and_other_bots_commands_are_left(crew, telegram):
    assert "help" in await eventually(lambda: telegram.commands)
    for command in ("/help", "/help@cairn_bot", "/start@Cairn_Bot", "@cairn_bot"):
        [reply] = await crew.say(crew.bo, command, crew.group)
        assert "Tell me" in reply.text
    for command in ("/help@other_bot", "/roll 2d6"):
        assert await crew.say(crew.bo, command, crew.group) == []
        assert await crew.stored(crew.last) is None


@pytest.mark.parametrize("silently", [False, True], ids=["announced", "missed"])
async def test_memory_and_cards_outlast_the_upgrade_to_a_supergroup(crew, telegram, silently):
    old = await crew.new_group("Small", kind="group")
    card = await raise_card(crew, old)
    assert card.links == []
    new = telegram.upgrade(crew.ana, old, silently=silently)

    answer = await crew.ask(crew.cy, WHO, new)
    assert (answer.chat, answer.text[:5]) == (new.id, "Dario")
    await crew.say(crew.bo, "replace", new)
    assert (telegram.sent[-1].chat, telegram.sent[-1].text[:10]) == (new.id, "✓ Replaced")
    assert (await crew.ask(crew.ana, WHO)).text.startswith("Marta")


@pytest.mark.parametrize("kind", ["group", "supergroup"])
async def test_an_import_adds_nothing_that_the_bot_has_seen(crew, telegram, tmp_path, kind):
    group = await crew.new_group("Exported", kind=kind)
    old = telegram.say(crew.cy, "Ilan | owns | Reef", telegram.group("Elsewhere", []), date=10**9)
    seen = [telegram.say(crew.bo, "@cairn_bot help", group), telegram.forward(crew.ana, old, group)]
    await crew.settle()
    missed = seen[0] | {"message_id": 99, "text": "Tova | owns | Kelp", "date": 10**9}
    # Each member numbers a basic group's messages in their own way.
    shift, chat_type = (500, "private_group") if kind == "group" else (0, "private_supergroup")
    messages = [
        {"id": m["message_id"] + shift, "type": "message", "date_unixtime": str(m["date"])}
        | {"from": m["from"]["first_name"], "from_id": f"user{m['from']['id']}", "text": m["text"]}
        | ({"forwarded_from": "Cy"} if "forward_origin" in m else {})
        for m in (missed, *seen)
    ]
    export = {"name": "Exported", "type": chat_type, "id": -group.id % 10**12, "messages": messages}
    (tmp_path / "result.json").write_text(json.dumps(export))
    counts = await imported(crew.workspace, tmp_path / "result.json")
    assert counts == {"imported": 1, "already_stored": 2}


async def test_a_hyphen_in_a_chat_id_breaks_no_search(crew, telegram):
    group = await crew.new_group("Ops", [crew.bo], kind="group", chat_id=-crew.cy["id"])
    await crew.say(crew.ana, f"admit {crew.cy['id']}")
    await crew.say(crew.bo, "auth-proxy | status | down", group)
    assert (await crew.ask(crew.bo, "auth-proxy | status?", group)).text.startswith("down")
    assert "down" not in (await crew.ask(crew.cy, "auth-proxy | status?")).text
