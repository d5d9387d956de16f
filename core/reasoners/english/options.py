"""The words in which people pick one of a card's options."""

import re

from core.model.replies import Button
from core.model.text import name_key

_PADDING = re.compile(
    r"\b(?:please|thanks|the|its|it is|thats|they re|they are|just|of them"
    r"|(?:is|are) (?:right|correct))\b"
)
# These start nothing but an answer, so they also serve for a card that `pending` showed.
_OPTION_WORD = re.compile(r"(?:keep|replace|both|same|different|not same)\b")
_YES = {"yes", "yep", "yeah", "correct", "right"}
_NO = {"no", "nope"}
_SYNONYMS = {
    "both": {"keep both"},
    "keep": {"keep it", "old one", "first one"},
    "replace": {"replace it", "new one", "second one"},
    "same": {"same thing", "same one", "same person", "yes same"} | _YES,
    "different": {"not same", "different things", "different people", "no different"} | _NO,
    "yes": _YES,
    "no": _NO,
}


def bare(text: str) -> str:
    """The form that the other functions here take and give."""
    return " ".join(_PADDING.sub(" ", name_key(text)).split())


def starts_an_option(said: str) -> bool:
    return bool(_OPTION_WORD.match(said))


def is_yes_or_no(said: str) -> bool:
    return said in _YES | _NO


def wordings_of(button: Button, *, has_values: bool, by_value_alone: bool) -> set[str]:
    label = bare(button.label)
    wordings = {button.option, label, *_SYNONYMS.get(button.option, ())}
    if has_values:
        value = label.removeprefix("keep ").removeprefix("replace with ")
        wordings |= {f"keep {value}", value} if by_value_alone else {f"keep {value}"}
    return wordings
