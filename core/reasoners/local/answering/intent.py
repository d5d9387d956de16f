"""Tell what a message to the bot is when its form doesn't: a question, a statement or a command."""

from core.reasoners.interface import CommandHint, Intent, Interpretation
from core.reasoners.local.answering.asking import AUXILIARIES, WH_WORDS, plain_question
from core.reasoners.local.answering.sentences import Read
from core.reasoners.local.extraction.reading import Passage
from core.reasoners.local.extraction.sentences import split_sentences


def interpret(text: str, commands: tuple[CommandHint, ...], read: Read) -> Interpretation:
    readings = read([Passage(sentence) for sentence in split_sentences(text)[:20]])
    if any(reading.links for reading in readings if not reading.asks):
        return Interpretation(Intent.STATEMENT)
    first = set(plain_question(text).lower().split()[:1])
    asks = first & (WH_WORDS | AUXILIARIES) or any(reading.asks for reading in readings)
    return Interpretation(Intent.QUESTION if asks else Intent.STATEMENT)
