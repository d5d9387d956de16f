"""Rules 2 to 5 of docs/consistency.md, over random histories, with no store."""

import itertools
import os
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from core.cards.drawing import build_card
from core.cards.questions import question_about
from core.consistency import constraints, entities, folding, index
from core.consistency.facts import CardinalityPolicy
from core.consistency.fold import SlotFold
from core.consistency.index import RecordIndex
from core.consistency.ontology import Ontology
from core.consistency.view import View
from core.model.records import Claim, Decision, DecisionKind, Modality, Term, TermKind, entity_id
from tests.properties import invariants

ONTOLOGY = Ontology()
AUDIENCES = {
    "public": frozenset({"public"}),
    "leads": frozenset({"public", "leads"}),
    "direct": frozenset({"public", "leads", "direct"}),
}
NAMES = [Term(name, entity=entity_id("test", name)) for name in ("Kelp", "Reef", "Slate", "Tide")]
# A short form that was joined to a name without asking.
NAMES.append(Term("K", entity=entity_id("test", "K"), joined=NAMES[0].entity))
DATES = [Term(f"2026-0{month}-01", TermKind.DATE) for month in (1, 2, 3)]
WORDS = [Term(text, TermKind.TEXT) for text in ("done", "not started", "paused")]
VALUES = {
    **dict.fromkeys(["owner", "owns", "depends on", "blocks", "reports to", "after"], NAMES),
    **dict.fromkeys(["start date", "end date", "deadline"], DATES),
    **dict.fromkeys(["status", "assessment"], WORDS),
}

channels = st.sampled_from(["public", "public", "leads", "direct"])
times = st.integers(0, 30).map(float)
picks = st.integers(0, 1000)
manners = st.one_of(
    st.just({}),
    st.just({}),
    st.sampled_from([{"change": True}, {"negated": True}, {"modality": Modality.UNCERTAIN}]),
    st.fixed_dictionaries(
        {},
        optional={
            "valid_from": times,
            "valid_until": times,
            **dict.fromkeys(["past", "negated", "change"], st.just(True)),
        },
    ),
)
contents = st.lists(st.tuples(picks, picks, picks, manners), min_size=1, max_size=2)


def pick(items, number):
    items = list(items)
    return items[number % len(items)]


class Memory(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.index = RecordIndex()
        self.claims, self.decisions = {}, {}
        self.numbers = itertools.count()
        # Views that are kept up to date, as a process keeps them, beside the fresh ones.
        self.cached = {}

    # A few relations to a history, or claims would seldom meet.
    @initialize(
        policy=st.sampled_from([CardinalityPolicy.ASK, *CardinalityPolicy]),
        relations=st.lists(st.sampled_from(list(VALUES)), min_size=1, max_size=3),
    )
    def begin(self, policy, relations):
        self.policy, self.relations = policy, relations

    def view(self, channel, index=None):
        return View("test", index or self.index, AUDIENCES[channel], ONTOLOGY, self.policy)

    def state(self, message_id, channel, at, author, content):
        claims = []
        for position, (subject, relation, value, manner) in enumerate(content):
            relation = pick(self.relations, relation)
            ends = pick(NAMES, subject), relation, pick(VALUES[relation], value)
            where = {"position": position, "channel": channel, "at": at, "learned_at": 0.0}
            claims.append(
                Claim(message_id, *ends, **manner, **where, author=author, author_name=author)
            )
        draft = RecordIndex(self.index)
        draft.set_claims(message_id, claims)
        for channel, view in self.cached.items():
            drafted = invariants.snapshot(view.over(draft))
            assert drafted == invariants.snapshot(self.view(channel, draft)), "cache"
        if message_id in self.claims:
            self.cached = {}
        self.claims[message_id] = claims
        self.index.set_claims(message_id, claims)
        for view in self.cached.values():
            view.take_in([message_id])

    def decide(self, decision):
        decision = replace(decision, answered_by="Ana", answered_at=40.0 + next(self.numbers))
        self.decisions[decision.id], self.cached = decision, {}
        self.index.set_decision(decision.id, decision)

    def command(self, kind, channel, answer, **fields):
        self.decide(Decision(f"d{next(self.numbers)}", kind, channel, 0, answer=answer, **fields))

    # Times are random, so messages arrive in any order.
    @rule(said=st.lists(st.tuples(channels, times, contents), min_size=1, max_size=4))
    def say(self, said):
        for channel, at, content in said:
            self.state(f"m{next(self.numbers)}", channel, at, pick("AB", int(at)), content)

    @precondition(lambda self: self.claims)
    @rule(number=picks, content=contents)
    def edit(self, number, content):
        old = pick(self.claims.values(), number)[0]
        self.state(old.message_id, old.channel, old.at, old.author, content)

    @precondition(lambda self: self.claims)
    @rule(number=picks)
    def delete(self, number):
        message_id = pick(self.claims, number)
        del self.claims[message_id]
        self.cached = {}
        self.index.set_claims(message_id, [])

    @precondition(lambda self: self.claims)
    @rule(channel=channels, number=picks, option=picks)
    def press(self, channel, number, option):
        view = self.view(channel)
        questions = [question_about(view, f, channel, "Ana", 0) for f in view.all_facts()]
        if questions := list(filter(None, questions)):
            question = pick(questions, number)
            button = pick(build_card(view, question).buttons, option)
            self.decide(replace(question, answer=button.option))

    @precondition(lambda self: self.claims)
    @rule(channel=channels, number=picks, forget=st.booleans())
    def retract(self, channel, number, forget):
        if facts := self.view(channel).all_facts():
            kind, answer = (DecisionKind.FORGET, "yes") if forget else (DecisionKind.CONFIRM, "no")
            self.command(kind, channel, answer, facts=(pick(facts, number).ref,))

    @rule(channel=channels, names=st.permutations(NAMES), same=st.booleans())
    def merge_or_split(self, channel, names, same):
        pair = (names[0].entity, names[1].entity)
        self.command(DecisionKind.IDENTITY, channel, "same" if same else "different", entities=pair)

    @precondition(lambda self: self.decisions)
    @rule(number=picks)
    def undo(self, number):
        self.cached = {}
        self.index.set_decision(self.decisions.pop(pick(self.decisions, number)).id, None)

    def rebuilt(self, channels, order):
        index = RecordIndex()
        for message_id in order(self.claims):
            index.set_claims(
                message_id, [c for c in self.claims[message_id] if c.channel in channels]
            )
        for decision in map(self.decisions.get, order(self.decisions)):
            index.set_decision(decision.id, decision if decision.channel in channels else None)
        return index

    @invariant()
    def the_rules_hold(self):
        arrivals = [self.rebuilt(AUDIENCES["direct"], order) for order in (list, reversed)]
        for channel, audience in AUDIENCES.items():
            view = self.view(channel)
            invariants.check_sources(view, self.claims)
            invariants.check_single_values(view)
            invariants.check_no_cycles(view)
            seen = invariants.snapshot(view)
            for arrived in arrivals:
                assert seen == invariants.snapshot(self.view(channel, arrived)), "rule 3"
            nothing_else = self.view(channel, self.rebuilt(audience, list))
            assert seen == invariants.snapshot(nothing_else), "rule 2"
            assert seen == invariants.snapshot(self.cached.setdefault(channel, view)), "cache"


@pytest.fixture(autouse=True)
def keep_even_short_folds(monkeypatch):
    monkeypatch.setattr(folding, "WORTH_KEEPING", 1)


def explore(histories, **more):
    run_state_machine_as_test(
        Memory,
        settings=settings(
            max_examples=histories,
            stateful_step_count=20,
            derandomize=True,
            database=None,
            deadline=None,
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
            **more,
        ),
    )


def test_the_rules_hold_over_random_histories():
    explore(int(os.environ.get("PROPERTY_HISTORIES", "100")))


def _by_arrival(self, guid):
    claims = (
        c for member in sorted(self.guids(guid)) for c in self._visible.claims("entity", member)
    )
    return list(dict.fromkeys(claims))


def _never_forgets(self, message_id, claims, set_claims=RecordIndex.set_claims):
    if claims:
        set_claims(self, message_id, claims)


@pytest.mark.parametrize(
    ("broken", "owner", "name", "fault"),
    [
        ("rule 2", index.Visible, "decisions", lambda self, *key: self.index.decisions(*key)),
        ("rule 3", entities.Entities, "claims", _by_arrival),
        ("rule 4: two values", SlotFold, "_rivals", lambda *_: []),
        ("rule 4: a cycle", constraints, "_cycle", lambda *_: None),
        ("rule 5", RecordIndex, "set_claims", _never_forgets),
        ("cache", View, "_drop_timelines", lambda *_: None),
    ],
)
def test_a_rule_that_is_broken_on_purpose_is_caught(monkeypatch, broken, owner, name, fault):
    monkeypatch.setattr(owner, name, fault)
    with pytest.raises(AssertionError, match=broken):
        explore(200, phases=[Phase.generate])
