"""What the audience already knows, kept up to date as a batch is read."""

from collections.abc import Collection, Iterator
from itertools import islice

from core.consistency.ontology import Ontology, default_relations
from core.model.records import Modality, Statement, Term
from core.model.text import name_key
from core.reasoners.interface import ExtractionRequest

_MOST_HOLDERS = 200


class Memory:
    def __init__(self, request: ExtractionRequest) -> None:
        self.ontology = Ontology(request.relations)
        defaults = {relation.name for relation in default_relations()}
        self.coined = [r.name for r in request.relations if r.name not in defaults]
        self._people = {name_key(e.name) for e in request.entities if e.type == "person"}
        self._names = {name_key(fact.holder): fact.holder for fact in request.facts}
        self._facts: dict[str, list[tuple[str, Term]]] = {}
        for fact in request.facts:
            self._facts.setdefault(name_key(fact.holder), []).append((fact.relation, fact.value))

    def learn(self, statement: Statement) -> None:
        if statement.proposed_policy and statement.relation not in self.coined:
            self.coined.append(statement.relation)
        if statement.modality is Modality.FACTUAL and not (statement.negated or statement.past):
            facts = self._facts.setdefault(name_key(statement.subject.text), [])
            self._names[name_key(statement.subject.text)] = statement.subject.text
            facts.append((statement.relation, statement.object))

    def is_person(self, name: str) -> bool:
        return name_key(name) in self._people

    def knows(self, name: str) -> bool:
        return self.is_person(name) or name_key(name) in self._names

    def values(self, holder: str, relations: Collection[str]) -> Iterator[Term]:
        """The latest first."""
        facts = reversed(self._facts.get(name_key(holder), []))
        return (value for relation, value in facts if relation in relations)

    def holding(self, relations: Collection[str]) -> Iterator[tuple[str, str, Term]]:
        """Each holder's latest fact with one of these relations, for the latest holders."""
        for key in islice(reversed(self._facts), _MOST_HOLDERS):
            own = (fact for fact in reversed(self._facts[key]) if fact[0] in relations)
            yield from ((self._names[key], *fact) for fact in islice(own, 1))

    def only_value(self, holder: str, relations: Collection[str]) -> str | None:
        names = {name_key(value.text): value.text for value in self.values(holder, relations)}
        return names.popitem()[1] if len(names) == 1 else None
