"""Checklists, rich messages, albums, and what the bot can't read."""

import pytest

pytest_plugins = ["tests.telegram_team"]

PHOTO = [{"file_id": "p", "file_unique_id": "p", "width": 1, "height": 1}]


def paragraph(*words):
    return {"type": "paragraph", "text": list(words)}


async def test_a_checklist_is_kept_and_follows_its_ticks_and_additions(crew):
    await crew.say(crew.cy, "morning", crew.group)
    mention = [{"type": "mention", "offset": 4, "length": 6}]
    tasks = [{"id": 1, "text": "ask @cy_tg", "text_entities": mention}, {"id": 2, "text": "tape"}]
    await crew.say(crew.ana, "", crew.group, checklist={"title": "Move 📦", "tasks": tasks})
    holder = crew.last
    assert (await crew.stored(holder)).text == "Move 📦\nTo do: ask Cy\nTo do: tape"

    ticked = {"checklist_message": holder, "marked_as_done_task_ids": [2]}
    await crew.say(crew.bo, "", crew.group, checklist_tasks_done=ticked)
    assert (await crew.stored(holder)).text.endswith("To do: ask Cy\nDone: tape")

    tasks[1]["completion_date"] = crew.last["date"]
    added = {"checklist_message": holder, "tasks": [{"id": 3, "text": "van"}]}
    await crew.say(crew.bo, "", crew.group, checklist_tasks_added=added)
    stored = await crew.stored(holder)
    assert (stored.text.endswith("Done: tape\nTo do: van"), stored.author_name) == (True, "Ana")


async def test_a_rich_message_is_read_as_it_is_shown(crew):
    struck = {"type": "strikethrough", "text": [{"type": "bold", "text": "Friday"}, " "]}
    link = {"type": "url", "text": "plan", "url": "https://example.com/plan"}
    items = [
        {"label": "-", "has_checkbox": True, "is_checked": done, "blocks": [paragraph(words)]}
        for words, done in (("book the van", True), (link, False))
    ]
    blocks = [
        paragraph("🎉 Due ", struck, "Monday"),
        {"type": "divider"},
        {"type": "list", "items": items},
        {"type": "table", "cells": [[{"text": "Van"}, {}, {"text": "900"}]], "caption": "Costs"},
        paragraph({"type": "text_mention", "text": "Bobo", "user": crew.bo}, " drives"),
    ]
    await crew.say(crew.ana, "", crew.group, rich_message={"blocks": blocks})
    assert (await crew.stored(crew.last)).text.splitlines() == [
        "🎉 Due Monday",
        "Done: book the van",
        "To do: plan (https://example.com/plan)",
        "Van |  | 900",
        "Costs",
        "Bo drives",
    ]


async def test_a_mention_in_a_rich_message_addresses_the_bot(crew):
    mention = {"type": "mention", "text": "@cairn_bot", "username": "cairn_bot"}
    rich = {"blocks": [paragraph(mention, " help")]}
    [reply] = await crew.say(crew.bo, "", crew.group, rich_message=rich)
    assert "Tell me" in reply.text


@pytest.mark.parametrize("caption", ["", "Tova | owns | Kelp"])
async def test_an_album_that_cannot_be_read_is_refused_once(crew, telegram, caption):
    for words in (caption, "", ""):
        telegram.say(crew.ana, words, photo=PHOTO, media_group_id="7")
    refusal, *rest = await crew.settle()
    assert "without a model that can see" in refusal.text
    assert ["Kelp" in reply.text for reply in rest] == [True] * bool(caption)
    assert telegram.called("getFile") == []


async def test_places_contacts_and_polls_are_kept_and_a_gif_needs_no_word(crew):
    spot = {"latitude": 38.7, "longitude": -9.1}
    venue = {"location": spot, "title": "forget me", "address": "4 Quay St"}
    reply = await crew.ask(crew.ana, "", venue=venue, location=spot)
    assert reply.text.startswith("Kept. Shared a place: forget me, 4 Quay St")
    assert "38.7,-9.1" in (await crew.stored(crew.last)).text

    contact = {"first_name": "Rui", "last_name": "Plumber", "phone_number": "+351912345678"}
    assert await crew.say(crew.bo, "", crew.group, contact=contact) == []
    assert (await crew.stored(crew.last)).text == "Rui Plumber's phone number is +351912345678."
    poll = {"question": "Lunch?", "options": [{"text": "Thai"}, {"text": "Pizza"}]}
    await crew.say(crew.bo, "", crew.group, poll=poll, reply_to=crew.last)
    assert (await crew.stored(crew.last)).text == "Poll: Lunch? Options: Thai; Pizza"
    assert await crew.say(crew.ana, "", document={"file_id": "g"}, animation={"file_id": "g"}) == []


async def test_a_live_location_leaves_no_trail(crew, telegram):
    await crew.say(crew.ana, "", location={"latitude": 1.5, "longitude": 2.5, "live_period": 900})
    moved = crew.last | {"location": {"latitude": 3.5, "longitude": 4.5, "live_period": 900}}
    telegram.edit(moved, "")
    assert await crew.settle() == []
    assert "1.5,2.5" in (await crew.stored(moved)).text


async def test_a_group_can_ask_for_a_reaction_to_each_task(crew, telegram):
    await crew.ask(crew.bo, "turn on reactions", crew.group)
    assert await crew.say(crew.ana, "+task order desks", crew.group) == []
    [call] = telegram.called("setMessageReaction")
    assert (call["message_id"], call["reaction"][0]["emoji"]) == (crew.last["message_id"], "✍")
