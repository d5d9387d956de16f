"""Random histories of claims and decisions, for the machines that check what is made of them."""

import itertools
from dataclasses import replace

from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
)

from core.cards.drawing import build_card
from core.cards.questions import question_about
from core.consistency.facts import CardinalityPolicy
from core.consistency.index import RecordIndex
from core.consistency.ontology import Ontology
from core.consistency.view import View
from core.model.records import Claim, Decision, DecisionKind, Modality, Term, TermKind, entity_id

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
VALUES |= {"sponsor of": NAMES, "cut-off": DATES, "state": WORDS, "stage": WORDS}
MERGES = [
    ("sponsor of", "owner"),
    ("cut-off", "deadline"),
    ("end date", "deadline"),
    ("stage", "status"),
]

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


class History(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.index = RecordIndex()
        self.claims, self.decisions = {}, {}
        self.numbers = itertools.count()

    def store_claims(self, message_id, claims):
        self.index.set_claims(message_id, claims)

    def store_decision(self, id_, decision):
        self.index.set_decision(id_, decision)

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
        self.claims[message_id] = claims
        self.store_claims(message_id, claims)

    def decide(self, decision):
        decision = replace(decision, answered_by="Ana", answered_at=40.0 + next(self.numbers))
        self.decisions[decision.id] = decision
        self.store_decision(decision.id, decision)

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
        self.store_claims(message_id, [])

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

    @rule(channel=channels, pair=st.sampled_from(MERGES), inverse=st.booleans())
    def merge_relations(self, channel, pair, inverse):
        value = "inverse" * (inverse and VALUES[pair[0]] is NAMES)
        self.command(DecisionKind.SYNONYM, channel, "yes", relations=pair, value=value)

    @precondition(lambda self: self.decisions)
    @rule(number=picks)
    def undo(self, number):
        self.store_decision(self.decisions.pop(pick(self.decisions, number)).id, None)
