"""Rules 2 to 5 of docs/consistency.md, over random histories, with no store."""

import os

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis.stateful import (
    invariant,
    run_state_machine_as_test,
)

from core.consistency import constraints, entities, folding, index
from core.consistency.fold import SlotFold
from core.consistency.index import RecordIndex
from core.consistency.view import View
from tests.properties import invariants
from tests.properties.histories import AUDIENCES, History


class Memory(History):
    def __init__(self):
        super().__init__()
        # Views that are kept up to date, as a process keeps them, beside the fresh ones.
        self.cached = {}

    def store_claims(self, message_id, claims):
        draft, old = RecordIndex(self.index), self.index.claims("message", message_id)
        draft.set_claims(message_id, claims)
        for channel, view in self.cached.items():
            drafted = invariants.snapshot(view.over(draft))
            assert drafted == invariants.snapshot(self.view(channel, draft)), "cache"
        super().store_claims(message_id, claims)
        for view in self.cached.values():
            if old:
                view.forget([*old, *claims])
            else:
                view.take_in(claims)

    def store_decision(self, id_, decision):
        super().store_decision(id_, decision)
        self.cached = {}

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
