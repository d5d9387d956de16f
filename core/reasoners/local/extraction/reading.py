"""What a reader finds in one sentence, before pronouns, dates and relations are resolved."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from core.model.records import Modality


class Kind(StrEnum):
    PERSON = "person"
    ORGANISATION = "organisation"
    PLACE = "place"
    THING = "thing"
    DATE = "date"
    AMOUNT = "amount"
    TEXT = "text"
    PRONOUN = "pronoun"
    # The words that name a relation which the reader has no label for.
    CUE = "cue"
    # Two that have no words: the dropped "I" of "on it", and the dropped "it" of "due friday".
    SPEAKER = "speaker"
    IMPLIED = "implied"


NAMED_KINDS = frozenset({Kind.PERSON, Kind.ORGANISATION, Kind.PLACE, Kind.THING})


class Label(StrEnum):
    """The labels of links that are not simply the name of a default relation."""

    PRAISE = "praise"
    CRITICISM = "criticism"
    # A cue names the relation: a verb or a noun, taking many values or one.
    VERB = "verb"
    SINGLE_VERB = "single verb"
    NOUN = "noun"
    SINGLE_NOUN = "single noun"
    # When the holder's other links in the sentence hold.
    FROM = "from"
    UNTIL = "until"


CUED_LABELS = frozenset({Label.VERB, Label.SINGLE_VERB, Label.NOUN, Label.SINGLE_NOUN})
# Saying nothing is better than learning something false.
MIN_CONFIDENCE = 0.8


@dataclass(frozen=True, slots=True)
class Passage:
    """A sentence, and the question that it may be answering."""

    text: str
    question: str = ""


@dataclass(frozen=True, slots=True)
class Mention:
    text: str
    kind: Kind
    # Where it starts, in the sentence or in the question.
    start: int = 0
    in_question: bool = False


@dataclass(frozen=True, slots=True)
class Link:
    holder: Mention
    label: str
    value: Mention
    confidence: float
    cue: str = ""
    modality: Modality = Modality.FACTUAL
    negated: bool = False
    change: bool = False
    past: bool = False


class Act(StrEnum):
    """What a clause does to the items. evals/extraction/corpus/items/ has examples of each."""

    NONE = "none"
    TASK = "task"
    ASK = "ask"
    NEED = "need"
    ACCEPT = "accept"
    DECLINE = "decline"
    DONE = "done"
    PROGRESS = "progress"
    BLOCK = "block"
    DROP = "drop"
    EVENT = "event"
    PENCIL = "pencil"
    MOVE = "move"
    DUE = "due"
    AWAY = "away"
    ROTA = "rota"
    AGENDA = "agenda"
    OPTIONS = "options"
    DECIDE = "decide"
    IDEA = "idea"
    WHY = "why"
    LIST = "list"
    SPEND = "spend"
    # These give facts that the links miss.
    JOIN = "join"
    LEAVE = "leave"
    ALIAS = "alias"
    RENAME = "rename"
    SET = "set"
    SWAP = "swap"
    # Yes to an idea, where `ACCEPT` is yes to a request.
    AGREE = "agree"


class Role(StrEnum):
    """What some words are to their clause, by the letter that marks them in the corpus."""

    TITLE = "t"
    CODE = "c"
    PERSON = "p"
    WHEN = "w"
    PLACE = "l"
    AMOUNT = "a"
    REASON = "r"
    # What it belongs to: a list, a meeting, a team, a question or a category.
    GROUP = "g"
    # What it replaces or is preferred to.
    OTHER = "o"


@dataclass(frozen=True, slots=True)
class Part:
    role: Role
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@dataclass(frozen=True, slots=True)
class Clause:
    act: Act
    confidence: float
    text: str
    start: int = 0
    parts: tuple[Part, ...] = ()

    def all(self, role: Role) -> list[str]:
        return [part.text for part in self.parts if part.role is role]

    def first(self, role: Role) -> str:
        return next(iter(self.all(role)), "")


@dataclass(frozen=True, slots=True)
class Reading:
    mentions: tuple[Mention, ...] = ()
    links: tuple[Link, ...] = ()
    # It is a question or a request, with or without a question mark.
    asks: bool = False
    clauses: tuple[Clause, ...] = ()
    # The odds that it is the kind of sentence whose facts are worth keeping, and not shop talk.
    worth: float = 1.0


class Reader(Protocol):
    def read(self, passages: Sequence[Passage]) -> list[Reading]: ...
