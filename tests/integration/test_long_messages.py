import asyncio

import pytest

from core import upkeep
from core.conversation import intake
from core.conversation.assistant import Assistant
from core.model import limits
from core.search.retrieval import search_messages
from core.store.messages import Lane
from infra.status import describe
from tests.exports import imported, write
from tests.team import eventually

MOST = limits.CLAIMS_PER_MESSAGE
LONG_NAME = "N" * (limits.NAME_CHARACTERS + 1)


def listing(count):
    return " ;; ".join(f"Crate {number} | amount | {number}" for number in range(count))


async def test_a_short_message_overtakes_a_long_one_in_its_channel(team, reasoner, monkeypatch):
    release, extract = asyncio.Event(), reasoner.extract

    async def slow_for_long(request):
        if request.messages[0].is_long:
            await release.wait()
        return await extract(request)

    monkeypatch.setattr(reasoner, "extract", slow_for_long)
    # More of them than a worker has jobs.
    for where in ["#general", *(f"#other{number}" for number in range(5))]:
        long = await team.message("Ana", f"Kelp | status | late ;; {'log line. ' * 200}", where)
        await intake.receive(team.workspace, long)
    await intake.receive(team.workspace, await team.message("Bo", "Kelp | status | done"))
    await upkeep.settle(team.workspace, (Lane.LIVE,))
    await eventually(lambda: team.values("Kelp", "status") == ["done"])

    release.set()
    assert await team.settle() == []
    assert team.values("Kelp", "status") == ["done"]
    assert len(team.view().all_facts()) == 2


async def test_a_conflict_with_a_message_that_overtook_is_still_asked_about(team):
    long = await team.message("Ana", f"Kelp | owner | Ana ;; {'log line. ' * 200}")
    await team.say("Bo", "Kelp | owner | Marta")
    await intake.receive(team.workspace, long)
    [card] = await team.settle()
    assert "Ana or Marta" in card.text


async def test_every_part_of_a_long_message_is_found(team):
    parts = [f"Part {n} is about topic{n}. {'Filler words here. ' * (n % 30)}" for n in range(60)]
    await team.say("Ana", " ".join(parts))
    everything = team.workspace.directory.everything()
    for word in ("topic3", "topic31", "topic59"):
        [hit] = await search_messages(team.workspace, everything, word, now=team.now)
        assert word in hit.excerpt


async def test_long_values_and_as_many_facts_as_the_limit_are_kept(team):
    value = "a very long reason " * 60 + "indeed"
    assert await team.say("Ana", f"Kelp | caused by | {value} ;; {listing(MOST - 1)}") == []
    assert team.values("Kelp", "caused by") == [value]
    assert len(team.view().all_facts()) == MOST


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (listing(MOST + 2), f"2 facts past the first {MOST}"),
        (f"{LONG_NAME} | owner | Ana", "1 fact with a name over 120 characters"),
        (f"Kelp | status | {'x' * 2001}", "1 fact with a value over 2,000 characters"),
        (f"Kelp | {'r' * 61} | Ana", "1 fact with a relation over 60 characters"),
    ],
    ids=["count", "name", "value", "relation"],
)
async def test_the_sender_alone_is_told_what_was_left_out(team, text, told):
    [post] = await team.say("Ana", text)
    assert told in post.text and (post.to.direct, post.to.person) == (True, "test:Ana")
    assert await team.workspace.messages.read_in_part() == {team.last.id: told}

    assert await team.edit(team.last, "Kelp | owner | Ana") == []
    assert await team.workspace.messages.read_in_part() == {}


async def test_whoever_addressed_the_bot_is_told_in_place(team):
    text = f"Kelp | status | late ;; {LONG_NAME} | owner | Ana"
    noted, told = await team.tell("Ana", text)
    assert "Kelp is late" in noted.text and "left out 1 fact" in told.text and not told.to.direct

    ana = await team.person("Ana")
    note = await Assistant(team.workspace, ana.id).remember(ana, text, share=False)
    assert "left out 1 fact" in note.notice


async def test_an_import_pings_nobody_and_shows_it_in_the_status(team, tmp_path):
    old = await team.message("Ana", f"{LONG_NAME} | owner | Ana")
    await intake.receive_history(team.workspace, [old])
    await upkeep.settle(team.workspace, tuple(Lane))
    assert await team.settle() == []
    rows = await describe(team.workspace)
    assert ("Read in part", "1") in rows
    assert ("", f"{old.id}: left out 1 fact with a name over 120 characters") in rows

    table = f"subject,relation,object\n{LONG_NAME},owner,Ana\nKelp,status,{'long ' * 100}"
    counts = await imported(team.workspace, write(tmp_path / "facts.csv", table))
    assert counts == {"imported": 1, "too_long": 1}
