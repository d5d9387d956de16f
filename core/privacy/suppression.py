"""Marks that keep what was erased from coming back with a later import or rereading."""

from dataclasses import dataclass

from core.records import Document, Message, Statement, TermKind, derived_id
from core.text import name_key
from core.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class Erased(Document):
    """Its id is a hash of an account, a channel or a name. It covers what was said up to `at`."""

    KIND = "erased"

    at: float


def mark(subject: str, at: float) -> Erased:
    return Erased(id=derived_id("erased", subject), at=at)


async def erased_until(workspace: Workspace) -> dict[str, float]:
    return {erased.id: erased.at for erased in await workspace.documents.find(Erased)}


def is_erased(marks: dict[str, float], message: Message) -> bool:
    subjects = (message.author, message.sender, message.channel)
    return any(_covers(marks, subject, message.at) for subject in subjects)


async def without_erased(workspace: Workspace, statements: list[Statement]) -> list[Statement]:
    """Drop what other people's older messages state about an erased person."""
    marks = await erased_until(workspace) if statements else {}
    if not marks:
        return statements
    stored = await workspace.messages.stored({statement.message_id for statement in statements})
    return [
        statement
        for statement in statements
        if statement.message_id in stored
        and not any(
            _covers(marks, name_key(term.text), stored[statement.message_id].message.at)
            for term in (statement.subject, statement.object)
            if term.kind in (TermKind.ENTITY, TermKind.TEXT)
        )
    ]


def _covers(marks: dict[str, float], subject: str, at: float) -> bool:
    return bool(marks) and at <= marks.get(derived_id("erased", subject), float("-inf"))
