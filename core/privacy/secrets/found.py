"""A secret, and where it stands in a text."""

from dataclasses import dataclass
from enum import StrEnum


class Kind(StrEnum):
    """Each value is the name that people are told."""

    KEY = "key"
    CARD = "card number"
    PASSWORD = "password"
    PIN = "PIN"
    CODE = "access code"

    @property
    def is_sealable(self) -> bool:
        return self not in (Kind.KEY, Kind.CARD)


@dataclass(frozen=True, slots=True)
class Secret:
    start: int
    end: int
    kind: Kind
    # What it opens, as written: "guest wifi". Empty when that isn't said.
    opens: str = ""
    # It is said to be a new one, or one that has been replaced.
    new: bool = False
    former: bool = False
    # It may well be an ordinary value. That is worth sealing, which loses nothing, but not masking.
    doubtful: bool = False
