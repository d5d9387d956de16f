"""Rules 2 to 5 on the real store: a world with private messages beside one without them."""

import asyncio
import uuid
from contextlib import AsyncExitStack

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

from core import upkeep
from core.cards.drawing import build_card
from core.cards.waiting import open_decisions
from core.model.audience import Directory
from core.services import open_services
from core.workspace import Workspace
from tests.exports import read_all
from tests.properties import invariants
from tests.team import Team
from workers.running import workers_running

names = st.sampled_from(["Kelp", "Reef", "Project Alpha", "Alpha Initiative", "Alpha"])
facts = st.builds(
    "{} | {} | {} | {}".format,
    names,
    st.sampled_from(["owner", "owner", "depends on", "sponsor"]),
    names,
    st.sampled_from(["", "", "change", "negated", "policy=single"]),
)
titles = st.sampled_from(["deck", "menus", "PAY-7"])
details = st.sampled_from(["people=I", "people=Alpha", "people=", "state=done", "when=2026-03-06"])
items = st.one_of(
    st.builds("+task {} | {}".format, titles, details),
    st.builds("+task refund | code=PAY-7 | {}".format, details),
    st.builds("~{} | {}".format, titles, details),
)
texts = st.one_of(facts, items, st.builds("{} ;; {}".format, facts, items))
picks = st.integers(0, 100)


class Worlds(RuleBasedStateMachine):
    def __init__(self, runner, services):
        super().__init__()
        self.run, self.services = runner.run, services
        self.said, self.secrets, self.clock = [], [], 0

    @initialize(secret=texts)
    def begin(self, secret):
        self.teams = [Team(self.run(self.services.workspace(uuid.uuid4().hex))) for _ in "ab"]
        self.full = self.teams[0]
        for team in self.teams:
            self.run(team.channel("#leads", ["Cy"]))
            self.run(team.say("Ana", "hello"))
        self.say_in_private(secret, 0)

    def both(self, act):
        """Do one public thing in each world, at one time and under one id."""
        self.clock += 1
        for team in self.teams:
            team.now = 1e6 + self.clock * 600
        return [self.run(act(team)) for team in self.teams]

    # Times are random, so messages arrive in any order.
    @rule(said=st.lists(st.tuples(texts, picks), min_size=1, max_size=3))
    def say(self, said):
        for text, at in said:
            id_ = f"test:p{self.clock}"
            self.both(lambda team: team.say("Ana", text, id=id_, url=id_, at=float(at)))  # noqa: B023
            self.said.append(self.full.last)

    @rule(text=texts, at=picks)
    def say_in_private(self, text, at):
        self.run(self.full.say("Cy", text, "#leads", at=float(at)))
        self.secrets.append(self.full.last.id)

    @precondition(lambda self: self.said)
    @rule(number=picks, text=texts)
    def edit(self, number, text):
        self.both(lambda team: team.edit(self.said[number % len(self.said)], text))

    @precondition(lambda self: self.said)
    @rule(number=picks)
    def delete(self, number):
        message = self.said.pop(number % len(self.said))
        self.both(lambda team: team.delete(message))

    @rule(number=picks, private=st.booleans())
    def press(self, number, private):
        async def press_one(team, name, where):
            if cards := self.cards(team, where):
                _, options, id_ = cards[number % len(cards)]
                await team.press(name, id_, options[number % len(options)])

        if private:
            self.run(press_one(self.full, "Cy", "#leads"))
        else:
            self.both(lambda team: press_one(team, "Ana", "#general"))

    @rule()
    def undo(self):
        self.both(lambda team: team.tell("Ana", "undo", id=f"test:u{self.clock}"))

    @precondition(lambda self: self.said)
    @rule()
    def read_again(self):
        async def read(team):
            await upkeep.reextract(team.workspace)
            await read_all(team.workspace)

        self.both(read)
        settled = invariants.snapshot(self.full.view("#leads"))[-1]
        self.both(read)
        assert invariants.snapshot(self.full.view("#leads"))[-1] == settled, "items keep their ids"

    @rule(name=names)
    def ask(self, name):
        id_ = f"test:q{self.clock}"
        one, other = self.both(lambda team: team.ask("Ana", f"{name} | owner?", id=id_))
        assert (one.text, one.data) == (other.text, other.data), "rule 2"

    def cards(self, team, where):
        audience = team.workspace.directory.of_channel(f"test:{where}")
        waiting = [d for d in open_decisions(team.workspace, audience) if where in d.channel]
        cards = [(build_card(team.view(where), decision), decision.id) for decision in waiting]
        return sorted(
            (repr((card.question, card.details)), [button.option for button in card.buttons], id_)
            for card, id_ in cards
        )

    @invariant()
    def the_rules_hold(self):
        one, other = (invariants.snapshot(team.view()) for team in self.teams)
        assert one == other, "rule 2"
        one, other = ([card[:2] for card in self.cards(team, "#general")] for team in self.teams)
        assert one == other, "rule 2"
        # A process that has just started reads the records in the store's order.
        restarted = Workspace(self.services, self.full.workspace.name)
        self.run(restarted.sync())
        for where in ("#general", "#leads"):
            view = self.full.view(where)
            fresh = restarted.view_from(f"test:{where}")
            assert invariants.snapshot(view) == invariants.snapshot(fresh), "rule 3"
            invariants.check_single_values(view)
            invariants.check_no_cycles(view)
            invariants.check_sources(view, [*self.secrets, *(message.id for message in self.said)])


@pytest.fixture
def explore(request, embedder, reasoner):
    store = request.getfixturevalue("settings")
    chosen = settings(
        max_examples=5,
        stateful_step_count=12,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    with asyncio.Runner() as runner:
        stack = AsyncExitStack()
        opening = open_services(store, embedder=embedder, reasoner=reasoner)
        services = runner.run(stack.enter_async_context(opening))
        runner.run(stack.enter_async_context(workers_running(services)))
        yield lambda: run_state_machine_as_test(lambda: Worlds(runner, services), settings=chosen)
        runner.run(stack.aclose())


def test_the_rules_hold_in_the_store(explore):
    explore()


def test_a_leak_that_is_made_on_purpose_is_caught(explore, monkeypatch):
    monkeypatch.setattr(Directory, "public", Directory.everything)
    with pytest.raises(AssertionError, match="rule 2"):
        explore()
