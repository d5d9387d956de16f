"""Confidence, "still true?" cards, missing links and the review of the ontology."""

import pytest

from core.consistency.confidence import confidence
from core.model import limits
from core.model.clock import DAY_S
from core.model.errors import TransientError
from core.model.records import ChannelKind
from core.reasoners.interface import OntologyProposal
from tests.projects import plan, secret

REEF = "Reef | deadline | 2026-04-01"


async def test_confidence_follows_source_corroboration_and_age(team):
    def score(holder, days=0):
        [fact] = team.facts(holder, "status")
        return confidence(team.view(), fact, team.now + days * DAY_S).score

    await team.say("Ana", "I | owns | Kelp ;; Kelp | status | slow ;; Reef | status | slow")
    assert (score("Kelp"), score("Reef")) == pytest.approx((0.9, 0.81))
    assert score("Kelp", days=180) == pytest.approx(0.45)
    await team.say("Ana", "Reef | status | slow")
    assert score("Reef") == pytest.approx(0.81)
    await team.say("Ben", "Reef | status | slow")
    assert score("Reef") == pytest.approx(1 - 0.19**2)


async def test_a_stale_fact_is_asked_about_and_a_yes_makes_it_fresh(team):
    await team.say("Ana", "Dario | manages | Kelp ;; Kelp | uses | Rust")
    assert await team.tick("2026-04-01T10:00") == []
    assert await team.tick("2026-10-03T10:00") == [], "a Saturday"
    assert await team.tick("2026-10-05T03:00") == [], "at night"
    [card] = await team.tick("2026-10-05T10:00")
    assert card.text == "Is this still true?\n• Dario manages Kelp — Ana, 2 Mar 2026"
    assert (card.to.person, card.to.direct) == ("test:Ana", True)
    assert "out of date" in (await team.ask("Ben", "Kelp | manager?")).text
    await team.press("Ana", card, "yes")
    assert "out of date" not in (await team.ask("Ben", "Kelp | manager?")).text
    assert await team.tick("2026-10-20T10:00") == []
    [again] = await team.tick("2027-10-20T10:00")
    await team.press("Ana", again, "no")
    assert team.values("Kelp", "manager") == []
    assert "No longer so: Dario manages Kelp — Ana, 20 Oct 2027" in (
        (await team.ask("Ben", "changes")).text
    )


async def test_doubts_are_raised_one_at_a_time_and_can_be_stopped(team):
    doubts = (f"{name} | budget | 5 | confidence=0.{60 + n}" for n, name in enumerate("ABCD"))
    await team.say("Ana", " ;; ".join(doubts))
    assert await team.tick("2026-03-02T12:00") == [], "the conversation may yet mend it"
    [first] = await team.tick("2026-03-04T09:00")
    assert "A's budget" in first.text
    assert await team.tick("2026-03-05T09:00") == [], "the first has no answer yet"
    await team.press("Ana", first, "yes")
    assert len(await team.tick("2026-03-06T09:00")) == 1
    await team.tell("Ana", "stop asking me")
    assert await team.tick("2026-03-20T09:00") == []


@pytest.mark.parametrize(("setting", "cards"), [("on", 1), ("off", 0)])
async def test_a_doubt_is_passed_to_an_owner_who_allows_it_on_a_working_day(team, setting, cards):
    await team.say("Ben", "I | owns | Kelp")
    await team.tell("Ben", f"check-ins {setting}")
    await team.say("Ana", "Kelp | budget | 5 | confidence=0.6")
    [first] = await team.tick("2026-03-06T09:00")
    assert first.to.person == "test:Ana"
    assert await team.tick("2026-03-07T09:01") == [], "a Saturday"
    passed_on = await team.tick("2026-03-09T09:00")
    assert [(card.to.person, card.text) for card in passed_on] == [("test:Ben", first.text)] * cards
    assert await team.tick("2026-03-10T09:00") == []


async def test_no_check_in_passes_the_daily_limit_or_concerns_finished_work(team, monkeypatch):
    await team.say("Ana", "Dario | manages | Kelp ;; Kelp | status | done")
    await team.say("Ben", "Marta | manages | Reef")
    with monkeypatch.context() as patch:
        patch.setattr(limits, "CARDS_PER_DAY", 0)
        assert await team.tick("2026-12-01T10:00") == []
    assert [card.to.person for card in await team.tick("2026-12-02T10:00")] == ["test:Ben"]


@pytest.mark.parametrize(("reply", "owner"), [("Marta", "Marta"), ("me", "Cy")])
async def test_a_missing_link_is_asked_for_and_the_reply_is_learned(team, reply, owner):
    await plan(team)
    await team.say("Cy", REEF)
    said = team.last
    [card] = await team.tick("2026-03-04T10:00")
    assert card.text.startswith("Who owns Reef?\nI know this for 3 of 3 similar things.")
    assert (card.to.channel, card.to.reply_to, card.to.person) == (said.channel, said.id, "test:Cy")
    assert team.values("Reef", "owner") == [], "it asks, and never asserts"
    team.now += DAY_S
    await team.say("Cy", reply, thread=said.id)
    assert team.values("Reef", "owner") == [owner]
    assert card.text == f"✓ {owner} owns Reef."


async def test_no_check_in_is_about_a_fact_that_only_repeats_a_task(team):
    await plan(team)
    await team.say("Cy", "+task webhook retries | code=PAY-423 | people=Cy")
    await team.say("Cy", "423 | status | in progress ;; ~423 | state=started")
    assert team.values("423", "status") == ["in progress"]
    assert await team.tick("2026-03-04T10:00") == []


async def test_a_missing_link_is_asked_for_once(team):
    await plan(team)
    await team.say("Cy", REEF)
    [card] = await team.tick("2026-03-04T10:00")
    await team.press("Cy", card, "skip")
    await team.tell("Cy", "Marta")
    assert team.values("Reef", "owner") == []
    await team.say("Ben", "Reef | status | slow")
    assert await team.tick("2026-03-13T10:00") == []


async def test_a_missing_link_is_not_asked_for_where_the_bot_has_left(team):
    await plan(team)
    await team.say("Cy", REEF)
    await team.channel("#general", kind=ChannelKind.PUBLIC, members_expire_at=0.0)
    assert await team.tick("2026-03-04T10:00") == []


async def test_private_facts_make_no_pattern_in_public(team):
    await secret(team, " ;; ".join(f"Ana | owns | plan {n}" for n in range(5)))
    await team.say("Ana", REEF)
    assert await team.tick("2026-03-04T10:00") == []


async def test_an_admin_approves_a_proposal_and_can_undo_it(team, reasoner):
    await team.person("Dee", platform_admin=True)
    await team.say("Ana", "Bo | looks after | Kelp ;; Cy | owns | Reef")
    reasoner.proposals = [
        OntologyProposal("looks after", "owner", inverse=True),
        OntologyProposal("never said", "owner"),
        OntologyProposal("owner", policy="nonsense"),
    ]
    [card] = await team.tick("2026-03-02T12:00")
    assert card.text == "Make it a rule that “looks after” is the inverse of “owner”?"
    assert (card.to.person, card.to.direct) == ("test:Dee", True)
    assert (await team.press("Ana", card, "yes")).refused
    await team.press("Dee", card, "yes")
    assert team.values("Kelp", "owner") == ["Bo"]
    await team.tell("Dee", "undo")
    assert team.values("Kelp", "owner") == []
    await team.press("Dee", card, "no")
    await team.say("Ana", "Bo | looks after | Tern")
    assert await team.tick("2026-03-10T12:00") == [], "a refusal stands"


async def test_the_review_reads_one_audience_weekly_and_outlasts_an_outage(team, reasoner):
    seen, failures = [], [TransientError("The model is down.")]

    async def review(_, uses):
        if failures:
            raise failures.pop()
        seen.append({example for use in uses for example in use.examples})
        return []

    reasoner.review_ontology = review
    await team.person("Dee", platform_admin=True)
    await team.say("Ana", "Cy | owns | Reef")
    await secret(team, "Ana | owns | merger")
    for at in ("02T10:00", "02T15:00", "03T10:00", "12T10:00"):
        await team.tick(f"2026-03-{at}")
    assert seen == [{("Reef", "Cy")}]
