"""What a message's layout says: whose words each line is, and what its tables and lists state."""

import re
from collections.abc import Callable, Iterator

from core.model.records import Message
from core.reasoners.local.extraction.sentences import CODE_BLOCK, split_sentences

_NAME = r"@?([^\W\d_a-z][\w'’.-]{0,30}(?: [^\W\d_a-z][\w'’.-]{0,30})?)"
_ATTRIBUTION = re.compile(
    rf"(?:^|[,.] |\b(?:what|as) ){_NAME} (?:wrote|writes|said|says|replied|sent)\b[^:]{{0,40}}:$"
    rf"|(?i:\bfrom) {_NAME}:$"
)
_PASTE = re.compile(r"(?i)\b(?:past\w+|cop(?:y|ied|ying)|forward\w*|fwd?|from|quot\w+|wrote)\b.*:$")
_SPOKEN = re.compile(rf"(?:\[[^\]]{{1,30}}\] )?{_NAME}(?: \[[^\]]{{1,30}}\])?: (.+)")
_FIRST_PERSON = re.compile(r"(?i)\b(?:i|im|ive|me|my|mine|we|our)\b")
_BOX = re.compile(r"(?:[-*•] )?(?:\[([ xX])\]|([☐☑✅])) (.+)")
_BULLET = re.compile(r"(?:[-*•]|\d{1,3}[.)]) (.+)")
_TABLE_RULE = re.compile(r"\|?(?: ?:?-+:? ?\|)+(?: ?:?-+:?)?")
_MAX_HEADING_WORDS = 4


def voiced_sentences(
    message: Message, is_person: Callable[[str], bool] = lambda _: False
) -> Iterator[tuple[str, str]]:
    """Each sentence that is asserted, after the name of its "I"."""
    quoted, is_pasted, heading, columns = "", False, "", list[str]()
    lines = _lines(message)
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        speaker, spoken, bullet = message.author_name, _SPOKEN.fullmatch(line), _BULLET.match(line)
        if "|" in line and (_TABLE_RULE.fullmatch(following) or _heads(line, following, columns)):
            columns, line = _cells(line), ""
        elif "|" in line and columns:
            line = "" if _TABLE_RULE.fullmatch(line) else _row(columns, _cells(line))
        elif box := _BOX.match(line):
            line = f"{box[3]} is done" * _is_ticked(box)
        elif _BOX.match(following) and len(line.split()) <= _MAX_HEADING_WORDS:
            line = ""
        elif spoken and len(lines) > 1 and (is_pasted or is_person(spoken[1])):
            if is_pasted or (line != lines[0] or _SPOKEN.fullmatch(following)):
                speaker, line = spoken.groups()
        elif quoted and (line.startswith(">") or is_pasted):
            # After a marked quotation, the sender speaks again.
            speaker, is_pasted, line = quoted, not line.startswith(">"), line.lstrip("> ")
        elif is_pasted and _FIRST_PERSON.search(line):
            line = ""
        elif bullet and heading:
            line = f"{heading} {bullet[1]}"
        elif line.endswith(":"):
            named = _ATTRIBUTION.search(line[-200:])
            quoted = (named[1] or named[2]) if named else ""
            is_pasted = bool(named or _PASTE.search(line[-200:]))
            heading = line * (len(line.split()) <= _MAX_HEADING_WORDS and not is_pasted)
        else:
            heading, columns = "", []
        yield from ((speaker, sentence) for sentence in split_sentences(line))


def checklist(message: Message) -> Iterator[tuple[str, str, bool]]:
    """Each box's heading and words, and whether it is ticked."""
    heading = "to do"
    for line in _lines(message):
        if box := _BOX.match(line):
            yield heading, box[3], _is_ticked(box)
        elif len(line.split()) <= 2 * _MAX_HEADING_WORDS:
            heading = line.strip("#*_: ")


def _lines(message: Message) -> list[str]:
    lines = CODE_BLOCK.sub("\n", message.text).splitlines()
    return [" ".join(line.split()) for line in lines if line.strip()]


def _is_ticked(box: re.Match[str]) -> bool:
    return (box[1] or box[2]) not in " ☐"


def _heads(line: str, following: str, columns: list[str]) -> bool:
    """Whether it starts a table that has no rule, as one pasted into Slack does."""
    is_worded = all(re.fullmatch(r"[^\W\d]+(?: \w+)?", cell) for cell in _cells(line))
    return not columns and is_worded and 1 < len(_cells(line)) == len(_cells(following))


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.strip("|").split("|")]


def _row(columns: list[str], cells: list[str]) -> str:
    filled = (pair for pair in zip(columns[1:], cells[1:], strict=False) if pair[1].strip("-–?"))
    return "\n".join(f"The {column.lower()} of {cells[0]} is {cell}" for column, cell in filled)
