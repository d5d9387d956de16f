"""The stored truth: messages, claims and decisions, and the people and channels they name.

Ids of people, channels and messages start with their platform, as in `slack:C024BE91L`. A record's
scope is its channel; who may read a channel is worked out at each read, in `core.model.audience`.
"""

import uuid
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import ClassVar

from core.model.text import name_key

FORMAT_VERSION = 2
# Who the audit trail names for what is done from the command line.
OPERATOR = "operator"
# The platform of people whom an imported chat knows by name alone.
NAME_ONLY = "named"
# Starts the author of a file's passages, and parts their ids from that of the file's message.
FILE_AUTHOR = "file:"

NO_LOOKALIKE = "-"
# Starts the author of what another bot posted.
APP_AUTHOR = "app:"
_LONG_BYTES = 1000
_NAMESPACE = uuid.UUID("6f1c1f0e-3b5a-4d0c-9a57-0c6a1b7e2d44")


def derived_id(*parts: str) -> str:
    """A GUID that any process derives alike from the same parts."""
    return uuid.uuid5(_NAMESPACE, "\x1f".join(parts)).hex


def entity_id(namespace: str, name: str, discriminator: str = "") -> str:
    return derived_id(namespace, name_key(name), discriminator)


def platform_of(record_id: str) -> str:
    return record_id.partition(":")[0]


def passages_prefix(message_id: str, file_id: str | None = None) -> str:
    """What starts the ids of the passages of a message's files, or of one of them."""
    return f"{message_id}:{FILE_AUTHOR}" + (f"{derived_id(file_id)[:16]}:" if file_id else "")


class Role(StrEnum):
    READ_ONLY = "read-only"
    MEMBER = "member"
    ADMIN = "admin"


@dataclass(frozen=True, slots=True)
class Person:
    """One account on one platform."""

    id: str
    name: str
    timezone: str = ""
    # Guests, outsiders, deactivated accounts and everyone on Telegram: they don't read public.
    outsider: bool = False
    platform_admin: bool = False
    # Set in Cairn; it outranks `platform_admin`.
    granted_role: Role | None = None
    # The same person's accounts on other platforms.
    linked: tuple[str, ...] = ()
    # Nothing that they say is remembered.
    opted_out: bool = False
    # What the platform last said. `timezone` follows it, unless the person has set another.
    profile_timezone: str = ""

    def __post_init__(self) -> None:
        # Erasing a person's zone must leave no copy.
        if not self.timezone:
            object.__setattr__(self, "profile_timezone", "")

    @property
    def role(self) -> Role:
        return self.granted_role or (Role.ADMIN if self.platform_admin else Role.MEMBER)


class ChannelKind(StrEnum):
    PUBLIC = "public"
    PRIVATE = "private"
    DIRECT = "direct"


class Review(StrEnum):
    """Which of a channel's new facts wait for approval."""

    OFF = "off"
    ALL = "all"
    DOUBTFUL = "doubtful"
    SENSITIVE = "sensitive"


@dataclass(frozen=True, slots=True)
class Channel:
    """A channel, a group, or one person's direct chat with the bot (they are its one member)."""

    id: str
    name: str
    kind: ChannelKind
    # A public channel need only list its outsiders.
    members: tuple[str, ...] = ()
    # The wall-clock time after which `members` counts as unconfirmed.
    members_expire_at: float | None = None
    # Read by people beyond the team: Slack Connect channels and Telegram groups.
    shared: bool = False
    # The adapter wants every extracted fact and conflict reported, as the console's JSON form does.
    narrated: bool = False
    # Nothing said here is remembered.
    opted_out: bool = False
    review: Review = Review.OFF
    # The platform no longer shows it to the bot, and `members` are those that it last had.
    archived: bool = False
    # Its earlier ids. Whoever reads it reads what is stored under those.
    formerly: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Sealed:
    """A password or code told in a direct chat. Its message's text holds a placeholder for it."""

    tag: str
    value: str = field(repr=False)
    # "password", "PIN" or "access code".
    kind: str
    # What it opens, as written. Empty when that wasn't said.
    opens: str = ""
    # It was said to be a new one, or one that has been replaced.
    new: bool = False
    former: bool = False


class Checkbox(StrEnum):
    OPEN = "open"
    TICKED = "ticked"
    DROPPED = "dropped"


@dataclass(frozen=True, slots=True)
class Message:
    id: str
    channel: str
    # Whose words these are: for a forward, the original author.
    author: str
    author_name: str
    at: float
    # Plain text: no platform markup, and no mention of the bot.
    text: str
    # The id of the message that starts its thread or forum topic.
    thread: str | None = None
    # The id of the one message that it answers, where the platform says.
    reply_to: str | None = None
    url: str | None = None
    # Names in the text that the platform tied to accounts: name to person id.
    mentions: dict[str, str] = field(default_factory=dict)
    addressed: bool = False
    forwarded_by: str | None = None
    # When a forward was sent, where that is known. Its `at` is the original's.
    forwarded_at: float | None = None
    edited_at: float | None = None
    imported: bool = False
    # Its claims, if any, were loaded as data, so no reasoner reads it.
    verbatim: bool = False
    # Set when it is one entry of an imported checklist.
    checkbox: Checkbox | None = None
    # Set for a line of notes: the title that it stands under, or "" if that names nothing.
    filed_under: str | None = None
    # Set when it answers the bot: the entity, and perhaps the relation, that was asked about.
    topic: str | None = None
    topic_relation: str | None = None
    # Set when it corrects an answer: the right value, as written.
    correction: str | None = None
    # They are part of the record, so that whatever deletes, exports or restores it takes them too.
    sealed: tuple[Sealed, ...] = ()
    # The kinds of secret that were masked in its text.
    masked: tuple[str, ...] = ()
    # Its last edit came when nothing new could be stored, so the text is what that left of the old.
    abridged: bool = False

    def without_sealed(self) -> "Message":
        """As evidence, and as a reasoner is given it."""
        return replace(self, sealed=()) if self.sealed else self

    @property
    def is_long(self) -> bool:
        """Whether reading it could keep a short message waiting."""
        return len(self.text.encode()) > _LONG_BYTES

    @property
    def sender(self) -> str:
        return self.forwarded_by or self.author

    @property
    def sent_at(self) -> float:
        return self.forwarded_at or self.at

    @property
    def is_passage(self) -> bool:
        """Whether it is part of a file. Its `author_name` is then the file's name and page."""
        return self.author.startswith(FILE_AUTHOR)

    @property
    def is_from_app(self) -> bool:
        """Nothing is ever said in reply to it."""
        return self.sender.startswith(APP_AUTHOR)

    @property
    def order(self) -> tuple[float, int, str]:
        return said_order(self.at, self.id)


def said_order(at: float, message_id: str) -> tuple[float, int, str]:
    """By time, then by id, with the length first so that m9 comes before m10."""
    return at, len(message_id), message_id


class TermKind(StrEnum):
    ENTITY = "entity"
    DATE = "date"
    AMOUNT = "amount"
    TEXT = "text"


@dataclass(frozen=True, slots=True)
class Term:
    """One end of a claim: a name as written, an ISO date, a plain number, or text.

    A date with no year, such as a birthday, is `MM-DD`.
    """

    text: str
    kind: TermKind = TermKind.ENTITY
    # What kind of thing a name is ("person", "project"), or an amount's unit. Empty when unknown.
    type: str = ""
    # The GUID of the name itself, and of the known entity that it was joined to without asking.
    entity: str = ""
    joined: str = ""
    # The account behind a name, when the platform vouches for it.
    person: str = ""
    # A known name that a reasoner thinks this one may be. It raises a question, and isn't stored.
    # Empty if the reasoner has not compared it, and `NO_LOOKALIKE` if it found none.
    resembles: str = ""


class Modality(StrEnum):
    FACTUAL = "factual"
    UNCERTAIN = "uncertain"
    HYPOTHETICAL = "hypothetical"


@dataclass(frozen=True, slots=True)
class Statement:
    """What a reasoner read in one message."""

    message_id: str
    subject: Term
    relation: str
    object: Term
    confidence: float = 0.9
    modality: Modality = Modality.FACTUAL
    negated: bool = False
    opinion: bool = False
    # An opinion's leaning: 1 for, -1 against, 0 unknown.
    stance: int = 0
    # It announces a change: "took over", "is now", "moved to".
    change: bool = False
    # It is about the past alone: "used to own".
    past: bool = False
    valid_from: float | None = None
    valid_until: float | None = None
    # The other messages that it took words from.
    context_ids: tuple[str, ...] = ()
    # For a relation that nobody has used yet: a value of `Policy`.
    proposed_policy: str = ""
    # Set when it gives one field of an item, and no fact: the item's id. The subject is then the
    # item's kind, the relation is the field, and `change` says that it doesn't raise the item.
    item: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Claim(Statement):
    """A statement with its names resolved and its message's particulars."""

    position: int
    channel: str
    author: str
    author_name: str
    at: float
    learned_at: float
    url: str | None = None
    imported: bool = False
    # Review mode holds it until a decision approves it.
    held: bool = False
    # A tool wrote it, so reading its message again leaves it alone.
    given: bool = False

    @property
    def id(self) -> str:
        return f"{self.message_id}#{self.position}"

    @property
    def order(self) -> tuple[float, int, str, int]:
        return *said_order(self.at, self.message_id), self.position


class DecisionKind(StrEnum):
    """What each kind names, and the answers that have an effect."""

    CARDINALITY = "cardinality"  # facts: the challenger, then the incumbents; keep, replace, both
    IDENTITY = "identity"  # entities: the newer, the known; same, different
    LOGICAL = "logical"  # facts: the chain, the rejected link first; the wrong link's number
    FORGET = "forget"  # facts; yes
    RENAME = "rename"  # entities: one; value: its new name; yes
    POLICY = "policy"  # relations: one; value: a policy; yes
    SYNONYM = "synonym"  # relations: the one to drop, the one to keep; value: "inverse" or ""; yes
    CONFIRM = "confirm"  # facts: one; yes (still true), no (it has ended)
    MISSING = "missing"  # entities, relations: one; value: "3 of 4" peers have it; skip
    REVIEW = "review"  # facts: held ones; yes (approved), no
    ITEM = "item"  # message_id: the request whose tools wrote items; yes


@dataclass(frozen=True, slots=True)
class FactRef:
    """Points at a fact by its slot, its value's key and the messages that stated it."""

    relation: str
    holder: str
    value: str
    message_ids: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Decision:
    """A question and its answer. It holds no claim ids and quotes no message."""

    id: str
    kind: DecisionKind
    channel: str
    asked_at: float
    facts: tuple[FactRef, ...] = ()
    entities: tuple[str, ...] = ()
    relations: tuple[str, ...] = ()
    value: str = ""
    # The message that raised it, and the thread to ask in.
    message_id: str | None = None
    thread: str | None = None
    # Who may answer besides admins, in the order that they are asked.
    askees: tuple[str, ...] = ()
    # Who has been sent a card, and when.
    carded: tuple[tuple[str, float], ...] = ()
    answer: str | None = None
    answered_by: str | None = None
    answered_at: float | None = None


@dataclass(frozen=True, kw_only=True)
class Document:
    """The base of small records, such as reminders. Subclasses set `KIND` and add fields.

    Erasing a person or a channel removes their documents, and exports carry the lasting ones.
    """

    KIND: ClassVar[str]

    id: str
    person: str = ""
    channel: str = ""
    # When scheduled work should next look at it.
    due_at: float | None = None
    # The wall-clock time after which it is swept away. It marks a document as not lasting.
    expires_at: float | None = None


@dataclass(frozen=True, kw_only=True)
class AuditEntry(Document):
    """Who did what to which record. It holds ids alone, so it outlives an erasure."""

    KIND = "audit"

    actor: str
    action: str
    target: str
    at: float
