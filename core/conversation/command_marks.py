"""The bot names its commands in backticks. Platforms draw those, and no others, as code."""

import re
from dataclasses import replace
from functools import cache

from core.model.replies import Line, Span
from core.reasoners.english.phrasing import ARGUMENT_WORDS
from core.tools.registry import commands


def marked(spans: Line) -> Line:
    """Backticks around anything else are someone's own words, and stay as they were typed."""
    pieces: list[Span] = []
    for span in spans:
        texts = [span.text] if span.url else _quoted_command().split(span.text)
        # Splitting leaves the commands in the odd places.
        pieces += [
            Span(text, code=True) if place % 2 else replace(span, text=text)
            for place, text in enumerate(texts)
            if text
        ]
    return tuple(pieces)


@cache
def _quoted_command() -> re.Pattern[str]:
    words = {"cairn", *ARGUMENT_WORDS, *(tool.command.split()[0] for tool in commands())}
    # A summary names its command's other forms.
    words |= {word for tool in commands() for word in re.findall(r"`(\w++)[^`]*`", tool.summary)}
    return re.compile(rf"`((?:{'|'.join(map(re.escape, sorted(words)))})(?: [^`\n]+)?)`")
