"""A project's month on Slack."""

import time

import pytest

from core import upkeep
from core.model.clock import DAY_S, local_time
from core.model.errors import StoreError
from core.schedule.ticks import subscribed
from core.services import Services
from tests.e2e.slack.office import ANA, BO, GENERAL
from tests.fakes.slack_api import BOT
from tests.fakes.slack_rules import buttons, shown_text


async def test_a_project_is_seen_drawn_and_followed_for_a_month(office, slack, workspace):
    start = time.time()
    soon, later, too_late = (local_time(start + n * DAY_S, "UTC").date() for n in (9, 14, 20))
    await office.start()
    await office.say(ANA, f"Ana | owns | Kelp ;; Kelp | deadline | {soon}")
    await office.say(BO, f"I | owns | Reef ;; Reef | deadline | {later} ;; Kelp | blocks | Reef")

    card = await office.ask(BO, "about Reef")
    labels = [button["text"]["text"] for button in buttons(card)]
    assert labels[:4] == ["History", "Map", "Wrong owner", "Wrong deadline"]
    words, upload = await office.after(slack.press(BO, card, "Map"))
    assert shown_text(words) == "A map of Reef. It depends on Kelp."
    assert slack.files[upload["files"][0]["id"]].startswith(b"\x89PNG")
    await office.after(slack.open_home(BO))
    assert "Your deadlines\n• Reef: due" in shown_text(slack.homes[BO])

    await office.dm(BO, "alerts on")
    await office.ask(BO, "remind me in 2 hours to send the invoice")
    await office.say(ANA, f"Kelp | deadline | {too_late}")
    reminder, warning = await office.after(upkeep.tick(workspace, start + 3 * 3600))
    assert reminder["channel"] == warning["channel"] == slack.direct_chat(BO)
    assert "Reef (Bo) is at risk: Kelp comes 6 days too late." in shown_text(warning)
    [snoozed] = await office.after(slack.press(BO, reminder, "Tomorrow"))
    assert "tomorrow at 09:00" in shown_text(snoozed)

    await office.ask(ANA, "digest weekly")
    posts = await office.after(upkeep.tick(workspace, start + 30 * DAY_S))
    [digest] = [post for post in posts if post["channel"] == GENERAL]
    assert "Overdue\n• Kelp (Ana): was due" in shown_text(digest)
    assert len(posts) == 3, "the digest, the snoozed reminder and Bo's missed deadline"


@pytest.mark.parametrize("kind", ["public_channel", "private_channel"])
@pytest.mark.parametrize("running", [True, False], ids=["heard", "missed"])
async def test_removal_from_a_channel_ends_its_digest_and_alerts(office, slack, kind, running):
    slack.add_channel("billing", [ANA, BO], kind, channel="CBILLING")
    await office.start()
    for command in ("digest daily", "alerts on"):
        await office.ask(ANA, command, "CBILLING")
    await office.ask(ANA, "digest daily")
    await office.dm(ANA, "alerts on")
    if running:
        await office.after(slack.leave(BOT, "CBILLING"))
    else:
        await office.stop()
        slack.conversations["CBILLING"].members.remove(BOT)
        await office.start()
    kept = {f"slack:{GENERAL}", f"slack:{slack.direct_chat(ANA)}"}
    assert await subscribed(office.workspace) == kept


async def test_a_zone_follows_the_profile_until_its_person_sets_another(office, slack, workspace):
    async def zone_after_moving_to(zone):
        await office.after(slack.change_user(ANA, tz=zone))
        return workspace.zone_of(f"slack:{ANA}")

    await office.start()
    await office.say(ANA, "Hello")
    assert await zone_after_moving_to("Europe/Lisbon") == "Europe/Lisbon"
    await office.dm(ANA, "timezone Tokyo")
    assert "Asia/Tokyo" in shown_text(await office.dm(ANA, "timezone"))
    assert await zone_after_moving_to("Europe/Berlin") == "Asia/Tokyo"
    await office.dm(ANA, "timezone Berlin")
    assert await zone_after_moving_to("Europe/Oslo") == "Europe/Oslo"


async def test_the_adapter_waits_for_a_store_that_is_down_at_its_start(office, monkeypatch):
    workspace, failures = Services.workspace, [StoreError("It is restarting.")] * 2

    async def restarting(services):
        if failures:
            raise failures.pop()
        monkeypatch.setattr(Services, "workspace", workspace)
        return await workspace(services)

    monkeypatch.setattr(Services, "workspace", restarting)
    await office.start()
    assert await office.dm(ANA, "help")
