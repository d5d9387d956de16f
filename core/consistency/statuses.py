"""What the values of the built-in status relation mean for work."""

from core.consistency.ontology import Relation
from core.model.text import name_key

STATUS = "status"
DEADLINE = "deadline"
DEPENDS_ON = "depends on"
BIRTHDAY = "birthday"

# What is approved or merged may have most of its work still to come.
_FINISHED = frozenset(
    {"done", "cancelled", "shipped", "launched", "released", "live", "deployed", "fixed"}
    | {"resolved", "closed", "delivered", "submitted", "sent", "signed", "signed off"}
    | {"paid", "published", "wrapped", "wrapped up", "dropped", "scrapped", "abandoned"}
)
_STUCK = frozenset({"blocked", "stuck", "stalled", "paused", "waiting"})
_LATE = frozenset({"delayed", "late", "behind", "overdue"})


def status_key(status: Relation, value: str) -> str:
    return name_key(status.text_key(value))


def is_finished(key: str) -> bool:
    return key in _FINISHED


def is_stuck(key: str) -> bool:
    return not _STUCK.isdisjoint(key.split()[:1])


def is_late(key: str) -> bool:
    return not _LATE.isdisjoint(key.split())
