"""Take out of a backup what has since been erased, deleted, edited away or taken back."""

import math
from dataclasses import dataclass, replace

from core.model.audience import Audience
from core.model.records import Claim, Decision, DecisionKind, FactRef, Message, Term
from core.privacy import erasure
from core.privacy.deletion import withdraw_claims
from core.privacy.erased_names import ErasedName, ErasedNames
from core.privacy.suppression import Erased, erased_until, mark
from core.restoring.trails import Trails
from core.store.changes import Changes
from core.store.graph_index import every_claim
from core.store.history import edited
from core.store.messages import Lane, Progress, Stored
from core.workspace import Workspace

_PAGE = 200


@dataclass(frozen=True, slots=True)
class Removals:
    erasures: int = 0
    # Of the backup's messages, erased ones included.
    deleted: int = 0
    edited: int = 0
    retractions: int = 0


async def repeat_removals(present: Workspace, draft: Workspace, trails: Trails) -> Removals:
    before = await draft.messages.count()
    # First, while the backup's claims still show whom its decisions are about.
    await _repeat_erasures(present, draft)
    await carry_tombstones(present, draft)
    return Removals(
        erasures=sum(entry.action == "erased" for entry in trails.later),
        deleted=before - await draft.messages.count(),
        edited=await _repeat_edits(present, draft),
        retractions=await _repeat_retractions(present, draft, trails),
    )


async def carry_tombstones(present: Workspace, draft: Workspace, *, spare: bool = False) -> None:
    """They also keep out what was said in a pause. With `spare`, the backup's messages stay."""
    tombstones = await present.messages.tombstones()
    skipped = await (draft.messages.seen(tombstones) if spare else draft.messages.tombstones())
    await erasure.delete_in_pages(draft, [t for t in tombstones.items() if t[0] not in skipped])


async def _repeat_erasures(present: Workspace, draft: Workspace) -> None:
    """The names are gone from the present, but its marks say how far each erasure took them."""
    known = await erased_until(draft)
    marks = {
        id_: at
        for id_, at in (await erased_until(present)).items()
        if at > known.get(id_, -math.inf)
    }
    held = {name.id for name in await draft.documents.find(ErasedName)}
    names = [name for name in await present.documents.find(ErasedName) if name.id not in held]
    if not (marks or names):
        return
    erased, directory = ErasedNames(draft, marks, names), draft.directory
    accounts = frozenset(id_ for id_ in directory.people if mark(id_, 0).id in marks)
    channels = {c.id: c for c in directory.channels.values() if mark(c.id, 0).id in marks}
    channels |= {chat.id: chat for chat in erasure.direct_chats_of(draft, accounts)}
    async with draft.writing() as changes:
        about: dict[Claim, list[Term]] = {}
        async for claim in every_claim(draft.graph):
            if terms := erased.terms_in(claim):
                about[claim] = terms
        erasure.stage_facts(draft, changes, accounts, about, erased.reach)
        erasure.stage_accounts(draft, changes, accounts)
        erasure.stage_channels(draft, changes, list(channels.values()))
        for document in (*names, *(Erased(id=id_, at=at) for id_, at in marks.items())):
            changes.put(document)
    await erasure.remove_records(draft, list(accounts), list(channels))


async def _repeat_edits(present: Workspace, draft: Workspace) -> int:
    ids, count = await edited(present.graph), 0
    for start in range(0, len(ids), _PAGE):
        page = await present.messages.stored(ids[start : start + _PAGE])
        async with draft.writing() as changes:
            for id_, then in (await draft.messages.stored(page)).items():
                if _is_later(page[id_].message, then.message):
                    _stage_edit(present, draft, changes, page[id_])
                    count += 1
    return count


def _is_later(now: Message, then: Message) -> bool:
    return now != then and (now.edited_at or 0) >= (then.edited_at or 0)


def _stage_edit(present: Workspace, draft: Workspace, changes: Changes, now: Stored) -> None:
    """Its claims come along, so that no reasoner has to read it again."""
    message, index = now.message, present.ledger.index
    changes.messages[message.id] = message
    if not now.learnable:
        return
    withdraw_claims(draft, changes, message.id)
    changes.claims[message.id] = index.claims("message", message.id)
    unread = replace(Progress.unread(message, Lane.IMPORT), reread=now.reread)
    changes.progress[message.id] = unread if now.todo else Progress.read()
    # An approval was for the old words.
    for workspace in (draft, present):
        for decision in workspace.ledger.index.decisions("message", message.id):
            if decision.kind is DecisionKind.REVIEW:
                changes.decisions[decision.id] = decision if workspace is present else None


async def _repeat_retractions(present: Workspace, draft: Workspace, trails: Trails) -> int:
    """One that has since been undone goes."""
    async with draft.writing() as changes:
        for id_ in trails.targets_chosen_since(("decided", "undid")):
            now, then = (
                next(iter(workspace.ledger.index.decisions("id", id_)), None)
                for workspace in (present, draft)
            )
            if (either := now or then) and either.kind is DecisionKind.FORGET:
                changes.decisions[id_] = now and _for_draft(present, draft, now)
    return sum(decision is not None for decision in changes.decisions.values())


def _for_draft(present: Workspace, draft: Workspace, retraction: Decision) -> Decision:
    """Point at the backup's facts also where the present knows them only through a later merge."""
    readable = present.directory.public().channels | {retraction.channel}
    view = present.view(
        Audience(readable | present.directory.of_channel(retraction.channel).channels)
    )
    unmerged = draft.view(Audience(frozenset()))
    refs = list(retraction.facts)
    for ref in retraction.facts:
        for claim in (
            c for id_ in ref.message_ids for c in draft.ledger.index.claims("message", id_)
        ):
            now, then = view.entry(claim), unmerged.entry(claim)
            if (now.slot, now.key) == view.locate(ref) and (then.slot, then.key) != unmerged.locate(
                ref
            ):
                refs.append(FactRef(*then.slot, then.key, (claim.message_id,)))
    return replace(retraction, facts=tuple(dict.fromkeys(refs)))
