"""The lists of words.toml."""

import re
import tomllib
from importlib.resources import files

_LISTS = tomllib.loads(files(__package__).joinpath("words.toml").read_text("utf-8"))
_WORD = re.compile(r"[^\W_]+(?:['’./-][^\W_]+)*")


def _listed(*names: str) -> frozenset[str]:
    return frozenset(word for name in names for word in _LISTS["words"][name].split())


LOCKS = _listed("locks")
ACCOUNTS = _listed("accounts")
ARTICLES = _listed("articles")
PREPOSITIONS = _listed("prepositions")
PRONOUNS = _listed("pronouns")
CONJUNCTIONS = _listed("conjunctions")
FILLERS = _listed("fillers")
CHANGES = _listed("changes")
DESCRIPTIONS = _listed("descriptions")
TERMS = _listed("terms")
UNITS = _listed("units")
NUMBERED = _listed("numbered")
GRAMMAR = _listed(
    "articles", "prepositions", "pronouns", "conjunctions", "verbs", "adverbs", "fillers", "changes"
)
# "Their wifi" is not "our wifi", so those words stay in a name.
NAMELESS = GRAMMAR - {"his", "her", "their"}


def labels(*names: str) -> str:
    """A pattern with a group for each of these lists."""
    choices = ("|".join(_LISTS["labels"][name].split()).replace("_", "[ _-]?") for name in names)
    return "|".join(f"(?P<{name}>{choice})" for name, choice in zip(names, choices, strict=True))


def words_in(text: str) -> list[str]:
    """As written."""
    return _WORD.findall(text)


def plain(word: str) -> str:
    return word.lower().replace("’", "'")
