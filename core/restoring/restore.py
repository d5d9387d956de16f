"""Build a backup aside, bring it up to date with people's later choices, and swap it in."""

import uuid
from collections.abc import Iterable

from core.conversation import revisions
from core.model.errors import InputError
from core.model.records import OPERATOR, AuditEntry
from core.privacy import erasure
from core.restoring.access import carry_access
from core.restoring.removals import Removals, carry_tombstones, repeat_removals
from core.restoring.trails import Trails
from core.search.indexing import index_dropped
from core.store.changes import Changes
from core.store.connection import PAGE, dump
from core.store.snapshots import Part, staged
from core.workspace import Workspace


class ErasedSinceError(InputError):
    """The whole workspace was erased after the backup, so none of it may return."""


async def restore(
    present: Workspace, parts: Iterable[Part], taken_at: float, *, bring_back: bool = False
) -> Removals:
    """Its search index is left to build. With `bring_back`, what was removed since returns."""
    await present.sync()
    # What was acknowledged but not yet applied is a choice too.
    await revisions.apply(present, await present.documents.find(revisions.Revision))
    await erasure.carry_out(present)
    # Before the erased text is written to the store's files at all.
    await _checked_trail(present, taken_at, bring_back=bring_back)
    async with staged(present.connections, present.name) as stage:
        for part in parts:
            await stage.add(part)
        await stage.upgrade()
        draft = Workspace(present.services, present.name, stage.graph)
        await draft.sync()
        backup_trail = await draft.documents.find(AuditEntry)
        # No choice may be made between the last one that is carried over and the swap.
        async with present.writing():
            trail = await _checked_trail(present, taken_at, bring_back=bring_back)
            trails = Trails(trail, backup_trail, taken_at)
            if bring_back:
                removals = Removals()
                await carry_tombstones(present, draft, spare=True)
            else:
                removals = await repeat_removals(present, draft, trails)
            await carry_access(present, draft, trails)
            await _record(draft, trails, removals)
            async with index_dropped(present):
                await stage.swap_in()
    await present.sync()
    await erasure.carry_out(present)
    return removals


async def _checked_trail(
    present: Workspace, taken_at: float, *, bring_back: bool
) -> list[AuditEntry]:
    trail = await present.documents.find(AuditEntry)
    if not bring_back and any(
        (entry.action, entry.target) == ("erased", erasure.WHOLE_WORKSPACE) and entry.at > taken_at
        for entry in trail
    ):
        raise ErasedSinceError(
            f"{present.name} was erased after this backup, so it is left as it is. "
            "If that was a mistake, restore it with --bring-back."
        )
    return trail


async def _record(draft: Workspace, trails: Trails, removals: Removals) -> None:
    # The trail only ever grows.
    for start in range(0, len(trails.later), PAGE):
        await draft.documents.restore(
            [(e.KIND, dump(e)) for e in trails.later[start : start + PAGE]]
        )
    changes = Changes()
    changes.audit(OPERATOR, "restored", erasure.WHOLE_WORKSPACE)
    if removals.erasures or removals.deleted or removals.edited:
        # Building the backup put those words in the store's files. This has them rewritten.
        changes.put(erasure.Erasure(id=uuid.uuid4().hex))
    await draft.commit(changes)
