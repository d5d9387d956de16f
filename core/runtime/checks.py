"""One finding of `cairn doctor`."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    outcome: Literal["ok", "warning", "failed", "skipped"]
    detail: str
    # How to mend it, for a warning or a failure.
    remedy: str = ""
