"""The local reasoner's turn."""

import asyncio
import re
from dataclasses import replace

from core.reasoners.english.looking_up import Compose
from core.reasoners.english.parts import Part, Reading
from core.reasoners.english.serving import serve
from core.reasoners.interface import Desk, Outcome, Turn
from core.reasoners.local.requests.reader import load_reader

_ENGLISH_ONLY = (
    "With no language model, I understand only English. What you write in another language is kept "
    "and can be searched, but I can't act on it. Whoever runs me can change that by setting "
    "ANTHROPIC_API_KEY, or by naming an OpenAI-compatible server."
)
# A longer message is a note, and its lines are not requests.
_LONGEST_REQUEST = 500
_MOST_PARTS = 5
_SURELY_FOREIGN = 0.7
_OTHERS_WORDS = re.compile(r"```.*?(?:```|\Z)|^[ \t]*[>|][^\n]*", re.DOTALL | re.MULTILINE)
_LAST_QUESTION = re.compile(r"[^.!?\n]+\?+\Z")
_ASKS = re.compile(r"[?？؟¿]")


async def take_turn(turn: Turn, desk: Desk, compose: Compose) -> Outcome:
    parts, is_english = await asyncio.to_thread(_parts, turn.question.text.strip())
    outcome = await serve(turn, desk, parts, compose)
    return outcome if is_english else replace(outcome, notice=_ENGLISH_ONLY)


def _parts(text: str) -> tuple[list[Part], bool]:
    """With whether it is English. What is quoted or pasted is kept, and never obeyed."""
    own = _OTHERS_WORDS.sub("", text).strip()
    note = _plainly("tell", "")
    parts = load_reader().read(own[:_LONGEST_REQUEST])
    foreign = [part for part in parts if part.best.act == "foreign"]
    if foreign:
        is_sure = max(part.best.chance for part in foreign) >= _SURELY_FOREIGN
        return [_plainly("ask" if _ASKS.search(own) else "tell", own)], not is_sure
    if len(own) > _LONGEST_REQUEST or len(parts) > _MOST_PARTS:
        question = _LAST_QUESTION.search(own[-_LONGEST_REQUEST:])
        return [note, *([_plainly("ask", question[0])] if question else [])], True
    return [*[note] * (own != text), *parts], True


def _plainly(act: str, text: str) -> Part:
    return Part(text, (Reading(act, 1.0),))
