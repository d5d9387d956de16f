"""What a line offers as an answer: the reader's spans, each made whole, and whatever in it is of
the sort that the question wants."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from core.model.placeholders import PLACEHOLDER, has_stand_in
from core.model.records import Term, TermKind
from core.model.text import name_words
from core.reasoners.english.amounts import find_amounts
from core.reasoners.english.times import Lean, find_times
from core.reasoners.local.answering.excerpt import URL, Line, is_first_person, roots_in, speaker_of
from core.reasoners.local.answering.meaning import GRAMMAR_WORDS, PREPOSITIONS, tells_time
from core.reasoners.local.answering.question_forms import AUXILIARIES, PRONOUNS, Ask, Wanted

_LINKING = "or but so now just btw then called because since -"
_EDGE_WORDS = GRAMMAR_WORDS.union(_LINKING.split())
_STOPS = "|".join(PREPOSITIONS | AUXILIARIES | PRONOUNS | {"and", "or", "but", "so", "we", "that"})
_ITEM_WORD = rf"(?!(?:{_STOPS})\b)[\w#@][\w'’./-]{{0,40}}"
_ITEM = rf"{_ITEM_WORD}(?: {_ITEM_WORD}){{0,2}}(?: \([^()]{{0,30}}\))?"
SEPARATOR = r",? (?:and|&|\+) |, "
_LIST = re.compile(rf"(?<!\S){_ITEM}(?:(?:{SEPARATOR}){_ITEM})+", re.IGNORECASE)
_BLANK = PRONOUNS | {"you", "we", "us", "that", "this", "there", "someone", "anyone", "nobody"}
_TELLS_OF_THE_PAST = re.compile(r"\b(?:was|were|went|did|had|came|paid|ago|last)\b", re.IGNORECASE)
_NUMBERED = frozenset({"number", "code", "size", "version", "price", "cost", "rate", "budget"})
_PHONE = re.compile(r"(?<![\w.,-])(?:\+\d{1,3}|0\d{1,4})(?:[ -]\d{2,7}){1,4}(?![\w-])")
_PUNCTUATION = " .,;:!?\"“”'()[]<>*@"


@dataclass(frozen=True, slots=True)
class Value:
    # The first and the last of the line's words that give it.
    first: int
    last: int
    # Several for a list.
    terms: tuple[Term, ...]
    # "person", "time", "amount", "link" or "words".
    sort: str = "words"

    def overlaps(self, first: int, last: int) -> bool:
        return self.first <= last and first <= self.last


def keys_of(texts: Iterable[str]) -> frozenset[str]:
    return frozenset(word for text in texts for word in name_words(text))


def lists_in(text: str) -> list[list[str]]:
    return [re.split(SEPARATOR, match[0]) for match in _LIST.finditer(text)]


def is_of_the_sort(ask: Ask, term: Term, is_time: bool = False) -> bool:
    """A day is no answer to "what time?" or "where?", nor a word to "what number?"."""
    is_day = term.kind is TermKind.DATE
    match ask.wanted:
        case Wanted.DATE if "time" in ask.tokens[1:2]:
            return not (is_day and len(term.text) <= 10) and (is_time or tells_time(term.text))
        case Wanted.DATE:
            return is_day or is_time or tells_time(term.text)
        case Wanted.PERSON | Wanted.PLACE:
            return not (is_day or is_time or term.kind is TermKind.AMOUNT)
    has_digits = any(character.isdigit() for character in term.text)
    if "number" in ask.tokens and ask.wanted is Wanted.THING:
        return has_digits or has_stand_in(term.text)
    return not (is_day and any(word.focus and not tells_time(word.text) for word in ask.words))


class Offers:
    def __init__(self, line: Line, ask: Ask, people: frozenset[str], zone: str) -> None:
        self._line, self._ask = line, ask
        self._text = " ".join(line.words)
        self._ends = list(accumulate(len(word) + 1 for word in line.words))
        # Neither the speaker's name nor that of whoever is spoken to is part of what is said.
        addressee = "".join(line.words[1:2]).lower()
        self._start = 1 + (addressee[-1:] in ":," and addressee.strip("@:,") in people)
        self._typed = [*self._links(), *self._phones(), *self._times(zone)]
        taken = list(self._typed)
        rest = (*self._amounts(), *self._people(people))
        self._typed += [v for v in rest if not any(t.overlaps(v.first, v.last) for t in taken)]
        self._lists = [self._words(*self._range(*m.span())) for m in _LIST.finditer(self._text)]

    def values(self, spans: Iterable[tuple[int, int]]) -> list[Value]:
        sorts = _sorts_wanted(self._ask)
        found = [value for value in self._typed if value.sort in sorts]
        for first, last in spans:
            found += self._made_whole(first, last, sorts)
        found += [e for e in self._lists if e and any(e.overlaps(v.first, v.last) for v in found)]
        asked = keys_of([self._ask.text]) | _BLANK
        return [
            value
            for value in dict.fromkeys(found)
            if not keys_of(term.text for term in value.terms) <= asked and self._fits(value)
            if not self.is_a_fragment([term.text for term in value.terms])
        ]

    def is_a_fragment(self, texts: Sequence[str]) -> bool:
        """Whether they are some of a long list, and nothing in the question singles them out."""
        given, asked = keys_of(texts), roots_in(self._ask.text)
        for whole in self._lists:
            items = [keys_of([term.text]) for term in whole.terms] if whole else []
            if len(items) > max(2, len(texts)) and sum(k <= given for k in items) == len(texts):
                assert whole
                said = " ".join(self._line.words[whole.first : whole.last + 1])
                return not (roots_in(said) - GRAMMAR_WORDS) & asked
        return False

    def is_in_a_list(self, value: Value) -> bool:
        return any(
            whole
            and whole.overlaps(value.first, value.last)
            and len(whole.terms) > len(value.terms)
            for whole in self._lists
        )

    def _made_whole(self, first: int, last: int, sorts: tuple[str, ...]) -> Iterator[Value]:
        """Half a date or an amount is none, and one that is most of a span is the answer."""
        inside = [value for value in self._typed if value.overlaps(first, last)]
        words = self._words(max(first, self._start), last)
        for value in inside:
            is_most = not words or value.first <= words.first <= words.last <= value.last
            if is_most or value.sort == "link":
                yield value
                return
        is_typed = any(value.sort in sorts and value.sort != "person" for value in inside)
        has_a_unit = words and words.last == words.first + 1 and self._ask.wanted is Wanted.AMOUNT
        if words and (len(words.terms) > 1 or has_a_unit or not is_typed):
            yield words

    def _fits(self, value: Value) -> bool:
        if self._ask.wanted is Wanted.TRUTH:
            # "Is there a link?" is answered by giving it.
            return value.sort == "link"
        if value.sort == "person":
            return value.first > 0 or self._ask.wanted is Wanted.PERSON
        if value.sort == "link" and self._ask.wanted is not Wanted.PERSON:
            return True
        is_the_speaker = is_first_person(self._line.words[value.first])
        is_a_clause = self._ask.wanted is Wanted.PERSON and value.last - value.first > 7
        if is_the_speaker or is_a_clause:
            return False
        return all(is_of_the_sort(self._ask, term, value.sort == "time") for term in value.terms)

    def _words(self, first: int, last: int) -> Value | None:
        words = self._line.words
        while first <= last and words[first].lower().strip(",") in _EDGE_WORDS:
            first += 1
        while first <= last and words[last].lower().strip(".,") in _EDGE_WORDS:
            last -= 1
        text = " ".join(words[first : last + 1]).strip(_PUNCTUATION)
        parts = re.split(SEPARATOR, text) if _LIST.fullmatch(text) else [text]
        parts = [re.sub(r" \([^()]*\)?$", "", part).strip(_PUNCTUATION) for part in parts]
        parts = [speaker_of(self._line.message) if is_first_person(p) else p for p in parts]
        terms = tuple(Term(part, TermKind.TEXT) for part in parts)
        return Value(first, last, terms) if all(parts) else None

    def _range(self, start: int, end: int) -> tuple[int, int]:
        return sum(e <= start for e in self._ends), sum(e < end for e in self._ends)

    def _links(self) -> Iterator[Value]:
        """Addresses, and what stands for a code or a password: both are given to the letter."""
        for match in (*URL.finditer(self._text), *PLACEHOLDER.finditer(self._text)):
            yield Value(*self._range(*match.span()), (Term(match[0], TermKind.TEXT),), "link")

    def _phones(self) -> Iterator[Value]:
        for match in _PHONE.finditer(self._text):
            yield Value(*self._range(*match.span()), (Term(match[0], TermKind.TEXT),), "amount")

    def _times(self, zone: str) -> Iterator[Value]:
        lean = Lean.PAST if self._ask.past and _TELLS_OF_THE_PAST.search(self._text) else Lean.NEAR
        text = URL.sub(lambda match: "_" * len(match[0]), self._text)
        for found in find_times(text, self._line.message.at, zone, lean):
            when, words = found.when, text[found.time_start : found.end]
            is_a_day = found.names_day and when.day == when.last_day and not when.rule
            is_wanted = "time" not in self._ask.tokens or not found.names_time
            term = Term(when.day.isoformat(), TermKind.DATE)
            term = term if is_a_day and is_wanted else Term(words, TermKind.TEXT)
            if found.time_start >= self._ends[0]:
                yield Value(*self._range(found.time_start, found.end), (term,), "time")

    def _amounts(self) -> Iterator[Value]:
        for found in find_amounts(self._text):
            first, last = self._range(found.start, found.end)
            written = " ".join(self._line.words[first : last + 1]).strip(_PUNCTUATION)
            is_whole = written == self._text[found.start : found.end].strip(_PUNCTUATION)
            # A code, a phone number or a time like 10.30 keeps its digits as they were written.
            is_sum = is_whole and not re.fullmatch(r"[\d ]+|\d\d?\.\d0", written)
            term = found.amount.term if is_sum else Term(written, TermKind.TEXT)
            if first:
                yield Value(first, last, (term,), "amount")

    def _people(self, people: frozenset[str]) -> Iterator[Value]:
        author = (Term(self._line.message.author_name),)
        for n, word in enumerate(self._line.words):
            name = re.sub(r"['’]s$", "", word.strip(_PUNCTUATION))
            if (not n or is_first_person(word)) and speaker_of(self._line.message):
                yield Value(n, n, author, "person")
            elif n and name.lower() in people:
                yield Value(n, n, (Term(name),), "person")


def _sorts_wanted(ask: Ask) -> tuple[str, ...]:
    match ask.wanted:
        case Wanted.PERSON:
            return ("person",)
        case Wanted.DATE:
            return ("time",)
        case Wanted.AMOUNT | Wanted.COUNT:
            return ("amount",)
    return ("link", "amount") if _NUMBERED.intersection(ask.tokens) else ("link",)
