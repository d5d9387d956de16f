"""Whether a file's name, a heading or a short line names a thing, or only a kind of text."""

import re

from core.model import limits
from core.model.text import name_key
from core.transfer.sources.notes.dates import without_date

# A title made of these alone, such as "Next steps", does not say what the lines below are about.
_SECTIONS = """a about action actions agenda and at background backlog basic basics brief complete
    completed contact contacts context current daily date dates deadline deadlines decisions
    description detail details do doing done draft facts general glance goal goals history important
    inbox index info information intro introduction items journal kanban key later links list log
    main meeting meta metadata milestones misc my new next note notes open overview owner owners
    ownership people plan planning progress project projects properties questions quick readme
    resources risks roles schedule scope stakeholders standup status steps summary task tasks team
    the timeline to todo todos untitled update updates weekly who whos"""
_SECTION_WORDS = frozenset(_SECTIONS.split())
_LABEL_WORDS = 8


def has_words(title: str) -> bool:
    """Whether it is more than a date, and short enough for a name."""
    return len(title) <= limits.NAME_CHARACTERS and any(map(str.isalpha, without_date(title)))


def names_something(title: str) -> bool:
    words = name_key(without_date(title)).split() if has_words(title) else []
    return any(word not in _SECTION_WORDS and any(map(str.isalpha, word)) for word in words)


def as_label(text: str) -> str:
    """The name in "2. Kelp:". Empty for a sentence, or for a title that names nothing."""
    name = re.sub(r"^(?:\W{1,4}|[\d.]{1,8}[.)]) |:$", "", text[: 2 * limits.NAME_CHARACTERS])
    is_short = len(name.split()) <= _LABEL_WORDS and not re.search(
        r": |[.!?]$| (?:is|are|was|were|has|will) ", name
    )
    return name if is_short and names_something(name) else ""
