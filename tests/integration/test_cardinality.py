import asyncio

from core.chat.pressing import press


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
