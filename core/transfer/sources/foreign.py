"""Text files that are plainly not notes. Notes are public, so these must not pass for them."""

import re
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
    "email": r"(?:From \S+ .*\n)?(?:Return-Path|Received|Delivered-To|MIME-Version|Message-ID):",
}
_CLOCK = r"\d\d?[:.]\d\d(?::\d\d)?(?:\s?[APap]\.?[Mm]\.?)?"
_DATE = r"(?:\d{1,4}[-./] ?\d\d?[-./] ?\d{1,4}|\w{3,9} \d\d?,? \d{4}|\d\d? \w{3,9},? \d{4})"
# "[2026-03-02 09:00] Ana: …", "09:00<tab>Ana<tab>…" or "[09:00] <ana> …".
_SPOKEN = re.compile(
    rf"\[?(?:{_DATE}(?:\W{{1,3}}(?:at )?|T){_CLOCK}\W{{1,4}}\w[^:]{{0,40}}: "
    rf"|{_CLOCK}(?:\] \w[^:]{{0,40}}: |\t[^\t]{{1,40}}\t|\]? <[^>]{{1,40}}> ))"
)


def foreign_kind(file: InputFile) -> str | None:
    """What a `.txt` file looks like instead of notes. Markdown is taken at its word."""
    if file.suffix not in (".txt", ".text"):
        return None
    lines = [visible(line[:300]).strip() for line in islice(file.lines(), _SAMPLE_LINES)]
    lines = list(filter(None, lines))
    spoken = sum(bool(_SPOKEN.match(line)) for line in lines)
    if spoken > 1 and 2 * spoken > len(lines):
        return "a chat log or a program's log"
    top = "\n".join(lines[:5])
    return next((kind for kind, opening in _OPENINGS.items() if re.match(opening, top)), None)
