import pytest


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
