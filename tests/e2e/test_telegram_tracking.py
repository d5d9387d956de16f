"""A project's month on Telegram."""

import time

from core import upkeep
from core.clock import DAY_S, local_time
from core.tracking import times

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
    working_day = times.next_time(start + 2 * DAY_S, times.WEEKDAYS, times.MORNING, "UTC")
    reminder, question = await tick(working_day)
    assert reminder.chat == group.id, "Bo has never written to the bot"
    assert reminder.text.startswith("Reminder: send the invoice")
    assert question.text.startswith("Who owns Reef?")
    await crew.say(crew.bo, "Cy", group, reply_to=question)
    assert crew.values("Reef", "owner") == ["Cy"]

    await crew.ask(crew.ana, "/digest weekly")
    [digest] = await tick(start + 30 * DAY_S)
    assert (digest.chat, digest.text.count("was due")) == (crew.ana["id"], 3)
