"""What else of an item must go, once a message's word about a person in it is erased."""

from collections.abc import Container, Sequence
from dataclasses import replace
from itertools import groupby
from typing import TypeVar

from core.consistency.item_ids import raises
from core.model.items import ItemField, ItemKind
from core.model.records import Statement, Term, TermKind

S = TypeVar("S", bound=Statement)
# Someone's sick leave or expense still tells of them without their name. A task is just unowned.
_PERSONAL = (ItemKind.EVENT, ItemKind.MEASURE)


def without(said: Sequence[S], erased: Container[S]) -> list[S]:
    """What is left of one message's statements."""
    left: list[S] = []
    for item, group in groupby(said, lambda statement: statement.item):
        own = list(group)
        kept = [statement for statement in own if statement not in erased]
        left += _of_item(own, kept) if item and len(kept) < len(own) else kept
    return left


def _of_item(own: list[S], kept: list[S]) -> list[S]:
    people = [statement for statement in own if statement.relation == ItemField.PEOPLE]
    is_deserted = bool(people) and not any(statement in kept for statement in people)
    if any(map(raises, own)):
        is_theirs = is_deserted and own[0].subject.text in _PERSONAL
        return kept if any(map(raises, kept)) and not is_theirs else []
    # Whoever handed it over doesn't get it back.
    nobody = [replace(s, object=Term("", TermKind.TEXT), negated=True) for s in people[:1]]
    return kept + nobody * is_deserted
