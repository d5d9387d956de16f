"""Read a question: what sort of answer it wants, and the words that the answer must account for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from enum import Enum, auto
from itertools import pairwise

from core.model.clock import local_time
from core.model.text import name_words
from core.reasoners.english.amounts import AmountPhrase, find_amounts
from core.reasoners.english.times import Lean, Reach, TimePhrase, find_days
from core.reasoners.interface import Question
from core.reasoners.local.answering.bounds import Bound, amount_bound, date_bound
from core.reasoners.local.answering.meaning import GRAMMAR_WORDS, PREPOSITIONS, roots
from core.reasoners.local.parser import load_english


class Wanted(Enum):
    THING = auto()
    PERSON = auto()
    DATE = auto()
    PLACE = auto()
    AMOUNT = auto()
    COUNT = auto()
    MANNER = auto()
    CAUSE = auto()
    TRUTH = auto()


class Role(Enum):
    NOUN = auto()
    VERB = auto()
    # "Have", "do" or "get", a preposition, a possessive: some relation, and no telling which.
    LIGHT = auto()
    # "The thing", "whoever": some entity, and no telling which.
    VAGUE = auto()
    SELF = auto()
    PRONOUN = auto()
    DATE = auto()


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    role: Role
    # The cost of an answer that does not account for it.
    weight: float
    # Where it stands in the question's text.
    start: int
    end: int
    key: str = ""
    roots: frozenset[str] = frozenset()
    passive: bool = False
    # It follows "which" or "what", and so says what sort of thing the answer is.
    focus: bool = False
    # A clause that follows picks it out: "the SERVICE that Ana owns".
    described: bool = False
    # It is part of a known name, or has a capital in mid-sentence.
    is_name: bool = False
    # A date's readings, each as its first and last day, the nearest in the past first.
    days: tuple[tuple[date, date], ...] = ()
    # The word before it.
    after: str = ""
    # The values that it stands for, if it is given as a limit.
    bound: Bound | None = None
    # How a date is used: "since" it, or "as of" it.
    reach: Reach = Reach.ON


@dataclass(frozen=True, slots=True)
class Ask:
    text: str
    wanted: Wanted
    words: tuple[Word, ...]
    past: bool
    future: bool
    negated: bool
    # Every token in lower case, grammar included.
    tokens: tuple[str, ...]

    def without(self, dropped: Iterable[Word]) -> "Ask":
        starts = {word.start for word in dropped}
        return replace(self, words=tuple(w for w in self.words if w.start not in starts))

    def optional(self, eased: Iterable[Word]) -> "Ask":
        """The same question, where these words may help and needn't be accounted for."""
        starts = {word.start for word in eased}
        words = (replace(w, weight=0) if w.start in starts else w for w in self.words)
        return replace(self, words=tuple(words))

    def having(self, wanted: frozenset[str]) -> list[Word]:
        return [word for word in self.words if word.roots & wanted]

    def qualified(self) -> list[int]:
        """The positions of the nouns that the word before narrows: "the white VAN"."""
        return [
            position
            for position, (first, second) in enumerate(pairwise(self.words), 1)
            if first.role is second.role is Role.NOUN and second.start == first.end + 1
            if not (first.is_name or first.focus)
        ]

    def noun_runs(self) -> list[list[Word]]:
        runs: list[list[Word]] = []
        for word in self.words:
            if word.role is Role.NOUN and word.weight == 1 and not word.focus:
                if runs and word.start - runs[-1][-1].end <= 1:
                    runs[-1].append(word)
                else:
                    runs.append([word])
        return runs


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


WH_WORDS = _set("who whom whose what which when where why how")
AUXILIARIES = _set("is are was were am do does did has have had can could will would should shall")
SELF_WORDS = _set("i me my mine myself im ive")
PRONOUNS = _set("it its he him his she her hers they them their theirs")
_WANTED = {
    "who": Wanted.PERSON,
    "whom": Wanted.PERSON,
    "whose": Wanted.PERSON,
    "when": Wanted.DATE,
    "where": Wanted.PLACE,
    "why": Wanted.CAUSE,
    "how": Wanted.MANNER,
}
_MEASURES = _set("much big large long old high far heavy expensive often")
_LIGHT_VERBS = _set("do have get go take make keep put give come")
_VAGUE = _set(
    "thing one person people whoever whatever someone somebody anyone anybody everyone guy folk "
    "stuff item project job task work piece bit place name individual entity"
)
_SORTS = _set("kind type sort")
_FILLERS = _set(
    "again now currently current still please pls plz btw actually exactly really right just "
    "nowadays anyway then so ok okay hey hi oh um hmm also else all any some ever even quick "
    "there here we us our ours you your up out off over mean suppose presently "
    "yes yeah sorry thanks lol be exact"
)
_OPENING = re.compile(
    r"^\W*(?:(?:hey|hi|ok|okay|so|and|but|sorry|please|quick (?:q|question|one))\b\W*)*"
    r"(?:(?:(?:can|could|would|do|does|did) (?:you|anyone|anybody|someone|we) (?:please )?)?"
    r"(?:(?:remind|tell|give|show|get|find|send) (?:me|us)(?: of)?|know|remember|recall|list|name)"
    r"\b|any idea|(?:\S+ ){0,3}?(?:know|remember|recall|forg[eo]t|forgotten|wonder\w*|sure|idea)"
    r"(?= (?:wh|how\b)))?\W*",
    re.IGNORECASE,
)
_IDIOMS = re.compile(
    r"\b(?:these days|at the moment|at present|right now|as of now|so far|by the way)\b", re.I
)
_CONTRACTED = re.compile(r"\b(who|what|when|where|how|why|that|there)'?s\b", re.IGNORECASE)
_SERVES_AS = re.compile(r"\b(?:serves|acts|works) as\b", re.IGNORECASE)
_STAND_IN = "Alex"


def plain_question(text: str) -> str:
    """One line, without its polite opening, and with "whats" spelled out."""
    text = " ".join(text.replace("’", "'").replace("`", "").split())
    text = _IDIOMS.sub("", _SERVES_AS.sub("is", _CONTRACTED.sub(r"\1 is", text)))
    return _OPENING.sub("", text, count=1).strip() or text


def read_question(text: str, question: Question, names: Iterable[str]) -> Ask:
    """`names` are known entities, which the tagger reads better once they are hidden from it."""
    dates = _date_words(text, question)
    hidden = sorted([*((w.start, w.end) for w in dates), *_name_spans(text, names, dates)])
    tokens = _tagged(text, hidden)
    lowered = [token.text for token in tokens]
    wanted, asking = _wanted(lowered, polar=_is_polar(text))
    words = [*dates]
    for position, token in enumerate(tokens):
        in_date = any(word.start <= token.start < word.end for word in dates)
        if position not in asking and not in_date and (word := _word(tokens, position)):
            words.append(word)
    for amount in find_amounts(text):
        words = [_in_amount(word, amount, text) for word in words]
    comparing = [(word.bound.start, word.start) for word in words if word.bound]
    words = [w for w in words if w.bound or not any(a <= w.start < b for a, b in comparing)]
    first_verb = next((t for t in tokens if t.tag.startswith(("VB", "MD"))), None)
    return Ask(
        text,
        wanted,
        tuple(sorted(words, key=lambda word: word.start)),
        past=first_verb is not None and first_verb.tag in ("VBD", "VBN"),
        future=bool({"will", "'ll"} & set(lowered)),
        negated=bool({"not", "n't", "nt", "never"} & set(lowered)),
        tokens=tuple(lowered),
    )


@dataclass(frozen=True, slots=True)
class _Token:
    text: str
    start: int
    end: int
    lemma: str
    tag: str
    named: bool = False
    has_capital: bool = False


def _tagged(text: str, hidden: list[tuple[int, int]]) -> list[_Token]:
    pieces: list[str] = []
    spans: dict[int, tuple[int, int]] = {}
    shifts: list[tuple[int, int]] = [(0, 0)]
    done = 0
    for start, end in hidden:
        pieces.append(text[done:start])
        at = sum(map(len, pieces))
        spans[at] = start, end
        pieces.append(_STAND_IN)
        shifts.append((at + len(_STAND_IN), end - at - len(_STAND_IN)))
        done = end
    tokens: list[_Token] = []
    for token in load_english()("".join([*pieces, text[done:]])):
        if token.idx in spans:
            start, end = spans[token.idx]
            tokens += (
                _Token(part[0].lower(), start + part.start(), start + part.end(), "", "NNP", True)
                for part in re.finditer(r"[^\s/-]+", text[start:end])
            )
        else:
            start = token.idx + max(s for s in shifts if s[0] <= token.idx)[1]
            end, has_capital = start + len(token), start > 0 and token.text[0].isupper()
            lemma = token.lemma_.lower()
            tokens.append(_Token(token.lower_, start, end, lemma, token.tag_, False, has_capital))
    return _with_main_verb(tokens)


def _with_main_verb(tokens: list[_Token]) -> list[_Token]:
    """Taggers miss the verb in "what does Ana cover" and "who monitors it"."""
    texts = [token.text for token in tokens]
    helper = next((n for n, t in enumerate(texts) if t in ("do", "does", "did")), None)
    verbs = [n for n, token in enumerate(tokens) if token.tag.startswith("VB") and n != helper]
    content = [n for n, t in enumerate(tokens) if t.tag.startswith(("NN", "JJ")) and not t.named]
    position = None
    if helper is not None and texts[0] != "who" and not any(n > helper for n in verbs):
        position = content[-1] if content and content[-1] > helper + 1 else None
    elif texts[:1] == ["who"] and content[:1] == [1] and texts[1].endswith("s"):
        position = 1
    return [replace(t, tag="VB") if n == position else t for n, t in enumerate(tokens)]


def _name_spans(text: str, names: Iterable[str], dates: list[Word]) -> list[tuple[int, int]]:
    taken = [(word.start, word.end) for word in dates]
    found = []
    lowered = text.lower() if len(text.lower()) == len(text) else text
    for name in sorted({name.lower() for name in names}, key=lambda name: (-len(name), name)):
        if name in lowered and name not in _FILLERS | WH_WORDS | AUXILIARIES | SELF_WORDS:
            for match in re.finditer(rf"(?<![\w'-]){re.escape(name)}s?(?![\w-])", lowered):
                if all(match.end() <= start or end <= match.start() for start, end in taken):
                    taken.append(match.span())
                    found.append(match.span())
    return found


def _date_words(text: str, question: Question) -> list[Word]:
    gone, coming = (
        {found.start: found for found in find_days(text, question.now, question.timezone, lean)}
        for lean in (Lean.PAST, Lean.NEAR)
    )
    today = local_time(question.now, question.timezone).date()
    return [
        _date_word(text, (gone.get(start, found), found), today)
        for start, found in sorted((gone | coming).items())
    ]


def _date_word(text: str, readings: tuple[TimePhrase, TimePhrase], today: date) -> Word:
    start, end = readings[0].time_start, readings[0].end
    nearest = min(reversed(readings), key=lambda reading: abs(reading.when.day - today))
    return Word(
        text[start:end],
        Role.DATE,
        1.0,
        start,
        end,
        days=tuple((reading.when.day, reading.when.last_day) for reading in readings),
        after=" ".join(text[:start].lower().split()[-2:]),
        bound=date_bound(nearest, polar=_is_polar(text)),
        reach=nearest.reach,
    )


def _in_amount(word: Word, found: AmountPhrase, text: str) -> Word:
    if word.role is not Role.NOUN or not found.start <= word.start < found.end:
        return word
    key = word.key if word.text.isdigit() else found.amount.digits
    return replace(word, key=key, bound=amount_bound(text, found))


def _is_polar(text: str) -> bool:
    first = text.lower().split()[:1]
    return bool(first) and first[0].removesuffix("n't") in AUXILIARIES | {"if", "whether"}


def _wanted(tokens: list[str], *, polar: bool) -> tuple[Wanted, set[int]]:
    """The sort of answer, and the positions of the words that ask for it."""
    position = next((n for n, token in enumerate(tokens) if token in WH_WORDS), None)
    if polar:
        return Wanted.TRUTH, {0}
    if position is None:
        return Wanted.THING, set()
    word, following = tokens[position], "".join(tokens[position + 1 : position + 2])
    both = {position, position + 1}
    if word == "how" and following in ("many", "come"):
        return Wanted.COUNT if following == "many" else Wanted.CAUSE, both
    if word == "how" and following in _MEASURES:
        return Wanted.AMOUNT, both
    if word in ("what", "which") and following in ("date", "day", "time", "month", "year"):
        return Wanted.DATE, both
    return _WANTED.get(word, Wanted.THING), {position}


def _word(tokens: list[_Token], position: int) -> Word | None:
    token = tokens[position]
    before, after = tokens[:position], tokens[position + 1 :]
    role, weight = _role(token, before, after)
    if role is None:
        return None
    nouns_before = next((t for t in reversed(before) if not _is_nominal(t)), None)
    following = after[0] if after else None
    is_passive = token.tag == "VBN" and not any(t.lemma == "have" for t in before)
    return Word(
        token.text,
        role,
        weight,
        token.start,
        token.end,
        key=" ".join(name_words(token.text)),
        roots=roots(token.text, token.lemma),
        passive=is_passive or (following is not None and following.text == "by"),
        focus=role in (Role.NOUN, Role.VAGUE)
        and not token.named
        and nouns_before is not None
        and nouns_before.text in ("what", "which", "many"),
        described=following is not None and _starts_clause(following, token),
        is_name=role is Role.NOUN and (token.named or token.has_capital),
        after=before[-1].text if before else "",
    )


def _is_nominal(token: _Token) -> bool:
    """Whether it can stand between "which" and its noun, as "kind of" does."""
    return token.tag.startswith(("NN", "JJ")) or token.text == "of"


def _role(token: _Token, before: list[_Token], after: list[_Token]) -> tuple[Role | None, float]:
    text, lemma = token.text, token.lemma
    if not any(character.isalnum() for character in text):
        return None, 0
    if token.named:
        return (None, 0) if text in GRAMMAR_WORDS else (Role.NOUN, 1.0)
    if text in SELF_WORDS:
        return Role.SELF, 0.7
    demonstrative = text in ("that", "this") and token.tag == "DT"
    if text in PRONOUNS or (demonstrative and not (after and after[0].tag.startswith("NN"))):
        return Role.PRONOUN, 0.0
    if text in PREPOSITIONS or text in ("'s", "whose"):
        return (None, 0) if text == "to" and token.tag == "TO" and after else (Role.LIGHT, 0.0)
    if lemma in ("do", "have") and token.tag != "VBG" and _is_helper(token, before, after):
        return None, 0
    if lemma in _LIGHT_VERBS and token.tag.startswith("VB") and text != "done":
        return Role.LIGHT, 0.15
    if text in _FILLERS or lemma in _FILLERS:
        return None, 0
    if token.tag.startswith("VB") or text in ("into", "due"):
        return (None, 0) if text in ("s", "m", "ve") else (Role.VERB, 0.9)
    if lemma in _VAGUE or text in _VAGUE or (lemma in _SORTS and after and after[0].text == "of"):
        return Role.VAGUE, 0.35
    if token.tag.startswith(("NN", "JJ", "CD", "FW", "ADD", "XX")):
        return Role.NOUN, 1.0
    if token.tag.startswith(("RB", "UH")) and text not in ("not", "n't", "nt", "never"):
        return Role.NOUN, 0.3
    return None, 0


def _is_helper(token: _Token, before: list[_Token], after: list[_Token]) -> bool:
    """Whether "do" or "have" only helps another verb."""
    if token.lemma == "have":
        return any(t.tag == "VBN" or t.text == "to" for t in after[:4])
    return not any(t.lemma == "do" for t in before) and any(t.tag in ("VB", "VBP") for t in after)


def _starts_clause(following: _Token, noun: _Token) -> bool:
    if following.named:
        return not noun.named and noun.tag.startswith("NN")
    opens = following.text in ("that", "which", "who", "whose", "where", "due")
    return opens or following.tag in ("DT", "PRP", "PRP$", "VBG", "VBN", "IN")
