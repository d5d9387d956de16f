"""A message's shortcuts, a new channel's history, and the Home tab."""

import asyncio
import time

from core import upkeep
from core.conversation import first_recap
from core.model.clock import DAY_S, local_time
from core.store.messages import Lane
from core.tools.earlier import HistoryWanted
from tests.e2e.slack.office import ADMIN, ANA, BO, CY, DARIO, GENERAL
from tests.fakes.slack_api import BOT
from tests.fakes.slack_rules import buttons, links, shown_text
from tests.team import eventually


async def whispered(office, action):
    """The one reply, which nobody else sees."""
    seen = len(office.slack.ephemerals)
    assert await office.after(action) == []
    [shown] = office.slack.ephemerals[seen:]
    return shown


async def test_remember_this_keeps_a_message_that_the_bot_never_heard(office, slack):
    old, hidden = slack.record(BO, GENERAL, DARIO), slack.record(CY, GENERAL, "Tova | owns | Kelp")
    await office.start()
    await office.dm(CY, "opt out")
    for message, words in ((old, "I'll remember"), (old, "already"), (hidden, "opted out")):
        assert (
            words
            in (await whispered(office, slack.shortcut(ANA, message, "Remember this")))["text"]
        )
    await office.after(upkeep.settle(office.workspace, (Lane.IMPORT,)))
    assert office.values("billing migration", "manager") == ["Dario"]
    assert await office.stored(hidden) is None
    own = await office.ask(ANA, "help")
    assert "my own" in (await whispered(office, slack.shortcut(ANA, own, "Remember this")))["text"]


async def test_from_elsewhere_it_is_kept_in_private_and_is_never_a_request(office, slack):
    elsewhere = slack.add_channel("side", [ANA, BO], "private_channel", bot=False)
    await office.start()
    for text in ("opt out", "Tova | owns | Kelp"):
        message = slack.record(BO, elsewhere, text)
        [noted] = await office.after(slack.shortcut(ANA, message, "Remember this"))
    assert (noted["channel"], "Tova owns Kelp" in noted["text"]) == (slack.direct_chat(ANA), True)
    await office.stop()
    await office.start()
    [fact] = office.facts("Kelp", "owner", slack.direct_chat(ANA))
    assert (fact.sources[0].author_name, fact.sources[0].url) == ("Bo", slack.permalink(message))
    assert office.values("Kelp", "owner") == []
    assert not any(person.opted_out for person in office.workspace.directory.people.values())


async def test_a_message_becomes_a_task_through_a_form(office, slack):
    await office.start()
    message = await office.say(BO, "the *printer* is jammed again " + "😤" * 200)
    await office.after(slack.shortcut(ANA, message, "Make it a task"))
    [form] = slack.forms
    assert form["blocks"][0]["element"]["initial_value"].startswith("the printer is jammed again")

    day = local_time(time.time() + DAY_S, "UTC").date().isoformat()
    typed = {"Task": 'fix the "printer"', "Who": CY, "Due": day}
    [added] = await office.after(asyncio.gather(*(slack.submit(ANA, form, **typed) for _ in "12")))
    assert (added["thread_ts"], "Cy" in added["text"]) == (message["ts"], True)
    listed = await office.dm(CY, "mine")
    assert 'Fix the "printer": due tomorrow' in shown_text(listed)
    assert links(listed) == [slack.permalink(message)]
    assert (await slack.submit(ANA, form | {"id": "V2"}, Task=" "))["response_action"] == "errors"


async def test_a_message_that_gave_a_task_shows_it_and_makes_no_second(office, slack):
    await office.start()
    message = await office.say(BO, "+task order desks | people=I")
    shown = await whispered(office, slack.shortcut(ANA, message, "Make it a task"))
    assert "“order desks” is with Bo" in shown["text"] and slack.forms == []


async def test_a_thread_is_summed_up_for_the_asker_alone(office, slack):
    unheard = slack.record(BO, GENERAL, "Long ago")
    await office.start()
    root = await office.say(ANA, "Which desks shall we get?")
    reply = await office.say(BO, "+choice oak desks", thread=root)
    await office.say(BO, "+choice blue chairs")
    for message in (root, reply):
        shown = await whispered(office, slack.shortcut(CY, message, "Summarise this thread"))
        assert "oak desks" in shown["text"].lower() and "chairs" not in shown["text"]
        assert shown.get("thread_ts") == message.get("thread_ts")
    shown = await whispered(office, slack.shortcut(CY, unheard, "Summarise this thread"))
    assert "read history" in shown["text"]
    slack.conversations[GENERAL].members.remove(CY)
    [direct] = await office.after(slack.shortcut(CY, root, "Summarise this thread"))
    assert direct["channel"] == slack.direct_chat(CY)


async def joined_late(office, slack):
    channel = slack.add_channel("design", [ANA, BO, CY, ADMIN], bot=False)
    for days, user, text in ((31, ANA, "Rui | owns | Reef"), (9, CY, "Cy | owns | Coral")):
        slack.record(user, channel, text, ts=f"{time.time() - days * DAY_S:.6f}")
    root = slack.record(ANA, channel, "Tova | owns | Kelp ;; +task order rugs")
    slack.record(BO, channel, "+choice oak desks", root)
    await office.start()
    [greeting] = await office.after(slack.join(BOT, channel))
    return greeting


async def history_read(office, greeting):
    seen = len(office.slack.posts)
    await office.after(office.slack.press(ADMIN, greeting, "Read the last 30 days"))

    async def finished():
        return not await office.workspace.documents.find(HistoryWanted)

    await office.after(eventually(finished))
    return [shown_text(post) for post in office.slack.posts[seen:]]


async def test_an_admin_can_have_a_new_channels_month_read_and_summed_up(office, slack):
    greeting = await joined_late(office, slack)
    await office.dm(CY, "opt out")
    refusal = await whispered(office, slack.press(ANA, greeting, "Read the last 30 days"))
    assert "admin role" in refusal["text"]
    _, recap, left_out = await history_read(office, greeting)
    assert "order rugs" in recap.lower() and "oak desks" in recap.lower()
    assert left_out == "Messages left out: 1 by people who opted out."
    assert office.values("Reef", "owner") == office.values("Coral", "owner") == []


async def test_a_history_that_takes_over_its_minute_is_still_read(office, slack, monkeypatch):
    monkeypatch.setattr(first_recap, "READING_S", 0)
    shown = await history_read(office, await joined_late(office, slack))
    assert "still reading" in shown[-1]

    async def learned():
        await office.workspace.sync()
        return office.values("Kelp", "owner") == ["Tova"]

    await eventually(learned)


async def test_home_shows_my_day_my_tasks_with_their_buttons_and_my_decisions(office, slack):
    today = local_time(time.time(), "UTC").date()
    await office.start()
    await office.dm(ANA, f"+event offsite | when={today} | people=I")
    await office.say(ANA, "+task order desks | people=I ;; +task order rugs | people=I")
    await office.say(BO, "+task order lamps | people=I")
    await office.say(ANA, "+choice oak shelves | people=I")
    await office.after(slack.open_home(ANA))
    shown = shown_text(slack.homes[ANA]).lower()
    assert all(words in shown for words in ("offsite", "order desks", "order rugs", "oak shelves"))
    assert "lamps" not in shown

    labels = [button["text"]["text"] for button in buttons(slack.homes[ANA])]
    assert labels == ["Done", "Snooze", "Hand over"] * 2
    first = slack.homes[ANA] | {
        "blocks": [b for b in slack.homes[ANA]["blocks"] if "actions" in b.values()][:1]
    }
    [done] = await office.after(slack.press(ANA, first, "Done"))
    assert done["channel"] == slack.direct_chat(ANA)
    assert len(buttons(slack.homes[ANA])) == 3
