"""Long lists, a page at a time. The next page is read afresh, under the audience of that moment."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from core.memory.exchanges import exchange_id
from core.model.arguments import Arguments
from core.model.clock import DAY_S
from core.model.records import Document
from core.model.replies import Button, Line, bold, line
from core.store.documents import document_key
from core.tools.definition import Tool
from core.tools.request import Request

T = TypeVar("T")

MOST_ROWS = 15
# With a title and a footer, about a screen of a phone.
_MOST_CHARACTERS = 1500


class Paged(Arguments):
    """The base of the arguments of a tool whose list `more` continues."""

    skip: SkipJsonSchema[int] = Field(0, ge=0)
    # The key of the row to go on from, so that finishing a row that was shown skips no other.
    resume_at: SkipJsonSchema[str] = ""


@dataclass(frozen=True, kw_only=True)
class Bookmark(Document):
    """The call that gives the next page of the last list that a person got in a channel."""

    KIND = "bookmark"

    tool: str
    arguments: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Page(Generic[T]):
    rows: Sequence[T]
    # Each row's place in the whole list, from 1.
    numbers: range
    lines: tuple[Line, ...]
    # The More button, if rows are left.
    buttons: tuple[Button, ...]


def page(
    request: Request,
    tool: Tool[Any],
    arguments: Paged,
    rows: Sequence[T],
    show: Callable[[T], Line],
    *,
    heading: Callable[[T], str] | None = None,
    key: Callable[[T], str] | None = None,
    numbered: bool = False,
    most: int = MOST_ROWS,
    is_whole: bool = True,
) -> Page[T]:
    """The rows that `arguments` ask for. A heading is shown wherever it changes."""
    start = min(arguments.skip, len(rows))
    if key and arguments.resume_at:
        start = next((n for n, row in enumerate(rows) if key(row) == arguments.resume_at), start)
    lines: list[Line] = []
    end, size, above = start, 0, ""
    for row in rows[start : start + most]:
        title = heading(row) if heading else ""
        added = [line(bold(title))] * (title not in ("", above))
        added.append(line(f"{end + 1}. " * numbered, *show(row)))
        size += sum(len(span.text) + 1 for spans in added for span in spans)
        if lines and size > _MOST_CHARACTERS:
            break
        lines += added
        end, above = end + 1, title
    if start and not lines:
        lines.append(line("There is no more."))
    following = None
    if end < len(rows):
        count = f"{len(rows) - end:,}" if is_whole else "many"
        lines.append(line(f"…and {count} more. Say `more` to go on."))
        resume_at = key(rows[end]) if key else ""
        following = arguments.model_copy(update={"skip": end, "resume_at": resume_at})
    buttons = continue_with(request, tool, following)
    return Page(rows[start:end], range(start + 1, end + 1), tuple(lines), buttons)


def continue_with(request: Request, tool: Tool[Any], call: Arguments | None) -> tuple[Button, ...]:
    """Have `more` make this call, or with none say that the list is over. Gives its button."""
    given = call.model_dump(mode="json", exclude_defaults=True) if call else {}
    bookmark = Bookmark(
        id=exchange_id(request.channel.id, request.person.id),
        person=request.person.id,
        channel=request.channel.id,
        expires_at=time.time() + DAY_S,
        tool=tool.name,
        arguments=given,
    )
    is_kept = call and not (request.channel.opted_out or request.person.opted_out)
    (request.changes.put if is_kept else request.changes.remove)(bookmark)
    return (tool.button("more", "More", **given),) if call else ()


async def last_bookmark(request: Request) -> Bookmark | None:
    """A list of this very turn comes before a stored one."""
    id_ = exchange_id(request.channel.id, request.person.id)
    staged, key = request.changes.documents, document_key(Bookmark.KIND, id_)
    found = staged[key] if key in staged else await request.workspace.documents.get(Bookmark, id_)
    return found if isinstance(found, Bookmark) else None
