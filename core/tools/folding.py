"""Fold a large workspace a little at a time, so that scheduled work holds up no reply."""

import asyncio
import time
from collections.abc import Collection

from core.model.audience import Audience
from core.workspace import Workspace

_SLICE_S = 0.005


async def fold_ahead(
    workspace: Workspace, audience: Audience, relations: Collection[str] | None = None
) -> None:
    """Fill an audience's view, for these relations or for all. Ask for the view afterwards."""
    view = workspace.view(audience)
    claims = [
        claim
        for wording in view.records.index.claimed("relation")
        if relations is None or view.relations.get(wording).name in relations
        for claim in view.records.claims("relation", wording)
    ]
    rest_at = time.monotonic() + _SLICE_S
    # Names first, since one slot's search for cycles may need them all.
    for folding in (False, True):
        for claim in claims:
            slot = view.entry(claim).slot
            if folding:
                view.timeline(slot)
            else:
                view.slots_of(slot.holder)
                view.entities.get(slot.holder)
            if time.monotonic() > rest_at:
                await asyncio.sleep(0)
                # A write may have made the view stale meanwhile.
                view, rest_at = workspace.view(audience), time.monotonic() + _SLICE_S
