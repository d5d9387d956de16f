"""Threads, reactions, other apps, and the signs that the bot gives."""

import pytest

from bots.slack import working
from tests.e2e.slack.office import ADMIN, ANA, BO, DARIO, GENERAL, MARTA, WHO
from tests.fakes.slack_api import BOT, BOT_ID
from tests.team import eventually

UNKNOWN = "Who is bringing the cake?"


@pytest.fixture
async def answered(office, slack):
    """Ana's question, in whose thread the bot has just answered."""
    await office.start()
    await office.say(BO, DARIO)
    await office.ask(ANA, WHO)
    return office.result


async def test_a_follow_up_needs_no_mention(office, slack, answered):
    for question in (WHO, UNKNOWN):
        [reply] = await office.after(slack.say(ANA, GENERAL, question, answered))
        assert reply["thread_ts"] == answered["ts"]
    assert await office.after(slack.say(ANA, GENERAL, WHO)) == []


async def test_a_statement_after_an_answer_is_learned_in_silence(office, slack, answered):
    assert await office.after(slack.say(ANA, GENERAL, "Tova | owns | Kelp", answered)) == []
    assert office.values("Kelp", "owner") == ["Tova"]


@pytest.mark.parametrize(
    "talk",
    [
        [(BO, WHO)],
        [(ANA, f"<@{BO}> {WHO}")],
        [(BO, "I thought it was Marta"), (ANA, WHO)],
        [(ANA, f"<@{BO}> look at this"), (ANA, WHO)],
    ],
)
async def test_it_stays_out_of_peoples_talk(office, slack, answered, talk):
    for user, text in talk:
        assert await office.after(slack.say(user, GENERAL, text, answered)) == []


async def test_among_people_it_follows_on_only_with_something_to_give(office, slack):
    await office.start()
    root = await office.say(BO, DARIO)
    await office.ask(ANA, WHO, thread=root)
    assert await office.after(slack.say(ANA, GENERAL, UNKNOWN, root)) == []
    assert (await office.workspace.messages.backlog()).unanswered == 0
    [reply] = await office.after(slack.say(ANA, GENERAL, WHO, root))
    assert "Dario" in reply["text"]


@pytest.mark.parametrize(
    ("scopes", "statuses"),
    [([], ["is thinking…", ""]), (["assistant:write"], ["processing", "active"])],
)
async def test_a_slow_answer_shows_a_status(office, slack, monkeypatch, scopes, statuses):
    reasoner = office.workspace.reasoner
    take_turn = reasoner.take_turn

    async def slow(*arguments):
        await eventually(lambda: slack.statuses)
        return await take_turn(*arguments)

    monkeypatch.setattr(reasoner, "take_turn", slow)
    monkeypatch.setattr(working, "NOTICEABLE_S", 0.01)
    slack.scopes += scopes
    await office.start()
    await office.ask(ANA, WHO)
    assert list(dict.fromkeys(slack.statuses)) == [
        (office.result["ts"], status) for status in statuses
    ]
    await office.after(slack.open_home(ANA, "messages"))
    assert list(slack.prompts) == [slack.direct_chat(ANA)] * len(scopes)


async def test_tasks_and_decisions_get_a_reaction_only_where_asked_for(office, slack):
    await office.start()
    await office.say(ANA, "+task order chairs")
    await office.ask(BO, "reactions on")
    task, choice = await office.say(ANA, "+task order desks"), await office.say(BO, "+choice oak")
    await office.say(ANA, DARIO)
    await office.after(slack.edit(task, "+task order ten desks"))
    assert slack.reactions == [(task["ts"], "writing_hand"), (choice["ts"], "handshake")]

    slack.scopes.remove("reactions:write")
    [told] = await office.after(slack.say(ANA, GENERAL, "+task order lamps"))
    assert (told["channel"], "reactions:write" in told["text"]) == (slack.direct_chat(ADMIN), True)
    assert await office.after(slack.say(ANA, GENERAL, "+task order rugs")) == []


async def test_a_named_app_is_heard_and_never_answered(office, slack):
    await office.start()
    card = {"pretext": "Pull request opened", "title": "<https://git.example/1|#1 Fix retries>"}
    card |= {"fields": [{"title": "Reviewer", "value": f"<@{BO}>"}], "fallback": "A summary"}
    assert "admin role" in (await office.ask(ANA, "hear app GitHub"))["text"]
    await office.after(slack.app_posts("GitHub", GENERAL, attachments=[card]))
    assert await office.stored(office.result) is None

    await office.ask(ADMIN, "hear app github")
    await office.after(slack.app_posts("GitHub", GENERAL, attachments=[card]))
    post, stored = office.result, await office.stored(office.result)
    assert (stored.author_name, stored.mentions) == ("GitHub", {"Bo": f"slack:{BO}"})
    assert (
        stored.text == "Pull request opened\n#1 Fix retries (https://git.example/1)\nReviewer: Bo"
    )
    await office.after(slack.edit(post, "", attachments=[{"text": "Merged"}]))
    assert (await office.stored(post)).text == "Merged"

    await office.say(ANA, DARIO)
    for text in (MARTA, f"<@{BOT}> help", f"<@{BOT}> {WHO}"):
        assert await office.after(slack.app_posts("GitHub", GENERAL, text)) == []
    await office.after(slack.app_posts("Jira", GENERAL, "PAY-1 was closed"))
    assert await office.stored(office.result) is None

    await office.ask(ADMIN, "ignore app GitHub")
    await office.after(slack.app_posts("GitHub", GENERAL, "Closed"))
    assert await office.stored(office.result) is None


async def test_a_workflow_goes_by_its_own_name_and_the_bot_never_hears_itself(office, slack):
    await office.start()
    for name in ("Leave request", "Cairn"):
        await office.ask(ADMIN, f"hear app {name}")
    form = {"type": "message", "subtype": "bot_message", "bot_id": "B7", "ts": slack.next_ts()}
    form |= {"channel": GENERAL, "channel_type": "channel", "text": "Tova | owns | Kelp"}
    own = form | {"username": "Cairn", "bot_id": BOT_ID, "ts": slack.next_ts()}
    await office.after(slack.send_event(own))
    assert await office.stored(own) is None
    await office.after(slack.send_event(form | {"username": "Leave request"}))
    assert office.values("Kelp", "owner") == ["Tova"]
