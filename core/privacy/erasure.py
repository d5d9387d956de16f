"""Erase a person, a channel or a workspace, down to the bytes on disk.

`stage_person` and `stage_channel` record the order with the first removals, in one commit, and
`order_workspace` the order alone. `carry_out` does the rest, and is run again after a crash.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from core.cards.questions import cards_touched_by
from core.model.records import (
    AuditEntry,
    Channel,
    ChannelKind,
    Claim,
    Decision,
    DecisionKind,
    Document,
    Person,
    Term,
    derived_id,
    entity_id,
)
from core.model.text import name_key
from core.privacy import erasure_wording
from core.privacy.accounts import LinkCode
from core.privacy.admission import Admission, PairingCode
from core.privacy.deletion import stage_deletion
from core.privacy.erased_names import ErasedName, name_marks
from core.privacy.item_erasure import without
from core.privacy.name_uses import Sign
from core.privacy.personal import holdings_of
from core.privacy.subjects import NAMELESS
from core.privacy.suppression import Erased, mark
from core.search.indexing import drop_index, purge_deleted
from core.store import unhandled
from core.store.changes import Changes
from core.store.maintenance import compact
from core.store.messages import Lane
from core.store.outbox import Destination
from core.store.reminders import Reminder
from core.store.schema import empty
from core.store.sending import send
from core.store.upgrades import Upgrade
from core.workspace import Workspace

LEASE = "erasure"
WHOLE_WORKSPACE = "workspace"
_PAGE = 200
# They hold ids alone, and without them the bot would stop hearing a person, a group or a code.
_KEPT_KINDS = [Admission.KIND, Upgrade.KIND, LinkCode.KIND, PairingCode.KIND]


@dataclass(frozen=True, kw_only=True)
class Erasure(Document):
    """An order that is still being carried out. It holds ids alone."""

    KIND = "erasure"

    people: tuple[str, ...] = ()
    channels: tuple[str, ...] = ()
    # For a whole workspace: the epoch that is to end.
    epoch: str = ""
    tell: Destination | None = None
    # How many facts and accounts only resembled them, of those that `tell` may hear of.
    spared: int = 0


async def stage_person(
    workspace: Workspace,
    changes: Changes,
    person: Person | str,
    *,
    by: str,
    at: float,
    tell: Destination | None = None,
    with_look_alikes: bool = False,
) -> None:
    """A string is the name of someone who has no account, and is only spoken of.

    `with_look_alikes` also takes what resembles them, wherever `by` may read it.
    """
    directory = workspace.directory
    reader = directory.of_person(by) if by in directory.people else directory.everything()
    holdings = await holdings_of(workspace, person, reader, with_look_alikes=with_look_alikes)
    subject = holdings.subject

    def reach(key: str, channel_id: str) -> Sign:
        channel = directory.channels.get(channel_id)
        return subject.reach(key, channel) if channel else Sign.NONE

    stage_facts(workspace, changes, subject.accounts, holdings.about, reach)
    stage_accounts(workspace, changes, subject.accounts)
    chats = direct_chats_of(workspace, subject.accounts)
    stage_channels(workspace, changes, chats)
    for id_ in (*subject.accounts, *(chat.id for chat in chats)):
        changes.put(mark(id_, at))
    target = entity_id(workspace.ledger.namespace, person) if isinstance(person, str) else person.id
    order = derived_id(target, str(at))
    for name in name_marks(workspace, subject, order, at, with_look_alikes=with_look_alikes):
        changes.put(name)
    told_in = directory.channels.get(tell.channel) if tell else None
    alone = told_in is not None and told_in.kind is ChannelKind.DIRECT
    changes.put(
        Erasure(
            id=order,
            people=tuple(subject.accounts),
            channels=tuple(chat.id for chat in chats),
            tell=tell,
            spared=holdings.look_alikes.total() + len(holdings.namesakes) if alone else 0,
        )
    )
    changes.audit(by, "erased", target)


def stage_channel(
    workspace: Workspace, changes: Changes, channel: Channel, *, by: str, at: float
) -> None:
    ids, known = (channel.id, *channel.formerly), workspace.directory.channels
    stage_channels(workspace, changes, [known[id_] for id_ in ids if id_ in known])
    for id_ in ids:
        changes.put(mark(id_, at))
    changes.put(Erasure(id=derived_id(channel.id, str(at)), channels=ids))
    changes.audit(by, "erased", channel.id)


async def order_workspace(workspace: Workspace, *, by: str) -> None:
    """Everything goes but the audit trail and the marks of earlier erasures, which hold no text."""
    async with workspace.writing() as changes:
        epoch = workspace.ledger.epoch
        changes.put(Erasure(id=derived_id(epoch, str(time.time())), epoch=epoch))
        changes.audit(by, "erased", WHOLE_WORKSPACE)


async def carry_out(workspace: Workspace) -> list[str]:
    """Finish every recorded erasure, and say what remains."""
    async with workspace.coordination.lease(LEASE, wait_s=600) as granted:
        orders = await workspace.documents.find(Erasure) if granted else []
        if not orders:
            return []
        if epochs := {order.epoch for order in orders if order.epoch}:
            await _empty_workspace(workspace, epochs)
        people = [person for order in orders for person in order.people]
        channels = [channel for order in orders for channel in order.channels]
        await remove_records(workspace, people, channels)
        await purge_deleted(workspace)
        caveats = [] if await compact(workspace.connections) else [erasure_wording.NOT_COMPACTED]
        changes = Changes()
        for order in orders:
            changes.remove(order)
            if order.tell:
                own = order.tell.person in order.people
                done = erasure_wording.done(order.spared, caveats, own=own)
                send(changes, f"erased:{order.id}", order.tell, done)
        await workspace.commit(changes)
        return caveats


async def remove_records(workspace: Workspace, people: list[str], channels: list[str]) -> None:
    """The messages, documents and replies of these people and channels."""
    await workspace.sync()
    if people or channels:
        await _delete_messages(workspace, set(people), set(channels))
    await workspace.documents.purge(people, channels, keep_kinds=_KEPT_KINDS)
    changes = Changes()
    for reminder in await workspace.documents.find(Reminder):
        if reminder.to_person in people or reminder.to_channel in channels:
            changes.remove(reminder)
    await workspace.commit(changes)
    await unhandled.discard(workspace, lambda kept: kept.author in people)
    await workspace.outbox.purge(people, channels)


async def _empty_workspace(workspace: Workspace, epochs: set[str]) -> None:
    async with workspace.writing():
        # After a crash it may be empty already, and have been told new things since.
        if workspace.ledger.epoch in epochs:
            kinds = [AuditEntry.KIND, Erased.KIND, ErasedName.KIND, Erasure.KIND]
            await empty(workspace.graph, keep_kinds=kinds)
    await drop_index(workspace)
    await workspace.coordination.clear()
    await workspace.messages.mark_unindexed(Lane.IMPORT)


def direct_chats_of(workspace: Workspace, accounts: frozenset[str]) -> list[Channel]:
    chats = (c for c in workspace.directory.channels.values() if c.kind is ChannelKind.DIRECT)
    return [chat for chat in chats if chat.members and accounts.issuperset(chat.members)]


def stage_accounts(workspace: Workspace, changes: Changes, accounts: frozenset[str]) -> None:
    for id_ in accounts:
        # The role and an opt-out stay, or erasure would be a way around them.
        person = workspace.directory.people[id_]
        changes.people[id_] = replace(person, name=NAMELESS, timezone="", linked=())


def stage_facts(
    workspace: Workspace,
    changes: Changes,
    accounts: frozenset[str],
    about: Mapping[Claim, Sequence[Term]],
    reach: Callable[[str, str], Sign],
) -> None:
    """Drop the claims about a person, and the decisions about them.

    `reach` tells how far a name's key means them in a channel.
    """
    index = workspace.ledger.index
    for message_id in {claim.message_id for claim in about}:
        claims = index.claims("message", message_id)
        changes.claims[message_id] = without(claims, about)
    changes.stale_cards |= cards_touched_by(workspace, about)
    terms = [term for found in about.values() for term in found]
    named = {guid for term in terms for guid in (term.entity, term.joined) if guid}
    # One name has one GUID, so a look-alike's claims may keep theirs in use, and its decisions.
    gone = {guid for guid in named if all(c in about for c in index.claims("entity", guid))}
    for decision in _decisions(workspace):
        own, touches = decision.answered_by in accounts, not named.isdisjoint(decision.entities)
        renames = decision.kind is DecisionKind.RENAME
        spells_them = renames and reach(name_key(decision.value), decision.channel) >= Sign.UNKNOWN
        joins_them = touches and (renames or decision.answer == "same")
        drop = (own and joins_them) or (spells_them and (own or touches))
        kept = None if drop else _without(decision, accounts, gone)
        if kept != decision:
            changes.decisions[decision.id] = kept
            changes.stale_cards.add(decision.id)


def stage_channels(workspace: Workspace, changes: Changes, channels: list[Channel]) -> None:
    for channel in channels:
        changes.channels[channel.id] = replace(channel, name="erased")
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


def _without(decision: Decision, accounts: frozenset[str], gone: set[str]) -> Decision | None:
    """A decision about the person goes. One that they were asked stays, for the others."""
    if not gone.isdisjoint(decision.entities):
        return None
    facts = tuple(ref for ref in decision.facts if gone.isdisjoint((ref.holder, ref.value)))
    if facts != decision.facts and not (facts and decision.kind is DecisionKind.FORGET):
        return None
    return replace(
        decision,
        facts=facts,
        askees=tuple(person for person in decision.askees if person not in accounts),
        carded=tuple(card for card in decision.carded if card[0] not in accounts),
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
