"""The one interface behind Claude, open models and the local reasoner.

Requests are plain data, already narrowed to one audience. Whatever comes back is validated by the
core like any other input. A reasoner that can't do its work raises a `CairnError`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from core.consistency.ontology import Relation
from core.model.items import ItemFields, ItemKind, ItemReading
from core.model.records import Message, Statement, Term


@dataclass(frozen=True, slots=True)
class KnownEntity:
    name: str
    type: str = ""
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class KnownFact:
    """A derived fact, read from holder to value: (billing migration, manager, Dario)."""

    holder: str
    relation: str
    value: Term
    # A value of `core.consistency.facts.State`, as of the request's time.
    state: str = "current"
    start: float | None = None
    end: float | None = None
    # Who first stated it and when; for an opinion, whose view it is.
    author_name: str = ""
    said_at: float = 0.0
    message_ids: tuple[str, ...] = ()
    holder_type: str = ""


@dataclass(frozen=True, slots=True)
class OpenItem:
    """An item that the messages may be about. One that closed lately is shown too."""

    # From 1. An `ItemReading` with this number updates it.
    number: int
    kind: ItemKind
    fields: ItemFields
    # Who raised it, and when.
    author_name: str = ""
    raised_at: float = 0.0
    # The messages that raised or changed it, oldest first.
    message_ids: tuple[str, ...] = ()
    id: str = ""


@dataclass(frozen=True, slots=True)
class ExtractionRequest:
    workspace: str
    # One channel's messages to read, oldest first.
    messages: tuple[Message, ...]
    # Earlier messages of the channel and their threads, oldest first, and what they stated.
    context: tuple[Message, ...] = ()
    context_statements: tuple[Statement, ...] = ()
    # Known entities that share a word with these messages, and the people who speak here.
    entities: tuple[KnownEntity, ...] = ()
    # Current facts about those entities.
    facts: tuple[KnownFact, ...] = ()
    relations: tuple[Relation, ...] = ()
    # Each author's zone, by person id; `zone_of` has the fallback.
    timezones: tuple[tuple[str, str], ...] = ()
    # Those of these authors, threads and channel, and those that share words or a code.
    items: tuple[OpenItem, ...] = ()

    def zone_of(self, message: Message) -> str:
        return dict(self.timezones).get(message.author, "UTC")


@dataclass(frozen=True, slots=True)
class EarlierExchange:
    question: str
    # The names that it was about, and the short answers.
    subjects: tuple[str, ...] = ()
    values: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Question:
    workspace: str
    text: str
    # Who "I" is, under the name that the facts use.
    asker_name: str
    now: float
    timezone: str
    earlier: EarlierExchange | None = None


class Intent(StrEnum):
    QUESTION = "question"
    STATEMENT = "statement"
    COMMAND = "command"
    CHATTER = "chatter"


@dataclass(frozen=True, slots=True)
class CommandHint:
    usage: str
    summary: str


@dataclass(frozen=True, slots=True)
class Interpretation:
    intent: Intent
    # For a command said in other words: its usual form, such as "about Kelp".
    command: str = ""


@dataclass(frozen=True, slots=True)
class AnswerRequest:
    question: Question
    # The entities that the question names.
    entities: tuple[KnownEntity, ...]
    # Evidence, best first. Facts include history, views, guesses and pending values.
    facts: tuple[KnownFact, ...]
    messages: tuple[Message, ...]
    # The relations that those facts use.
    relations: tuple[Relation, ...] = ()
    # Ids of the messages above whose statements were replaced or rejected since.
    superseded: frozenset[str] = frozenset()
    # No wider evidence will follow.
    final: bool = True


@dataclass(frozen=True, slots=True)
class Composition:
    known: bool
    # The answer in a sentence or two, with no sources: the core adds those.
    text: str = ""
    # The short answers alone: names, ISO dates, plain numbers, yes or no.
    values: tuple[str, ...] = ()
    # What supports it, as positions in the request's facts and messages. Facts go in the order of
    # the reasoning, so those that give the answer come last. With no support it counts as unknown.
    # When it is not known, `messages` may hold the one that comes closest.
    facts: tuple[int, ...] = ()
    messages: tuple[int, ...] = ()
    # A name in the question that the evidence never mentions.
    unknown_name: str = ""
    # Words of the question that fit several entities with different answers, and those entities.
    ambiguous_name: str = ""
    candidates: tuple[str, ...] = ()
    # When it is not known and the request is not final: names or phrases to look up next.
    look_up: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class RelationUse:
    relation: Relation
    # Some of its current facts, as (holder, value).
    examples: tuple[tuple[str, str], ...]


@dataclass(frozen=True, slots=True)
class OntologyProposal:
    """Either `relation` is another wording of `same_as`, or it should have another `policy`."""

    relation: str
    same_as: str = ""
    inverse: bool = False
    policy: str = ""


class Reasoner(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def remote(self) -> bool:
        """Whether calls cost money or time, and so should be few and full."""

    async def extract(self, request: ExtractionRequest) -> Sequence[Statement | ItemReading]:
        """What the messages state, and what they say of items, each in the order said."""

    async def interpret(
        self, question: Question, commands: tuple[CommandHint, ...]
    ) -> Interpretation:
        """Say what a message addressed to the bot is. Called only when its form doesn't tell."""

    async def compose(self, request: AnswerRequest) -> Composition: ...

    async def review_ontology(
        self, workspace: str, uses: tuple[RelationUse, ...]
    ) -> list[OntologyProposal]: ...
