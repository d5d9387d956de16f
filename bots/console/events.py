"""The lines that `cairn chat --jsonl` reads."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PlainValidator,
    StrictBool,
    TypeAdapter,
    ValidationError,
)

from core.model.clock import zone_info
from core.model.errors import InputError


def _iso_time(value: object) -> datetime:
    try:
        return datetime.fromisoformat(value if isinstance(value, str) else "")
    except ValueError:
        raise ValueError("give an ISO 8601 time, such as 2026-03-02T09:00:00Z") from None


Name = Annotated[str, Field(min_length=1)]
Time = Annotated[datetime, PlainValidator(_iso_time)]


class _Event(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    # Left out, it is the command's own workspace.
    workspace: str | None = None


class MessageEvent(_Event):
    type: Literal["message"]
    id: Name
    channel: Name | None
    user: Name
    at: Time
    text: str
    to_bot: StrictBool | None = None
    thread: Name | None = None


class EditEvent(_Event):
    type: Literal["edit"]
    id: Name
    at: Time
    text: str


class DeleteEvent(_Event):
    type: Literal["delete"]
    id: Name


class MembersEvent(_Event):
    type: Literal["members"]
    channel: Name
    private: StrictBool
    users: list[Name]
    guests: list[Name] | None = None
    admins: list[Name] | None = None


class PressEvent(_Event):
    type: Literal["press"]
    user: Name
    decision: Name
    option: Name
    at: Time


class TickEvent(_Event):
    type: Literal["tick"]
    at: Time


Event = MessageEvent | EditEvent | DeleteEvent | MembersEvent | PressEvent | TickEvent
_EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="type")])
_MOST_FAULTS = 5


def parse_event(line: bytes) -> Event:
    try:
        return _EVENT.validate_json(line.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        faults = [
            ": ".join([*map(str, fault["loc"][1:2]), fault["msg"].removeprefix("Value error, ")])
            for fault in error.errors()[:_MOST_FAULTS]
        ]
        raise InputError(f"That line was refused. {'; '.join(faults)}.") from None


def epoch(at: datetime, zone: str) -> float:
    """A time with no offset is taken to be in `zone`."""
    return (at if at.tzinfo else at.replace(tzinfo=zone_info(zone))).timestamp()
