"""The one reader of time phrases. A phrase is read whole or not at all.

A text is spelled one way (`words`), cut into pieces such as a day or a time of day (`days`,
`clocks`, `lengths`, `rhythms`), and neighbouring pieces are joined into runs (`runs`). A run then
means one `When` (`once`, `repeating`), or nothing.
"""

from core.reasoners.english.times.phrases import (
    NotATimeError,
    TimePhrase,
    day_in,
    find_days,
    find_times,
    mentions_a_day,
    read_duration,
    read_time,
    read_when,
)
from core.reasoners.english.times.pieces import Lean, Reach
from core.reasoners.english.times.requests import (
    Appointment,
    read_appointment,
    read_move,
    read_repeat,
    take_appointment,
)

__all__ = [
    "Appointment",
    "Lean",
    "NotATimeError",
    "Reach",
    "TimePhrase",
    "day_in",
    "find_days",
    "find_times",
    "mentions_a_day",
    "read_appointment",
    "read_duration",
    "read_move",
    "read_repeat",
    "read_time",
    "read_when",
    "take_appointment",
]
