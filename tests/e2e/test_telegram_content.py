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
async def test_an_album_gets_one_reply(crew, telegram, caption):
    for words in (caption, "", ""):
        telegram.say(crew.ana, words, photo=PHOTO, media_group_id="7")
    [reply] = await crew.settle()
    assert ("only text and captions" in reply.text) == (not caption)


async def test_a_place_is_not_dropped_without_a_word_and_a_gif_needs_none(crew):
    place = {"latitude": 1.0, "longitude": 2.0}
    assert "haven't kept" in (await crew.ask(crew.ana, "", location=place)).text
    assert await crew.say(crew.ana, "", document={"file_id": "g"}, animation={"file_id": "g"}) == []
