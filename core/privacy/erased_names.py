"""Keep facts about an erased person out of a later import or rereading, and no other facts."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

from core.model.records import (
    Channel,
    ChannelKind,
    Claim,
    Document,
    Message,
    Statement,
    Term,
    derived_id,
    platform_of,
)
from core.model.text import name_key
from core.privacy.item_erasure import without
from core.privacy.name_uses import Sign, Use, uses_in
from core.privacy.subjects import Subject
from core.privacy.suppression import erased_until, mark
from core.workspace import Workspace

S = TypeVar("S", bound=Statement)


@dataclass(frozen=True, kw_only=True)
class ErasedName(Document):
    """How far an erasure took one name, in what was said up to `at`."""

    KIND = "erased-name"

    # A hash of its key.
    name: str
    at: float
    in_public: Sign
    elsewhere: Sign
    # The channels that differ from those two.
    places: dict[str, Sign]

    @property
    def meant_them(self) -> bool:
        return any((self.in_public, self.elsewhere, *self.places.values()))

    def reach(self, channel_id: str, *, public: bool) -> Sign:
        return self.places.get(channel_id, self.in_public if public else self.elsewhere)


def name_marks(
    workspace: Workspace, subject: Subject, order: str, at: float, *, with_look_alikes: bool
) -> list[ErasedName]:
    # Two stand-ins for the channels that an import may yet bring.
    platform = platform_of(min(subject.accounts, default=""))
    kinds = (ChannelKind.PUBLIC, ChannelKind.PRIVATE)
    unknown = [Channel(f"{platform}:{kind} to come", "", kind) for kind in kinds]
    marks = []
    for key in subject.names:
        in_public, elsewhere = (subject.reach(key, channel) for channel in unknown)
        places = {}
        for channel in workspace.directory.channels.values():
            extended = with_look_alikes and subject.reader.reads(channel.id)
            reach = Sign.THING if extended else subject.reach(key, channel)
            if reach != (in_public if channel.kind is ChannelKind.PUBLIC else elsewhere):
                places[channel.id] = reach
        marks.append(
            ErasedName(
                id=derived_id(order, key),
                name=_hashed(key),
                at=at,
                in_public=in_public,
                elsewhere=elsewhere,
                places=places,
            )
        )
    return marks


class ErasedNames:
    def __init__(
        self, workspace: Workspace, marks: dict[str, float], names: Iterable[ErasedName]
    ) -> None:
        self._workspace = workspace
        self._marks = marks
        self._names: dict[str, list[ErasedName]] = {}
        for name in names:
            self._names.setdefault(name.name, []).append(name)
        # The names that statements seen so far have used for a thing, and where.
        self._things: set[tuple[str, str]] = set()

    def kept(self, message: Message, statements: Iterable[S], at: float | None = None) -> list[S]:
        """Drop what a message states about someone who was erased since it, or since `at`."""
        if not (self._marks or self._names):
            return list(statements)
        read = [(statement, self._uses(statement)) for statement in statements]
        self._things |= {
            (use.key, message.channel)
            for _, uses in read
            for use in uses
            if use.whole and use.sign is Sign.THING
        }
        vouched = {name_key(name): person for name, person in message.mentions.items()}
        if message.author in self._workspace.directory.people:
            vouched.setdefault(name_key(message.author_name), message.author)
        said_at = message.at if at is None else at
        erased = {
            statement
            for statement, uses in read
            if any(
                self._is_erased(use, vouched.get(use.key, ""), message.channel, said_at)
                for use in uses
            )
        }
        return without([statement for statement, _ in read], erased)

    def rules_out(self, message: Message, statement: Statement) -> bool:
        """For a row of a file of facts, whose time says little and whose author is only a name."""
        no_account = message.author not in self._workspace.directory.people
        by_them = no_account and self.is_speaker(message.author_name, -math.inf)
        return by_them or not self.kept(message, [statement], at=-math.inf)

    def terms_in(self, claim: Claim) -> list[Term]:
        """The ends of a stored claim that these erasures take, whenever it was said."""
        uses = self._uses(claim)
        return [use.term for use in uses if self._is_erased(use, "", claim.channel, -math.inf)]

    def reach(self, key: str, channel_id: str, at: float = -math.inf) -> Sign:
        channel = self._workspace.directory.channels.get(channel_id)
        # A file of facts is public unless it says otherwise, and has no channel until it loads.
        public = channel is None or channel.kind is ChannelKind.PUBLIC
        hashed = _hashed(key)
        names = (name for name in self._names.get(hashed, ()) if at <= name.at)
        reaches = [name.reach(channel_id, public=public) for name in names]
        if hashed in self._marks and at <= self._marks[hashed]:
            # Format 1 marked a name like an account, and kept no more about it.
            reaches.append(Sign.LIKELY_THING if " " in key else Sign.UNKNOWN)
        return max(reaches, default=Sign.NONE)

    def erased_at(self, name: str) -> float:
        """When an erasure last weighed this name, whether or not it took anything."""
        hashed = _hashed(name_key(name))
        times = (each.at for each in self._names.get(hashed, ()))
        return max([self._marks.get(hashed, -math.inf), *times])

    def is_speaker(self, name: str, at: float) -> bool:
        """Whether someone who spoke at that time, and is known only by name, was erased since."""
        hashed = _hashed(name_key(name))
        times = [each.at for each in self._names.get(hashed, ()) if each.meant_them]
        times += [self._marks[hashed]] if hashed in self._marks else []
        return any(at <= erased_at for erased_at in times)

    def any_since(self, at: float) -> bool:
        times = [*self._marks.values(), *(n.at for each in self._names.values() for n in each)]
        return any(erased_at >= at for erased_at in times)

    def _is_erased(self, use: Use, vouched: str, channel_id: str, at: float) -> bool:
        if account := use.term.person or vouched:
            return (erased_at := self._marks.get(_hashed(account))) is not None and at <= erased_at
        reach = self.reach(use.key, channel_id, at)
        unsure = Sign.LIKELY_PERSON < use.sign <= reach < Sign.THING
        return use.sign <= reach and not (unsure and self._names_a_thing(use.key, channel_id))

    def _names_a_thing(self, key: str, channel_id: str) -> bool:
        """A project of that name may have come to light only since the erasure."""
        workspace = self._workspace
        around = workspace.directory.public().channels | {channel_id}
        claims = (c for c in workspace.ledger.index.claims("name", key) if c.channel in around)
        return (key, channel_id) in self._things or any(
            (use.key, use.sign, use.whole) == (key, Sign.THING, True)
            for claim in claims
            for use in self._uses(claim)
        )

    def _uses(self, statement: Statement) -> list[Use]:
        return list(uses_in(self._workspace.ledger.ontology, statement))


async def erased_names(workspace: Workspace) -> ErasedNames:
    names = await workspace.documents.find(ErasedName)
    return ErasedNames(workspace, await erased_until(workspace), names)


def _hashed(subject: str) -> str:
    return mark(subject, 0).id
