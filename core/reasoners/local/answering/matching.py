"""How well one word of a question fits one node or one edge, from 0 to 1."""

from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise

from rapidfuzz.distance import OSA

from core.model.clock import falls_in
from core.model.records import TermKind
from core.model.text import name_key, name_words
from core.reasoners.local.answering.meaning import (
    GRAMMAR_WORDS,
    Cue,
    Nearness,
    relations_meant,
    roots,
    same_states,
)
from core.reasoners.local.answering.question_forms import Ask, Role, Word
from core.reasoners.local.answering.web import Edge, Node, Web

# The nearness at which two words begin to count as alike, and that at which they are synonyms.
_VERB_NEARNESS = (0.1, 0.7)
_NOUN_NEARNESS = (0.45, 0.8)
_SORT_NEARNESS = (0.0, 0.35)
_BEST_GUESS = 0.85
# A verb that is not understood, or a word such as "with", still says that some relation is meant.
_ANY_VERB = 0.25
_ANY_LINK = 0.55
_OTHER_MEANING = 0.7
_LITERALS = (TermKind.DATE, TermKind.AMOUNT)
_FEMALE_OR_MALE = frozenset({"he", "him", "his", "she", "her", "hers"})


@dataclass(frozen=True, slots=True)
class Naming:
    """The words of the question that name a node, and the cost of what they leave unsaid."""

    words: frozenset[int]
    cost: float
    whole: bool = False
    is_self: bool = False


@dataclass(frozen=True, slots=True)
class Support:
    strength: float
    cue: Cue | None = None


class Matcher:
    def __init__(self, ask: Ask, web: Web, nearness: Nearness) -> None:
        self.ask = ask
        self._web = web
        self._between = cache(nearness.between)
        self._asker = web.person(web.request.question.asker_name)
        earlier = web.request.question.earlier
        self.earlier_subjects = earlier.subjects if earlier else ()
        self._supports: dict[Edge, list[Support]] = {}
        self.namings = {
            node: naming for node in list(web.nodes.values()) if (naming := self._naming(node))
        }
        cues = {cue.text for edge in web.edges for cue in edge.cues if cue.attracts}
        sorts = [n.name for n in web.nodes.values() if n.kind not in _LITERALS and not n.is_person]
        near = {e.other(node).name for node in self.namings for e in web.around[node]}
        nearness.learn([*cues, *near.intersection(sorts), *(word.text for word in ask.words)])

    def supports(self, edge: Edge) -> list[Support]:
        """For each word of the question, how surely it speaks of this edge."""
        if edge not in self._supports:
            self._supports[edge] = [self._support(word, edge) for word in self.ask.words]
        return self._supports[edge]

    def sort_fit(self, word: Word, node: Node) -> float:
        """How well a noun serves as the sort of thing that a node is: a "vehicle" for a van."""
        if word.role is not Role.NOUN or word.is_name or node.kind in _LITERALS:
            return 0.0
        is_place = node.term.type == "place" and "location" in relations_meant(word.roots)
        if word.roots & roots(node.term.type) or is_place:
            return 0.95
        floor = 0.7 if word.focus else 0.6 if word.described else 0.0
        if node.is_person:
            return 0.8 * floor
        likeness = _scaled(self._between(word.text, node.name), _SORT_NEARNESS)
        return floor + (_BEST_GUESS - floor) * likeness

    def _support(self, word: Word, edge: Edge) -> Support:
        if word.role is Role.SELF:
            return Support(0.8 if edge.author is self._asker else 0.0)
        if word.role is Role.DATE:
            return Support(0.0)
        matching = [cue for cue in edge.cues if cue.roots & word.roots]
        if matching:
            is_noun = word.role is not Role.VERB
            cue = max(matching, key=lambda c: (c.strength, c.names_value == is_noun))
            if word.role is not Role.LIGHT or cue.strength > _ANY_LINK:
                return Support(cue.strength, cue)
        joins_things = edge.value.kind is TermKind.ENTITY and not edge.is_opinion
        if word.role is Role.LIGHT:
            return Support(_ANY_LINK if joins_things else 0.0)
        if word.role not in (Role.NOUN, Role.VERB):
            return Support(0.0)
        bounds = _VERB_NEARNESS if word.role is Role.VERB else _NOUN_NEARNESS
        nearest = max(
            (self._between(word.text, c.text) * c.strength for c in edge.cues if c.attracts),
            default=0.0,
        )
        floor = _ANY_VERB if word.role is Role.VERB and joins_things else 0.0
        strength = floor + (_BEST_GUESS - floor) * _scaled(nearest, bounds)
        # A word that is known to mean another relation is the less likely to mean this one.
        if relations_meant(word.roots):
            strength *= _OTHER_MEANING if joins_things else _OTHER_MEANING / 2
        return Support(strength)

    def _naming(self, node: Node) -> Naming | None:
        words = self.ask.words
        if node.kind in _LITERALS:
            giving = [n for n, word in enumerate(words) if _gives(word, node)]
            return Naming(frozenset(giving), 0.0, whole=True) if giving else None
        namings = [self._by_name(name, node) for name in (node.name, *node.aliases)]
        namings += (self._by_self(node), self._by_pronoun(node))
        if node.kind is TermKind.TEXT:
            namings += (self._by_name(name, node) for name in same_states(node.name))
        return min(filter(None, namings), key=lambda n: (n.cost, -len(n.words)), default=None)

    def _by_name(self, name: str, node: Node) -> Naming | None:
        parts = _parts(name)
        own = name_words(self._asker.name) if node is not self._asker else ()
        matched = {
            part: n
            for n, word in reversed(list(enumerate(self.ask.words)))
            for part in parts
            if (_is_same_word(word, part) and (not node.is_person or self._spells(n, name)))
            or (word.role is Role.SELF and part in own)
        }
        words = [self.ask.words[n] for n in matched.values()]
        if not any(word.role is not Role.SELF for word in words):
            return None
        missing = [part for part in parts if part not in matched]
        if all(word.role in (Role.LIGHT, Role.VAGUE, Role.SELF) for word in words) and missing:
            return None
        if self._is_another(parts, matched):
            return None
        keeps_head = parts[-1] in matched or (parts[0] in matched and name[0].isupper())
        cost = len(missing) / len(parts) * (0.3 if keeps_head else 0.8)
        return Naming(frozenset(matched.values()), cost, whole=not missing)

    def _spells(self, n: int, name: str) -> bool:
        """Luca is not Lucas, though "lucas car" is Luca's."""
        word, *rest = self.ask.words[n:]
        owns = bool(rest) and rest[0].role is Role.NOUN and word.text.endswith("s")
        spellings = {*name_key(word.text).split(), name_key(word.text[:-1]) if owns else ""}
        return not spellings.isdisjoint(name_key(name).split())

    def _is_another(self, parts: tuple[str, ...], matched: dict[str, int]) -> bool:
        """It has another word in the place of one: "the white van", PAY-432 or Mrs Varga."""
        words, used = self.ask.words, set(matched.values())
        qualified = {n for n in self.ask.qualified() if n - 1 not in used}

        def differs(n: int, beside: int, part: str) -> bool:
            if n in used or not 0 <= n < len(words):
                return False
            first, second = sorted((words[n], words[beside]), key=lambda word: word.start)
            is_part = words[n].is_name or (part.isdigit() and words[n].key.isdigit())
            return is_part and second.start - first.end <= 1

        codes = {part for n in used for part in words[n].key.split() if part.isdigit()}
        return not codes <= set(parts) or any(
            (one not in matched and two in matched and matched[two] in qualified)
            or (
                one not in matched
                and two in matched
                and differs(matched[two] - 1, matched[two], one)
            )
            or (
                two not in matched
                and one in matched
                and differs(matched[one] + 1, matched[one], two)
            )
            for one, two in pairwise(parts)
        )

    def _by_self(self, node: Node) -> Naming | None:
        selves = [n for n, word in enumerate(self.ask.words) if word.role is Role.SELF]
        return (
            Naming(frozenset(selves), 0.0, True, True) if selves and node is self._asker else None
        )

    def _by_pronoun(self, node: Node) -> Naming | None:
        """A pronoun, or none at all as in "and the deadline?", may mean what came before."""
        earlier = self._web.request.question.earlier
        if earlier is None:
            return None
        pronouns = {n: w.text for n, w in enumerate(self.ask.words) if w.role is Role.PRONOUN}
        is_personal = bool(_FEMALE_OR_MALE.intersection(pronouns.values()))
        order = (
            (earlier.values, earlier.subjects)
            if is_personal
            else (earlier.subjects, earlier.values)
        )
        keys = [name_key(name) for names in order for name in names]
        if name_key(node.name) not in keys:
            return None
        is_plural = any(text.startswith("the") for text in pronouns.values())
        clashes = not node.is_agent if is_personal else node.is_person and not is_plural
        if pronouns and clashes:
            return None
        rank = min(keys.index(name_key(node.name)), 3)
        return Naming(frozenset(pronouns), 0.08 * rank + (0 if pronouns else 0.15))


def _scaled(nearness: float, bounds: tuple[float, float]) -> float:
    return min(1.0, max(0.0, (nearness - bounds[0]) / (bounds[1] - bounds[0])))


@lru_cache(maxsize=10_000)
def _parts(name: str) -> tuple[str, ...]:
    words = name_words(name)
    return tuple(word for word in words if word not in GRAMMAR_WORDS) or words or (name,)


def _is_same_word(word: Word, part: str) -> bool:
    if word.role in (Role.DATE, Role.PRONOUN, Role.SELF):
        return word.role is Role.DATE and part.isalpha() and word.text.lower() == part
    if part in word.key.split() or part.removesuffix("s") == word.key.removesuffix("s"):
        return True
    if word.role is not Role.NOUN or not (part.isalpha() and word.key.isalpha()):
        return word.role is Role.VERB and word.passive and bool(word.roots & roots(part))
    shorter = min(len(part), len(word.key))
    is_near = shorter >= 6 and part[0] == word.key[0] and OSA.distance(part, word.key) == 1
    # One letter for another may well make another word: "grandma" and "grandpa".
    is_typo = is_near and (len(part) != len(word.key) or sorted(part) == sorted(word.key))
    return is_typo or bool(word.roots & roots(part))


def _gives(word: Word, literal: Node) -> bool:
    if word.bound:
        return bool(word.bound.admits(literal.term))
    if literal.kind is TermKind.AMOUNT:
        return word.key == literal.name
    return any(falls_in(literal.name, *days) for days in word.days)
