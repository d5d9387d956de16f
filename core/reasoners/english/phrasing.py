"""Match a message against the exact commands in `phrasings/`.

Each table there is a tool's. Its `commands` are patterns for a whole message, whose
named groups are slots. `words` respells whole slots, and `reader` names a function in `readers/`.
"""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module, resources

from pydantic import BaseModel, TypeAdapter

from core.reasoners.english.slots import typed

LONGEST_COMMAND = 1000
# What replies quote apart from its command, as in "Say `review` and then `all`".
ARGUMENT_WORDS = (
    *("admin", "member", "read-only", "all", "doubtful", "sensitive", "off", "every"),
    *("single", "many", "changeable", "opinion", "forbid", "allow"),
    *("deadlines", "birthdays", "slips"),
)
_SHORT_ARGUMENT_WORDS = 2
# "Alerts are broken" is a sentence, however short.
_VERB = re.compile(r"(?i)(?:is|are|was|were|has|have) ")
# What a pattern may ask of the words that follow: no second request, or no second clause at all.
_GUARDS = {
    "{alone}": r"(?!.*(?:[,;.]|\b(?:and|then|also)) (?:then |also |please )?"
    r"(?:add|put|stick|pop|chuck|throw|remind|remove|delete|clear|take|tick|cross|mark|show|tell"
    r"|move|cancel|drop|what|when|where|who|how|i)\b)",
    "{brief}": r"(?!.*(?:[,;:.] | (?:and|but|so|now) ))",
}


@dataclass(frozen=True, slots=True)
class Phrasing:
    commands: tuple[str, ...] = ()
    words: dict[str, str] = field(default_factory=dict)
    reader: str = ""
    # A command that fills this slot may be about something else, however short it is.
    hunch: str = ""


@dataclass(frozen=True, slots=True)
class Phrased:
    """A tool, and the words that fill its slots. A trained model may mark them as well."""

    tool: str
    slots: Mapping[str, str]
    # It came with a slash, or is too short to be a sentence.
    is_plain: bool = False

    def readings(
        self, arguments: type[BaseModel], now: float, zone: str
    ) -> Iterator[dict[str, object]]:
        """Each way to read the slots as arguments. `InputError` says what can't be read."""
        phrasing = phrasings().get(self.tool, Phrasing())
        respelled = {n: phrasing.words.get(w.casefold(), w) for n, w in self.slots.items()}
        slots = {name: words for name, words in respelled.items() if words}
        ways = [slots]
        if phrasing.reader:
            module, _, function = phrasing.reader.partition(".")
            read = getattr(import_module(f"{__package__}.readers.{module}"), function)
            ways = read(slots, now, zone)
        return (typed(arguments, way, now, zone) for way in ways)


@cache
def phrasings() -> dict[str, Phrasing]:
    files = (resources.files(__package__) / "phrasings").iterdir()
    tables = [tomllib.loads(f.read_text("utf-8")) for f in sorted(files, key=lambda f: f.name)]
    merged = {tool: phrasing for table in tables for tool, phrasing in table.items()}
    return TypeAdapter(dict[str, Phrasing]).validate_python(merged)


@cache
def _spelled_out(pattern: str) -> str:
    return re.sub(r"\{[a-z]+\}", lambda guard: _GUARDS[guard[0]], pattern)


def commands_in(text: str) -> list[Phrased]:
    """The one that leaves the fewest words to its slots comes first."""
    if len(text) > LONGEST_COMMAND:
        return []
    slashed = text.startswith("/")
    words = " ".join(text.removeprefix("/").replace("’", "'").split())
    if slashed:
        # Telegram's menu allows no space in a command's name.
        words = re.sub(r"^\w+", lambda name: name[0].replace("_", " "), words)
    # "Could you review the plan?" is likelier a question than a slip in a command.
    words, asked = re.subn(r"(?i)^(?:can|could|would|will) you ", "", words)
    words = re.sub(r"(?i)^please,? |,? please(?=\W*$)", "", words).rstrip("?!. ")
    found = []
    for tool, phrasing in phrasings().items():
        for pattern in phrasing.commands:
            if match := re.fullmatch(_spelled_out(pattern), words, re.IGNORECASE):
                slots = {name: said for name, said in match.groupdict().items() if said}
                said = " ".join(slots.values())
                short = len(said.split()) <= _SHORT_ARGUMENT_WORDS and not _VERB.match(said)
                is_sure = not asked and phrasing.hunch not in slots
                is_plain = slashed or (is_sure and short)
                found.append(Phrased(tool, slots, is_plain))
    return sorted(found, key=lambda each: sum(map(len, each.slots.values())))
