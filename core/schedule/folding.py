"""Fold the work in hand a little at a time, so that scheduled work holds up no reply."""

import asyncio

from core.consistency.spans import spanned
from core.model.audience import Audience
from core.tools.projects import Projects
from core.workspace import Workspace

_AT_ONCE = 100


async def fold_ahead(workspace: Workspace, audience: Audience, now: float) -> None:
    """Fill an audience's view. Ask for the view afterwards, since a write may have replaced it."""
    records = workspace.view(audience).records
    things = list({id_ for name in spanned() for id_ in records.in_play(name, now) or ()})
    for start in range(0, len(things), _AT_ONCE):
        Projects(workspace.view(audience), now, "UTC").dates(things[start : start + _AT_ONCE])
        await asyncio.sleep(0)
