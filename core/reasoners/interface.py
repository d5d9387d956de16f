"""The one interface behind Claude, open models and the local reasoner.

Requests are plain data, already narrowed to one audience. Whatever comes back is validated by the
core like any other input. A reasoner that can't do its work raises a `CairnError`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Protocol, runtime_checkable

from pydantic import BaseModel

from core.consistency.ontology import Relation
from core.model.cues import EarlierExchange
from core.model.items import ItemFields, ItemKind, ItemReading
from core.model.records import Message, Statement, Term
from core.store.usage import Usage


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
    # Others that this channel lately spoke of. A new name may be a synonym for one of them.
    lately_named: tuple[KnownEntity, ...] = ()
    # Current facts about `entities`.
    facts: tuple[KnownFact, ...] = ()
    relations: tuple[Relation, ...] = ()
    # Each author's zone, by person id; `zone_of` has the fallback.
    timezones: tuple[tuple[str, str], ...] = ()
    # Those of these authors, threads and channel, and those that share words or a code.
    items: tuple[OpenItem, ...] = ()

    def zone_of(self, message: Message) -> str:
        return dict(self.timezones).get(message.author, "UTC")


@dataclass(frozen=True, slots=True)
class Question:
    workspace: str
    text: str
    # Who "I" is, under the name that the facts use.
    asker_name: str
    now: float
    timezone: str
    earlier: EarlierExchange | None = None


@dataclass(frozen=True, slots=True)
class Find:
    """A message that the search found, and the turns around it, as positions in the request."""

    position: int
    before: tuple[int, ...] = ()
    after: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class AnswerRequest:
    question: Question
    # The entities that the question names.
    entities: tuple[KnownEntity, ...]
    # Evidence, best first. Facts include history, views, guesses and pending values. Items come
    # last among them: the relation is an `ItemKind`, and the value says how the item stands.
    facts: tuple[KnownFact, ...]
    messages: tuple[Message, ...]
    # The relations that those facts use.
    relations: tuple[Relation, ...] = ()
    # Ids of the messages above whose statements were replaced or rejected since.
    superseded: frozenset[str] = frozenset()
    # No wider evidence will follow.
    final: bool = True
    # In the search's order.
    finds: tuple[Find, ...] = ()


@dataclass(frozen=True, slots=True)
class Composition:
    known: bool
    # The answer in a sentence or two, with no sources: the core adds those.
    text: str = ""
    # The short answers alone: names, ISO dates, plain numbers, yes or no.
    values: tuple[str, ...] = ()
    # What supports it, as positions in the request's facts and messages. Facts go in the order of
    # the reasoning, so those that give the answer come last. With no support it counts as unknown.
    # When it is not known, `messages` may hold up to three that come closest.
    facts: tuple[int, ...] = ()
    messages: tuple[int, ...] = ()
    # A name in the question that the evidence never mentions.
    unknown_name: str = ""
    # Words of the question that fit several entities with different answers, and those entities.
    ambiguous_name: str = ""
    candidates: tuple[str, ...] = ()
    # The messages speak for themselves, so the reply leads with them and needs no text.
    quotes: bool = False
    # What tools gave in the same turn. The values may come from there too.
    worked_out: str = ""


@dataclass(frozen=True, slots=True)
class ToolSpec:
    name: str
    description: str
    arguments: type[BaseModel]
    changes: bool


@dataclass(frozen=True, slots=True)
class Call:
    tool: str
    arguments: Mapping[str, object]


@dataclass(frozen=True, slots=True)
class ToolResult:
    # Its place among the desk's calls. None if no tool was run.
    number: int | None
    # What the asker would be shown, or why it was refused.
    text: str
    is_refused: bool = False
    # False if the call may have been the wrong one altogether.
    is_understood: bool = True
    # The short answers that it holds. A showing tool that found nothing has none.
    values: tuple[str, ...] = ()
    # It looked, and found nothing.
    is_empty: bool = False


@dataclass(frozen=True, slots=True)
class PastTurn:
    asked: str
    replied: str
    calls: tuple[Call, ...] = ()


@dataclass(frozen=True, slots=True)
class Turn:
    """A message to the bot. It is taken in two passes, so that only its sender can cause a write.

    The first sees evidence, and may call `reading_tools`. If its outcome has `change`, a second
    follows with `may_change`. That one sees nobody else's words: no evidence, thread or replies.
    """

    question: Question
    # The name of the channel. Empty in a direct chat.
    place: str
    reading_tools: tuple[ToolSpec, ...]
    changing_tools: tuple[ToolSpec, ...]
    # The asker's last turns here, oldest first.
    history: tuple[PastTurn, ...] = ()
    # The thread that it is in and the message that it replies to, oldest first.
    thread: tuple[Message, ...] = ()
    is_in_thread: bool = False
    # The names of the channels that the audience may read, by id. A direct chat has none.
    channel_names: Mapping[str, str] = field(default_factory=dict)
    # The name that the bot has just asked to be told about.
    awaited: str = ""
    # It is plainly an exact command, and this is why it could not be run.
    failed_command: str = ""
    # It came by a way that only asks, such as `cairn ask`, so it is no statement.
    only_asks: bool = False
    may_change: bool = False
    # A reasoner that pays for its calls adds each here. Both passes share the list.
    spent: list[Usage] = field(default_factory=list, compare=False)


@dataclass(frozen=True, slots=True)
class Outcome:
    """What a pass comes to. With nothing set and no call made, the bot stays silent."""

    # An answer from the evidence that the desk last gave.
    answer: Composition | None = None
    # The reasoner's own words: for tools' results, or to ask back, refuse or greet.
    words: str = ""
    # The short answers in those words.
    values: tuple[str, ...] = ()
    # The calls to show as the tools worded them. By default all are, unless there are other words.
    show: tuple[int, ...] | None = None
    # The message states something, and is to be read.
    remember: bool = False
    # The message asks for a change.
    change: bool = False
    # `words` answer a question, rather than ask back, refuse or greet.
    answers: bool = False
    # A model wrote the words or the answer's text freely, so they are checked against the sources.
    is_generated: bool = False
    # Numbers from the sources whose sum the text may give.
    terms: tuple[Decimal, ...] = ()
    # Said besides, the first time that it applies in a direct chat.
    notice: str = ""


class Desk(Protocol):
    """What a reasoner may draw on during one pass. The core bounds it, and commits the writes."""

    async def evidence(
        self, look_up: Sequence[str] = (), *, tier: int | None = None
    ) -> AnswerRequest:
        """Up to a tier from 1, or else the widest, with what `look_up` finds put first."""

    async def call(self, calls: Sequence[Call]) -> list[ToolResult]:
        """A write is only tried. After the first batch, only refused writes may be tried again."""

    async def whole(self, result: ToolResult) -> str:
        """A result's text with its further pages, as far as there is room for them."""

    def objections(self, outcome: Outcome) -> list[str]:
        """What its sources don't support. If any remain, the asker gets the plain facts instead."""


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


@runtime_checkable
class Deferring(Protocol):
    """What a reasoner has besides, if it reads for less when the reply can wait."""

    async def send(self, requests: Mapping[str, ExtractionRequest]) -> str:
        """Gives the id of the lot. A key has at most 64 letters, digits and hyphens."""

    async def collect(
        self, lot: str, key: str, request: ExtractionRequest
    ) -> Sequence[Statement | ItemReading] | None:
        """What `extract` would give, or None while it is not ready.

        It raises `PermanentError` if that request will never be answered.
        """

    async def discard(self, lot: str) -> None:
        """Have the service delete what it keeps of the lot."""


@runtime_checkable
class Seeing(Protocol):
    """What a reasoner has besides, if it can be shown a picture."""

    async def describe(self, jpeg: bytes) -> str:
        """What it shows in a sentence, then all the words in it."""


@dataclass(frozen=True, slots=True)
class Cost:
    """What is paid for. It is false when nothing is."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            self.calls + other.calls,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
        )

    def __bool__(self) -> bool:
        return self != Cost()


class Reasoner(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def gathering_s(self) -> float:
        """How long an overheard message should wait for others to be read with."""

    def cost_of(self, message: Message, *, opens_call: bool) -> Cost:
        """What reading it is expected to cost, as the first of a batch or as a later one."""

    async def extract(self, request: ExtractionRequest) -> Sequence[Statement | ItemReading]:
        """What the messages state, and what they say of items, each in the order said."""

    async def take_turn(self, turn: Turn, desk: Desk) -> Outcome: ...

    async def review_ontology(
        self, workspace: str, uses: tuple[RelationUse, ...]
    ) -> list[OntologyProposal]: ...
