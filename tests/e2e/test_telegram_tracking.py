"""A project's month on Telegram."""

import time

import pytest

from core import upkeep
from core.model.clock import DAY_S, local_time
from core.schedule.check_ins import next_working_morning
from core.store.reminders import Reminder
from core.store.subscriptions import Alerts, Digest

pytest_plugins = ["tests.telegram_team"]


async def test_a_project_is_seen_drawn_and_followed_for_a_month(crew):
    async def tick(at):
        seen = len(crew.telegram.sent)
        await upkeep.tick(crew.workspace, at)
        await crew.settle()
        return crew.telegram.sent[seen:]

    group, start = crew.group, time.time()
    soon, later = (local_time(start + n * DAY_S, "UTC").date() for n in (14, 20))
    owners = " ;; ".join(f"Ana | owns | {name}" for name in ("Kelp", "Tern", "Wren"))
    await crew.say(crew.ana, f"{owners} ;; Kelp | deadline | {later}", group)
    await crew.say(crew.bo, f"Reef | deadline | {soon} ;; Reef | depends on | Kelp", group)

    card = await crew.ask(crew.bo, "about Reef", group)
    assert "Reef is at risk: Kelp comes 6 days too late." in card.text
    await crew.press(crew.bo, card, "Map")
    assert crew.telegram.called("sendPhoto")
    assert crew.telegram.sent[-1].text == "A map of Reef. It depends on Kelp."

    await crew.ask(crew.bo, "remind me in 2 hours to send the invoice", group)
    working_day = next_working_morning(start + 2 * DAY_S, "UTC")
    reminder, question = await tick(working_day)
    assert reminder.chat == group.id, "Bo has never written to the bot"
    assert reminder.text.startswith("Reminder: send the invoice")
    assert question.text.startswith("Who owns Reef?")
    await crew.say(crew.bo, "Cy", group, reply_to=question)
    assert crew.values("Reef", "owner") == ["Cy"]

    await crew.ask(crew.ana, "/digest weekly")
    [digest] = await tick(start + 30 * DAY_S)
    assert (digest.chat, digest.text.count("was due")) == (crew.ana["id"], 3)


async def test_an_unadmitted_chat_gets_no_more_digests_alerts_or_reminders(crew):
    due = local_time(time.time() + 2 * DAY_S, "UTC").date()
    await crew.ask(crew.ana, f"admit {crew.cy['id']}")
    for user, chat in ((crew.bo, crew.group), (crew.cy, None)):
        await crew.say(user, f"Kelp | deadline | {due}", chat)
        for command in ("digest daily", "alerts on", "remind me in 2 hours to pay"):
            await crew.ask(user, command, chat)
    await crew.ask(crew.ana, "remind me in 2 hours to call", crew.group)
    await crew.ask(crew.ana, "unadmit Billing")
    await crew.ask(crew.ana, f"unadmit {crew.cy['id']}")

    seen = len(crew.telegram.sent)
    await upkeep.tick(crew.workspace, time.time() + DAY_S + 60)
    await crew.settle()
    [reminder] = crew.telegram.sent[seen:]
    assert reminder.chat == crew.ana["id"] and "call" in reminder.text


@pytest.mark.parametrize("heard", [True, False], ids=["heard", "missed"])
async def test_removal_from_a_group_ends_what_it_asked_for(crew, heard):
    due = local_time(time.time() + 2 * DAY_S, "UTC").date()
    await crew.say(crew.bo, f"Kelp | deadline | {due}", crew.group)
    for command in ("digest daily", "alerts on", "remind me every day to pay"):
        await crew.ask(crew.bo, command, crew.group)
    if heard:
        crew.telegram.set_bot(crew.ana, crew.group, "kicked")
    else:
        crew.group.bot_status = "kicked"
        await upkeep.tick(crew.workspace, time.time() + DAY_S + 60)
    await crew.settle()
    for kind in (Digest, Alerts, Reminder):
        assert await crew.workspace.documents.find(kind) == []


@pytest.mark.parametrize("heard", [True, False], ids=["heard", "missed"])
async def test_blocking_the_bot_ends_what_the_direct_chat_asked_for(crew, telegram, heard):
    await crew.ask(crew.ana, "digest daily", crew.group)
    for command in ("digest daily", "alerts on", "remind me every day to pay"):
        await crew.ask(crew.ana, command)
    if heard:
        telegram.set_blocked(crew.ana, True)
    else:
        telegram.chats[crew.ana["id"]].bot_status = "kicked"
        await upkeep.tick(crew.workspace, time.time() + DAY_S + 60)
    await crew.settle()
    kinds = (Digest, Alerts, Reminder)
    left = [one.channel for kind in kinds for one in await crew.workspace.documents.find(kind)]
    assert left == [f"telegram:{crew.group.id}"]

    telegram.set_blocked(crew.ana, False)
    [told] = await crew.settle()
    assert "Blocking me ended" in told.text


async def test_a_reminder_that_is_snoozed_in_another_group_is_not_read_out_there(crew):
    other = await crew.new_group("Suppliers")
    await crew.ask(crew.bo, "remind me in 1 minute to plan the layoffs", crew.group)
    await upkeep.tick(crew.workspace, time.time() + 120)
    await crew.settle()
    await crew.ask(crew.bo, "snooze", other)
    await upkeep.tick(crew.workspace, time.time() + 7200)
    await crew.settle()
    assert [sent.chat for sent in crew.telegram.sent if "layoffs" in sent.text] == [
        crew.group.id
    ] * 3


async def test_a_press_that_is_delivered_again_has_no_second_effect(crew, telegram):
    async def press_twice(sent, label, between):
        telegram.press(crew.bo, sent, label)
        update = dict(telegram.pending[-1])
        await crew.settle()
        await between()
        telegram.emit("callback_query", update["callback_query"])
        return await crew.settle()

    await crew.say(crew.ana, "Tova | owns | Kelp", crew.group)
    [card] = await crew.say(crew.bo, "Ilan | owns | Kelp", crew.group)
    await press_twice(card, "Replace with Ilan", lambda: crew.ask(crew.bo, "undo", crew.group))
    assert crew.values("Kelp", "owner") == ["Tova"]
    menu = await crew.ask(crew.bo, "about Kelp", crew.group)
    assert await press_twice(menu, "History", crew.settle) == []
