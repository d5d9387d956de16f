"""Lists to tick, and sums. The clock starts on Mon 2 Mar 2026."""

from decimal import Decimal

import pytest

from core.model.clock import DAY_S
from core.runtime.settings import Settings
from core.search.embedding import SentenceEmbedder
from core.tools.finding import Candidate, closest
from tests.plans import call, day, every_page, pressed, values


async def left(team, name="shopping"):
    return (await team.ask("Ana", f"show the {name} list")).data["values"]


async def test_a_list_is_added_to_ticked_and_cleared(team):
    await team.tell("Ana", "add bananas, fish fingers, loo roll and cheddar to the shopping list")
    assert "already: bananas" in (await team.ask("Bo", "add Bananas to the list")).text
    ticked = await team.ask("Ana", "tick off banana and caviar")
    assert ticked.text.splitlines() == [
        "Ticked off bananas. 3 left on the shopping list.",
        "I can't find “caviar” on any list.",
    ]
    await team.tell("Ana", "take the chedar off the shopping list")
    [shown] = await team.tell("Ana", "what's on the shopping list?")
    await pressed(team, "Ana", shown, "✓ loo roll")
    assert await left(team) == ["fish fingers"]
    [cleared] = await team.tell("Ana", "clear the shopping list")
    assert await left(team) == ["nothing"]
    await pressed(team, "Ana", cleared, "Undo")
    assert await left(team) == ["fish fingers"]
    assert await left(team, "camping") == []


async def test_nothing_is_ticked_or_added_on_a_guess(team):
    await team.say(
        "Bo", "+entry red peppers | list_name=shopping ;; +entry red ink | list_name=art"
    )
    [which] = await team.tell("Ana", "add milk to the list")
    [doubt] = await team.tell("Ana", "tick off red wine")
    assert "haven't changed" in doubt.text
    await pressed(team, "Ana", which, "Shopping")
    assert (await left(team), await left(team, "art")) == (["red peppers", "milk"], ["red ink"])


async def test_a_to_do_list_is_its_entries_and_ones_tasks(team):
    await team.say("Ana", "+task call the bank | people=I")
    assert await left(team, "to-do") == ["call the bank"]
    await team.tell("Ana", "add socks to my to do list")
    shown = await team.tell("Ana", "show my todo list")
    assert list(map(values, shown)) == [["socks"], ["call the bank"]]


async def test_a_long_list_goes_on_with_more(team):
    await team.say("Ana", " ;; ".join(f"+entry book {n} | list_name=reading" for n in range(45)))
    [first] = await team.tell("Ana", "show my reading list")
    assert "book 20" in (await team.ask("Ana", "more")).text
    assert (await every_page(team, "Ana", first)).count("• book") == 45


async def test_sums_go_by_subject_person_and_period(team):
    await team.say("Ana", "+measure school shoes | amount=38 GBP | asked_by=Leo | about=clothes")
    await team.say("Ana", "+measure Nell's school trip | amount=12 GBP")
    await team.say("Bo", "+measure holiday club for Leo | amount=45 | when=2026-02-20")
    await team.say("Bo", "+measure red wine | amount=9.50 GBP ;; +measure run | amount=5 km")
    assert values(await call(team, "total", about=["leo"])) == ["83 GBP"]
    assert values(await call(team, "total", about=["leo"], period=day("2026-03"))) == ["38 GBP"]
    both = await call(team, "total", about=["Leo", "Nell", "school"])
    assert values(both) == ["95 GBP"] and "• Nell: £12" in both.text
    await team.say("Ana", "I | kids | Leo:person ;; I | kids | Nell:person")
    assert values(await call(team, "total", about=["both kids"])) == ["95 GBP"]
    assert values(await call(team, "total", "Bo", about=["both kids"])) == []
    assert (await team.ask("Ana", "how much have I spent this month?")).data["values"] == ["50 GBP"]
    assert values(await call(team, "total", about=["school"], count=True)) == ["2"]
    compared = await call(
        team, "total", about=["Leo"], period=day("2026-03"), versus=day("2026-02")
    )
    assert "that is £7 less" in compared.text
    assert (await team.ask("Ana", "total Leo this month vs last month")).text == compared.text
    assert "• Leo: £83\n• Nell: £12" in (await team.ask("Ana", "total Leo vs Nell")).text
    assert values(await call(team, "total", about=["red peppers"])) == []
    await team.say("Ana", "~shoes | amount=36 GBP ;; ~trip | state=removed")
    assert (await team.ask("Ana", "total school")).data["values"] == ["36 GBP"]


@pytest.mark.models
async def test_a_name_is_found_by_meaning_only_where_one_stands_out():
    embedder = SentenceEmbedder(Settings.model_fields["embedding_model"].default)
    categories = [Candidate(name, name) for name in ("materials", "travel", "rent")]
    assert await closest(embedder, "transport", categories) == ["travel"]
    assert await closest(embedder, "haircuts", categories) == []


async def test_a_sum_of_1000_expenses_is_complete_and_never_crosses_currencies(team):
    expenses = [(Decimal(n) / 100, ("EUR", "USD")[n % 2]) for n in range(1, 1001)]
    for first in range(0, 1000, 100):
        said = (f"+measure taxi | amount={n} {unit}" for n, unit in expenses[first : first + 100])
        await team.say("Ana", " ;; ".join(said))
        team.now += DAY_S
    reply = await team.ask("Ana", "total taxis")
    assert reply.text.startswith("$2,500 and €2,505 for taxis, from 1,000 entries.")
    assert reply.data["values"] == ["2500 USD", "2505 EUR"]
