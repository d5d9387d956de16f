"""Turn a slot's words into the value that its argument's type asks for."""

import math
import re
from collections.abc import Mapping
from datetime import date
from enum import Enum
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel

from core.model.arguments import Alarm, PastPeriod, Period, Time
from core.model.clock import wall_time
from core.model.errors import NotUnderstoodError, TimeError
from core.model.moves import Move
from core.model.text import listed, shorten
from core.reasoners.english.times import (
    Lean,
    NotATimeError,
    TimePhrase,
    read_appointment,
    read_move,
    read_time,
    read_when,
)

_BETWEEN_ENTRIES = re.compile(r"[,;\n] ?(?:and )?| and | & | \+ ", re.IGNORECASE)


def typed(
    arguments: type[BaseModel], slots: Mapping[str, object], now: float, zone: str
) -> dict[str, object]:
    """What is no longer words, or has no field, is left as it is."""
    fields = arguments.model_fields
    try:
        return {
            name: _value(_required(fields[name].annotation), words, now, zone)
            if name in fields and isinstance(words, str)
            else words
            for name, words in slots.items()
        }
    except NotATimeError as error:
        raise NotUnderstoodError(str(error)) from None


def period_of(phrase: TimePhrase, zone: str) -> dict[str, str]:
    """A phrase as the fields of a `Period`."""
    if phrase.when.rule:
        raise TimeError("Name one day or period, such as “this week” or “since Monday”.")
    if phrase.names_time:
        sides = [
            f"{wall_time(at, zone):%Y-%m-%dT%H:%M}" if math.isfinite(at) else ""
            for at in phrase.period
        ]
    else:
        sides = [day.isoformat() if date.min < day < date.max else "" for day in phrase.days]
    return dict(zip(("first", "last"), sides, strict=True))


def _value(kind: Any, words: str, now: float, zone: str) -> object:
    if kind is Alarm:
        wanted = read_appointment(words, now, zone)
        return Alarm.of(wanted.when, with_zone=wanted.is_fixed).model_dump()
    if kind is Move:
        return read_move(words, now, zone).model_dump()
    if kind is Time:
        when = read_when(words, now, zone)
        return Time.of(when, with_zone=when.zone != zone).model_dump()
    if kind in (Period, PastPeriod):
        lean = Lean.PAST if kind is PastPeriod else Lean.NEAR
        return period_of(read_time(words, now, zone, lean), zone)
    if kind is bool:
        return bool(words)
    if get_origin(kind) in (tuple, list):
        return [entry.strip() for entry in _BETWEEN_ENTRIES.split(words) if entry.strip()]
    if get_origin(kind) is Literal:
        return _one_of(get_args(kind), words)
    if isinstance(kind, type) and issubclass(kind, Enum):
        return _one_of(tuple(member.value for member in kind), words)
    return words


def _one_of(options: tuple[str, ...], words: str) -> str:
    for option in options:
        if re.sub(r"[\W_]", "", option) == re.sub(r"[\W_]", "", words.casefold()):
            return option
    choices = listed((f"`{option}`" for option in options), "or")
    raise NotUnderstoodError(f"I don't know “{shorten(words, 60)}”. Say {choices}.")


def _required(annotation: Any) -> Any:
    if get_origin(annotation) in (Union, UnionType):
        return next(kind for kind in get_args(annotation) if kind is not NoneType)
    return annotation
