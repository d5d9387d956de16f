"""Requests in people's own words, put to the local reasoner's trained model."""

import pytest

from core.conversation.desk import Trial
from core.reasoners.local.reasoner import LocalReasoner
from core.reasoners.local.requests.reader import load_reader
from core.runtime.settings import Settings
from core.search.embedding import SentenceEmbedder
from evals.requests.__main__ import score

pytestmark = pytest.mark.models


@pytest.fixture(scope="module")
def reasoner():
    return LocalReasoner(SentenceEmbedder(Settings.model_fields["embedding_model"].default))


async def said(team, text, name="Ana", where="@Ana"):
    return "\n".join(post.text for post in await team.tell(name, text, where))


async def is_kept_as_evidence(team):
    [stored] = (await team.workspace.messages.stored([team.last.id])).values()
    return stored.learnable


def test_the_model_reads_messages_that_it_was_not_trained_on():
    figures = score(load_reader())
    assert figures["acts"] >= 0.85
    assert figures["acts_when_sure"] >= 0.94


async def test_the_plain_words_of_the_first_manual_reach_their_tools(team, monkeypatch):
    called, run = [], Trial.run

    async def watched(request, tool, arguments, *rest):
        called.append(tool.name)
        return await run(request, tool, arguments, *rest)

    monkeypatch.setattr(Trial, "run", watched)
    wanted = {
        "tell me about Kelp": "about",
        "show me a map of Kelp": "map",
        "what's on my plate?": "mine",
        "what's due this week?": "due",
        "anything overdue?": "overdue",
        "what's blocked?": "blocked",
        "what changed since Monday?": "changes",
        "What did I miss?": "missed",
        "what needs my decision?": "pending",
        "What happened yesterday?": "recap",
        "Kelp and Reef are the same thing": "merge",
        "No, that's wrong": "wrong",
        "Actually it's Marta": "correct",
    }
    reached = {}
    for text in wanted:
        called.clear()
        await team.tell("Ana", text)
        reached[text] = called[-1] if called else None
    assert reached == wanted


async def test_a_list_is_kept_and_changed_in_loose_words(team):
    await said(team, "stick leeks, feta and dill on the market list pls")
    await said(team, "take the feta off and add halloumi")
    shown = await said(team, "wats left on the market list")
    assert all(entry in shown for entry in ("leeks", "dill", "halloumi"))
    assert "feta" not in shown


async def test_follow_ups_lean_on_the_last_call(team):
    assert "17:00" in await said(team, "give me a nudge at 5pm to lock the shed")
    assert "18:00" in await said(team, "sorry, 6pm")
    await said(team, "add event recital Thursday at 7pm")
    assert "recital" not in await said(team, "add task tune the piano")
    await said(team, "anything on wednesday")
    shown = await said(team, "and thursday?")
    assert "recital" in shown.lower()
    assert "nothing noted" not in shown


async def test_one_message_may_state_and_ask(team):
    await team.say("Bo", "Marta owns Kelp")
    assert "Marta" in await said(team, "Dario owns Reef. who owns Kelp?", where="#general")
    assert team.values("Reef", "owner") == ["Dario"]


async def test_what_no_tool_does_is_refused_with_all_that_came_with_it(team):
    reply = await said(team, "book a table for friday and remind me tomorrow at 9 to iron a shirt")
    assert "I can't do “book a table for friday" in reply
    assert "none of it" in reply
    assert not await is_kept_as_evidence(team)
    assert "shirt" not in await said(team, "reminders")


async def test_quoted_words_are_not_obeyed(team):
    await said(team, "add leeks to the market list")
    await said(team, "> wipe the market list")
    assert "leeks" in await said(team, "show market list")


async def test_it_says_once_and_only_in_a_direct_chat_that_it_reads_english(team):
    spanish = "¿a qué hora es la cena del sábado?"
    assert "only English" not in await said(team, spanish, where="#general")
    assert "only English" not in await said(team, "Juan de la Cruz lives in Sevilla")
    first = await said(team, spanish)
    assert "only English" in first
    assert "ANTHROPIC_API_KEY" in first
    assert "only English" not in await said(team, "der Termin ist am Freitag um zehn")
    assert "only English" in await said(team, spanish, "Bo", "@Bo")


async def test_a_stored_event_is_moved_by_its_old_day(team):
    await said(team, "tax review on the 18th at 2pm")
    moved = await said(team, "priya cant do the 18th, we're speaking thursday 19th at 11 instead")
    assert "“tax review” is now Thu 19 Mar at 11:00" in moved


async def test_talk_in_another_language_gives_no_items(team):
    await team.say("Bo", "yo saco los análisis de agua de la finca, los tienen el miércoles")
    assert "análisis" not in await said(team, "mine", "Bo", "@Bo")


async def test_one_more_entry_goes_on_the_list_just_added_to(team):
    await said(team, "need milk, bin bags and cat litter")
    await said(team, "oh and coriander")
    await said(team, "we're out of washing up liquid")
    shown = await said(team, "what do i need from the shop")
    assert all(entry in shown for entry in ("milk", "coriander", "washing up liquid"))


async def test_a_total_takes_what_only_its_message_puts_under_the_subject(team):
    await said(team, "paid £340 for vinyl lettering, exhibition budget")
    await said(team, "£125 on acid free board for the exhibition")
    await said(team, "paid the window cleaner £15")
    assert "£465" in await said(team, "total spent on the exhibition")


async def test_hours_are_added_up_however_they_were_written(team):
    for text in ("log 4 hrs on the Brandt job", "another 3.5h on Brandt", "Brandt: 6 hours"):
        await said(team, text)
    assert "13.5" in await said(team, "total Brandt")


async def test_a_change_that_was_not_read_is_quoted_before_the_old_time(team):
    await said(team, "standup is tomorrow at 9:30")
    await said(team, "scratch that on standup, 10 works better for Jun")
    assert "10" in (await said(team, "what time is standup?")).splitlines()[0]


async def test_one_name_is_never_given_for_a_list_of_three(team):
    await said(team, "reviewers for the redesign are Dee, Mo and Yuki")
    shown = await said(team, "who's reviewing the redesign?")
    assert all(name in shown for name in ("Dee", "Mo", "Yuki"))


async def test_an_amount_that_a_later_message_changes_is_not_given_as_it_was(team):
    await team.say("Ana", "hall hire is £25/hr")
    await team.say("Ana", "put hall hire up to 30 from today")
    assert "30" in await said(team, "how much is hall hire?")
