"""Each read that fetches from the graph gives what a fold of every record gives."""

import asyncio
import math
import os
import uuid
from contextlib import AsyncExitStack

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import precondition, rule, run_state_machine_as_test

from core.consistency import spans
from core.consistency.items import reference_to
from core.consistency.view import View
from core.model.audience import Audience
from core.model.clock import DAY_S
from core.model.items import STATES, ItemKind
from core.model.records import Claim, DecisionKind, Message, Term, TermKind
from core.model.when import When
from core.services import open_services
from core.store import graph_index
from core.store.ledger import WorkspaceConfig
from core.tools import diary
from core.tools.projects import Projects
from core.workspace import Workspace
from tests.properties import invariants
from tests.properties.histories import AUDIENCES, NAMES, History, channels, pick, picks, times

FEBRUARY = When.from_iso("2026-02-10", zone="UTC").starts_at
WHENS = [
    str(When.from_iso(day, zone="UTC", rule=repeat))
    for day in ("2026-01-05", "2026-03-02")
    for repeat in (None, "FREQ=WEEKLY", "FREQ=WEEKLY;COUNT=2")
]


def dates(view, _):
    projects = Projects(view, FEBRUARY, "UTC")
    return [d for d in projects.dates() if d.is_deadline or d.day >= projects.today]


def agenda(view, _):
    plans = diary.all_plans(Projects(view, FEBRUARY, "UTC"), FEBRUARY)
    return sorted(map(repr, diary.during(plans, FEBRUARY, FEBRUARY + 60 * DAY_S)))


READS = [
    dates,
    agenda,
    lambda view, _: Projects(view, FEBRUARY, "UTC").blocked(),
    lambda view, _: Projects(view, FEBRUARY, "UTC").waiting(),
    lambda view, name: Projects(view, FEBRUARY, "UTC").in_hand(name.entity),
    lambda view, _: view.items.open(ItemKind.TASK),
    lambda view, name: view.facts_about(name.entity),
    lambda view, name: view.entities.named(name.text),
    lambda view, _: view.records.newest("relation", ["status", "deadline", "owner"], 2, 20.0),
    lambda view, name: view.slots_lately_naming([view.entities.canonical(name.entity)], 2, 20.0),
    lambda view, name: view.owners(name.entity, FEBRUARY),
    lambda view, _: view.relations.all(),
]


class Reads(History):
    """One process writes. Another reads a little at a time, so that it holds only a part."""

    def __init__(self, runner, services):
        super().__init__()
        self.run, name = runner.run, uuid.uuid4().hex
        self.writer, self.reader = (Workspace(services, name) for _ in "wr")
        self.begun = False

    def write(self, change):
        async def commit():
            async with self.writer.writing() as changes:
                if not self.begun:
                    changes.config = WorkspaceConfig(self.policy, namespace="test")
                change(changes)
            self.begun = True

        self.run(commit())

    def store_claims(self, message_id, claims):
        def change(changes):
            changes.messages[message_id] = Message(message_id, "public", "A", "A", 0, "")
            changes.claims[message_id] = claims

        super().store_claims(message_id, claims)
        self.write(change)

    def store_decision(self, id_, decision):
        super().store_decision(id_, decision)
        self.write(lambda changes: changes.decisions.update({id_: decision}))

    @rule(channel=channels, at=times, name=picks, status=st.sampled_from([0, 0, 1, 2]), how=picks)
    def report_on_work(self, channel, at, name, status, how):
        value = Term(("done", "blocked", "started")[status], TermKind.TEXT)
        said = [
            ("status", value),
            ("deadline", Term("2026-03-01", TermKind.DATE)),
            ("owner", pick(NAMES, how)),
        ][: 1 + how % 3]
        self.tell(channel, at, [(pick(NAMES, name), *each, {}) for each in said])

    @rule(channel=channels, at=times, item=st.integers(0, 2), raises=st.booleans(), value=picks)
    def speak_of_an_item(self, channel, at, item, raises, value):
        kind = ItemKind.TASK if item else ItemKind.EVENT
        said = [("title", "deck")] * raises + [
            ("state", pick(STATES[kind], value // 3))
            if value % 3
            else ("when", pick(WHENS, value // 3))
        ]
        manner = {"item": f"item{item}", "change": not raises}
        subject = Term(kind.value, TermKind.TEXT)
        self.tell(channel, at, [(subject, f, Term(str(v), TermKind.TEXT), manner) for f, v in said])

    def tell(self, channel, at, said):
        id_ = f"m{next(self.numbers)}"
        where = {"channel": channel, "at": at, "learned_at": 0.0, "author": "A", "author_name": "A"}
        self.claims[id_] = [
            Claim(id_, *ends, **manner, **where, position=position)
            for position, (*ends, manner) in enumerate(said)
        ]
        self.store_claims(id_, self.claims[id_])

    @precondition(lambda self: self.claims)
    @rule(channel=channels, number=picks)
    def take_back_the_last_word_on_an_item(self, channel, number):
        if items := invariants.all_items(self.view(channel)):
            item = pick(items, number)
            facts = (reference_to(item, item.message_ids[-1:]),)
            self.command(DecisionKind.FORGET, channel, "yes", facts=facts)

    @precondition(lambda self: self.begun)
    @rule(asked=st.lists(st.tuples(channels, picks, picks), min_size=1, max_size=6))
    def read(self, asked):
        self.run(self.reader.sync())
        for channel, number, name in asked:
            self.compare(self.reader, channel, pick(READS, number), pick(NAMES, name))

    def compare(self, workspace, channel, read, name):
        view = workspace.view(Audience(AUDIENCES[channel]))
        assert read(view, name) == read(self.view(channel), name), "not as a full fold"

    def teardown(self):
        if self.begun:
            self.run(self.reader.sync())
            for channel in AUDIENCES:
                for read in (*READS, lambda view, _: invariants.snapshot(view)):
                    for workspace in (self.reader, self.writer):
                        self.compare(workspace, channel, read, NAMES[0])
        self.run(self.writer.graph.drop())


@pytest.fixture
def explore(request, embedder, reasoner, monkeypatch):
    monkeypatch.setattr(graph_index, "_FEW", 1)
    monkeypatch.setattr(graph_index, "_WINDOWS_S", (5, 10, math.inf))
    store = request.getfixturevalue("settings")
    chosen = settings(
        max_examples=int(os.environ.get("PROPERTY_HISTORIES", "30")),
        stateful_step_count=30,
        derandomize=True,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    with asyncio.Runner() as runner:
        stack = AsyncExitStack()
        opening = open_services(store, embedder=embedder, reasoner=reasoner)
        services = runner.run(stack.enter_async_context(opening))
        yield lambda: run_state_machine_as_test(lambda: Reads(runner, services), settings=chosen)
        runner.run(stack.aclose())


def test_every_read_equals_a_full_fold(explore):
    explore()


@pytest.mark.parametrize(
    ("owner", "name", "fault"),
    [
        (spans, "_settled", lambda *_: 0.0),
        (graph_index.GraphIndex, "drop_tallies", lambda *_: None),
        (View, "forget", lambda *_: None),
    ],
)
def test_a_read_that_is_broken_on_purpose_is_caught(explore, monkeypatch, owner, name, fault):
    monkeypatch.setattr(owner, name, fault)
    with pytest.raises(AssertionError, match="not as a full fold"):
        explore()
