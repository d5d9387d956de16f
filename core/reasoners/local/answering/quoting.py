"""Answers that never became facts, read from the messages themselves."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from core.consistency.wording import show_term
from core.model.clock import local_time
from core.model.records import Message, Term, TermKind
from core.model.text import name_key
from core.reasoners.english.amounts import find_amounts
from core.reasoners.english.times import Lean, day_in, find_days
from core.reasoners.interface import AnswerRequest, Composition
from core.reasoners.local.answering.findings import capitalised
from core.reasoners.local.answering.meaning import (
    GRAMMAR_WORDS,
    relations_meant,
    roots_of,
    says,
    tells_time,
)
from core.reasoners.local.answering.question_forms import SELF_WORDS, Ask, Role, Wanted, Word
from core.reasoners.local.answering.spans import Span

ReadSpans = Callable[[str, Sequence[str]], list[Span]]

_CONSIDERED = 16
_READ = 3
# The share of a question's words that a passage needs, to be read and to be offered as the closest.
_LEAST_COVER, _CLOSE_COVER = 0.5, 0.6
# The reader must be surer of a passage that lacks more of the question's words.
_SURENESS_FOR_NO_COVER = 10.0
_LEAST_SURENESS = 2.0
_TURN_S = 600.0
_LONG_MESSAGE = 200
_ADDRESSEE = re.compile(r"^@?\w+[:,] |(?:, |(?i:hey|hi|thanks|wow|congrats) )[A-Z]\w+ ?(?=[!?.,-])")


@dataclass(frozen=True, slots=True)
class _Passage:
    position: int
    message: Message
    # The message as the reader sees it, after the turn that it answers, if any.
    text: str
    # Where the message's own words begin.
    start: int
    asked: str
    cover: float


def covered(asked: Sequence[Word], text: str) -> float:
    """The share of a question's words, by weight, that a text has."""
    found = roots_of(name_key(f"- {text}"))
    meant = relations_meant(found)
    words = [word for word in asked if word.role in (Role.NOUN, Role.VERB)]
    total = sum(word.weight for word in words)
    shares = (
        1.0 if _is_in(word, found) else 0.5 * bool(relations_meant(word.roots) & meant)
        for word in words
    )
    return sum(w.weight * share for w, share in zip(words, shares, strict=True)) / (total or 1)


def _is_in(word: Word, found: frozenset[str]) -> bool:
    return bool(word.roots & found) or all(roots_of(part) & found for part in word.key.split())


def _tells_of_it(ask: Ask, text: str) -> bool:
    """A text may name the right thing and yet lack what is asked, or be about its sibling."""
    nouns = [w for w in ask.words if w.role is Role.NOUN and not (w.is_name or w.focus)]
    owned = [word for word in nouns if word.after == "'s"]
    if not all(covered(words, text) for words in (nouns, owned) if words):
        return False
    said = name_key(f"- {text}")
    found = roots_of(said)
    narrowed = roots_of(" ".join(b for a, b in pairwise(said.split()) if a not in GRAMMAR_WORDS))
    return not any(
        ask.words[n].roots & narrowed and not _is_in(ask.words[n - 1], found)
        for n in ask.qualified()
    )


class Quoter:
    def __init__(self, request: AnswerRequest, ask: Ask, read: ReadSpans) -> None:
        self._request = request
        self._ask = ask
        self._read = read
        self._zone = request.question.timezone
        self._lean = Lean.PAST if ask.past else Lean.NEAR
        ranked = list(enumerate(request.messages))[:_CONSIDERED]
        passages = (self._passage(n, message) for n, message in ranked if self._may_answer(message))
        # "The thing that it waits for" takes two steps, and a reader would skip the first.
        is_nested = any(word.role is Role.VAGUE and word.described for word in ask.words[1:])
        is_nested |= not {"that", "whoever", "whatever"}.isdisjoint(ask.tokens[1:])
        least = 1.0 if is_nested else _LEAST_COVER
        fitting = [p for p in passages if p.cover >= least and self._is_on_topic(p)]
        self._passages = sorted(fitting, key=lambda p: 0.02 * p.position - p.cover)[:_READ]

    def answer(self, least_cover: float = 0.0) -> Composition | None:
        passages = [passage for passage in self._passages if passage.cover >= least_cover]
        if self._ask.wanted is Wanted.TRUTH or not passages:
            return None
        spans = self._read(self._question(), [passage.text for passage in passages])
        found = [
            (margin, passage.message.at, term, passage)
            for passage, span in zip(passages, spans, strict=False)
            for margin in [span.sureness - _SURENESS_FOR_NO_COVER * (1 - passage.cover)]
            if margin > _LEAST_SURENESS and (term := self._value(passage, span))
            if not any(name_key(old) in name_key(term.text) for old in self._spoken_for(passage))
        ]
        if not found:
            return None
        *_, term, passage = max(found, key=lambda each: each[:2])
        text = capitalised(f"{show_term(term)}.")
        return Composition(True, text, (term.text,), messages=(passage.position,))

    def closest(self) -> tuple[int, ...]:
        """The position of a message that has nearly all the question's words."""
        return tuple(p.position for p in self._passages[:1] if p.cover >= _CLOSE_COVER)

    def _question(self) -> str:
        """As the reader was taught: capitalised, in the third person, with a question mark."""
        text, asker = self._ask.text.rstrip("?!. "), self._request.question.asker_name
        for word in reversed(self._ask.words):
            if word.role is Role.SELF:
                name = f"{asker}'s" if word.text in ("my", "mine") else asker
                text = f"{text[: word.start]}{name}{text[word.end :]}"
        return f"{capitalised(text)}?"

    def _may_answer(self, message: Message) -> bool:
        day = local_time(message.at, self._zone).date()
        for word in self._ask.words:
            if word.role is Role.DATE and not any(a <= day <= b for a, b in word.days):
                said = find_days(message.text, message.at, self._zone, self._lean)
                if not any(
                    f.when.day <= b and a <= f.when.last_day for f in said for a, b in word.days
                ):
                    return False
        # A long message says much besides the one thing in it that no longer stands.
        is_whole = message.id not in self._request.superseded and not self._unsound(message)
        return is_whole or len(message.text) > _LONG_MESSAGE

    def _unsound(self, message: Message) -> list[str]:
        """The values that a message stated and that don't hold now."""
        return [
            fact.value.text
            for fact in self._request.facts
            if message.id in fact.message_ids
            and fact.state not in ("current", "future")
            and (fact.state != "past" or message.id in self._request.superseded)
        ]

    def _spoken_for(self, passage: _Passage) -> list[str]:
        """What can't be the answer. "Ana manages it" doesn't say who narrates it."""
        message, ask = passage.message, self._ask
        verbs = [word for word in ask.words if word.role is Role.VERB]
        if not verbs or ask.wanted is Wanted.PLACE or covered(verbs, passage.text):
            return self._unsound(message)
        stated = [fact for fact in self._request.facts if message.id in fact.message_ids]
        names = [f.value.text for f in stated if f.value.kind is TermKind.ENTITY]
        return [*self._unsound(message), *names, *(fact.holder for fact in stated)]

    def _passage(self, position: int, message: Message) -> _Passage:
        earlier = [
            other
            for other in self._request.messages
            if (other.channel, other.author != message.author) == (message.channel, True)
            and (other.id == message.reply_to or 0 < message.at - other.at < _TURN_S)
        ]
        turn = max(earlier, key=lambda other: other.order, default=None)
        questions = re.findall(r"[^.!?\n]{1,200}\?", turn.text) if turn else []
        asked = _ADDRESSEE.sub("", questions[-1].strip()) if questions else ""
        lead = f"{asked} {message.author_name} said: ".lstrip()
        text = lead + message.text
        # That the right person spoke says nothing of whether they spoke of this.
        rest = self._ask.without(self._ask.having(roots_of(name_key(message.author_name))))
        return _Passage(position, message, text, len(lead), asked, covered(rest.words, text))

    def _is_on_topic(self, passage: _Passage) -> bool:
        """A reader will answer about the wrong thing sooner than say nothing."""
        # Whoever a message merely speaks to is not who it is about.
        said = _ADDRESSEE.sub(" ", passage.message.text)
        found = roots_of(name_key(f"- {passage.message.author_name} {said} {passage.asked}"))
        asker = roots_of(name_key(self._request.question.asker_name))
        names_all = all(
            bool(asker & found) if word.role is Role.SELF else _is_in(word, found)
            for word in self._ask.words
            if word.is_name or word.text in ("my", "mine")
        )
        return names_all and _tells_of_it(self._ask, passage.text)

    def _value(self, passage: _Passage, span: Span) -> Term | None:
        message, wanted = passage.message, self._ask.wanted
        words = passage.text[span.start : span.end].strip(" \n.,;:!\"“”'")
        is_author = name_key(words) == name_key(message.author_name) or words.lower() in SELF_WORDS
        if is_author:
            is_asked = roots_of(name_key(message.author_name)) & roots_of(name_key(self._ask.text))
            speaks_of_self = not SELF_WORDS.isdisjoint(re.findall(r"\w+", message.text.lower()))
            is_meant = speaks_of_self or any(says(word.roots) for word in self._ask.words)
            fits = wanted is Wanted.PERSON and is_meant and not is_asked
            return Term(message.author_name) if fits else None
        in_question = re.match(r"[^.!\n]*\?", passage.text[span.end :])
        if span.start < passage.start or in_question or not words or _repeats(self._ask, words):
            return None
        found = day_in(words, message.at, self._zone, self._lean, context=message.text)
        # Only a question that asks when is reason to take "April" or "Sun" for a date.
        found = found if wanted is Wanted.DATE or find_days(words, message.at, self._zone) else None
        if found and wanted is not Wanted.PERSON:
            is_meant = wanted is Wanted.DATE or found.end - found.start >= len(words)
            if is_meant and found.when.day == found.when.last_day:
                return Term(found.when.day.isoformat(), TermKind.DATE)
        if wanted is Wanted.DATE and not (found or tells_time(words)):
            return None
        amounts = find_amounts(words)
        if amounts and amounts[0].amount.unit and amounts[0].end - amounts[0].start == len(words):
            return amounts[0].amount.term
        return Term(words, TermKind.TEXT)


def _repeats(ask: Ask, words: str) -> bool:
    """Whether some words only repeat the question."""
    return set(name_key(words).split()) <= set(name_key(f"- {ask.text}").split())
