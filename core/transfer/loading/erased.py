"""Erasure marks, as importers need them for records that have no time of their own."""

from core.privacy.suppression import mark


def was_erased(marks: dict[str, float], subject: str) -> bool:
    """Whether an account or a channel was ever erased."""
    return bool(marks) and mark(subject, 0).id in marks


def erased_since(marks: dict[str, float], at: float) -> dict[str, float]:
    return {id_: erased_at for id_, erased_at in marks.items() if erased_at >= at}
