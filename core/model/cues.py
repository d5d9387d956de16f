"""What the wording of a question tells the search and the graph, in no particular language."""

from dataclasses import dataclass
from typing import Protocol

from core.model.when import Days


@dataclass(frozen=True, slots=True)
class Period:
    start: float
    end: float
    # Messages up to here may still tell of it.
    told_by: float


@dataclass(frozen=True, slots=True)
class Cues:
    periods: tuple[Period, ...] = ()
    # The days that its dates may name, and the same with "before May" read as a limit.
    days: tuple[Days, ...] = ()
    limits: tuple[Days, ...] = ()
    asks_when: bool = False
    asks_how_many: bool = False
    # Words that say nothing of its topic: its dates, and such as "happen" and "say".
    off_topic: str = ""
    is_about_asker: bool = False
    # It has a pronoun, which may stand for what came before.
    refers_back: bool = False
    # The names of the channels that the answer must come from.
    channels: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class EarlierExchange:
    question: str
    # The names that it was about, and the short answers.
    subjects: tuple[str, ...] = ()
    values: tuple[str, ...] = ()


class Language(Protocol):
    def cues(self, question: str, now: float, zone: str) -> Cues: ...

    def mentions_a_day(self, text: str) -> bool: ...

    def content_words(self, text: str) -> list[str]:
        """As `name_words` gives them, less those that are only grammar."""

    def stems(self, text: str) -> frozenset[str]:
        """Those of its content words."""

    def with_pronoun(self, text: str, start: int, end: int) -> str:
        """The text with a pronoun in place of the name that stands there."""

    def asked_again_about(self, question: str) -> str:
        """The "Reef" of "and Reef?". Empty for a question of any other form."""
