"""What a model's words may rest on, and which of them rest on nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

from core.conversation.citations import in_range, is_derived, occurs
from core.model.clock import local_time
from core.model.records import Message, TermKind
from core.model.replies import Reply
from core.model.text import name_key
from core.reasoners.checking.pairings import crossed, left_out
from core.reasoners.checking.support import Source, unsupported
from core.reasoners.interface import AnswerRequest, Composition, KnownFact, Outcome, Turn

_PLAIN_FACTS = "This is what I have on that:"


@dataclass(frozen=True, slots=True)
class Grounds:
    turn: Turn
    evidence: AnswerRequest | None
    # What the tools gave, as the model saw it.
    results: Sequence[Reply]

    def lacks(self, outcome: Outcome) -> list[str]:
        """The names, numbers, dates, links and short answers that no source bears out."""
        answer = outcome.answer
        text, values = (answer.text, answer.values) if answer else (outcome.words, outcome.values)
        sources = self._sources(answer)
        terms = " ; ".join(str(abs(term)) for term in outcome.terms)
        sums = [sum(outcome.terms)] if outcome.terms else []
        counts = [len(values)] if len(values) > 1 else []
        counts += [len(answer.facts), len(answer.messages)] if answer else []
        counts += [len(reply.data["values"]) for reply in self.results if "values" in reply.data]
        figures = "".join(f"\n{value}" for value in values if is_derived(value))
        found = unsupported(terms, sources) if terms else []
        found += unsupported(text + figures, sources, self._names(), [*sums, *counts])
        said = " ".join(source.text for source in sources)
        found += [value for value in values if not (is_derived(value) or occurs(value, said))]
        return list(dict.fromkeys(found))

    def misreadings(self, answer: Composition) -> list[str]:
        """Where it has only its sources' names, but not as their facts have them."""
        facts, messages = self._cited(answer)
        if self.evidence is None or not (facts or messages) or self.results:
            return []
        known, asked = self.evidence.facts, self.evidence.entities
        ids = {m.id for m in messages} | {id_ for fact in facts for id_ in fact.message_ids}
        stated = [fact for fact in known if ids.intersection(fact.message_ids)]
        # A bare "Marta" is said of what was asked about.
        said = [answer.text]
        if len(asked) == len(answer.values) == 1:
            said.append(f"{asked[0].name}, {answer.values[0]}")
        found = [
            f"The facts don't put “{holder}” with “{value}”. Check which goes with which."
            for holder, value in crossed("\n".join(said), stated, known)
        ]
        if [value.casefold() for value in answer.values] != ["yes"]:
            return found
        if facts and not messages and all(fact.state == "negated" for fact in facts):
            found.append("What you cited says that it is not so.")
        cited = [source.text for fact in (*facts, *stated) for source in self._of_fact(fact)]
        cited += [f"{m.author_name} ; {m.text}" for m in (*messages, *self.turn.thread)]
        cited += [self.turn.question.asker_name]
        return found + [
            f"What you cited doesn't speak of “{name}”. Cite what does, or don't say yes."
            for name in left_out(asked, " ; ".join(cited))
        ]

    def plain_facts(self, answer: Composition) -> Composition:
        """What it cites, in place of its words. The source lines then say it."""
        if not answer.known:
            return replace(answer, text="")
        facts, _ = self._cited(answer)
        alone = (Outcome(answer=replace(answer, text=v, values=(v,))) for v in answer.values)
        # A yes or a no is the model's own, and so is as doubtful as its words.
        values = [
            value
            for value, outcome in zip(answer.values, alone, strict=True)
            if not (self.lacks(outcome) or (is_derived(value) and value.isalpha()))
            if not self.misreadings(replace(answer, text=value, values=(value,)))
        ]
        if facts and not values:
            asked, last = name_key(self.turn.question.text), facts[-1]
            values = [last.holder if name_key(last.value.text) in asked else last.value.text]
        if not values:
            return Composition(False, messages=answer.messages)
        return replace(answer, text=_PLAIN_FACTS, values=tuple(values))

    def _sources(self, answer: Composition | None) -> list[Source]:
        turn, question = self.turn, self.turn.question
        facts, messages = self._cited(answer)
        own = [question.text, f"{question.asker_name} {turn.place}", turn.failed_command]
        # A follow-up repeats parts of the question before it.
        own += [past.asked for past in turn.history if past.replied or turn.may_change]
        if not (facts or messages):
            own += [past.replied for past in turn.history]
        own += [reply.text for reply in self.results]
        own += [" ; ".join(map(str, reply.data.get("values", ()))) for reply in self.results]
        for entity in self.evidence.entities if self.evidence else ():
            own.append(" ; ".join((entity.name, *entity.aliases)))
        sources = [Source(text, self._day(question.now)) for text in own if text]
        sources += [source for fact in facts for source in self._of_fact(fact)]
        for message in (*messages, *turn.thread):
            place = turn.channel_names.get(message.channel, "")
            said = f"{message.author_name} ; {place} ; {message.text}"
            sources.append(Source(said, self._day(message.at)))
        return sources

    def _cited(self, answer: Composition | None) -> tuple[list[KnownFact], list[Message]]:
        if answer is None or self.evidence is None:
            return [], []
        facts, messages = self.evidence.facts, self.evidence.messages
        return (
            [facts[place] for place in in_range(answer.facts, len(facts))],
            [messages[place] for place in in_range(answer.messages, len(messages))],
        )

    def _of_fact(self, fact: KnownFact) -> Iterator[Source]:
        parts = (fact.holder, fact.relation, fact.value.text, fact.value.type, fact.author_name)
        yield Source(" ; ".join(parts), self._day(fact.said_at))
        yield from (Source("", self._day(at)) for at in (fact.start, fact.end) if at is not None)

    def _names(self) -> list[str]:
        """Those that the model has seen, and so may have mixed up."""
        if self.evidence is None:
            return []
        facts, messages = self.evidence.facts, self.evidence.messages
        names = [name for f in facts for name in (f.holder, f.author_name)]
        names += [fact.value.text for fact in facts if fact.value.kind is TermKind.ENTITY]
        return [*names, *(message.author_name for message in messages)]

    def _day(self, at: float) -> date:
        return local_time(at, self.turn.question.timezone).date()
