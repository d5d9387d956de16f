"""Erase a person, a channel or a workspace, down to the bytes on disk.

`stage_person` and `stage_channel` record the order with the first removals, in one commit.
`carry_out` does the rest, and is run again after a crash.
"""

from dataclasses import dataclass, replace

from core.cards.questions import cards_touched_by
from core.consistency.index import RecordIndex
from core.consistency.view import View
from core.model.records import (
    AuditEntry,
    Channel,
    ChannelKind,
    Decision,
    DecisionKind,
    Document,
    Person,
    derived_id,
)
from core.model.replies import say
from core.privacy.admission import Admission
from core.privacy.deletion import stage_deletion
from core.privacy.personal import Identity, identify
from core.privacy.suppression import Erased, mark
from core.search.indexing import drop_index, purge_deleted
from core.store import unhandled
from core.store.changes import Changes
from core.store.maintenance import compact
from core.store.outbox import Destination
from core.store.schema import empty
from core.store.sending import send
from core.store.upgrades import Upgrade
from core.workspace import Workspace

LEASE = "erasure"
_PAGE = 200
# They hold ids alone, and without them the bot would stop hearing the person or the group.
_KEPT_KINDS = [Admission.KIND, Upgrade.KIND]
_NOBODY = "someone"
_NOT_COMPACTED = (
    "The store would not rewrite its files, so the bytes stay there until its operator does."
)


@dataclass(frozen=True, kw_only=True)
class Erasure(Document):
    """An order that is still being carried out. It holds ids alone."""

    KIND = "erasure"

    people: tuple[str, ...] = ()
    channels: tuple[str, ...] = ()
    tell: Destination | None = None


def stage_person(
    workspace: Workspace,
    changes: Changes,
    person: Person | str,
    *,
    by: str,
    at: float,
    tell: Destination | None = None,
) -> None:
    """A string is the name of someone who has no account, and is only spoken of."""
    directory = workspace.directory
    name, accounts = (
        (person, []) if isinstance(person, str) else ("", directory.accounts(person.id))
    )
    own = {account.id for account in accounts}
    chats = [
        channel
        for channel in directory.channels.values()
        if channel.kind is ChannelKind.DIRECT
        and channel.members
        and own.issuperset(channel.members)
    ]
    identity = identify(directory, _view_without_decisions_of(workspace, chats), accounts, name)
    _drop_claims_about(workspace, changes, identity)
    for decision in _decisions(workspace):
        kept = _without(decision, identity)
        if kept != decision:
            changes.decisions[decision.id] = kept
            changes.stale_cards.add(decision.id)
    for subject in identity.accounts | identity.names:
        changes.put(mark(subject, at))
    # The role and an opt-out stay, or erasure would be a way around them.
    changes.people |= {a.id: replace(a, name=_NOBODY, timezone="", linked=()) for a in accounts}
    _stage_channels(workspace, changes, chats, at)
    target = min(identity.accounts or identity.guids, default="")
    order = derived_id(target, str(at))
    people, channels = tuple(identity.accounts), tuple(chat.id for chat in chats)
    changes.put(Erasure(id=order, people=people, channels=channels, tell=tell))
    changes.audit(by, "erased", target)


def stage_channel(
    workspace: Workspace, changes: Changes, channel: Channel, *, by: str, at: float
) -> None:
    former = [workspace.directory.channels[id_] for id_ in channel.formerly]
    _stage_channels(workspace, changes, [channel, *former], at)
    ids = (channel.id, *channel.formerly)
    changes.put(Erasure(id=derived_id(channel.id, str(at)), channels=ids))
    changes.audit(by, "erased", channel.id)


async def carry_out(workspace: Workspace) -> list[str]:
    """Finish every recorded erasure, and say what remains."""
    async with workspace.coordination.lease(LEASE, wait_s=600) as granted:
        orders = await workspace.documents.find(Erasure) if granted else []
        if not orders:
            return []
        people = [person for order in orders for person in order.people]
        channels = [channel for order in orders for channel in order.channels]
        await workspace.sync()
        await _delete_messages(workspace, set(people), set(channels))
        await workspace.documents.purge(people, channels, keep_kinds=_KEPT_KINDS)
        await unhandled.discard(workspace, lambda kept: kept.author in people)
        await workspace.outbox.purge(people, channels)
        await purge_deleted(workspace)
        caveats = [] if await compact(workspace.connections) else [_NOT_COMPACTED]
        changes = Changes()
        for order in orders:
            changes.remove(order)
            if order.tell:
                done = "Done. I have erased your messages, and the facts by you and about you."
                remains = "What remains: other people's messages that name you, and old backups."
                afresh = "I will remember what you say from now on, unless you `opt out`."
                send(
                    changes, f"erased:{order.id}", order.tell, say(done, remains, *caveats, afresh)
                )
        await workspace.commit(changes)
        return caveats


async def erase_workspace(workspace: Workspace, *, by: str) -> list[str]:
    """Everything goes but the audit trail and the marks of earlier erasures, which hold no text."""
    async with workspace.writing():
        await empty(workspace.graph, keep_kinds=[AuditEntry.KIND, Erased.KIND])
    await drop_index(workspace)
    await workspace.coordination.clear()
    changes = Changes()
    changes.audit(by, "erased", "workspace")
    await workspace.commit(changes)
    await workspace.sync()
    return [] if await compact(workspace.connections) else [_NOT_COMPACTED]


def _view_without_decisions_of(workspace: Workspace, chats: list[Channel]) -> View:
    """A merge that one made for oneself alone must not erase a thing for everyone."""
    draft, ids = RecordIndex(workspace.ledger.index), {chat.id for chat in chats}
    for decision in _decisions(workspace):
        if decision.channel in ids:
            draft.set_decision(decision.id, None)
    return workspace.view(workspace.directory.everything()).over(draft)


def _stage_channels(
    workspace: Workspace, changes: Changes, channels: list[Channel], at: float
) -> None:
    for channel in channels:
        changes.channels[channel.id] = replace(channel, name="erased")
        changes.put(mark(channel.id, at))
    ids = {channel.id for channel in channels}
    for decision in _decisions(workspace):
        if decision.channel in ids and not _keeps_hidden(workspace, decision, ids):
            changes.decisions[decision.id] = None
            changes.stale_cards.add(decision.id)


def _keeps_hidden(workspace: Workspace, decision: Decision, channels: set[str]) -> bool:
    """What people took back from another channel must not return. The decision holds ids alone."""
    index = workspace.ledger.index
    messages = (id_ for ref in decision.facts for id_ in ref.message_ids)
    claims = (claim for id_ in messages for claim in index.claims("message", id_))
    return decision.kind is DecisionKind.FORGET and any(c.channel not in channels for c in claims)


def _decisions(workspace: Workspace) -> list[Decision]:
    return [d for kind in DecisionKind for d in workspace.ledger.index.decisions("kind", kind)]


def _drop_claims_about(workspace: Workspace, changes: Changes, identity: Identity) -> None:
    index = workspace.ledger.index
    for message_id in index.claimed("message"):
        claims = index.claims("message", message_id)
        if doomed := list(filter(identity.is_named_in, claims)):
            changes.claims[message_id] = [claim for claim in claims if claim not in doomed]
            changes.stale_cards |= cards_touched_by(workspace, doomed)


def _without(decision: Decision, identity: Identity) -> Decision | None:
    """A decision about the person goes. One that they were asked stays, for the others."""
    if not identity.guids.isdisjoint(decision.entities):
        return None
    facts = tuple(
        ref for ref in decision.facts if identity.guids.isdisjoint((ref.holder, ref.value))
    )
    if facts != decision.facts and not (facts and decision.kind is DecisionKind.FORGET):
        return None
    return replace(
        decision,
        facts=facts,
        askees=tuple(person for person in decision.askees if person not in identity.accounts),
        carded=tuple(card for card in decision.carded if card[0] not in identity.accounts),
    )


async def _delete_messages(workspace: Workspace, people: set[str], channels: set[str]) -> None:
    doomed = [
        (message.id, message.channel)
        async for page in workspace.messages.scan(workspace.directory.everything())
        for message in (stored.message for stored in page)
        if message.channel in channels or not people.isdisjoint((message.author, message.sender))
    ]
    await delete_in_pages(workspace, doomed)


async def delete_in_pages(workspace: Workspace, messages: list[tuple[str, str]]) -> None:
    """Delete (id, channel) pairs, leaving the write lease to others between pages."""
    for start in range(0, len(messages), _PAGE):
        async with workspace.writing() as changes:
            for message_id, channel in messages[start : start + _PAGE]:
                stage_deletion(workspace, changes, message_id, channel)
