"""Send the digests that are due."""

import math
import time
from dataclasses import replace
from functools import partial

from core.model.clock import DAY_S
from core.model.records import Message
from core.schedule.folding import fold_ahead
from core.schedule.turns import take_turns, turn_of
from core.store.sending import send
from core.store.subscriptions import Digest
from core.tools.digest_text import Reader, compose
from core.workspace import Workspace

_READ_LATE_S = 3 * DAY_S


async def send_due(workspace: Workspace, now: float) -> None:
    """After downtime one digest covers all of it. With nothing to say, none is sent."""
    await take_turns(await workspace.documents.find(Digest), partial(_turn, workspace, now))


async def _turn(workspace: Workspace, now: float, digest: Digest) -> None:
    due_at = digest.next_at(workspace)
    if due_at > now or digest.channel not in workspace.directory.channels:
        return
    audience = workspace.directory.of_channel(digest.channel)
    learned_by = time.time()

    def was_read_late(message: Message) -> bool:
        """Said before the last digest and read only after it, as after downtime."""
        claims = workspace.view(audience).records.claims("message", message.id)
        return any(claim.learned_at > digest.learned_by and not claim.imported for claim in claims)

    await workspace.sync()
    await fold_ahead(workspace, audience, now)
    zone = workspace.zone_of(digest.set_by)
    reader = Reader(audience, digest.channel, digest.person, zone, digest.with_day)
    late = (digest.last_at - _READ_LATE_S, was_read_late)
    reply = await compose(workspace, reader, digest.last_at, now, late)
    async with turn_of(workspace, digest) as changes:
        done = replace(digest, last_at=now, learned_by=learned_by)
        (changes.put if done.next_at(workspace) < math.inf else changes.remove)(done)
        if reply:
            send(changes, f"digest:{digest.id}:{due_at}", digest.destination, reply)
