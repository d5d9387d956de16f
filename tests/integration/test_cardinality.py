import asyncio

import pytest

from core import upkeep
from core.conversation.presses import press
from core.model.clock import DAY_S
from core.store.messages import Lane


async def raise_card(team):
    await team.say("Ana", "Dario manages the delayed billing migration.")
    [card] = await team.say("Bo", "Marta manages the billing migration.")
    return card


async def test_a_second_manager_waits_for_its_author_to_decide(team):
    card = await raise_card(team)
    assert card.to.person == "test:Bo"
    assert [b.label for b in card.reply.buttons] == ["Keep Dario", "Replace with Marta", "Both"]
    assert "Dario manages billing migration — Ana, 2 Mar 2026" in card.text
    assert team.values("billing migration", "manager") == ["Dario"]

    await team.press("Bo", card, "replace")
    assert "Replaced Dario with Marta" in card.text
    assert card.options == []
    assert team.values("billing migration", "manager") == ["Marta"]


async def test_simultaneous_presses_give_one_outcome(team):
    card = await raise_card(team)
    presses = [
        press(team.workspace, card.reply.prompt_id, option, "test:Bo", team.now)
        for option in ("keep", "replace", "both")
    ]
    notices = [pressed.notice for pressed in await asyncio.gather(*presses)]
    assert notices.count("Already decided by Bo.") == 2


async def test_keep_dismisses_the_challenger(team):
    card = await raise_card(team)
    await team.press("Bo", card, "keep")
    assert team.values("billing migration", "manager") == ["Dario"]
    assert "Kept Dario" in card.text


async def test_both_frees_the_slot_and_offers_to_free_the_relation(team):
    card = await raise_card(team)
    await team.press("Bo", card, "both")
    assert await team.say("Ana", "Ilan | manages | billing migration") == []
    assert team.values("billing migration", "manager") == ["Dario", "Ilan", "Marta"]

    await team.say("Ana", "Tova | manages | Kelp")
    [other] = await team.say("Ana", "Ilan | manages | Kelp")
    await team.press("Bo", card, "always-both")
    assert team.values("Kelp", "manager") == ["Ilan", "Tova"]
    assert other.options == []


@pytest.mark.parametrize(
    ("policy", "managers"), [("newest wins", ["Marta"]), ("keep all", ["Dario", "Marta"])]
)
async def test_a_workspace_policy_decides_without_asking(team, policy, managers):
    await team.person("Root", platform_admin=True)
    assert "Only an admin" in (await team.ask("Ana", f"policy {policy}")).text
    await team.tell("Root", f"policy {policy}")
    await team.say("Ana", "Dario manages the delayed billing migration.")
    assert await team.say("Bo", "Marta manages the billing migration.") == []
    assert team.values("billing migration", "manager") == managers


async def test_answers_correct_the_policy_that_a_reasoner_proposed(team):
    await team.say("Ana", "Kelp | colour | teal | policy=single")
    [card] = await team.say("Ana", "Kelp | colour | ochre")
    await team.press("Ana", card, "replace")
    await team.press("Ana", card, "always-replace")
    assert await team.say("Ana", "Kelp | colour | plum") == []
    assert team.values("Kelp", "colour") == ["plum"]


async def test_only_those_asked_and_admins_can_press(team):
    card = await raise_card(team)
    await team.person("Root", platform_admin=True)
    assert (await team.press("Chen", card, "replace")).refused
    assert not (await team.press("Root", card, "replace")).refused


@pytest.mark.parametrize("words", ["replace", "Marta", "it's Marta", "Replace with Marta, thanks"])
async def test_a_reply_in_words_works_as_a_press(team, words):
    card = await raise_card(team)
    await team.say("Bo", words, thread=team.last.id)
    assert team.values("billing migration", "manager") == ["Marta"]
    assert card.options == []


@pytest.mark.parametrize("settling", ["edit", "delete", "change"])
async def test_a_card_closes_itself_when_something_else_settles_it(team, settling):
    card = await raise_card(team)
    if settling == "edit":
        await team.edit(team.last, "Marta | manages | Reef")
    elif settling == "delete":
        await team.delete(team.last)
    else:
        await team.say("Ana", "Ilan | manages | billing migration | change")
    assert card.options == []
    assert "No longer needed" in card.text
    assert "Marta" not in team.values("billing migration", "manager")


async def test_after_a_day_the_other_party_is_asked_once(team):
    await raise_card(team)
    assert await team.tick(team.now + 3600) == []
    [card] = await team.tick(team.now + DAY_S)
    assert (card.to.person, card.to.direct) == ("test:Ana", True)
    assert await team.tick(team.now + DAY_S) == []
    await team.press("Ana", card, "keep")
    assert all(post.options == [] for post in team.courier.posts)


async def test_past_five_cards_a_day_the_rest_wait_in_pending(team):
    cards = []
    for project in ("Kelp", "Reef", "Slate", "Tide", "Dune", "Fjord", "Grove"):
        await team.say("Ana", f"Tova | owns | {project}")
        cards += await team.say("Bo", f"Ilan | owns | {project}")
    assert len(cards) == 5
    summary, newest, *_ = await team.tell("Bo", "pending", "@Bo")
    assert "7 questions wait for you" in summary.text
    await team.press("Bo", newest, "replace")
    assert team.values("Grove", "owner") == ["Ilan"]
    assert "6 questions wait for other people" in (await team.ask("Chen", "pending")).text


async def test_a_decision_survives_reextraction(team):
    await team.press("Bo", await raise_card(team), "replace")
    assert await upkeep.reextract(team.workspace) == 2
    await upkeep.settle(team.workspace, tuple(Lane))
    assert await team.settle() == []
    assert len(team.workspace.reasoner.requests) == 3
    assert team.values("billing migration", "manager") == ["Marta"]


@pytest.mark.parametrize("words", ["keep Marta", "Marta is right"])
async def test_naming_the_new_value_replaces_the_old(team, words):
    await raise_card(team)
    await team.say("Bo", words, thread=team.last.id)
    assert team.values("billing migration", "manager") == ["Marta"]


async def test_words_answer_a_card_that_only_pending_showed(team):
    await raise_card(team)
    await team.person("Root", platform_admin=True)
    await team.tell("Root", "pending", "@Root")
    assert "Replaced Dario" in (await team.ask("Root", "replace with Marta", "@Root")).text
    assert team.values("billing migration", "manager") == ["Marta"]


async def test_words_answer_no_card_of_a_channel_that_one_has_left(team):
    await team.channel("#leads", ["Ana", "Bo"])
    await team.say("Ana", "Kelp | owner | Tova", "#leads")
    [card] = await team.say("Bo", "Kelp | owner | Ilan", "#leads")
    await team.channel("#leads", ["Ana"])
    await team.tell("Bo", "replace", "@Bo")
    assert card.options == ["keep", "replace", "both"]


async def test_a_press_delivered_again_after_an_undo_decides_nothing(team):
    card = await raise_card(team)

    def deliver():
        prompt = card.reply.prompt_id
        return press(team.workspace, prompt, "replace", "test:Bo", team.now, press_id="1.5")

    await deliver()
    assert team.values("billing migration", "manager") == ["Marta"]
    await team.tell("Bo", "undo")
    await deliver()
    assert team.values("billing migration", "manager") == ["Dario"]
