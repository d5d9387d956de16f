import pytest

from core.learning.consolidation import EXTRACTION


async def hear_the_answer(team):
    await team.say("Ana", "Dario | manages | Kelp")
    assert (await team.ask("Bo", "Kelp | manager?")).data["values"] == ["Dario"]


@pytest.mark.parametrize("words", ["No, that's wrong.", "forget that", "that isn’t right"])
async def test_taking_back_an_answer_and_undoing_that(team, words):
    await hear_the_answer(team)
    assert "Dario manages Kelp" in (await team.ask("Bo", words)).text
    assert team.values("Kelp", "manager") == []
    assert not (await team.ask("Bo", "Kelp | manager?")).data["known"]
    assert "Forgot that Dario manages Kelp" in (await team.ask("Bo", "undo")).text
    assert team.values("Kelp", "manager") == ["Dario"]


@pytest.mark.parametrize(
    "words", ["actually it's Marta", "No, it's Marta, not Dario.", "that's wrong, it's Marta"]
)
async def test_correcting_an_answer_replaces_its_value_without_a_card(team, words):
    await hear_the_answer(team)
    [confirmation] = await team.tell("Bo", words)
    assert "Marta manages Kelp (was Dario)" in confirmation.text
    await team.delete(team.last)
    assert team.values("Kelp", "manager") == ["Dario"]


async def test_a_correction_in_the_answers_thread_needs_no_mention(team):
    await hear_the_answer(team)
    await team.say("Bo", "actually it's Marta", thread=team.last.id)
    assert team.values("Kelp", "manager") == ["Marta"]


async def test_the_reply_after_thats_wrong_fills_the_slot(team):
    await hear_the_answer(team)
    await team.tell("Bo", "that's wrong")
    await team.tell("Bo", "Marta")
    assert team.values("Kelp", "manager") == ["Marta"]


async def test_a_correction_finds_the_fact_of_its_kind_in_ones_own_message(team):
    await team.tell("Ana", "Kelp | owner | Tova ;; Kelp | deadline | 2026-03-12", "@Ana")
    await team.tell("Ana", "sorry, I meant March 19", "@Ana")
    assert team.values("Kelp", "deadline", "@Ana") == ["2026-03-19"]
    assert team.values("Kelp", "owner", "@Ana") == ["Tova"]


async def test_correcting_a_many_valued_fact_ends_the_wrong_value(team):
    await team.tell("Ana", "Kelp | uses | Reef")
    await team.tell("Ana", "actually it's Slate")
    assert team.values("Kelp", "uses") == ["Slate"]


async def test_thats_wrong_about_two_facts_asks_which(team):
    await team.tell("Ana", "Kelp | owner | Tova ;; Kelp | status | paused")
    [choice] = await team.tell("Ana", "that's wrong")
    await team.press("Ana", choice, "2")
    assert (team.values("Kelp", "owner"), team.values("Kelp", "status")) == (["Tova"], [])


async def test_forgetting_a_change_brings_back_the_old_value(team):
    await team.say("Ana", "Kelp | status | design")
    await team.say("Bo", "Kelp | status | testing")
    assert "Kelp is design" in (await team.ask("Bo", "forget that")).text
    assert team.values("Kelp", "status") == ["design"]


@pytest.mark.parametrize("what", ["Kelp's deadline", "the due date of Kelp"])
async def test_forget_one_fact_and_then_the_whole_name(team, what):
    await team.say("Ana", "Kelp | owner | Tova ;; Kelp | deadline | 2026-03-12")
    await team.tell("Bo", f"forget {what}")
    assert (team.values("Kelp", "owner"), team.values("Kelp", "deadline")) == (["Tova"], [])
    await team.tell("Bo", "forget about Kelp")
    assert team.values("Kelp", "owner") == []


async def test_undo_right_after_telling_the_bot_takes_that_back(team):
    await team.tell("Ana", "Kelp | status | paused", "@Ana")
    await team.tell("Ana", "undo", "@Ana")
    assert team.values("Kelp", "status", "@Ana") == []


async def test_anyone_sees_decisions_but_only_those_concerned_undo_them(team):
    await team.say("Ana", "Kelp | owner | Tova")
    [card] = await team.say("Bo", "Kelp | owner | Ilan")
    await team.press("Bo", card, "replace")
    assert "Only Bo" in (await team.ask("Chen", "undo Kelp")).text
    [listing] = await team.tell("Ana", "decisions")
    await team.press("Ana", listing, "1")
    assert team.values("Kelp", "owner") == ["Tova"]
    assert card.options == ["keep", "replace", "both"]


async def test_delete_that_removes_ones_own_message_and_nobody_elses(team):
    await team.say("Ana", "Kelp | owner | Tova")
    said = team.last
    assert "Only its author" in (await team.ask("Bo", "delete that", reply_to=said.id)).text
    await team.tell("Ana", "delete that")
    assert await team.workspace.messages.stored([said.id]) == {}
    assert team.view().entities.all() == []


@pytest.mark.parametrize("in_thread", [False, True])
async def test_anyone_can_correct_the_answer_that_another_was_given(team, in_thread):
    await team.say("Ana", "Dario | manages | Kelp")
    await team.say("Chen", "Reef | status | paused")
    await team.ask("Bo", "Kelp | manager?")
    await team.tell("Chen", "that's wrong", thread=team.last.id if in_thread else None)
    assert (team.values("Kelp", "manager"), team.values("Reef", "status")) == ([], ["paused"])


async def test_agreeing_or_not_knowing_gives_no_value(team):
    await hear_the_answer(team)
    await team.tell("Bo", "No, that's right")
    assert team.values("Kelp", "manager") == ["Dario"]
    await team.tell("Ana", "Reef | owner | Tova")
    await team.tell("Ana", "that's wrong")
    await team.tell("Ana", "Dunno")
    assert team.values("Reef", "owner") == []


async def test_an_admins_delete_that_never_guesses_at_anothers_message(team):
    await team.person("Root", platform_admin=True)
    await team.say("Ana", "Kelp | owner | Tova")
    assert "Reply to the message" in (await team.ask("Root", "delete that")).text
    assert team.values("Kelp", "owner") == ["Tova"]


async def test_undo_reverses_the_decision_that_it_names(team):
    await team.say("Ana", "Kelp | uses | Tide ;; Reef | status | paused ;; roadmap | uses | Tide")
    for words in ("Could you merge Reef into Kelp?", "forget roadmap", "rename Tide to Slate"):
        await team.tell("Ana", words)
    assert "“Reef” is “Kelp”" in (await team.ask("Ana", "undo the merge")).text
    await team.tell("Ana", "undo the roadmap")
    assert team.values("roadmap", "uses") == ["Slate"]


async def test_undo_does_not_reach_past_a_message_that_is_still_unread(team):
    await team.say("Ana", "Kelp | owner | Tova")
    await team.tell("Ana", "forget Kelp")
    await team.workspace.coordination.pause(EXTRACTION, 60)
    await team.tell("Ana", "Reef | status | paused")
    assert "still reading" in (await team.ask("Ana", "undo")).text
    assert team.values("Kelp", "owner") == []


async def test_a_sentence_that_starts_like_a_command_is_remembered(team):
    for words in ("Review is tomorrow", "Make the staging database read-only"):
        assert "Kept as a plain note" in (await team.ask("Ana", words)).text
