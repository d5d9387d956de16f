"""What is waiting, stuck or spent: read for `cairn status` and for Prometheus alike."""

import time
from dataclasses import dataclass

from core.cards.waiting import open_decisions
from core.learning.consolidation import EXTRACTION
from core.privacy.erasure import Erasure
from core.store.messages import Backlog, Lane
from core.store.unhandled import Unhandled
from core.store.usage import Usage
from core.workspace import Workspace

_MOST_FAILURES_SHOWN = 10


@dataclass(frozen=True, slots=True)
class Status:
    messages: int
    backlog: Backlog
    # By platform.
    unsent: dict[str, int]
    failed_sends: int
    unhandled: list[Unhandled]
    open_decisions: int
    unfinished_erasures: int
    # Why reading is paused, while it is.
    paused: str | None

    @property
    def failed_jobs(self) -> int:
        return self.backlog.parked + self.failed_sends + len(self.unhandled)

    @property
    def lag_s(self) -> float:
        oldest = self.backlog.oldest_live_at
        return 0.0 if oldest is None else max(0.0, time.time() - oldest)


async def read_status(workspace: Workspace) -> Status:
    await workspace.sync()
    unsent = await workspace.outbox.counts()
    failed_sends = unsent.pop("failed", 0)
    return Status(
        messages=await workspace.messages.count(),
        backlog=await workspace.messages.backlog(),
        unsent=unsent,
        failed_sends=failed_sends,
        unhandled=await workspace.documents.find(Unhandled),
        open_decisions=len(open_decisions(workspace, workspace.directory.everything())),
        unfinished_erasures=len(await workspace.documents.find(Erasure)),
        paused=await workspace.coordination.paused(EXTRACTION),
    )


async def describe(workspace: Workspace) -> list[tuple[str, str]]:
    """The lines of `cairn status`, each with its label. None quotes a message."""
    status, services = await read_status(workspace), workspace.services
    backlog = status.backlog
    others = [name for name in await services.connections.workspaces() if name != workspace.name]
    rows = [
        ("Workspace", workspace.name + (f" (also: {', '.join(others)})" if others else "")),
        ("Messages", f"{status.messages:,}"),
    ]
    for lane in Lane:
        unindexed = backlog.unindexed.get(lane, 0)
        waiting = f"{backlog.waiting(lane) - unindexed:,} to read, {unindexed:,} to index"
        if lane is Lane.LIVE:
            waiting += f", {backlog.unanswered:,} to answer"
            waiting += f"; the oldest has waited {status.lag_s:,.0f} s" if status.lag_s else ""
        rows.append((f"{lane.capitalize()} queue", waiting))
    if status.paused is not None:
        rows.append(("Reading paused", status.paused))
    if erasures := status.unfinished_erasures:
        remedy = "Running workers finish it, and so does repeating it."
        rows.append(("Erasures", f"{erasures:,} unfinished. {remedy}"))
    unsent = ", ".join(f"{count:,} for {platform}" for platform, count in status.unsent.items())
    rows.append(("Unsent replies", unsent or "0"))
    rows.append(("Open decisions", f"{status.open_decisions:,}"))
    rows += await _failures(workspace, status)
    rows += await _read_in_part(workspace)
    usage = services.usage
    rows.append(("Model use today", _spent(await usage.today())))
    rows.append(("Model use in all", _spent(await usage.total())))
    return rows


async def _failures(workspace: Workspace, status: Status) -> list[tuple[str, str]]:
    if not status.failed_jobs:
        return [("Failed jobs", "0")]
    counts = f"{status.backlog.parked:,} to read, {status.failed_sends:,} to send"
    counts += f", {len(status.unhandled):,} to take in" if status.unhandled else ""
    parked = await workspace.messages.parked(_MOST_FAILURES_SHOWN)
    shown = [f"{message.id}: {why}" for message, why in parked]
    shown += [
        f"{kept.id}: {kept.failure if kept.due_at is None else 'waits for its bot to try again'}"
        for kept in status.unhandled[:_MOST_FAILURES_SHOWN]
    ]
    return [
        ("Failed jobs", f"{counts}. `cairn retry` tries them again."),
        *(("", failure) for failure in shown),
    ]


async def _read_in_part(workspace: Workspace) -> list[tuple[str, str]]:
    left_out = await workspace.messages.read_in_part()
    shown = sorted(left_out.items())[:_MOST_FAILURES_SHOWN]
    rows = [("", f"{id_}: left out {what}") for id_, what in shown]
    return [("Read in part", f"{len(left_out):,}"), *rows] if rows else []


def _spent(by_task: dict[str, Usage]) -> str:
    usage = sum(by_task.values(), Usage())
    if not usage.calls:
        return "0 calls, 0 tokens"
    return (
        f"{usage.calls:,} calls ({usage.failures:,} failed); tokens: {usage.input_tokens:,} in, "
        f"{usage.cached_tokens:,} cached, {usage.output_tokens:,} out"
    )
