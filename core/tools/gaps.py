"""Links that the graph's own patterns say should be there. They are asked about, never assumed."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from core.consistency.facts import Fact
from core.consistency.ontology import ASSESSMENT, RESPONSIBILITY
from core.consistency.statuses import DEADLINE, DEPENDS_ON, STATUS
from core.tools.projects import Projects

_LEAST_PEERS = 3
_LEAST_SHARE = 0.75
_WORK = frozenset({RESPONSIBILITY, DEADLINE, STATUS, DEPENDS_ON})
# A status changes too often to be worth asking for, and a view is nobody's to owe.
_NEVER_ASKED = frozenset({STATUS, ASSESSMENT})


@dataclass(frozen=True, slots=True)
class Gap:
    thing: str
    relation: str
    # How many things of its kind have the link, of how many others.
    having: int
    peers: int


@dataclass(frozen=True)
class Patterns:
    """What things of one kind have in common, as far as one audience can see."""

    projects: Projects
    # The things to compare with.
    among: frozenset[str]

    def gaps(self, thing: str) -> Iterator[Gap]:
        kind = self._kind(thing)
        if not kind or self.projects.is_finished(thing):
            return
        peers = [links for other, links in self._links.get(kind, {}).items() if other != thing]
        own = self._links_of(thing)
        having = Counter(group for links in peers for group in links)
        for group, count in sorted(having.items(), key=lambda item: (-item[1], item[0])):
            common = count >= max(_LEAST_PEERS, _LEAST_SHARE * len(peers))
            if common and group not in own and group not in _NEVER_ASKED:
                wordings = Counter(sorted(links[group] for links in peers if group in links))
                yield Gap(thing, wordings.most_common(1)[0][0], count, len(peers))

    @cached_property
    def _links(self) -> dict[str, dict[str, dict[str, str]]]:
        """By kind, then by thing: its relations, each under its family if it has one."""
        kinds: dict[str, dict[str, dict[str, str]]] = {}
        self.projects.view.entities.expect(self.among)
        for thing in self.among:
            kinds.setdefault(self._kind(thing), {})[thing] = self._links_of(thing)
        return kinds

    def _links_of(self, thing: str) -> dict[str, str]:
        return {self._group(fact): fact.slot.relation for fact in self.projects.held_by(thing)}

    def _kind(self, thing: str) -> str:
        """What it was said to be; or else work, if it has an owner, a deadline or a status."""
        projects = self.projects
        entity, held = projects.view.entities.get(thing), projects.held_by(thing)
        # What is missing about a person is not the bot's to pry into.
        if entity is None or entity.type == "person":
            return ""
        if stated := [fact.key for fact in held if fact.slot.relation == "is a"]:
            return min(stated)
        links = {name for fact in held for name in (fact.slot.relation, self._group(fact))}
        return "work" if _WORK & links else entity.type

    def _group(self, fact: Fact) -> str:
        return self.projects.family(fact) or fact.slot.relation
