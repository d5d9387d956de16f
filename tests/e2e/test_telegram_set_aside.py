"""An update that a bug fails waits for `cairn retry`, under the rules for any stored message."""

import time

import pytest

from bots.telegram import inbound
from core import upkeep
from core.conversation import intake
from core.model.clock import DAY_S
from core.privacy import erasure
from core.store import unhandled
from infra.status import describe
from tests.fakes.telegram_world import units
from tests.team import eventually

pytest_plugins = ["tests.telegram_team"]

OWNER = "Tova | owns | Kelp"
KEY = "sk-" + "a1B2" * 8


@pytest.fixture
def bug(monkeypatch):
    """Reading an update fails while it holds one of the words in the set that this gives."""
    words, update_of = {"Kelp"}, inbound.update_of

    def faulty(update):
        own = update.get("message") or update.get("edited_message") or update
        if any(word in str(own.get("text", own)) for word in words):
            raise KeyError(str(update))
        return update_of(update)

    monkeypatch.setattr(inbound, "update_of", faulty)
    return words


def kept(crew):
    return crew.workspace.documents.find(unhandled.Unhandled)


async def retry(crew):
    """Gives the bot's new messages."""

    async def tried():
        return not await unhandled.due(crew.workspace, "telegram")

    seen = len(crew.telegram.sent)
    assert await upkeep.retry_failed(crew.workspace)
    await eventually(tried)
    await crew.settle()
    return crew.telegram.sent[seen:]


async def test_a_passing_bug_is_outlasted(crew, monkeypatch):
    receive, failures = intake.receive, [KeyError(), KeyError()]

    async def faulty(workspace, message):
        if failures:
            raise failures.pop()
        return await receive(workspace, message)

    monkeypatch.setattr(intake, "receive", faulty)
    assert await crew.say(crew.bo, OWNER, crew.group) == []
    assert (crew.values("Kelp", "owner"), await kept(crew)) == (["Tova"], [])


async def test_it_holds_up_nothing_shows_in_status_and_comes_in_after_a_restart(crew, bug):
    assert await crew.say(crew.bo, OWNER, crew.group) == []
    await crew.say(crew.bo, "Ilan | owns | Reef", crew.group)
    assert crew.values("Reef", "owner") == ["Ilan"]

    assert await retry(crew) == []
    status = str(await describe(crew.workspace))
    assert "1 to take in" in status and "KeyError" in status and "Kelp" not in status

    await crew.stop()
    bug.clear()
    await crew.start()
    await retry(crew)
    assert (crew.values("Kelp", "owner"), await kept(crew)) == (["Tova"], [])


async def test_whoever_asked_or_pressed_is_told_and_answered_later(crew, bug):
    bug.clear()
    await crew.say(crew.ana, OWNER, crew.group)
    [card] = await crew.say(crew.bo, "Ilan | owns | Kelp", crew.group)
    bug.add("Kelp")
    assert "set that aside" in (await crew.press(crew.bo, card, "Replace with Ilan"))["text"]
    assert "set that aside" in (await crew.ask(crew.bo, "Kelp | owner?", crew.group)).text
    assert "Tova" not in str(await kept(crew))

    bug.clear()
    [answer] = await retry(crew)
    assert answer.text.startswith("Ilan")


async def test_secrets_are_masked_and_formatting_stays_in_place(crew, bug):
    start = f"😀 Kelp uses {KEY} from "
    struck = {"type": "strikethrough", "offset": units(start), "length": len("Friday ")}
    [told] = await crew.say(crew.bo, f"{start}Friday Monday", crew.group, entities=[struck])
    assert "masked" in told.text
    assert KEY not in str(await kept(crew))
    bug.clear()
    await retry(crew)
    assert (await crew.stored(crew.last)).text == "😀 Kelp uses [masked] from Monday"


async def test_what_may_not_be_stored_is_not_kept(crew, bug, telegram):
    assert await crew.say(telegram.user("Eve"), OWNER) == []
    await crew.ask(crew.bo, "opt out", crew.group)
    [told] = await crew.say(crew.bo, OWNER, crew.group)
    assert "haven't kept that" in told.text
    telegram.forward(crew.ana, crew.last)
    await crew.settle()
    words = ["Kelp's password: ", {"type": "code", "text": "hunter22"}]
    rich = {"blocks": [{"type": "paragraph", "text": words}]}
    [told] = await crew.say(crew.ana, "", crew.group, rich_message=rich)
    assert "haven't kept that" in told.text
    assert await kept(crew) == []


async def test_a_password_that_only_its_question_gives_away_is_not_kept(crew, bug):
    await crew.say(crew.ana, "what's the wifi password?", crew.group)
    [told] = await crew.say(crew.bo, "Kelp2291!", crew.group, reply_to=crew.last)
    assert ("haven't kept that" in told.text, await kept(crew)) == (True, [])


async def test_a_bug_in_the_masking_keeps_nothing_and_says_so(crew, bug, monkeypatch):
    monkeypatch.setattr("bots.telegram.set_aside.mask_secrets", lambda text: {}[text])
    assert "haven't kept that" in (await crew.ask(crew.ana, OWNER)).text
    assert await kept(crew) == []


async def test_an_edit_replaces_it_and_delete_that_removes_it(crew, bug, telegram):
    await crew.say(crew.bo, OWNER, crew.group)
    telegram.edit(crew.last, "Tova | owns | Reef")
    await crew.settle()
    assert await kept(crew) == []

    await crew.say(crew.bo, OWNER, crew.group)
    failed = crew.last
    assert "Only its" in (await crew.ask(crew.cy, "delete that", crew.group, reply_to=failed)).text
    await crew.ask(crew.bo, "delete that", crew.group, reply_to=failed)
    assert (await kept(crew), crew.values("Reef", "owner")) == ([], ["Tova"])


async def test_erasure_and_retention_reach_it(crew, bug, telegram):
    workspace = crew.workspace
    await crew.say(crew.bo, "morning", crew.group)
    await crew.say(crew.bo, OWNER, crew.group)
    telegram.forward(crew.ana, crew.last)
    await crew.say(crew.cy, "Kelp | status | late", crew.group, reply_to=crew.last)
    assert len(await kept(crew)) == 3

    async with workspace.writing() as changes:
        bo = workspace.directory.people[f"telegram:{crew.bo['id']}"]
        await erasure.stage_person(workspace, changes, bo, by="operator", at=time.time())
    await erasure.carry_out(workspace)
    [left] = await kept(crew)
    assert "late" in left.payload and "Tova" not in left.payload and "Bo" not in left.payload

    crew.services.settings = crew.services.settings.model_copy(update={"retention_days": 1})
    await upkeep.tick(workspace, time.time() + 2 * DAY_S)
    assert await kept(crew) == []


async def test_a_message_over_the_limit_is_refused_in_words_and_not_kept(crew):
    rich = {"blocks": [{"type": "paragraph", "text": "word " * 10_000}]}
    assert "Send it in parts" in (await crew.ask(crew.ana, "", rich_message=rich)).text
    assert await kept(crew) == []
