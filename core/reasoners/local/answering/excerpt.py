"""Choose the few messages that are worth reading for a question, and put them as the reader
was taught to see text: in the third person, with names capitalised and addresses cut short."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from core.model.placeholders import has_stand_in
from core.model.records import Message
from core.model.text import name_key
from core.reasoners.interface import AnswerRequest, Find
from core.reasoners.local.answering.meaning import roots_of
from core.reasoners.local.answering.question_forms import Ask, Role
from core.reasoners.local.answering.spans import SpanReader

URL = re.compile(r"(https?://[^\s/]+)[^\s<>]*[\w/=]")
_RANKED = 12
# The best finds are read with the turns around them.
_WITH_CONTEXT = 3
_MOST_WORDS, _LINE_WORDS, _CONTEXT_WORDS, _QUESTION_WORDS = 160, 50, 25, 40
# What a place in the search's order counts for, beside a point of the ranker's logit.
_RANK_COST = 0.6
# A message that scores this far below the best is not worth the time to read.
_HOPELESS = 8.0
_FIRST_PERSON = {
    **dict.fromkeys(("i", "me", "myself"), "{}"),
    **dict.fromkeys(("my", "mine"), "{}'s"),
    **dict.fromkeys(("i'm", "im"), "{} is"),
    **dict.fromkeys(("i'll", "ill"), "{} will"),
    **dict.fromkeys(("i've", "ive"), "{} has"),
    "i'd": "{} would",
}
_OTHERS_WORDS = re.compile(r"```.*?(?:```|\Z)|^[ \t]{0,9}>[^\n]*", re.DOTALL | re.MULTILINE)
_PASTED_TURN = re.compile(r"\n[A-Z]\w{1,20}: [^\n]{0,200}\b(?:I|[Mm]y)\b")
_CORE = re.compile(r"(\W*)(.*?)([^\w]{0,9})")


@dataclass(frozen=True)
class Line:
    """One message of the excerpt. Its first word is its author's name."""

    find: Find
    message: Message
    words: tuple[str, ...]
    shown: tuple[str, ...]
    # Its place in the search's order, and the ranker's logit, if it has them.
    rank: int | None
    logit: float | None

    @cached_property
    def roots(self) -> frozenset[str]:
        return roots_in(" ".join((*self.words, *self.shown)))


@dataclass(frozen=True, slots=True)
class Excerpt:
    question: tuple[str, ...]
    # In the order said.
    lines: tuple[Line, ...]
    # The words of people's names, in lower case.
    people: frozenset[str]


@lru_cache(maxsize=512)
def roots_in(text: str) -> frozenset[str]:
    return roots_of(name_key(f"- {text}"))


def is_first_person(word: str) -> bool:
    return word.lower().replace("’", "'").strip(".,!?()") in _FIRST_PERSON


def speaker_of(message: Message) -> str:
    """Who "I" is in it. Nobody, in a file or in a pasted conversation."""
    return "" if message.is_passage or _PASTED_TURN.search(message.text) else message.author_name


def _own_words(message: Message) -> str:
    """Code and quotations assert nothing."""
    return message.text if message.is_passage else _OTHERS_WORDS.sub("", message.text)


def excerpt_for(
    request: AnswerRequest, ask: Ask, finds: Sequence[Find], reader: SpanReader, wanted: list[int]
) -> Excerpt:
    """`wanted` are positions of messages to read whatever their rank."""
    names, messages = _names(request), request.messages
    asked = frozenset().union(*(w.roots for w in ask.words if w.role in (Role.NOUN, Role.VERB)))
    asker = request.question.asker_name
    # Only "my" says whose thing is meant. The "I" of "where do I park?" is anybody.
    is_own = len({message.author_name for message in messages}) == 1
    question = tuple(
        _shown(word, asker if is_own or word.lower() == "my" else "", names)
        for word in f"{ask.text[:1].upper()}{ask.text[1:].rstrip('?!. ')}?".split()
    )[-_QUESTION_WORDS:]
    named = [word.roots for word in ask.words if word.is_name]
    # A name may have been put in after the search, so the messages that have it are added.
    spare = [
        find
        for find in finds[_RANKED:]
        if named and all(name & roots_in(messages[find.position].text) for name in named)
    ]
    finds = [*finds[:_RANKED], *spare[:_WITH_CONTEXT]]
    ranks = {find.position: rank for rank, find in enumerate(finds)}

    def words_of(position: int, most: int) -> list[str]:
        message = messages[position]
        return [f"{message.author_name}:", *_around(_own_words(message), asked, most)]

    texts = [" ".join(words_of(find.position, _LINE_WORDS)) for find in finds]
    logits = dict(zip(ranks, map(float, reader.rank(" ".join(question), texts)), strict=True))
    scores = {position: logits[position] - _RANK_COST * rank for position, rank in ranks.items()}
    best = sorted(finds, key=lambda find: -scores[find.position])
    least = max(scores.values(), default=0) - _HOPELESS
    best = [
        find for n, find in enumerate(best) if n < _WITH_CONTEXT or scores[find.position] > least
    ]
    placed = _placed(finds)
    lines: dict[int, Line] = {}
    room = _MOST_WORDS
    for position in dict.fromkeys([*wanted, *_reading_order(best)]):
        message, is_found = messages[position], position in ranks or position in wanted
        words = words_of(position, _LINE_WORDS if is_found else _CONTEXT_WORDS)
        if len(words) <= room:
            room -= len(words)
            shown = _as_prose(words, speaker_of(message), names)
            find = placed.get(position, Find(position))
            measures = ranks.get(position), logits.get(position)
            lines[position] = Line(find, message, tuple(words), shown, *measures)
    in_order = sorted(lines.values(), key=lambda line: line.message.order)
    return Excerpt(question, tuple(in_order), frozenset(names))


def _reading_order(best: list[Find]) -> Iterable[int]:
    yield from (find.position for find in best[: _WITH_CONTEXT + 2])
    for find in best[:_WITH_CONTEXT]:
        yield from (*find.after[:1], *find.before[-1:])
    yield from (position for find in best[:2] for position in find.after[1:])
    yield from (find.position for find in best[:9])


def _placed(finds: Sequence[Find]) -> dict[int, Find]:
    """What is known of the turns around each message, those beside a find included."""
    placed: dict[int, Find] = {}
    for find in reversed(finds):
        run = (*find.before, find.position, *find.after)
        placed |= {
            position: Find(position, run[:n], run[n + 1 :]) for n, position in enumerate(run)
        }
    return placed | {find.position: find for find in finds}


def _around(text: str, asked: frozenset[str], most: int) -> list[str]:
    """Of a long message, the stretch with most of the question's words. Lines end in a stop."""
    words = re.sub(r"(?<=\w)[ \t]{0,9}\n", ".\n", text).split()
    starts = [0, *(n + 1 for n, word in enumerate(words[:-1]) if word[-1] in ".!?")]
    if len(words) <= most:
        return words
    start = max(starts, key=lambda n: len(asked & roots_in(" ".join(words[n : n + most * 2 // 3]))))
    return words[min(start, len(words) - most) :][:most]


def _names(request: AnswerRequest) -> dict[str, str]:
    people = [f.holder for f in request.facts if f.holder_type == "person"]
    people += [f.value.text for f in request.facts if f.value.type == "person"]
    people += [message.author_name for message in request.messages if not message.is_passage]
    return {word.lower(): word for name in people for word in name.split() if len(word) > 2}


def _as_prose(words: list[str], speaker: str, names: dict[str, str]) -> tuple[str, ...]:
    """A colon after a name would make its bearer the speaker, and a line must end in a stop."""
    shown = [_shown(word, speaker, names) for word in words[1:]] or [""]
    shown[0] = re.sub(r":$", ",", shown[0]) if shown[0][:-1].lower() in names else shown[0]
    shown[-1] += "." * shown[-1][-1:].isalnum()
    return (words[0], *shown)[: len(words)]


def _shown(word: str, speaker: str, names: dict[str, str]) -> str:
    if address := URL.search(word):
        return address[1]
    if has_stand_in(word):
        # The reader knows no placeholder, but it knows a code when it sees one.
        return "7291"
    parts = _CORE.fullmatch(word[:60].replace("’", "'"))
    if not parts:
        return word[:60]
    key = parts[2].lower()
    if speaker and key in _FIRST_PERSON:
        core = _FIRST_PERSON[key].format(speaker)
    elif key not in names and key[:-1] in names and key[-1] == "s":
        core = f"{names[key[:-1]]}'s"
    else:
        core = names.get(key, parts[2])
    return f"{parts[1].removesuffix('@')}{core}{parts[3]}"
