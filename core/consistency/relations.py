"""The relations as one audience knows them: the ontology, what it learned, and its decisions."""

from core.consistency.index import Visible
from core.consistency.ontology import ASSESSMENT, Ontology, Policy, Relation, built_in
from core.model.records import Claim, DecisionKind, TermKind
from core.model.text import name_key

_POLICIES = {policy.value: policy for policy in Policy}


class Relations:
    def __init__(self, visible: Visible, ontology: Ontology) -> None:
        self._visible = visible
        self.ontology = ontology
        self._resolved: dict[str, tuple[Relation, bool]] = {}

    def resolve(self, wording: str) -> tuple[Relation, bool]:
        """The relation behind a wording, and whether the wording reads from value to holder."""
        if wording not in self._resolved:
            relation, inverted = self._base(wording)
            trail = [(relation, inverted)]
            while merges := self._decided(relation, DecisionKind.SYNONYM):
                relation, turned = self._base(merges[-1][0])
                inverted ^= turned ^ (merges[-1][1] == "inverse")
                if (loop := [r.name for r, _ in trail]).count(relation.name):
                    # Merged in a circle: every member must land on the same one.
                    circle = trail[loop.index(relation.name) :]
                    relation, inverted = min(circle, key=lambda step: step[0].name)
                    break
                trail.append((relation, inverted))
            if policies := self._decided(relation, DecisionKind.POLICY):
                relation = relation.model_copy(update={"policy": Policy(policies[-1][1])})
            self._resolved[wording] = relation, inverted
        return self._resolved[wording]

    def get(self, wording: str) -> Relation:
        return self.resolve(wording)[0]

    def of_claim(self, claim: Claim) -> tuple[Relation, bool]:
        relation, inverted = self.resolve(claim.relation)
        if claim.opinion and relation.policy is not Policy.OPINION:
            return self.resolve(ASSESSMENT)
        return relation, inverted and claim.object.kind is TermKind.ENTITY

    def all(self) -> list[Relation]:
        """The ontology's relations, then the learned ones, the most used first."""
        keys = [
            key for key in self._visible.index.claimed("relation") if not self.ontology.find(key)
        ]
        self._visible.index.expect("relation", keys, uses=True)
        uses = {key: sum(use.times for use in self._visible.uses("relation", key)) for key in keys}
        learned = sorted((key for key in uses if uses[key]), key=lambda key: (-uses[key], key))
        relations = map(self.get, [*self.ontology.relations, *learned])
        return list({relation.name: relation for relation in relations}.values())

    def wordings(self) -> dict[str, list[str]]:
        """For each relation, the wordings that claims give it."""
        index, found = self._visible.index, dict[str, list[str]]()
        claimed = sorted(index.claimed("relation"))
        index.expect("proposal", (key for key in claimed if not self.ontology.find(key)))
        for wording in claimed:
            found.setdefault(self.get(wording).name, []).append(wording)
        return found

    def reread(self) -> list[str]:
        """The wordings in use that this audience reads otherwise than the built-in rules do."""
        wordings = self.wordings().values()
        return [wording for own in wordings for wording in own if self.is_reread(wording)]

    def is_reread(self, wording: str) -> bool:
        (own, turned), (usual, inverted) = self.resolve(wording), built_in(wording)
        is_opinion = own.policy is Policy.OPINION, usual.policy is Policy.OPINION
        return own.name != usual.name or turned != inverted or (turned and len(set(is_opinion)) > 1)

    def is_learned(self, relation: Relation) -> bool:
        return self.ontology.find(relation.name) is None

    def _base(self, wording: str) -> tuple[Relation, bool]:
        if known := self.ontology.find(wording):
            return known
        key = name_key(wording)
        proposers = self._visible.claims("proposal", key)
        first = min(proposers, key=lambda claim: claim.order, default=None)
        policy = _POLICIES.get(first.proposed_policy if first else "", Policy.MANY)
        return Relation(name=key, policy=policy), False

    def _decided(self, relation: Relation, kind: DecisionKind) -> list[tuple[str, str]]:
        """The approved decisions about a relation, as (the last relation named, the value)."""
        key = name_key(relation.name)
        return [
            (decision.relations[-1], decision.value)
            for decision in self._visible.answered("relation", key, kind)
            if decision.answer == "yes" and name_key(decision.relations[0]) == key
        ]
