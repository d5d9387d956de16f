"""Erasure marks, as importers need them for records that have no time of their own."""

import math

from core.privacy.suppression import mark


def was_erased(marks: dict[str, float], subject: str, since: float = -math.inf) -> bool:
    """Whether an account, a channel or a name's key was erased: ever, or since a time."""
    erased_at = marks.get(mark(subject, 0).id) if marks else None
    return erased_at is not None and erased_at >= since


def erased_since(marks: dict[str, float], at: float) -> dict[str, float]:
    return {id_: erased_at for id_, erased_at in marks.items() if erased_at >= at}
