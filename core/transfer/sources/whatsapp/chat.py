"""Read one chat: a text file in which each message starts with its time and its speaker's name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from core.model import limits
from core.model.clock import zone_info
from core.model.records import Message, derived_id
from core.model.text import name_key, visible
from core.transfer.loading.history import Entry, Skipped
from core.transfer.loading.named_chats import Home
from core.transfer.options import Options
from core.transfer.reading.archives import Listing
from core.transfer.reading.files import InputFile
from core.transfer.sources.whatsapp.stamps import Stamp, date_order, read_stamp
from core.transfer.sources.whatsapp.wording import own_words

_IPHONE_FILE = re.compile(r"_chat(?: \(?\d+\)?)?\.txt")
# "WhatsApp Chat with Bakery crew", "Chat de WhatsApp con Ines (2)", "WhatsApp Chat - Ines".
_TITLE = re.compile(
    r"(?:(?:chat|conversa|discussion|czat|чат|دردشة) (?:\w+ )?whatsapp"
    r"|whatsapp[- ]?(?:chat+|keskustelu))"
    r" (?:-|with|mit|con|com|avec|met|med|dengan|с|z|مع) (.+?)(?: \(\d+\))?",
    re.IGNORECASE,
)
# A notice may quote a colon, as in: Ines changed the subject to "Plan: B".
_SPEAKER = re.compile(r"([^:\n]{1,80}?)\s?:(?:\s|\Z)")
_QUOTE_OPENS = re.compile(r'[^"“„«]*\s["“„«][^"“”»]*(?:["“”»][^"“„«]*["“„«][^"“”»]*)?')
_STAMP_CHARACTERS = 100
_SENT_FILE = re.compile(r": ([^:<]+\.\w+) \(|<[^:<>]+: ([^<>]+)>")
_SENT_CHARACTERS = 400
_ENCRYPTION_NOTICE = re.compile(
    "end-to-end|ende-zu-ende|extremo a|bout en bout|ponta a|whatsapp,", re.IGNORECASE
)
_LOG_LEVELS = frozenset({"DEBUG", "INFO", "WARN", "WARNING", "ERROR"})
_BOTS = ("meta ai",)
_SAMPLE_LINES = 200
_TITLE_LINES = 5
# Keeps messages of one minute in the file's order.
_STEP_S = 0.001


@dataclass(slots=True)
class _Block:
    # None for what stands before the first message.
    stamp: Stamp | None
    text: str
    has_file: bool = False


def is_chat(file: InputFile) -> bool:
    """By its name or, since files get renamed, by how it starts."""
    if file.suffix not in (".txt", ".text"):
        return False
    if _is_called_a_chat(file):
        return True
    lines = (line for line in islice(file.lines(), _SAMPLE_LINES) if visible(line).strip())
    blocks = [block for block in _blocks(lines) if block.stamp]
    speakers = [said[0] for block in blocks if (said := _split(block.text))]
    if not speakers or not _LOG_LEVELS.isdisjoint(speakers):
        return False
    start = blocks[0].stamp.line if blocks[0].stamp else 1
    at_the_top = start == 1 or (start <= _TITLE_LINES and len(speakers) > 1)
    # A diary starts its lines alike, but few of them go on with a name and a colon.
    opens_with_notice = bool(_ENCRYPTION_NOTICE.search(blocks[0].text))
    return at_the_top and (opens_with_notice or 3 * len(speakers) > 2 * len(blocks))


def sent_files(listing: Listing) -> set[str]:
    """The files beside a chat in its own ZIP or folder. They are as private as it is."""
    exports = {
        file.path.parent
        for file in filter(_is_called_a_chat, listing.files)
        if _IPHONE_FILE.fullmatch(file.base_name)
        or _TITLE.fullmatch(file.path.parent.name or listing.path.stem)
    }
    beside = (file for file in listing.files if file.path.parent in exports)
    return {file.name for file in beside if not _is_called_a_chat(file)}


def named_in(chats: list[InputFile], files: list[InputFile]) -> set[str]:
    """As `sent_files`, for a chat in any other folder: the files beside it that it names."""
    found: set[str] = set()
    for chat in chats:
        beside = {f.path.name: f.name for f in files if f.path.parent == chat.path.parent}
        if len(beside) > 1:
            for line in chat.lines():
                if sent := _SENT_FILE.search(visible(line[:_SENT_CHARACTERS])):
                    found.add(beside.get(sent[1] or sent[2], ""))
    return found


def _is_called_a_chat(file: InputFile) -> bool:
    titled = file.suffix == ".txt" and _TITLE.fullmatch(file.path.stem)
    return bool(titled or _IPHONE_FILE.fullmatch(file.base_name))


class WhatsAppChat:
    platform = "whatsapp"

    def __init__(self, file: InputFile, listing: Listing, options: Options) -> None:
        self._file, self._zone = file, zone_info(options.zone)
        first = next((block for block in _blocks(file.lines()) if block.stamp), None)
        if first is None or first.stamp is None:
            raise file.fault(
                "has the name of a WhatsApp export, and no line that starts like a message. "
                "Export the chat again, unedited"
            )
        stamps = (block.stamp for block in _blocks(file.lines()) if block.stamp)
        try:
            self._order = date_order(first.stamp, stamps, options.date_order)
        except ValueError as error:
            raise file.fault(str(error)) from None
        titles = (file.path.stem, file.path.parent.name, listing.path.stem)
        titled = next(filter(None, map(_TITLE.fullmatch, titles)), None)
        # An iPhone's opening notice is in the name of the chat.
        opener = _split(first.text) if _IPHONE_FILE.fullmatch(file.base_name) else None
        self.name = titled[1] if titled else opener[0] if opener else file.path.stem

    def entries(self, home: Home) -> Iterator[Entry]:
        minute, repeats, at = "", Counter[str](), 0.0
        for block in _blocks(self._file.lines()):
            stamp = block.stamp
            try:
                moment = stamp.local_time(self._order) if stamp else None
            except ValueError as error:
                raise self._file.fault(str(error)) from None
            if stamp is None or moment is None:
                yield Skipped("malformed")
                continue
            name, body = _split(block.text) or ("", "")
            text = own_words(body, from_iphone=stamp.is_from_iphone, has_file=block.has_file)
            if not name or name_key(name) in _BOTS:
                yield Skipped("bot" if name else "notice")
            elif isinstance(text, Skipped):
                yield text
            else:
                if minute != f"{moment:%F %R}":
                    minute, repeats = f"{moment:%F %R}", Counter()
                # To the minute, so that Android's copy and an iPhone's are one message.
                words = derived_id(home.channel, minute, name_key(name), text)[:24]
                repeats[words] += 1
                # When the clocks go back, an hour comes twice.
                early, late = (
                    moment.replace(tzinfo=self._zone, fold=n).timestamp() for n in (0, 1)
                )
                at = (late if early < at - 60 else early) + (repeats.total() - 1) * _STEP_S
                id_ = f"{self.platform}:{words}-{repeats[words]}"
                yield Message(id_, home.channel, home.account(name), name, at, text)


def _blocks(lines: Iterator[str]) -> Iterator[_Block]:
    """Each message with the lines that continue it."""
    block = _Block(None, "")
    for number, raw in enumerate(lines, 1):
        line = unicodedata.normalize("NFC", raw)
        if stamp := read_stamp(visible(line[:_STAMP_CHARACTERS]).lstrip(), number, block.stamp):
            if block.stamp or block.text.strip():
                yield block
            block = _Block(stamp, _after(line, stamp), has_file=line.startswith("\u200e"))
        elif len(block.text) <= 2 * limits.MESSAGE_CHARACTERS:
            block.text += f"\n{line}"
    if block.stamp or block.text.strip():
        yield block


def _after(line: str, stamp: Stamp) -> str:
    """What follows the stamp, with the marks that were dropped to read it."""
    left = len(stamp.match[0]) + len(visible(line)) - len(visible(line).lstrip())
    for position, character in enumerate(line):
        left -= len(visible(character))
        if not left:
            return line[position + 1 :]
    return ""


def _split(text: str) -> tuple[str, str] | None:
    """The speaker's name and the rest. None for a notice."""
    match = _SPEAKER.match(text)
    if match is None or _QUOTE_OPENS.fullmatch(match[1]):
        return None
    # A tilde marks someone who is not among the phone's contacts.
    name = " ".join(visible(match[1]).split()).removeprefix("~").strip()
    return (name, text[match.end() :]) if name else None
