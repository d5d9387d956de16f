"""What was said of an item, checked and written as one statement for each value."""

from collections.abc import Iterator
from dataclasses import replace

from core.model import limits
from core.model.items import NAME_FIELDS, ItemField, ItemFields, ItemKind, ItemState, state_for
from core.model.records import Statement, Term, TermKind
from core.model.text import storable


def item_statements(
    message_id: str, item: str, kind: ItemKind, fields: ItemFields, *, is_new: bool
) -> list[Statement]:
    """None for a new item that lacks what makes it one."""
    fields = _completed(kind, fields, is_new=is_new)
    blank = Statement(
        message_id,
        Term(kind.value, TermKind.TEXT),
        "",
        Term("", TermKind.TEXT),
        change=not is_new,
        item=item,
    )
    statements = []
    for field in ItemField:
        if terms := list(dict.fromkeys(_terms(field, fields))):
            statements += [replace(blank, relation=field.value, object=term) for term in terms]
        elif field in fields.cleared and field is not ItemField.TITLE and not is_new:
            statements.append(replace(blank, relation=field.value, negated=True))
    stated = {statement.relation for statement in statements}
    needed = {ItemField.TITLE, ItemField.AMOUNT} if kind is ItemKind.MEASURE else {ItemField.TITLE}
    return statements if not is_new or needed <= stated else []


def limit_passed(statements: list[Statement]) -> str | None:
    for term in (statement.object for statement in statements):
        if term.kind is TermKind.ENTITY and len(term.text) > limits.NAME_CHARACTERS:
            return f"with a name over {limits.NAME_CHARACTERS} characters"
        if len(term.text) > limits.VALUE_CHARACTERS:
            return f"with a value over {limits.VALUE_CHARACTERS:,} characters"
    if len(statements) > limits.CLAIMS_PER_MESSAGE:
        return f"with over {limits.CLAIMS_PER_MESSAGE} details"
    return None


def _completed(kind: ItemKind, fields: ItemFields, *, is_new: bool) -> ItemFields:
    state = fields.state or (ItemState.BLOCKED if fields.blocker.strip() else None)
    title = fields.title.strip()
    if is_new and not title:
        title = fields.code or (fields.about if kind is ItemKind.MEASURE else "")
    return replace(fields, title=title, state=state and state_for(kind, state))


def _terms(field: ItemField, fields: ItemFields) -> Iterator[Term]:
    if field is ItemField.AMOUNT:
        yield from [fields.amount.term] if fields.amount else []
        return
    value = getattr(fields, field.value)
    for each in value if isinstance(value, tuple) else [value or ""]:
        text = " ".join(storable(str(each)).split())
        if field not in NAME_FIELDS and text:
            yield Term(text, TermKind.TEXT)
        elif any(character.isalnum() for character in text):
            yield Term(text, TermKind.ENTITY, "person")
