"""Text files that are plainly not notes. Notes are public, so these must not pass for them."""

import re
from collections import Counter
from itertools import islice

from core.model.text import visible
from core.transfer.reading.files import InputFile

_SAMPLE_LINES = 60
_OPENINGS = {
    "JSON": r'\[?\s*\{\s*"[^"\n]*"\s*:',
    "HTML or XML": r"(?i:<!doctype html|<html|<\?xml)",
    "a calendar or an address book": r"BEGIN:V(?:CALENDAR|CARD)",
    "rich text": r"\{\\rtf",
    "a PDF": r"%PDF-",
    "subtitles": r"WEBVTT|1\n\d\d:\d\d:\d\d,\d+ -->",
    "email": r"(?:From \S+ .*\n)?(?:Return-Path|Received|Delivered-To|MIME-Version|Message-ID):"
    r"|From:.*\n(?:(?:Sent|Date|To|Cc|Subject):.*\n){2}",
}
_CLOCK = r"\d\d?[:.]\d\d(?::\d\d)?(?:\s?[APap]\.?[Mm]\.?)?"
_DATE = r"(?:\d{1,4}[-./] ?\d\d?(?:[-./] ?\d{1,4})?|\w{3,9} \d\d?,? \d{4}|\d\d? \w{3,9},? \d{4})"
# "[2026-03-02 09:00] Ana: …", "09:00<tab>Ana<tab>…" or "[09:00] <ana> …".
_SPOKEN = re.compile(
    rf"\[?(?:{_DATE}(?:\W{{1,3}}(?:at )?|T){_CLOCK}\W{{1,4}}\w[^:]{{0,40}}: "
    rf"|{_CLOCK}(?:\] \w[^:]{{0,40}}: |\t[^\t]{{1,40}}\t|\]? <[^>]{{1,40}}> ))"
)
_STAMP = re.compile(rf"(?:{_DATE}\W{{1,3}}(?:at )?)?\b(?=\d\d?:){_CLOCK}(?:, {_DATE})?")
_BESIDE_A_STAMP = re.compile(
    r"(?i)\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun|to|yester)day|at|from|to .*)\b"
    r"|\([^()]* [^()]*\)"
)
_NAME_WORDS = 4


def foreign_kind(file: InputFile) -> str | None:
    """What a `.txt` file looks like instead of notes. Markdown is taken at its word."""
    if file.suffix not in (".txt", ".text"):
        return None
    lines = [visible(line[:300]).strip() for line in islice(file.lines(), _SAMPLE_LINES)]
    lines = list(filter(None, lines))
    spoken = sum(bool(_SPOKEN.match(line)) for line in lines)
    if (spoken > 1 and 2 * spoken > len(lines)) or _has_speakers_above(lines):
        return "a chat log or a program's log"
    top = "\n".join(lines[:5])
    return next((kind for kind, opening in _OPENINGS.items() if re.match(opening, top)), None)


def _has_speakers_above(lines: list[str]) -> bool:
    """Many apps put a time and a name above the words. Unlike a diary's titles, names come back."""
    stamps = {n: stamp for n, line in enumerate(lines[:-1]) if (stamp := _STAMP.search(line))}
    names = Counter[str]()
    for number, stamp in stamps.items():
        rest = f"{stamp.string[: stamp.start()]} {stamp.string[stamp.end() :]}"
        words = re.findall(r"\w+", _BESIDE_A_STAMP.sub("", rest))
        if number + 1 not in stamps and len(words) <= _NAME_WORDS:
            names[" ".join(words) or f"below: {lines[number + 1]}"] += 1
            names[f"above: {lines[number - 1]}"] += not words and number > 0
    recurring = sum(times for times in names.values() if times > 1)
    return len(stamps) > 2 and 3 * recurring >= 2 * len(stamps) and 6 * len(stamps) > len(lines)
