import pytest


async def introduce(team, known, new):
    await team.say("Ana", f"{known} | status | active")
    return await team.say("Bo", f"{new} | deadline | 2026-05-01")


def entity_count(team):
    return len(team.view().entities.all())


@pytest.mark.parametrize(
    ("known", "new"),
    [
        ("Billing Migration", "the billing migration"),
        ("billing migration", "billing migartion"),
        ("billing migration", "migration"),
        ("Project Alpha", "Alpha"),
        ("Café Noir", "cafe noir"),
        ("Marta Reyes:person", "Marta:person"),
    ],
)
async def test_names_that_join_with_no_question(team, known, new):
    assert await introduce(team, known, new) == []
    assert entity_count(team) == 1


@pytest.mark.parametrize(
    ("known", "new"),
    [
        ("Project Alpha", "Project Alpha (v2)"),
        ("Project Alpha", "Alpha Initiative"),
        ("Robert Hale:person", "Bob Hale:person"),
        ("customer data platform", "CDP"),
    ],
)
async def test_names_that_raise_a_question(team, known, new):
    [card] = await introduce(team, known, new)
    assert card.options == ["same", "different"]
    assert entity_count(team) == 2


@pytest.mark.parametrize(
    ("known", "new"),
    [
        ("Plan A", "Plan B"),
        ("Leeds show", "York show"),
        ("Q1 report", "Q2 report"),
        ("Dario:person", "Dario's team"),
        ("Marta Reyes:person", "Marta Lindqvist:person"),
    ],
)
async def test_names_that_stay_apart_with_no_question(team, known, new):
    assert await introduce(team, known, new) == []
    assert entity_count(team) == 2


async def test_same_joins_all_edges_and_checks_the_result_and_undo_parts_them(team):
    await team.say("Ana", "Tova | owns | Project Alpha")
    [card] = await team.say("Bo", "Ilan | owns | Alpha Initiative ;; it | uses | Reef")
    await team.press("Bo", card, "same")
    follow_up = team.courier.posts[-1]
    assert follow_up.options == ["keep", "replace", "both"]
    assert team.values("Alpha Initiative", "owner") == ["Tova"]

    await team.tell("Bo", "undo")
    assert team.values("Alpha Initiative", "owner") == ["Ilan"]
    assert (card.options, follow_up.options) == (["same", "different"], [])


async def test_different_is_remembered(team):
    [card] = await introduce(team, "Project Alpha", "Alpha Initiative")
    await team.press("Bo", card, "different")
    assert await team.say("Chen", "Alpha Initiative | status | paused") == []
    assert team.values("Project Alpha", "status") == ["active"]


async def test_two_people_with_one_name_stay_two(team):
    await team.person("Alex/1"), await team.person("Alex/2")
    await team.say("Alex/1", "I | location | Lisbon")
    await team.say("Alex/2", "I | location | Oslo")
    assert len(team.view().entities.named("Alex")) == 2
    assert "Mention the one you mean" in (await team.ask("Bo", "forget Alex")).text
    await team.tell("Bo", "forget Alex", mentions={"Alex": "test:Alex/2"})
    assert team.values("Alex", "location") == ["Lisbon"]


async def test_merge_split_and_rename(team):
    await team.say("Ana", "Kelp | status | active ;; Seaweed | deadline | 2026-05-01")
    await team.tell("Ana", "merge Seaweed into Kelp")
    assert team.values("Kelp", "deadline") == ["2026-05-01"]
    await team.tell("Ana", "split Seaweed from Kelp")
    assert team.values("Kelp", "deadline") == []
    await team.tell("Ana", "undo")
    assert team.values("Kelp", "deadline") == ["2026-05-01"]

    await team.tell("Ana", "rename Kelp to Road to Rio")
    await team.say("Bo", "Road to Rio | status | paused")
    assert [entity.name for entity in team.view().entities.all()] == ["Road to Rio"]
    assert team.values("Kelp", "status") == ["paused"]


async def test_split_parts_a_name_that_was_joined_without_asking(team):
    await introduce(team, "billing migration", "migration")
    await team.tell("Ana", "split migration")
    assert team.values("billing migration", "deadline") == []
    await team.say("Bo", "migration | status | paused")
    assert team.values("billing migration", "status") == ["active"]


async def test_a_statement_that_only_starts_like_a_command_is_learned(team, reasoner):
    reasoner.script["Merge freeze starts on Friday"] = "merge freeze | starts | 2026-03-06"
    await team.tell("Ana", "Merge freeze starts on Friday")
    assert team.values("merge freeze", "start date") == ["2026-03-06"]


async def test_a_sentence_answers_whether_two_names_are_one(team):
    await team.say("Ana", "Tova | owns | Project Alpha")
    await team.say("Bo", "Alpha Initiative | status | paused")
    await team.say("Bo", "Yes, they're the same", thread=team.last.id)
    assert team.values("Project Alpha", "status") == ["paused"]


async def test_plain_words_merge_two_names_but_a_question_does_not(team):
    await team.say("Ana", "Tova | owns | Kelp ;; Reef | status | paused")
    await team.tell("Bo", "Reef and Kelp are the same thing?")
    assert team.values("Kelp", "status") == []
    await team.tell("Bo", "Reef is the same project as Kelp")
    assert team.values("Kelp", "status") == ["paused"]


async def test_a_new_name_that_is_told_leads_to_the_same_thing_until_it_is_taken_back(team):
    await team.say("Tova", "Petra | owns | Kestrel")
    [noted] = await team.tell("Tova", "Kestrel | renamed to | Merlin")
    assert noted.text == "Noted: Kestrel is now called Merlin."
    assert team.values("Merlin", "owner") == ["Petra"]
    assert [entity.name for entity in team.view().entities.named("Kestrel")] == ["Merlin"]
    await team.tell("Tova", "undo")
    assert team.values("Merlin", "owner") == []
    assert [entity.name for entity in team.view().entities.named("Kestrel")] == ["Kestrel"]


async def test_a_nickname_gathers_what_was_said_under_it_but_takes_nobodys_name(team):
    await team.say("Ana", "Mags | owns | Kelp ;; I | owns | Slate")
    assert not await team.say("Margaret", "I | also called | Mags")
    await team.say("Margaret", "I | also called | Ana")
    assert team.values("Kelp", "owner") == ["Margaret"]
    assert team.values("Slate", "owner") == ["Ana"]


async def test_a_nickname_told_in_private_is_unknown_in_public(team):
    await team.say("Ana", "Petra | owns | Kestrel")
    await team.tell("Ana", "Kestrel | renamed to | Albatross", "@Ana")
    assert team.values("Albatross", "owner", "@Ana") == ["Petra"]
    assert [entity.name for entity in team.view().entities.named("Kestrel")] == ["Kestrel"]
    assert team.view().entities.named("Albatross") == []


@pytest.mark.parametrize(
    ("one", "other", "cards"),
    [
        ("Andrea", "Andreas", 1),
        ("Lucas Meyer:person", "Luca:person", 1),
        ("Mr Varga:person", "Mrs Varga:person", 0),
        ("PAY-431", "PAY-432", 0),
        ("OPS-430", "OPS-43", 0),
        ("Rev C", "Rev C Boards", 0),
        ("Rev C Boards", "Rev C", 0),
    ],
)
async def test_names_that_are_nearly_alike_are_never_joined_unasked(team, one, other, cards):
    await team.say("Tova", f"{one} | location | Leeds")
    assert len(await team.say("Tova", f"{other} | location | Bristol")) == cards
    assert team.values(one.partition(":")[0], "location") == ["Leeds"]


async def test_a_ticket_is_one_thing_with_or_without_its_title(team):
    await team.say("Tova", "Bo | owns | PAY-432 refund bug")
    assert not await team.say("Tova", "PAY-432 | status | blocked")
    assert team.values("PAY-432", "owner") == ["Bo"]


@pytest.mark.parametrize(
    ("told", "noted"),
    [
        ("Bo | owns | Kelp | negated", "Bo does not own Kelp"),
        ("Kelp | uses | Redis | negated change", "Kelp no longer uses Redis"),
        ("Kelp | status | blocked | negated change", "Kelp is no longer blocked"),
        ("Kelp | status | needs work | negated", "Kelp does not need work"),
        ("Bo | teaches | Latin | negated", "Bo does not teach Latin"),
        ("Bo | has | van | negated", "Bo does not have van"),
    ],
)
async def test_a_denial_reads_as_a_person_would_put_it(team, told, noted):
    assert (await team.ask("Tova", told)).text == f"Noted: {noted}."
