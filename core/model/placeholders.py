"""What stands in a stored text where a secret was."""

import hashlib
import re

# The value is gone.
MASK = "[masked]"
# The value is kept, and this reader may not see it.
SEALED = "[sealed]"
# No digits and no vowels, so that nothing reads a date, a sum or a word into a tag.
_TAG_LETTERS = "bcdfghjkmnpqrstv"
_TAG_LENGTH = 7
TAGGED = "[sealed-"
# A model may drop the brackets or change the case.
PLACEHOLDER = re.compile(
    rf"(?:\[|\b)sealed[- ](?P<tag>[{_TAG_LETTERS}]{{{_TAG_LENGTH}}})(?:\]|\b)", re.IGNORECASE
)
_PIECE = re.compile(rf"\[(?:masked|sealed)\b|^masked\]?$|{PLACEHOLDER.pattern}", re.IGNORECASE)


def new_tag(*origin: object) -> str:
    """Never give it the value: a short one could be found again by trying them all."""
    digest = hashlib.sha256(repr(origin).encode()).digest()
    return "".join(_TAG_LETTERS[byte % len(_TAG_LETTERS)] for byte in digest[:_TAG_LENGTH])


def placeholder(tag: str) -> str:
    return f"{TAGGED}{tag}]"


def has_stand_in(text: str) -> bool:
    """Whether it holds a mask or a placeholder, or is what a reader cut from one."""
    return bool(_PIECE.search(text))
