"""Compose an answer from the evidence alone."""

import re
import threading
from collections.abc import Callable
from dataclasses import replace

from core.model.cues import EarlierExchange
from core.model.embedder import Embedder
from core.model.items import ItemKind
from core.model.records import TermKind
from core.model.text import name_words
from core.reasoners.interface import AnswerRequest, Composition
from core.reasoners.local.answering import history
from core.reasoners.local.answering.findings import capitalised, citing, sentence_of
from core.reasoners.local.answering.hints import implied_by
from core.reasoners.local.answering.meaning import (
    PREPOSITIONS,
    Nearness,
    is_attribute,
    relations_meant,
)
from core.reasoners.local.answering.options import (
    SURE_COST,
    Options,
    corrects,
    may_be_overtaken,
    options_for,
)
from core.reasoners.local.answering.question_forms import (
    WH_WORDS,
    Ask,
    Role,
    Wanted,
    Word,
    plain_question,
    read_question,
)
from core.reasoners.local.answering.solving import Solver
from core.reasoners.local.answering.spans import SpanReader
from core.reasoners.local.answering.unsettled import unless_unsettled
from core.reasoners.local.answering.values import is_of_the_sort
from core.reasoners.local.answering.web import web_of_facts
from core.reasoners.local.answering.weighing import trained_scorer

_WH = "|".join(sorted(WH_WORDS))
_NEXT_QUESTION = re.compile(rf"(?:,? and|\?) (?=(?:{_WH})\b)", re.IGNORECASE)
_ANOTHER = re.compile(
    r"(?i)\W*(?:(?:and|(?:and )?(?:what|how) about)(?: for)? |(?=\w+(?: \w+){0,2}\?))"
    r"(?P<name>.*\w)\W*"
)
_WHAT_IS = re.compile(r"(?:who|what) (?:is|are) (?P<name>.*\w)\W*", re.IGNORECASE)
_LOOKS_BACK = re.compile(r"\b(?:why|how come|say|said|suggested|proposed|raised)\b", re.IGNORECASE)
_MOST_PARTS = 3
# Without the reader, there is no second opinion on facts that fit worse than this.
_FAIR_COST = 0.45
_SUMMARY_FACTS = 4

Choose = Callable[[Options], Composition]


class Composer:
    """`compose` blocks, and may be called from any thread."""

    def __init__(
        self, embedder: Embedder, reader: SpanReader, choose: Choose | None = None
    ) -> None:
        self._reader = reader
        self._choose = choose or (lambda options: trained_scorer().choose(options))
        self._nearness = Nearness(embedder)
        self._lock = threading.Lock()

    def compose(self, request: AnswerRequest) -> Composition:
        with self._lock:
            self._nearness.trim()
            request = _without_items(request)
            parts = _NEXT_QUESTION.split(plain_question(request.question.text))[:_MOST_PARTS]
            answers: list[Composition] = []
            for part in parts:
                solver = Solver(web_of_facts(request), self._nearness)
                answer = _Attempts(solver, self._reader, self._choose).answer(part)
                answers.append(unless_unsettled(request, part, answer))
                request = _following(request, part, answers[-1])
            return _joined(answers, final=request.final)


class _Attempts:
    """The readings of one question, tried from the strictest to the loosest."""

    def __init__(self, solver: Solver, reader: SpanReader, choose: Choose) -> None:
        self._solver, self._reader, self._choose = solver, reader, choose
        self._request = solver.web.request

    def answer(self, text: str) -> Composition:
        solver, request = self._solver, self._request
        ask = self._read(self._repeated_for_another() or text)
        if ask.wanted is Wanted.THING and not ask.words:
            return Composition(False)
        if found := history.answer_about_change(solver, ask, self._read):
            return found
        # What holds today is no answer to what held before some event.
        if history.is_about_the_past(ask):
            return Composition(False)
        found = solver.answer(ask)
        if found and found.facts and ask.wanted not in (Wanted.TRUTH, Wanted.COUNT):
            last = request.facts[found.facts[-1]].value
            found = found if last.text not in found.values or is_of_the_sort(ask, last) else None
        if found and solver.cost <= SURE_COST and not may_be_overtaken(request, ask, found):
            return found
        if not request.final:
            return Composition(False)
        if found and not found.known:
            return found
        if not found and (summary := self._summary(ask)):
            return summary
        cost = solver.cost
        chosen = self._weighed(ask, found) if self._reader.load() else None
        if found and (cost <= SURE_COST or (chosen is None and cost <= _FAIR_COST)):
            return chosen if chosen and corrects(request, chosen, found) else found
        chosen = chosen or Composition(False)
        if chosen.known:
            return chosen
        if implied := implied_by(self._solver.web, ask):
            return implied
        unknown = self._unknown(ask)
        # What was said of the billing migration is no help with the payroll one.
        heads = {word for entity in request.entities for word in name_words(entity.name)[-1:]}
        is_another = bool(heads.intersection(name_words(unknown.unknown_name)[1:][-1:]))
        return unknown if is_another or not chosen.messages else chosen

    def _weighed(self, ask: Ask, found: Composition | None) -> Composition:
        cost = self._solver.cost
        ask, leading = (ask, None) if found else self._with_description_named(ask)
        chosen = self._choose(options_for(self._request, ask, found, cost, self._reader))
        return replace(chosen, facts=leading.facts) if leading and chosen.known else chosen

    def _read(self, text: str) -> Ask:
        nodes = [node for node in self._solver.web.nodes.values() if node.kind is TermKind.ENTITY]
        names = [name for node in nodes for name in (node.name, *node.aliases)]
        return read_question(text, self._request.question, names)

    def _repeated_for_another(self) -> str:
        """After "who owns Kelp?", "and Reef?" asks who owns Reef."""
        earlier = self._request.question.earlier
        match = _ANOTHER.fullmatch(self._request.question.text)
        if not (earlier and earlier.question and match):
            return ""
        new, old = self._read(match["name"]), self._read(plain_question(earlier.question))
        namings = self._solver.matcher(new).namings.values()
        named = {n for naming in namings for n in naming.words}
        is_name = all(
            (n in named and word.role is not Role.PRONOUN) or word.role in (Role.DATE, Role.LIGHT)
            for n, word in enumerate(new.words)
        )
        if not is_name or WH_WORDS.intersection(new.tokens):
            return ""
        if any(word.role is Role.DATE for word in new.words):
            replaced = [word for word in old.words if word.role is Role.DATE]
            added = f"{old.text.rstrip('? ')} as of {match['name']}"
        else:
            olds = sorted(self._solver.matcher(old).namings.values(), key=lambda n: n.cost)
            replaced = [old.words[n] for naming in olds[:1] for n in sorted(naming.words)]
            added = ""
        if not replaced:
            return added
        return f"{old.text[: replaced[0].start]}{match['name']}{old.text[replaced[-1].end :]}"

    def _with_description_named(self, ask: Ask) -> tuple[Ask, Composition | None]:
        """The facts may say what "the thing that Kelp waits for" is, and a message the rest."""
        earlier = self._request.question.earlier
        for word in ask.words if earlier and earlier.subjects and len(ask.words) < 5 else ():
            if earlier and word.text in ("it", "its") and not any(w.is_name for w in ask.words):
                name = earlier.subjects[0] + "'s" * (word.text == "its")
                return self._read(f"{ask.text[: word.start]}{name}{ask.text[word.end :]}"), None
        for word in ask.words:
            asks_more = any(w.weight and w.start < word.start for w in ask.words)
            if asks_more and word.described and not (word.is_name or word.focus):
                article = re.search(r"\bthe (?:\w+ )?$", ask.text[: word.start])
                words = ask.text[word.start :].rstrip("? ")
                meant = article and self._solver.answer(self._read(f"which {words}"))
                if article and meant and len(meant.values) == 1 and self._solver.cost <= _FAIR_COST:
                    return self._read(f"{ask.text[: article.start()]}{meant.values[0]}"), meant
        return ask, None

    def _summary(self, ask: Ask) -> Composition | None:
        """ "Who is Ana?" is answered by what is known of her."""
        match = _WHAT_IS.fullmatch(ask.text)
        web = self._solver.web
        named = [n for n in web.nodes.values() if match and _is_called(n.name, match["name"])]
        edges = [
            e for n in named[:1] for e in web.around[n] if e.fact and e.fact.state == "current"
        ]
        if not edges or (ask.wanted is Wanted.PERSON and not named[0].is_agent):
            return None
        edges = sorted(edges, key=lambda edge: edge.is_opinion)[:_SUMMARY_FACTS]
        text = " ".join(capitalised(f"{sentence_of(edge)}.") for edge in edges)
        return citing(edges, text, [edge.other(named[0]).name for edge in edges])

    def _unknown(self, ask: Ask) -> Composition:
        """Name the run of nouns that has a word which the evidence has never heard."""
        request = self._request
        texts = [
            *(f"{f.holder} {f.relation} {f.value.text}" for f in request.facts),
            *(f"{m.author_name} {m.text}" for m in request.messages),
            *(" ".join((e.name, *e.aliases)) for e in request.entities),
        ]
        heard = {word for text in texts for word in name_words(text)}
        namings = self._solver.matcher(ask).namings.values()
        if any(naming.whole and naming.words and not naming.is_self for naming in namings):
            return Composition(False)
        for run in ask.noun_runs():
            while len(run) > 1 and is_attribute(run[-1].roots):
                run = run[:-1]
            unheard = [word for word in run if word.key not in heard]
            is_new = any(not (relations_meant(w.roots) or w.key[:1].isdigit()) for w in unheard)
            if is_new and _looks_like_a_name(run, ask):
                return Composition(False, unknown_name=ask.text[run[0].start : run[-1].end])
        return Composition(False)


def _without_items(request: AnswerRequest) -> AnswerRequest:
    """Tools answer from items. A message that raised one still tells why, and who did what."""
    kinds = {kind.value for kind in ItemKind}
    facts = list(request.facts)
    raised: set[str] = set()
    while facts and facts[-1].relation in kinds and facts[-1].value.kind is TermKind.TEXT:
        raised.update(facts.pop().message_ids)
    looks_back = _LOOKS_BACK.search(request.question.text)
    raised -= {id_ for fact in facts for id_ in fact.message_ids}
    superseded = request.superseded - raised if looks_back else request.superseded
    return replace(request, facts=tuple(facts), superseded=superseded)


def _looks_like_a_name(run: list[Word], ask: Ask) -> bool:
    """ "Zephyr" and "the payroll migration" do; "my referee" and "the man who left" don't."""
    first, following = run[0], ask.text[run[-1].end :].lower().split()[:1]
    if any(word.is_name for word in run):
        return True
    is_described = run[-1].described and not PREPOSITIONS.intersection(following)
    is_common = first.after in ("the", "a", "an", "our", "my", "'s") and len(run) == 1
    return not (is_described or is_common)


def _is_called(name: str, written: str) -> bool:
    return not written.lower().startswith(("the ", "our ")) and (
        name_words(written) in (name_words(name), name_words(name)[:1] if name.istitle() else None)
    )


def _following(request: AnswerRequest, asked: str, answer: Composition) -> AnswerRequest:
    """The request for a question's next part, whose "it" is what this part was about."""
    ends = [
        n
        for p in reversed(answer.facts)
        for n in (request.facts[p].holder, request.facts[p].value.text)
    ]
    subjects = tuple(name for name in dict.fromkeys(ends) if name not in answer.values)
    if not subjects:
        return request
    earlier = EarlierExchange(asked, subjects, answer.values)
    return replace(request, question=replace(request.question, earlier=earlier))


def _joined(answers: list[Composition], *, final: bool) -> Composition:
    known = [answer for answer in answers if answer.known]
    if len(answers) == 1 or not known:
        return answers[0]
    if len(known) < len(answers) and not final:
        return Composition(False)
    # "How has it moved, and who moved it?" is all in the first part's answer.
    told = [a for n, a in enumerate(known) if not n or not set(a.facts) < set(known[0].facts)]
    rest = [] if len(known) == len(answers) else ["I don't know the rest."]
    return Composition(
        True,
        " ".join([*(answer.text for answer in told if answer.text), *rest]),
        tuple(dict.fromkeys(value for answer in known for value in answer.values)),
        tuple(dict.fromkeys(n for answer in known for n in answer.facts)),
        tuple(dict.fromkeys(n for answer in known for n in answer.messages)),
        quotes=all(answer.quotes for answer in known),
    )
