"""What people have erased or withdrawn, for importing records that have no time of their own."""

from core.model.records import AuditEntry
from core.privacy.suppression import mark
from core.workspace import Workspace


def was_erased(marks: dict[str, float], subject: str) -> bool:
    """Whether an account or a channel was ever erased."""
    return bool(marks) and mark(subject, 0).id in marks


def erased_since(marks: dict[str, float], at: float) -> dict[str, float]:
    return {id_: erased_at for id_, erased_at in marks.items() if erased_at >= at}


async def withdrawn_since(workspace: Workspace, at: float) -> set[str]:
    """The decisions that were undone since a time, and the people and groups unadmitted."""
    trail = await workspace.documents.find(AuditEntry)
    return {e.target for e in trail if e.at >= at and e.action in ("undid", "unadmitted")}
