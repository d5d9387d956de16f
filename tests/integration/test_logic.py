from itertools import permutations

import pytest


async def close_a_loop(team, relation="depends on"):
    await team.say("Ana", f"Kelp | {relation} | Reef")
    await team.say("Bo", f"Reef | {relation} | Slate")
    [card] = await team.say("Chen", f"Slate | {relation} | Kelp")
    return card


@pytest.mark.parametrize("relation", ["depends on", "part of", "reports to"])
async def test_a_cycle_is_rejected_with_its_chain_and_sources(team, relation):
    card = await close_a_loop(team, relation)
    assert card.options == ["1", "2", "3"]
    assert len({span.url for spans in card.reply.lines for span in spans if span.url}) == 3
    assert team.values("Slate", relation) == []


async def test_naming_an_older_link_as_wrong_lets_the_new_one_in(team):
    await team.press("Chen", await close_a_loop(team), "2")
    assert team.values("Kelp", "depends on") == []
    assert team.values("Slate", "depends on") == ["Kelp"]
    await team.tell("Chen", "undo")
    assert team.values("Kelp", "depends on") == ["Reef"]
    assert team.values("Slate", "depends on") == []


async def test_a_thing_cannot_depend_on_itself(team):
    [card] = await team.say("Ana", "Kelp | depends on | Kelp")
    assert "itself" in card.text
    assert team.values("Kelp", "depends on") == []


async def test_a_rejected_date_replaces_nothing(team):
    await team.say("Ana", "Kelp | starts | 2026-04-01 ;; Kelp | ends | 2026-05-01")
    [card] = await team.say("Bo", "Kelp | starts | 2026-06-01")
    assert "end before it starts" in card.text
    assert team.values("Kelp", "start date") == ["2026-04-01"]


async def test_moving_both_dates_at_once_is_no_conflict(team):
    await team.say("Ana", "Kelp | starts | 2026-04-01 ;; Kelp | ends | 2026-05-01")
    assert await team.say("Bo", "Kelp | starts | 2026-06-01 ;; Kelp | ends | 2026-07-01") == []


async def test_a_team_edits_the_state_machine(team):
    await team.person("Root", platform_admin=True)
    await team.tell("Root", "rule status forbid cancelled to done")
    assert "never goes from cancelled to done" in (await team.ask("Ana", "rules")).text
    await team.say("Ana", "Kelp | status | canceled")
    [card] = await team.say("Bo", "Kelp | status | finished")
    assert team.values("Kelp", "status") == ["canceled"]

    await team.tell("Root", "rule status allow cancelled to done")
    assert team.values("Kelp", "status") == ["finished"]
    assert card.options == []


async def test_one_claim_can_meet_several_conflicts(team):
    await team.say("Ana", "Tova | owns | Project Alpha ;; Robert Hale:person | owns | Reef")
    cards = await team.say("Bo", "Bob Hale:person | owns | Project Alpha")
    assert [card.reply.data["kind"] for card in cards] == ["cardinality", "identity"]


OUT_OF_ORDER = (
    "signing | date | 2026-10-09",
    "completion | date | 2026-10-02",
    "signing | comes before | completion",
)


@pytest.mark.parametrize("said", list(permutations(OUT_OF_ORDER))[::2])
async def test_dates_that_go_against_the_order_of_two_events_are_rejected(team, said):
    assert await team.say("Ana", said[0]) + await team.say("Ana", said[1]) == []
    [card] = await team.say("Bo", said[2])
    assert "wrong order" in card.text
    assert card.options == ["1", "2", "3"]
    await team.press("Bo", card, "2")
    assert len(team.view().all_facts()) == 2
    assert all(fact.holds(team.now) for fact in team.view().all_facts())


async def test_two_ordered_events_can_move_together(team):
    await team.say("Ana", " ;; ".join(OUT_OF_ORDER).replace("10-02", "10-09"))
    moved = "signing | date | 2026-11-01 ;; completion | date | 2026-11-05"
    assert await team.say("Bo", moved) == []
    assert team.values("signing", "date") == ["2026-11-01"]
