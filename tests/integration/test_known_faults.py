"""Faults that users of other memory systems have reported, each as a small conversation."""

import asyncio
import itertools

import pytest

from core import upkeep
from core.consistency.facts import State
from core.conversation import intake
from core.store.messages import Lane
from tests.fakes.embedder import NoiseEmbedder
from tests.fakes.reasoner import epoch
from tests.team import Team
from workers.running import workers_running


async def test_names_that_differ_by_a_number_stay_apart(team):
    await team.say("Ana", "Sprint 41 | status | done")
    assert await team.say("Ana", "Sprint 42 | status | blocked") == []
    assert team.values("Sprint 41", "status") == ["done"]
    assert team.values("Sprint 42", "status") == ["blocked"]


@pytest.mark.parametrize("service", ["Juniper", "Juniper service"])
async def test_one_name_for_two_kinds_of_thing_is_never_merged_silently(team, service):
    await team.say("Ana", "Juniper:person | status | on leave")
    await team.say("Ana", f"{service}:service | status | down")
    assert len(team.view().entities.all()) == 2


@pytest.mark.parametrize("embedder", [NoiseEmbedder()])
async def test_a_short_name_is_one_entity_whatever_the_embedder_says(team):
    await team.say("Ana", "QRX | status | blocked")
    await team.say("Ana", "Tova | owns | QRX")
    assert len(team.view().entities.named("QRX")) == 1


async def test_other_scripts_survive_normalising(team):
    for text in ("Tova | owns | Маяк", "Ilan | owns | Парус", "МАЯК | status | blocked"):
        assert await team.say("Ana", text) == []
    assert (team.values("Маяк", "status"), team.values("Парус", "status")) == (["blocked"], [])


async def test_two_workers_and_a_redelivery_give_one_fact_with_a_source_a_message(team, services):
    first = await team.message("Ana", "Kelp | depends on | Reef", "#one")
    second = await team.message("Bo", "Kelp | depends on | Reef", "#two")
    async with workers_running(services):
        await asyncio.gather(*(intake.receive(team.workspace, m) for m in (first, second, first)))
        await team.settle()
    [fact] = team.facts("Kelp", "depends on", "#one")
    assert [claim.message_id for claim in fact.sources] == [first.id, second.id]


async def test_a_new_fact_leaves_its_neighbours_alone(team):
    texts = ["Tova|leads|Kelp", "Tova|reviews|Reef", "Kelp|uses|Reef", "Reef|uses|Slate"]
    for text in texts:
        await team.say("Ana", text)
    assert [fact.state(team.now) for fact in team.view().all_facts()] == [State.CURRENT] * 4


async def test_a_guess_does_not_overwrite_a_fact(team):
    await team.say("Ana", "Kelp | deadline | 2026-03-12")
    await team.say("Bo", "Kelp | deadline | 2026-04-01 | uncertain change")
    states = {fact.value.text: fact.state(team.now) for fact in team.view().all_facts()}
    assert states == {"2026-03-12": State.CURRENT, "2026-04-01": State.UNCERTAIN}


async def test_old_and_new_values_do_not_both_live(team):
    await team.say("Ana", "Kelp | status | design")
    await team.say("Ana", "Kelp | status | testing | change")
    states = {fact.value.text: fact.state(team.now) for fact in team.view().all_facts()}
    assert states == {"design": State.PAST, "testing": State.CURRENT}


async def test_an_imported_old_deadline_displaces_no_later_one(team):
    await team.say("Ana", "Kelp | deadline | 2026-03-12")
    old = await team.message("Bo", "Kelp | deadline | 2024-02-29", at=epoch("2024-02-28T12:00"))
    await intake.receive_history(team.workspace, [old])
    await upkeep.settle(team.workspace, tuple(Lane))
    assert await team.settle() == []
    assert team.values("Kelp", "deadline") == ["2026-03-12"]
    assert team.values("Kelp", "deadline", at="2024-03-01") == ["2024-02-29"]


async def test_times_with_offsets_sort_as_times(team):
    await team.say("Ana", "Kelp | status | paused", at=epoch("2026-03-01T18:00+09:00"))
    await team.say("Bo", "Kelp | status | active", at=epoch("2026-03-01T10:00Z"))
    assert team.values("Kelp", "status") == ["active"]
    assert team.values("Kelp", "status", at="2026-03-01T09:30Z") == ["paused"]


async def test_a_nul_is_dropped_and_the_rest_kept_exactly(team):
    await team.say("Ana", 'Kelp\x00 is paused\n"notes"\nD:\\tmp\\')
    stored = await team.workspace.messages.stored([team.last.id])
    assert stored[team.last.id].message.text == 'Kelp is paused\n"notes"\nD:\\tmp\\'


async def test_tenants_with_interleaved_jobs_hold_only_their_own(services, workers):
    teams = {status: Team(await services.workspace(status)) for status in ("paused", "shipped")}
    sent = [
        (team.workspace, await team.message("Ana", f"Kelp | status | {status}", f"#c{number % 5}"))
        for number in range(25)
        for status, team in teams.items()
    ]
    await asyncio.gather(*itertools.starmap(intake.receive, sent))
    for status, team in teams.items():
        await team.settle()
        [fact] = team.view("#c0").all_facts()
        assert (fact.value.text, len(fact.sources)) == (status, 25)


async def test_only_the_public_source_is_cited_in_public(team):
    await team.tell("Ana", "Kelp | status | paused ;; Kelp | caused by | vendor quit", "@Ana")
    await team.say("Ana", "Kelp | status | paused")
    public = team.last.id
    answer = (await team.ask("Ana", "Kelp | status?")).data
    assert answer["cites"] == answer["evidence"] == [public]


async def test_the_bot_does_not_relearn_its_own_answers(team):
    await team.say("Ana", "Tova | owns | Kelp")
    before = team.view().all_facts()
    for _ in range(20):
        assert (await team.ask("Bo", "Kelp | owner?")).data["values"] == ["Tova"]
    await team.tell("Bo", "thanks!")
    assert team.view().all_facts() == before


async def test_a_forward_is_credited_to_its_author(team):
    await team.person("Ilan")
    await team.say("Tova", "Kelp UI | assessment | ready | for", forwarded_by="test:Ilan")
    await team.say("Ilan", "Kelp UI | assessment | needs work | against")
    views = {f.sources[0].author_name: f.value.text for f in team.facts("Kelp UI", "assessment")}
    assert views == {"Tova": "ready", "Ilan": "needs work"}


async def test_six_facts_cost_one_call_and_chatter_none(team, reasoner):
    parts = ("Reef", "Slate", "Tide", "Dune", "Fjord", "Grove")
    await team.say("Ana", " ;; ".join(f"Kelp | uses | {part}" for part in parts))
    for text in ["ok", "👍", ":tada:"] * 10:
        await intake.receive(team.workspace, await team.message("Bo", text))
    await team.settle()
    assert (len(reasoner.requests), len(team.values("Kelp", "uses"))) == (1, 6)


async def test_a_cycle_is_found_whatever_order_its_links_came_in(team):
    links = [("Kelp", "Reef"), ("Kelp", "Slate"), ("Slate", "Reef"), ("Reef", "Tide")]
    for number, order in enumerate(itertools.permutations(links)):
        for one, other in (*order, ("Tide", "Kelp")):
            text = f"{one} {number} | depends on | {other} {number}"
            await intake.receive(team.workspace, await team.message("Ana", text))
    await team.settle()
    view = team.view()
    rejected = [fact for fact in view.all_facts() if fact.standing is State.REJECTED]
    names = {view.entities.name(fact.slot.holder) for fact in rejected}
    assert names == {f"Tide {number}" for number in range(24)}
