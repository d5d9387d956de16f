"""Hold what the store ended with against what people did, and against an undisturbed run."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from core.consistency.wording import value_of
from core.model.records import AuditEntry, DecisionKind
from core.search.indexing import index_of
from core.workspace import Workspace


@dataclass
class Said:
    """A message as its platform knows it."""

    id: str
    # None once deleted.
    text: str | None
    to_bot: bool
    undoes: bool = False
    edits: int = 0
    acknowledged: bool = False
    replies: int = 0
    # Acknowledged presses on its card, and those of them that met an open question.
    presses: int = 0
    deciding_presses: int = 0


@dataclass
class Store:
    # By message id: a text for each copy of it, and a position for each of its claims.
    texts: dict[str, list[str]]
    claims: dict[str, list[int]]
    # From the audit trail, which gains an entry with every effect: (action, message id).
    effects: Counter[tuple[str, str]]
    # Holder, relation, value, state and the ids of its messages.
    facts: list[tuple[str, str, str, str, tuple[str, ...]]]
    evidence: int
    indexed: int


@dataclass
class Outcome:
    # By a label that is the same in every run of the same stories.
    said: dict[str, Said]
    store: Store
    unfinished: list[str]
    violations: list[str]
    faults: dict[str, int]
    sends_cut_short: int
    retried: int
    exits: list[str]
    changed_by_restarts: list[str]
    seconds: int

    @property
    def facts(self) -> Counter[tuple[object, ...]]:
        labels = {said.id: label for label, said in self.said.items()}
        return Counter((*fact[:-1], *map(labels.get, fact[-1])) for fact in self.store.facts)

    @property
    def repeated_sends(self) -> int:
        return sum(max(0, said.replies - 1) for said in self.said.values())

    def summary(self) -> dict[str, object]:
        said = self.said.values()
        return {
            "messages": len(said),
            "acknowledged": sum(one.acknowledged for one in said),
            "edits": sum(one.edits for one in said),
            "deletions": sum(one.text is None for one in said),
            "presses": sum(one.presses for one in said),
            "facts": len(self.store.facts),
            "faults": sum(self.faults.values()),
            "faults_by_kind": self.faults,
            "repeated_sends": self.repeated_sends,
            "retried_by_operator": self.retried,
            "unasked_exits": self.exits,
            "seconds": self.seconds,
        }


async def read_store(workspace: Workspace) -> Store:
    await workspace.sync()
    everything, index = workspace.directory.everything(), workspace.ledger.index
    texts, evidence = defaultdict(list), 0
    async for page in workspace.messages.scan(everything):
        for stored in page:
            texts[stored.message.id].append(stored.message.text)
            evidence += stored.learnable
    raised_by = {
        decision.id: decision.message_id
        for kind in DecisionKind
        for decision in index.decisions("kind", kind)
    }
    audit = await workspace.documents.find(AuditEntry)
    # Facts that were said in the same second still come in order, so their times are left out.
    view, soon = workspace.view(everything), time.time() + 60
    return Store(
        texts=dict(texts),
        claims={
            id_: [claim.position for claim in index.claims("message", id_)]
            for id_ in index.claimed("message")
        },
        effects=Counter((e.action, raised_by.get(e.target) or e.target) for e in audit),
        facts=[
            (
                view.entities.name(fact.slot.holder),
                fact.slot.relation,
                value_of(view, fact).text,
                fact.state(soon).value,
                fact.message_ids,
            )
            for fact in view.all_facts()
        ],
        evidence=evidence,
        indexed=await index_of(workspace).size(),
    )


def findings(outcome: Outcome, undisturbed: Outcome | None = None) -> dict[str, list[str]]:
    """Everything that is wrong, by kind. It is empty for a sound run."""
    found = {
        "lost": list(_lost(outcome)),
        "twice": list(_twice(outcome)),
        "unfinished": outcome.unfinished,
        "exits": outcome.exits,
        "restarts": outcome.changed_by_restarts,
        "protocol": outcome.violations,
        "facts": list(_differences(outcome, undisturbed)) if undisturbed else [],
    }
    return {kind: each for kind, each in found.items() if each}


def _lost(outcome: Outcome) -> Iterator[str]:
    store = outcome.store
    for said in outcome.said.values():
        kept = store.texts.get(said.id, [None])[0]
        if kept != said.text:
            standing = "acknowledged" if said.acknowledged else "not acknowledged"
            yield f"{said.id} ({standing}) should read {said.text!r}, and reads {kept!r}"
        if len(store.claims.get(said.id, ())) < _stated(said):
            yield f"{said.id} lacks a claim"
        if said.to_bot and not said.replies:
            yield f"{said.id} got no reply"
        if store.effects["decided", said.id] < said.deciding_presses:
            yield f"a press on the card of {said.id} had no effect"
    if _undone(outcome) < 0:
        yield "an undo had no effect"
    if store.indexed < store.evidence:
        yield f"the search index holds {store.indexed} of {store.evidence} messages"


def _twice(outcome: Outcome) -> Iterator[str]:
    store = outcome.store
    for said in outcome.said.values():
        if len(store.texts.get(said.id, ())) > 1:
            yield f"{said.id} is stored twice"
        if len(store.claims.get(said.id, ())) > _stated(said):
            yield f"{said.id} has a claim too many"
        if store.effects["taught", said.id] > 1 + said.edits:
            yield f"{said.id} was learned twice"
        if store.effects["decided", said.id] > said.deciding_presses:
            yield f"a press on the card of {said.id} took effect twice"
    if _undone(outcome) > 0:
        yield "an undo took effect twice"
    if store.indexed > store.evidence:
        yield f"the search index holds {store.indexed} messages, for {store.evidence} stored"
    if outcome.repeated_sends > outcome.sends_cut_short:
        yield f"{outcome.repeated_sends} sends came twice, for {outcome.sends_cut_short} cut short"


def _stated(said: Said) -> int:
    return (said.text or "").count("|") // 2


def _undone(outcome: Outcome) -> int:
    """How many more undos the audit trail holds than people asked for."""
    done = sum(n for (action, _), n in outcome.store.effects.items() if action == "undid")
    return done - sum(said.undoes for said in outcome.said.values())


def _differences(outcome: Outcome, undisturbed: Outcome) -> Iterator[str]:
    yield from (f"missing: {fact}" for fact in undisturbed.facts - outcome.facts)
    yield from (f"extra: {fact}" for fact in outcome.facts - undisturbed.facts)
