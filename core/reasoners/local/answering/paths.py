"""Find the chains of edges that account for a question's words, and what each leaves unexplained.

A chain starts at something that the question names and ends at the answer. Its cost adds up the
words that nothing on it explains, the edges that no word asks for, and the ways that it misfits.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from core.model.records import TermKind
from core.reasoners.local.answering.matching import Matcher, Naming
from core.reasoners.local.answering.meaning import Subject, is_attribute
from core.reasoners.local.answering.question_forms import Role, Wanted
from core.reasoners.local.answering.shapes import implied_by_question, type_misfit
from core.reasoners.local.answering.web import SORTS, Edge, Node, Web

# One noun that nothing explains is enough to rule a chain out.
MOST_COST = 0.95
# A long question says things twice, so it is forgiven this much for each word beyond the first few.
_SPARE_WORD, _FEW_WORDS = 0.25, 3
_LONGEST = 4
_BEAM = 16
_LAYER_CHAINS = 150
_MOST_ASIDES = 4
_STEP = 0.04
_ASIDE = _BRIDGE = 0.1
_UNASKED_EDGE = 0.65
_UNNAMED_START = Naming(frozenset(), 0.25)
_SURE_CUE, _CLEAR_CUE, _VAGUE_CUE, _FAINT_CUE = 0.9, 0.8, 0.62, 0.35
_NEVER = float("inf")
_SECOND_WORD = 0.85
_SORT_WORD = 0.6
_WRONG_WAY = 0.95

# Gives the cost of using an edge, or None if it may not be used; told whether it is the last.
Admit = Callable[[Edge, bool], float | None]


@dataclass(frozen=True, slots=True)
class Chain:
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]
    # An edge off the chain that meets a further condition of the question.
    aside: Edge | None = None
    cost: float = 0.0

    @property
    def answer(self) -> Node:
        return self.nodes[-1]

    @property
    def last(self) -> Edge:
        return self.edges[-1]


class Search:
    def __init__(self, matcher: Matcher, web: Web, admit: Admit) -> None:
        self._matcher = matcher
        self._ask = matcher.ask
        self._words = matcher.ask.words
        self._namings = matcher.namings
        self._web = web
        self._admit = admit
        self._edges: dict[Node, list[Edge]] = {}
        content = sum(w.role in (Role.NOUN, Role.VERB) and not w.is_name for w in self._words)
        self._most_cost = MOST_COST + _SPARE_WORD * max(0, content - _FEW_WORDS)

    def chains(self, *, closed: bool = False) -> list[Chain]:
        """The acceptable chains, the best first. A `closed` one ends at something named too."""
        found: list[Chain] = []
        layer = [Chain((node,), ()) for node in self._starts()]
        for _ in range(_LONGEST):
            longer = [chain for shorter in layer for chain in self._extensions(shorter)]
            longer = sorted(longer, key=self._rough_cost)[:_LAYER_CHAINS]
            found += filter(None, (self._finished(chain, closed=closed) for chain in longer))
            onward = [chain for chain in longer if self._may_pass(chain.answer)]
            costs = [(self._cost(chain, ended=False), n) for n, chain in enumerate(onward)]
            layer = [onward[n] for cost, n in sorted(costs)[:_BEAM] if cost < _NEVER]
        return sorted(found, key=lambda chain: (round(chain.cost, 3), -chain.last.said_at))

    def _may_pass(self, node: Node) -> bool:
        """A chain needn't find its way to a person whom the question names: it starts there."""
        naming = self._namings.get(node)
        return node.kind is TermKind.ENTITY and not (node.is_person and naming and naming.whole)

    def _rough_cost(self, chain: Chain) -> float:
        """A quick lower bound, which decides the chains that are worth costing in full."""
        start = self._namings.get(chain.nodes[0], _UNNAMED_START)
        named = sum(self._words[n].weight for n in start.words)
        steps = zip(chain.edges, chain.nodes[1:], strict=True)
        return start.cost - named + sum(1 - self._promise(e, node) for e, node in steps)

    def _starts(self) -> list[Node]:
        """What is named, and the holders of a relation that is: "the plumber" is somebody's."""
        holders = [
            edge.holder
            for edge in self._web.edges
            if edge.fact
            and any(
                support.strength >= _SURE_CUE and word.role in (Role.NOUN, Role.VERB)
                for word, support in zip(self._words, self._matcher.supports(edge), strict=True)
            )
        ]
        names_one = any(
            self._words[n].is_name
            for naming in self._namings.values()
            if naming.whole
            for n in naming.words
        )
        if "i" in self._ask.tokens:
            # "Where do I live?" is about nobody else.
            holders = [holder for holder in holders if not holder.is_person]
        return list(dict.fromkeys([*self._namings, *([] if names_one else holders)]))

    def _extensions(self, chain: Chain) -> Iterator[Chain]:
        for edge in self._edges_at(chain.answer):
            if (node := edge.other(chain.answer)) not in chain.nodes:
                yield Chain((*chain.nodes, node), (*chain.edges, edge))

    def _edges_at(self, node: Node) -> list[Edge]:
        """The usable edges of a node, those that the question most speaks of first."""
        if node not in self._edges:
            usable = [
                edge
                for edge in self._web.around[node]
                if self._admit(edge, True) is not None or self._admit(edge, False) is not None
            ]
            self._edges[node] = sorted(usable, key=lambda e: -self._promise(e, e.other(node)))
        return self._edges[node]

    def _promise(self, edge: Edge, reached: Node) -> float:
        """The most that any word of the question could say for an edge."""
        supports = zip(self._words, self._matcher.supports(edge), strict=True)
        spoken = [support.strength for word, support in supports if word.role is not Role.SELF]
        return max([*spoken, implied_by_question(self._ask, edge, reached, True)])

    def _finished(self, chain: Chain, *, closed: bool) -> Chain | None:
        naming = self._namings.get(chain.answer)
        start = self._namings.get(chain.nodes[0], _UNNAMED_START)
        is_named = naming is not None and bool(naming.words - start.words)
        if (closed and not is_named) or chain.last.is_bridge:
            return None
        focused = start.words and all(self._words[n].focus for n in start.words)
        if focused and not start.whole:
            return None
        if not closed and naming and naming.whole and is_named and not self._is_focus(naming):
            return None
        misfit = 0.0 if closed else type_misfit(self._ask, chain.last, chain.answer)
        if misfit > MOST_COST:
            return None
        if (
            not closed
            and self._promise(chain.last, chain.answer) < _FAINT_CUE
            and len(chain.edges) > 1
        ):
            return None
        asides = islice(self._asides(chain), _MOST_ASIDES)
        options = [Chain(chain.nodes, chain.edges, aside) for aside in (None, *asides)]
        cost, best = min(
            (self._cost(c, ended=True, closed=closed), n) for n, c in enumerate(options)
        )
        cost += misfit
        most = self._most_cost if len(chain.edges) > 1 else MOST_COST
        return Chain(chain.nodes, chain.edges, options[best].aside, cost) if cost <= most else None

    def _is_focus(self, naming: Naming) -> bool:
        words = [self._words[n] for n in naming.words]
        return self._ask.wanted is not Wanted.TRUTH and all(
            word.focus or word.role is Role.DATE for word in words
        )

    def _asides(self, chain: Chain) -> Iterator[Edge]:
        author = chain.last.author if chain.last.is_opinion else None
        for node in (*chain.nodes, *([author] if author else [])):
            is_identified = node is chain.nodes[0] and not self._may_pass(node)
            for edge in () if is_identified else self._edges_at(node):
                far = edge.other(node)
                if far not in self._namings and node is not author:
                    continue
                if edge in chain.edges or far in chain.nodes or self._admit(edge, False) != 0:
                    continue
                naming = self._namings.get(far, _UNNAMED_START)
                words = [self._words[n] for n in naming.words]
                is_named = words and (
                    naming.whole or not any(w.focus or w.described for w in words)
                )
                if not edge.is_bridge and (is_named or (node is author and edge.fact)):
                    yield edge

    def _cost(self, chain: Chain, *, ended: bool, closed: bool = False) -> float:
        last = len(chain.edges) - 1
        tolls = [self._admit(edge, ended and n == last) for n, edge in enumerate(chain.edges)]
        if None in tolls:
            return _NEVER
        start = self._namings.get(chain.nodes[0], _UNNAMED_START)
        explained = self._explained_by_nodes(chain, start, closed=closed or not ended)
        cost = start.cost + sum(filter(None, tolls)) + (_ASIDE if chain.aside else 0)
        edges = (*chain.edges, chain.aside) if chain.aside else chain.edges
        asked = self._assign(edges, explained)
        for n, edge in enumerate(edges):
            strength, position = asked.get(n, (0.0, None))
            joins_people = edge.holder.is_person and edge.value.is_person
            if n < last and joins_people and strength < _VAGUE_CUE:
                # What is true of Otto's sister is not true of Otto.
                return _NEVER
            if position is not None and n <= last:
                cost += self._wrong_way(chain, n, position, start)
            if ended and n == last and strength >= _CLEAR_CUE:
                self._explain_head(chain.answer, explained)
            reached = chain.nodes[n + 1] if n <= last else edge.holder
            implied = implied_by_question(self._ask, edge, reached, ended and n == last)
            # What depends on a dependency is a dependency too.
            is_same_way = (
                len({(e.name, e.holder is a) for e, a in zip(edges, chain.nodes, strict=False)})
                == 1
            )
            if self._ask.wanted is Wanted.TRUTH and asked and is_same_way and edge.is_transitive:
                implied = max(found for found, _ in asked.values())
            strength = max(strength, implied, self._in_name(edge, start) if n == 0 else 0)
            if n == 0 and start is _UNNAMED_START and strength < _SURE_CUE:
                return _NEVER
            if ended and n == last and strength < _FAINT_CUE and not closed:
                return _NEVER
            if n < last and strength < _VAGUE_CUE and not self._is_spoken_of(chain.nodes[n + 1]):
                # "Reef's budget" is not the budget of something that has to do with Reef.
                return _NEVER
            cost += _STEP + _BRIDGE * edge.is_bridge + _UNASKED_EDGE * (1 - strength)
        for position in (
            position for strength, position in asked.values() if strength >= _CLEAR_CUE
        ):
            self._explain_compound(position, explained)
        if not ended and cost > self._most_cost:
            return _NEVER
        if closed:
            cost += self._namings[chain.answer].cost
        return cost + sum(w.weight * (1 - e) for w, e in zip(self._words, explained, strict=True))

    def _is_spoken_of(self, node: Node) -> bool:
        """Whether the question has a word for a node in the middle of a chain."""
        return bool(self._namings.get(node, _UNNAMED_START).words) or any(
            word.role is Role.VAGUE
            or (
                not word.focus
                and not is_attribute(word.roots)
                and self._matcher.sort_fit(word, node) > _FAINT_CUE
            )
            for word in self._words
        )

    def _in_name(self, edge: Edge, start: Naming) -> float:
        """ "The labelling budget" may be a name and still say which relation is meant."""
        nouns = [n for n in start.words if self._words[n].role is Role.NOUN]
        strength = max((self._matcher.supports(edge)[n].strength for n in nouns), default=0)
        return 0.9 * strength if strength >= _CLEAR_CUE else 0.0

    def _explain_compound(self, position: int, explained: list[float]) -> None:
        """In "capital CITY", the second noun adds little to the first."""
        first, second = [*self._words, self._words[-1]][position : position + 2]
        are_nouns = first.role is second.role is Role.NOUN and second.start == first.end + 1
        if are_nouns and not second.is_name and not is_attribute(second.roots):
            explained[position + 1] = max(explained[position + 1], _SORT_WORD)

    def _explain_head(self, answer: Node, explained: list[float]) -> None:
        """In "the COUNTRY of her citizenship", the first noun only says what the answer is."""
        head = self._words[0]
        if self._ask.wanted is Wanted.THING and head.role is Role.NOUN and not head.is_name:
            fit = self._matcher.sort_fit(replace(head, focus=True), answer)
            explained[0] = max(explained[0], 0.0 if is_attribute(head.roots) else 0.9 * fit)

    def _explained_by_nodes(self, chain: Chain, start: Naming, *, closed: bool) -> list[float]:
        """How far each word is a name on the chain, or says what sort of thing is on it."""
        named = set(start.words)
        others = [*chain.nodes[1:-1], *([chain.answer] if closed else [])]
        if chain.aside:
            others += (chain.aside.holder, chain.aside.value)
        if chain.last.is_opinion:
            others.append(chain.last.author)
        for node in others:
            named |= self._namings.get(node, _UNNAMED_START).words
        in_answer = self._namings.get(chain.answer, _UNNAMED_START).words
        explained = []
        for n, word in enumerate(self._words):
            follows = n - 1 in start.words and word.start == self._words[n - 1].end + 1
            beside_name = follows and not start.is_self
            if n in named or (n in in_answer and (word.focus or word.described)):
                explained.append(1.0)
            elif word.role is Role.VAGUE:
                is_used = len(chain.edges) > 1 or word.focus or beside_name or not word.described
                explained.append(float(is_used))
            else:
                sorts = chain.nodes[-1:] if word.focus else chain.nodes[1:-1]
                fits = [self._matcher.sort_fit(word, node) for node in sorts]
                # "The album Hounds" says what sort of thing the name is.
                introduces = word.described and n + 1 in start.words and start.whole
                if introduces and len(chain.edges) > 1 and not is_attribute(word.roots):
                    fits.append(_SORT_WORD)
                fits.append(_CLEAR_CUE if beside_name and word.key in SORTS else 0.0)
                explained.append(max(fits))
        return explained

    def _assign(
        self, edges: tuple[Edge, ...], explained: list[float]
    ) -> dict[int, tuple[float, int]]:
        """Give each edge its own best word, and mark in `explained` all that the edges explain."""
        offers = [
            (support.strength, n, position)
            for n, edge in enumerate(edges)
            for position, support in enumerate(self._matcher.supports(edge))
            if support.strength and explained[position] < 1 and not edge.is_bridge
        ]
        asked: dict[int, tuple[float, int]] = {}
        used = set()
        for strength, n, position in sorted(offers, key=lambda offer: -offer[0]):
            is_first = n not in asked and position not in used
            if is_first and self._words[position].role is not Role.SELF:
                asked[n] = strength, position
                used.add(position)
            elif n in asked and strength < 1 and abs(asked[n][1] - position) > 1:
                # Two words that stand apart are likelier to ask for two edges.
                strength *= _SECOND_WORD
            explained[position] = max(explained[position], strength)
        return asked

    def _wrong_way(self, chain: Chain, step: int, position: int, start: Naming) -> float:
        """The cost of reading an edge against the grammar of the word that asks for it."""
        edge, word = chain.edges[step], self._words[position]
        near, far = chain.nodes[step], chain.nodes[step + 1]
        cue = self._matcher.supports(edge)[position].cue
        forward = near is edge.holder
        if cue is None or near.kind is not TermKind.ENTITY or edge.is_opinion:
            return 0.0
        if cue.names_value and word.role is Role.NOUN:
            stranded = self._ask.text.rstrip("? ").endswith((" of", " for")) and step == 0
            return 0.0 if forward or stranded or self._ask.wanted is Wanted.TRUTH else _WRONG_WAY
        if cue.subject is None or not start.words or far.kind in (TermKind.DATE, TermKind.AMOUNT):
            return 0.0
        wants_person = self._ask.wanted is Wanted.PERSON and far is chain.answer
        if near.is_agent != far.is_agent and not (wants_person and near.is_agent):
            return 0.0
        if word.role is Role.NOUN:
            # "The supplier of it" is whoever supplies it.
            is_subject = False if word.text.endswith(("er", "or")) else None
        else:
            is_subject = (min(start.words) < position) != word.passive
        is_expected = forward == (cue.subject is Subject.HOLDER)
        return 0.0 if is_subject in (None, is_expected) else _WRONG_WAY
