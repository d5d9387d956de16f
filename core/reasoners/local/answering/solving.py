"""Answer one question from the web of evidence, by the kind of question that it is."""

import re
from dataclasses import replace
from datetime import date

from core.consistency.facts import State
from core.consistency.wording import show_term
from core.model.records import TermKind
from core.model.text import listed
from core.reasoners.interface import Composition
from core.reasoners.local.answering import findings, timing
from core.reasoners.local.answering.findings import best_of, composed, sentence_of
from core.reasoners.local.answering.matching import Matcher
from core.reasoners.local.answering.meaning import Nearness, is_state, says
from core.reasoners.local.answering.paths import Admit, Chain, Search
from core.reasoners.local.answering.question_forms import Ask, Role, Wanted, Word
from core.reasoners.local.answering.web import Edge, Web

# While wider evidence may still come, only a chain this good is an answer.
_SURE_COST = 0.2
# One fact that fits worse than this answers another question: "my landlord" for their number.
_NEAR_MISS = 0.45
# A list this long may have been cut short, on its way through a hub or into full evidence.
_LONG_LIST, _FULL_EVIDENCE = 15, 60
# Only a chain this good may contradict what a yes-or-no question proposes.
_CLEAR_COST = 0.35


class Solver:
    def __init__(self, web: Web, nearness: Nearness) -> None:
        self.web = web
        self.zone = web.request.question.timezone
        # The cost of the best chain that the last search found.
        self.cost = 0.0
        self._nearness = nearness
        self._matchers: dict[Ask, Matcher] = {}

    def matcher(self, ask: Ask) -> Matcher:
        if ask not in self._matchers:
            self._matchers[ask] = Matcher(ask, self.web, self._nearness)
        return self._matchers[ask]

    def chains(self, ask: Ask, admit: Admit, *, closed: bool = False) -> list[Chain]:
        search = Search(self.matcher(ask), self.web, admit)
        chains = search.chains(closed=closed)
        if not chains or (chains[0].cost > _SURE_COST and not self.web.request.final):
            return []
        if not closed and len(chains[0].edges) == 1 and chains[0].cost > _NEAR_MISS:
            return []
        self.cost = chains[0].cost
        return chains

    def answer(self, ask: Ask, admit: Admit | None = None) -> Composition | None:
        """With no `admit`, at the question's own date or else now."""
        if admit is not None:
            return self._by_kind(ask, admit)
        dated, is_likely = timing.dates_the_question(ask)
        readings = [(ask, timing.at_present(ask))]
        if dated:
            then = timing.as_of(timing.moment_of(dated, ask, self.zone))
            readings.insert(0 if is_likely else 1, (ask.without([dated]), then))
            if not is_likely and not any(w.role is Role.NOUN for w in ask.words):
                del readings[1]
        return next(filter(None, (self._by_kind(*reading) for reading in readings)), None)

    def _by_kind(self, ask: Ask, admit: Admit) -> Composition | None:
        if ask.wanted is Wanted.TRUTH:
            return self._truth(ask, admit)
        if ask.wanted is Wanted.COUNT:
            return self._count(ask, admit)
        return self._source(ask, admit) or self._values(ask, admit)

    def _values(self, ask: Ask, admit: Admit) -> Composition | None:
        matcher = self.matcher(ask)
        chains = self.chains(ask, admit)
        if not chains:
            return None
        if question_back := findings.ambiguity(chains, matcher):
            return question_back
        best = best_of(chains)
        recalled = [c for c in best if c.nodes[0].name in matcher.earlier_subjects]
        return composed(recalled or best)

    def _count(self, ask: Ask, admit: Admit) -> Composition | None:
        best = best_of(self.chains(ask, admit))
        if not best:
            return None
        if best[0].answer.kind is TermKind.AMOUNT or re.match(r"\d+ ", best[0].answer.name):
            return composed(best[:1])
        if any(chain.answer.kind is TermKind.DATE for chain in best):
            return None
        names = list(dict.fromkeys(chain.answer.name for chain in best))
        is_cut = len(best[0].edges) > 1 or len(self.web.request.facts) >= _FULL_EVIDENCE
        least = "At least " * (is_cut and len(names) >= _LONG_LIST)
        return composed(best, f"{least}{len(names)}: {listed(names)}.", [str(len(names))])

    def _source(self, ask: Ask, admit: Admit) -> Composition | None:
        """ "Who said that it is late?" asks for the author of a fact that it spells out."""
        saying = [word for word in ask.words[:1] if says(word.roots)]
        if ask.wanted is not Wanted.PERSON or not saying:
            return None
        claim = replace(ask.without(saying), wanted=Wanted.TRUTH)
        chains = self.chains(claim, admit, closed=True)
        best = [chain for chain in chains if chain.cost <= chains[0].cost + 0.02]
        authors = list(dict.fromkeys(chain.last.author.name for chain in best))
        return composed(best, f"{listed(authors)}.", authors) if best else None

    def _truth(self, ask: Ask, admit: Admit) -> Composition | None:
        def or_denied(edge: Edge, is_last: bool) -> float | None:
            denied = edge.fact is not None and edge.fact.state in (State.NEGATED, State.PAST)
            toll = admit(edge, is_last)
            return 0.15 if toll is None and denied and is_last else toll

        ask = replace(ask, negated=False)
        either = ask.text.lower().rfind(" or ") + 1
        if either and (chosen := self.chains(_either(ask, either), admit, closed=True)):
            return composed(chosen[:1], values=[self._choice(ask, either, chosen[0])])
        chains = self.chains(ask, or_denied, closed=True)
        if chains and chains[0].cost <= 2 * _CLEAR_COST:
            last = chains[0].last
            if admit(last, True) is not None and not (
                last.fact and last.fact.state == State.NEGATED
            ):
                is_guess = last.fact is not None and last.fact.state == State.UNCERTAIN
                word = "Perhaps" if is_guess else "Yes"
                return composed(chains[:1], f"{word}: {sentence_of(last)}.", [word.lower()])
            return self._otherwise(ask, admit) or composed(chains[:1], "No.", ["no"])
        if not self.web.request.final:
            return None
        return self._otherwise(ask, admit) or self._any(ask, admit) or self._view(ask, admit)

    def _view(self, ask: Ask, admit: Admit) -> Composition | None:
        """ "Did Ana like it?" is best answered in her own words."""
        best = best_of(self.chains(replace(ask, wanted=Wanted.MANNER), admit))
        return composed(best) if best and best[0].last.is_opinion else None

    def _otherwise(self, ask: Ask, admit: Admit) -> Composition | None:
        """No, if without one of its names the question has another answer that excludes it."""
        options = [
            (chain.cost, position, chain)
            for position, guess in enumerate(self._guesses(ask))
            for chain in self.chains(ask.without(guess), admit)[:3]
            if chain.cost <= _CLEAR_COST and not chain.last.takes_many and _could_be(chain, guess)
        ]
        if not options:
            return None
        chain = min(options, key=lambda option: option[:2])[2]
        return composed([chain], f"No: {sentence_of(chain.last)}.", ["no"])

    def _any(self, ask: Ask, admit: Admit) -> Composition | None:
        """ "Is there a deadline?" and "does anyone own it?" are answered by giving it."""
        is_open = {"there", "any", "anyone", "anybody", "anything", "someone", "a"} & set(
            ask.tokens
        )
        best = best_of(self.chains(replace(ask, wanted=Wanted.THING), admit)) if is_open else []
        shown = listed([show_term(chain.answer.term) for chain in best])
        return composed(best, f"Yes: {shown}.", ["yes"]) if best else None

    def _guesses(self, ask: Ask) -> list[list[Word]]:
        """The runs of words that may be the value which a yes-or-no question proposes."""
        content = [word for word in ask.words if word.role is not Role.LIGHT]
        named = {n.words for n in self.matcher(ask).namings.values() if n.words}
        runs = [[ask.words[n] for n in sorted(words)] for words in sorted(named, key=sorted)]
        ends = [content[:1], content[:2], content[-1:], content[-2:]]
        return [run for run in (*runs, *ends) if run and len(run) < len(content)]

    def _choice(self, ask: Ask, either: int, chain: Chain) -> str:
        matcher = self.matcher(ask)

        def distance(end: int) -> int:
            naming = matcher.namings.get(chain.nodes[end])
            words = [ask.words[n] for n in naming.words] if naming else []
            gaps = (min(abs(w.end - either), abs(w.start - either - 2)) for w in words)
            return min(gaps, default=len(ask.text))

        return chain.nodes[min((0, -1), key=distance)].name


def _either(ask: Ask, either: int) -> Ask:
    """Only one of the choices on each side of the "or" at this position need be accounted for."""
    before = [word for word in ask.words if word.end <= either]
    return ask.optional([*before[-1:], *(w for w in ask.words if w.start > either)])


def _could_be(chain: Chain, guess: list[Word]) -> bool:
    """Whether the proposed value is of the same sort as the real one, and is not it."""
    answer = chain.answer
    if answer is not chain.last.value:
        return False
    if bounds := [word.bound for word in guess if word.bound]:
        return bounds[0].admits(answer.term) is False
    if answer.kind is TermKind.DATE:
        days = [span for word in guess for span in word.days]
        known = date.fromisoformat(answer.name[:10]) if len(answer.name) >= 10 else None
        return bool(days) and not any(known and first <= known <= last for first, last in days)
    if any(word.role is Role.DATE for word in guess):
        return False
    if answer.kind is TermKind.AMOUNT:
        return any(word.key[:1].isdigit() for word in guess)
    relation = chain.last.relation
    said = " ".join(word.text for word in guess)
    if relation is None or relation.text_key(said) == relation.text_key(answer.name):
        return False
    if relation.name == "status":
        return len(guess) == 1 and is_state(said)
    return all(word.is_name or word.role is Role.SELF for word in guess)
