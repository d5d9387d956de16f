"""Format 1's records, rewritten for this format. Stores, backups and JSON exports all use it."""

from collections.abc import Sequence
from datetime import date, datetime, time
from typing import Any

from core.model.clock import DAY_S, local_time
from core.model.errors import InputError
from core.model.precision import USUAL_TIME
from core.model.recurrence import Frequency, Rule
from core.model.when import When

Fields = dict[str, Any]

SCHEDULED_KINDS = ("reminder", "digest", "alerts")


def upgraded_document(kind: str, data: Fields) -> Fields:
    """Days of the week and a time of day become a `When`. One that has it is only checked."""
    if kind not in SCHEDULED_KINDS:
        return data
    try:
        if "when" in data:
            When.parse(data["when"])
            return data
        return _reminder(dict(data)) if kind == "reminder" else _subscription(dict(data))
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError, OSError):
        raise InputError(f"the {kind} has no usable time") from None


def upgraded_person(data: Fields) -> Fields:
    """The console copied a chosen zone into the profile, where the machine's would replace it."""
    is_copied = str(data.get("id")).startswith("console:") and data.get("profile_timezone")
    return data | {"profile_timezone": ""} if is_copied else data


def _reminder(data: Fields) -> Fields:
    days, clock, zone = (
        data.pop("repeats", ()),
        data.pop("clock", ""),
        data.pop("zone", "") or "UTC",
    )
    when = When.at(data.get("due_at") or data["sent_at"], zone)
    if clock:
        when = _weekly(when.day, days, time.fromisoformat(clock), zone)
    return data | {"when": str(when), "is_fixed": not clock}


def _subscription(data: Fields) -> Fields:
    """It follows its person's zone, so it starts early enough for any."""
    days, clock = data.pop("days", range(7)), data.pop("clock", USUAL_TIME.isoformat())
    first = local_time(data["last_at"] - 2 * DAY_S, "UTC").date()
    return data | {"when": str(_weekly(first, days, time.fromisoformat(clock), "UTC"))}


def _weekly(first: date, days: Sequence[int], clock: time, zone: str) -> When:
    rule = Rule(Frequency.WEEKLY, weekdays=tuple((day, 0) for day in days)) if days else None
    return When(datetime.combine(first, clock), zone, rule=rule)
