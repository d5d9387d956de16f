import asyncio

import pytest

from core import upkeep
from tests.e2e.slack.office import ADMIN, ANA, BO, CY, DARIO, GENERAL, MARTA, WHO
from tests.fakes.slack_api import BOT
from tests.fakes.slack_rules import buttons, links, pings, shown_text


def labels(post):
    return [button["text"]["text"] for button in buttons(post)]


@pytest.mark.parametrize("http", [False, True], ids=["socket", "http"])
async def test_the_story(office, slack, http):
    await office.start(http=http)
    first = await office.say(ANA, DARIO)
    assert slack.posts == []
    assert office.values("billing migration", "status") == ["delayed"]

    answer = await office.ask(CY, WHO)
    assert answer["thread_ts"] == office.result["ts"]
    assert "Dario" in shown_text(answer)
    assert links(answer) == [slack.permalink(first)]

    [card] = await office.after(slack.say(BO, GENERAL, MARTA))
    second = office.result
    assert card["thread_ts"] == second["ts"]
    assert labels(card) == ["Keep Dario", "Replace with Marta", "Both"]
    assert links(card) == [slack.permalink(first), slack.permalink(second)]
    assert pings(card) == {f"<@{BO}>"}

    await office.stop()
    await office.start(http=http)
    assert await office.after(slack.press(BO, card, "Replace")) == []
    assert "Replaced Dario with Marta" in shown_text(card)
    assert labels(card) == []
    assert slack.ephemerals == []

    answer = await office.ask(CY, WHO)
    assert shown_text(answer).startswith("Marta")
    assert slack.permalink(second) in links(answer)


async def test_a_refused_press_is_explained_to_the_presser_alone(office, slack):
    await office.start()
    card = await office.raise_card()
    assert await office.after(slack.press(CY, card, "Keep")) == []
    [refusal] = slack.ephemerals
    assert (refusal["user"], refusal["thread_ts"]) == (CY, card["thread_ts"])
    assert "Only Bo" in shown_text(refusal)
    assert len(labels(card)) == 3

    await office.after(slack.press(ADMIN, card, "Keep"))
    assert "Decided by Dee" in shown_text(card)


async def test_three_adapters_and_doubled_events_give_one_of_everything(office, slack):
    for _ in range(3):
        await office.start()
    slack.copies = 2
    card = await office.raise_card()
    assert "Dario" in shown_text(await office.ask(CY, WHO))
    [fact] = office.facts("billing migration", "manager")
    assert len(fact.sources) == 1

    shown = dict(card)
    presses = [slack.press(BO, shown, label) for label in ("Keep", "Replace", "Keep", "Replace")]
    await office.after(asyncio.gather(*presses))
    assert [shown_text(notice) for notice in slack.ephemerals] == ["Already decided by Bo."] * 3
    assert len(office.values("billing migration", "manager")) == 1
    assert len(slack.posts) == 2


async def test_both_offers_to_allow_several_and_undo_brings_the_buttons_back(office, slack):
    await office.start()
    card = await office.raise_card()
    await office.after(slack.press(BO, card, "Both"))
    assert office.values("billing migration", "manager") == ["Dario", "Marta"]
    assert labels(card) == ["Always allow several for “manager”"]
    await office.ask(BO, "undo")
    assert labels(card) == ["Keep Dario", "Replace with Marta", "Both"]


async def test_a_reply_in_the_cards_thread_works_as_a_press(office, slack):
    await office.start()
    card = await office.raise_card()
    await office.say(BO, "replace", thread={"ts": card["thread_ts"]})
    assert "Replaced Dario with Marta" in shown_text(card)


async def test_an_identity_card_joins_two_names(office, slack):
    await office.start()
    await office.say(ANA, "Tova | owns | Project Alpha:project")
    [card] = await office.after(
        slack.say(BO, GENERAL, "Alpha Initiative:project | status | paused")
    )
    assert labels(card) == ["Same", "Different"]
    await office.after(slack.press(BO, card, "Same"))
    assert office.values("Project Alpha", "status") == ["paused"]


async def test_a_logical_card_shows_the_chain_and_drops_the_wrong_link(office, slack):
    await office.start()
    await office.say(ANA, "Kelp | depends on | Reef")
    await office.say(ANA, "Reef | depends on | Tide")
    [card] = await office.after(slack.say(BO, GENERAL, "Tide | depends on | Kelp"))
    assert len(links(card)) == 3
    [wrong] = [label for label in labels(card) if "Kelp depends on Reef" in label]
    await office.after(slack.press(BO, card, wrong))
    assert office.values("Tide", "depends on") == ["Kelp"]
    assert office.values("Kelp", "depends on") == []


async def test_a_changed_status_asks_nobody(office, slack):
    await office.start()
    await office.say(ANA, "Kelp | status | in design")
    await office.say(BO, "Kelp | status | in testing")
    assert office.values("Kelp", "status") == ["in testing"]
    assert slack.posts == []


async def test_deleting_a_source_closes_its_card(office, slack):
    await office.start()
    card = await office.raise_card()
    # The card is a reply to it, so Slack leaves a tombstone.
    await office.after(slack.delete(slack.conversations[GENERAL].messages[card["thread_ts"]]))
    assert shown_text(card).startswith("No longer needed")
    assert labels(card) == []


async def test_an_unanswered_card_goes_to_the_other_partys_direct_chat(office, slack):
    await office.start()
    card = await office.raise_card()
    [second] = await office.after(upkeep.tick(office.workspace, float(card["ts"]) + 90_000))
    assert second["channel"] == slack.direct_chat(ANA)
    assert "thread_ts" not in second
    await office.after(slack.press(ANA, second, "Keep"))
    assert "Kept Dario" in shown_text(card)
    assert "Kept Dario" in shown_text(second)


async def test_the_home_tab_shows_my_decisions_and_takes_presses(office, slack):
    await office.start()
    card = await office.raise_card()
    await office.after(asyncio.gather(slack.open_home(BO), slack.open_home(CY)))
    assert "Keep Dario" not in labels(slack.homes[CY])
    await office.after(slack.press(BO, slack.homes[BO], "Replace"))
    assert "Replaced Dario with Marta" in shown_text(slack.homes[BO])
    assert "Keep Dario" not in labels(slack.homes[BO])
    assert "Replaced Dario with Marta" in shown_text(card)


async def test_on_joining_it_says_three_lines_once_and_reads_nothing_older(office, slack):
    await office.start()
    channel = slack.add_channel("design", [ANA], bot=False)
    before = await office.say(ANA, "Tova | owns | Kelp", channel)
    slack.copies = 2
    [greeting] = await office.after(slack.join(BOT, channel))
    assert len(shown_text(greeting).splitlines()) == 3
    await office.stop()
    assert await office.after(office.start()) == []
    assert await office.stored(before) is None
