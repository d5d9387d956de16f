from core.consistency.facts import State
from core.model.records import Statement, Term, TermKind


def history(team, holder, relation):
    view = team.view()
    [entity] = view.entities.named(holder)
    facts = [fact for fact in view.facts_about(entity.id) if fact.slot.relation == relation]
    return [(fact.value.text, fact.state(team.now)) for fact in facts]


async def test_a_new_status_archives_the_old_with_both_times(team):
    await team.say("Ana", "Kelp | status | design")
    [old] = team.facts("Kelp", "status")
    assert await team.say("Bo", "Kelp | status | testing") == []
    assert history(team, "Kelp", "status") == [("design", State.PAST), ("testing", State.CURRENT)]
    archived = team.view().find(old.ref)
    assert (archived.start, archived.end) == (old.start, team.last.at)
    assert archived.ended_by.learned_at > old.sources[0].learned_at


async def test_an_announced_change_asks_nobody(team):
    await team.say("Ana", "Dario | manages | Kelp")
    assert await team.say("Bo", "Marta | owns | Kelp | change") == []
    assert team.values("Kelp", "manager") == ["Marta"]


async def test_repeating_a_fact_adds_a_source(team):
    await team.say("Ana", "Tova | owns | Kelp")
    await team.say("Bo", "Kelp | owned by | Tova")
    [fact] = team.facts("Kelp", "owner")
    assert [claim.author_name for claim in fact.sources] == ["Ana", "Bo"]


async def test_a_fact_can_end(team):
    await team.say("Ana", "Tunde | member of | core team")
    before = team.now
    await team.say("Ana", "Tunde | member of | core team | negated change")
    assert team.values("Tunde", "member of") == []
    [tunde] = team.view().entities.named("Tunde")
    assert team.view().current(tunde.id, "member of", before)


async def test_cover_holds_for_a_while_and_then_the_owner_is_back(team):
    await team.say("Ana", "Tova | owns | Kelp")
    assert await team.say("Ana", "Ilan | owns | Kelp | until=2026-03-20") == []
    assert team.values("Kelp", "owner", at="2026-03-10") == ["Ilan"]
    assert team.values("Kelp", "owner", at="2026-03-21") == ["Tova"]


async def test_a_statement_about_the_past_leaves_the_present_alone(team):
    await team.say("Ana", "Tova | owns | Kelp")
    assert await team.say("Bo", "Ilan | owns | Kelp | past from=2025-01-01 until=2025-06-01") == []
    assert await team.say("Bo", "Chen | owns | Kelp | past") == []
    assert team.values("Kelp", "owner") == ["Tova"]
    assert team.values("Kelp", "owner", at="2025-03-01") == ["Ilan"]


async def test_a_hypothetical_displaces_nothing(team):
    await team.say("Ana", "Tova | owns | Kelp")
    assert await team.say("Bo", "Ilan | owns | Kelp | hypothetical change") == []
    assert team.values("Kelp", "owner") == ["Tova"]


async def test_deleting_a_message_brings_back_what_it_replaced(team):
    await team.say("Ana", "Kelp | deadline | 2026-03-12")
    await team.say("Bo", "Kelp | deadline | 2026-04-01")
    await team.delete(team.last)
    assert history(team, "Kelp", "deadline") == [("2026-03-12", State.CURRENT)]


async def test_editing_a_message_rereads_those_that_took_a_name_from_it(team):
    await team.say("Ana", "Kelp | status | paused")
    first = team.last
    await team.say("Bo", "it | deadline | 2026-04-01")
    await team.edit(first, "Reef | status | paused")
    assert team.values("Reef", "deadline") == ["2026-04-01"]
    assert team.view().entities.named("Kelp") == []


async def test_each_view_stays_with_its_author_and_replaces_only_their_own(team):
    await team.say("Ana", "Kelp | assessment | ready | for")
    await team.say("Bo", "Kelp | assessment | rough | against")
    assert await team.say("Ana", "Kelp | assessment | excellent | for") == []
    views = {f.sources[0].author_name: f.value.text for f in team.facts("Kelp", "assessment")}
    assert views == {"Ana": "excellent", "Bo": "rough"}


async def test_the_same_number_in_another_unit_is_another_value(team, reasoner, monkeypatch):
    async def extract(request):
        [message] = request.messages
        amount = Term("5", TermKind.AMOUNT, message.text.removeprefix("Kelp takes five").strip())
        return [Statement(message.id, Term("Kelp"), "amount", amount)]

    monkeypatch.setattr(reasoner, "extract", extract)
    for unit in ("days", "", "weeks", "week"):
        await team.say("Ana", f"Kelp takes five {unit}")
    facts = team.view().all_facts()
    assert [(f.value.type, len(f.sources), f.holds(team.now)) for f in facts] == [
        ("days", 2, False),
        ("weeks", 2, True),
    ]


async def test_saying_how_things_stand_keeps_the_changes_that_are_set_for_later(team):
    await team.say("Ana", "Kelp | owner | Marta | from=2026-06-01")
    await team.say("Ana", "Kelp | owner | Ilan | from=2026-04-01 until=2026-04-10")
    assert await team.say("Bo", "Kelp | owner | Dario") == []
    days = ("2026-03-20", "2026-04-05", "2026-05-01", "2026-06-02")
    owners = [team.values("Kelp", "owner", at=day) for day in days]
    assert owners == [["Dario"], ["Ilan"], ["Dario"], ["Marta"]]


async def test_the_confirmation_says_when_a_fact_will_hold(team):
    reply = await team.ask("Ana", "Kelp | status | paused | from=2026-05-01 until=2026-05-21")
    assert reply.text == "Noted: Kelp is paused from 1 May 2026 until 20 May 2026."
