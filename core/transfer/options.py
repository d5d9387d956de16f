"""What an import is told, because no file says it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from core.runtime.decoding import DEFAULT_ENCODING

DateOrder = Literal["dmy", "mdy", "ymd"]
# What a column of a table of tasks can be said to hold.
COLUMN_ROLES = ("title", "assignee", "due", "status", "done", "key", "project")


@dataclass(frozen=True, slots=True)
class Options:
    # Which chats of a Telegram account to take.
    chats: Sequence[str] = ()
    # That of times which name none.
    zone: str = "UTC"
    encoding: str = DEFAULT_ENCODING
    # For dates such as 01/02/26, where the file itself leaves it open.
    date_order: DateOrder | None = None
    # The name or id of a known channel, for sources that have none of their own.
    into: str | None = None
    # For a table of tasks: the name of the column that has each of some `COLUMN_ROLES`.
    columns: Mapping[str, str] = field(default_factory=dict)
    # Cairn's own id on Telegram.
    telegram_bot: int | None = None
    # The id under which the operator speaks as someone of a given name, in the console.
    console_id: Callable[[str], str] | None = None
