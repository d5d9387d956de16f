"""Downtime, a failing store, and a failing Slack."""

import asyncio
import json
import time

import pytest

from bots.slack import catch_up, courier, rounds
from core.model.errors import StoreError
from core.store.connection import Graph
from tests.e2e.slack.office import ANA, BO, CY, DARIO, GENERAL, WHO
from tests.fakes.slack_api import BOT
from tests.fakes.slack_rules import buttons, shown_text
from tests.team import eventually


@pytest.fixture
def broken_store(monkeypatch):
    """While the list that it gives holds anything, the store refuses every write."""
    broken, write = [], Graph.write

    async def refusing(*arguments, **parameters):
        if broken:
            raise StoreError("The disk is full.")
        return await write(*arguments, **parameters)

    monkeypatch.setattr(Graph, "write", refusing)
    return broken


async def test_after_downtime_it_reads_messages_threads_edits_and_deletes(office, slack):
    old = slack.record(ANA, GENERAL, "Ilan | owns | Slate")
    await office.start()
    parent = await office.say(ANA, "Kelp | status | paused")
    doomed = await office.say(ANA, "Tova | owns | Reef")
    doomed_reply = await office.say(ANA, "Tova | owns | Tide", thread=parent)
    await office.stop()

    await slack.edit(parent, "Kelp | status | shipped")
    await slack.delete(doomed)
    await slack.delete(doomed_reply)
    for number in range(8):
        await slack.say(BO, GENERAL, f"Sprint {number} | status | done")
        await slack.say(BO, GENERAL, f"Ticket {number} | status | blocked", old)
    await slack.say(CY, GENERAL, f"<@{BOT}> help", parent)
    await slack.say(CY, slack.direct_chat(CY), "help")
    slack.fail("conversations.history", 429, 500)
    slack.fail("conversations.replies", 429)

    replies = await office.after(office.start())
    assert sorted(reply["channel"] for reply in replies) == [GENERAL, slack.direct_chat(CY)]
    assert office.values("Kelp", "status") == ["shipped"]
    for number in range(8):
        assert office.values(f"Sprint {number}", "status") == ["done"]
        assert office.values(f"Ticket {number}", "status") == ["blocked"]
    assert [await office.stored(gone) for gone in (old, doomed, doomed_reply)] == [None] * 3

    await office.stop()
    assert await office.after(office.start()) == []


async def test_invited_while_away_it_greets_and_reads_from_then_on(office, slack):
    await office.start()
    await office.stop()
    channel = slack.add_channel("design", [ANA], bot=False)
    before = await slack.say(ANA, channel, "Tova | owns | Kelp")
    await slack.join(BOT, channel)
    after = await slack.say(ANA, channel, "Ilan | owns | Reef")
    [greeting] = await office.after(office.start())
    assert greeting["channel"] == channel
    assert await office.stored(before) is None
    assert await office.stored(after)


async def test_what_was_said_during_a_pause_is_not_caught_up(office, slack):
    await office.start()
    await office.ask(ANA, "opt out")
    heard = await office.say(ANA, "Tova | owns | Kelp")
    direct = await slack.say(ANA, slack.direct_chat(ANA), "Tova | owns | Tide")
    await office.settle()
    await office.stop()
    missed = await slack.say(ANA, GENERAL, "Tova | owns | Reef")
    await slack.say(ANA, GENERAL, f"<@{BOT}> opt in")
    later = await slack.say(ANA, GENERAL, "Tova | owns | Slate")
    for _ in range(2):
        await office.after(office.start())
    assert [await office.stored(message) for message in (heard, direct, missed)] == [None] * 3
    assert await office.stored(later)


async def test_an_opt_out_during_downtime_holds_across_channels_from_its_moment(office, slack):
    later_listed = slack.add_channel("random", [ANA])
    await office.start()
    await office.stop()
    before = await slack.say(ANA, later_listed, "Tova | owns | Kelp")
    await slack.say(ANA, slack.direct_chat(ANA), "opt out")
    after = await slack.say(ANA, GENERAL, "Tova | owns | Reef")
    await office.after(office.start())
    assert await office.stored(before)
    assert await office.stored(after) is None


async def test_an_edit_made_during_a_pause_is_not_caught_up(office, slack):
    await office.start()
    message = await office.say(ANA, "Tova | owns | Kelp")
    await office.ask(ANA, "pause")
    await office.after(slack.edit(message, "Tova | owns | Kelp ;; Ilan | owns | Reef"))
    await office.ask(ANA, "resume")
    await office.after(office.start())
    assert office.values("Reef", "owner") == []


async def test_a_deleted_question_and_changes_in_a_quiet_thread_are_found(
    office, slack, monkeypatch
):
    monkeypatch.setattr(catch_up, "ACTIVE_THREAD_S", -3600)
    await office.start()
    parent = await office.say(ANA, "Kelp | status | paused")
    edited = await office.say(ANA, "Tova | owns | Reef", thread=parent)
    deleted = await office.say(ANA, "Tova | owns | Tide", thread=parent)
    await office.ask(BO, WHO, thread=parent)
    question = office.result
    await office.stop()
    await slack.edit(edited, "Ilan | owns | Reef")
    await slack.delete(deleted)
    await slack.delete(question)
    await office.workspace.coordination.resume("slack:threads")
    await office.after(office.start())
    assert office.values("Reef", "owner") == ["Ilan"]
    assert [await office.stored(gone) for gone in (deleted, question)] == [None, None]


async def test_the_hourly_look_reads_little_until_it_finds_something_missed(
    office, slack, monkeypatch
):
    hour_passed, run_watch = asyncio.Event(), rounds.Rounds.run_watch

    async def hastened(self):
        await hour_passed.wait()
        monkeypatch.setattr(rounds, "_CHECK_S", 0.05)
        await run_watch(self)

    monkeypatch.setattr(rounds.Rounds, "run_watch", hastened)
    monkeypatch.setattr(rounds, "_WATCH_EVERY_S", 0.01)
    monkeypatch.setattr(catch_up, "IN_FLIGHT_S", 0)
    slack.direct_chat(CY)
    await office.start()
    slack.calls.clear()
    hour_passed.set()

    def looks():
        return [arguments for method, arguments in slack.calls if method.endswith("history")]

    await eventually(lambda: len(looks()) > 2)
    assert {look["channel"] for look in looks()} == {GENERAL}
    assert all(float(look["oldest"]) > time.time() - 3 * 3600 for look in looks())
    missed = slack.record(ANA, GENERAL, DARIO)
    await eventually(lambda: office.stored(missed))


async def test_messages_that_slacks_retention_removed_are_kept(office, slack):
    await office.start()
    message = await office.say(ANA, DARIO)
    slack.conversations[GENERAL].messages.clear()
    await office.after(office.start())
    assert await office.stored(message)


@pytest.mark.parametrize("warn", [True, False], ids=["asked to", "cut off"])
async def test_it_reconnects_and_reads_the_gap(office, slack, warn):
    await office.start()
    missed = slack.record(ANA, GENERAL, DARIO)
    slack.fail("apps.connections.open", 500)
    await slack.disconnect(warn=warn)
    await eventually(lambda: office.stored(missed))
    await eventually(lambda: slack.sockets)
    await office.settle()
    assert "Dario" in shown_text(await office.ask(BO, WHO))


async def test_what_the_store_refuses_is_not_acknowledged_and_not_lost(office, slack, broken_store):
    await office.start(http=True)
    card = await office.raise_card()
    broken_store.append(True)
    message = await slack.say(ANA, GENERAL, "Tova | owns | Kelp")
    assert slack.unacknowledged[-1]["event"]["ts"] == message["ts"]
    assert await slack.press(BO, card, "Keep") is None
    assert await slack.command(BO, GENERAL, "help") is None
    assert len(buttons(card)) == 3
    broken_store.clear()
    await eventually(lambda: office.stored(message))


async def test_on_the_socket_a_refused_event_gets_no_acknowledgement(office, slack, broken_store):
    await office.start()
    slack.ack_timeout_s, slack.retry_delays_s = 0.5, ()
    broken_store.append(True)
    await slack.say(ANA, GENERAL, DARIO)
    assert (len(slack.unacknowledged), slack.acknowledged) == (1, [])


async def test_a_message_is_stored_by_the_time_it_is_acknowledged(office, slack):
    await office.start()
    assert await office.stored(await slack.say(ANA, GENERAL, DARIO))


async def test_a_new_author_that_slack_fails_to_describe_comes_with_the_retry(office, slack):
    await office.start(http=True)
    slack.fail("users.info", 500, 429)
    message = await office.say(slack.add_user("Eve"), DARIO)
    assert (await office.stored(message)).author_name == "Eve"


@pytest.mark.parametrize("fault", [429, 500, "internal_error", "drop"])
async def test_a_failed_send_is_made_again_and_arrives_once(office, slack, fault):
    await office.start()
    slack.fail("chat.postMessage", fault)
    assert "Tell me" in shown_text(await office.ask(BO, "help"))


async def test_a_channel_that_refuses_posts_holds_up_nothing_else(office, slack):
    await office.start()
    slack.fail("chat.postMessage", "is_archived")
    assert await office.after(slack.say(BO, GENERAL, f"<@{BOT}> help")) == []
    assert await office.workspace.outbox.counts() == {"failed": 1}
    assert "Tell me" in shown_text(await office.ask(BO, "help"))


async def test_a_deleted_card_is_not_a_failed_send(office, slack):
    await office.start()
    card = await office.raise_card()
    await slack.delete(card)
    await office.after(slack.press(BO, card, "Keep"))
    assert await office.workspace.outbox.counts() == {}


async def test_sends_keep_within_slacks_rate(office, slack, monkeypatch):
    await office.start()
    slack.rate_limits = True
    monkeypatch.setattr(courier, "SEND_INTERVAL_S", 1.0)
    asking = [slack.say(BO, GENERAL, f"<@{BOT}> help") for _ in range(4)]
    assert len(await office.after(asyncio.gather(*asking))) == 4
    assert [method for method, _ in slack.calls].count("chat.postMessage") == 4


async def test_http_takes_only_fresh_signed_requests(office, slack):
    await office.start(http=True)
    challenge = json.dumps({"type": "url_verification", "challenge": "c0ffee"})
    status, text = await slack.post_signed(challenge)
    assert (status, json.loads(text)) == (200, {"challenge": "c0ffee"})
    message = slack.record(ANA, GENERAL, DARIO)
    del slack.conversations[GENERAL].messages[message["ts"]]
    event = json.dumps({"type": "event_callback", "event": message})
    assert (await slack.post_signed(event, secret="another"))[0] == 401
    assert (await slack.post_signed(event, age_s=600))[0] == 401
    assert (await slack.post_signed("{not json"))[0] == 400
    assert await office.stored(message) is None
    assert (await slack.post_signed(event))[0] == 200
    assert await office.stored(message)
