"""Texts of any length that are hard on patterns, per-word loops and models."""

import random
from collections.abc import Callable
from itertools import count, islice

Shape = Callable[[int], str]

_SYLLABLES = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]


def repeated(unit: str, lead: str = "", end: str = "x!") -> Shape:
    """The end spoils the match, which is when a pattern goes back and tries again."""
    return lambda size: (lead + unit * (size // len(unit) + 1))[: size - len(end)] + end


def _lines(line: Callable[[random.Random, int], str], between: str) -> Shape:
    def shape(size: int) -> str:
        # Seeded by the size, so that a longer text finds nothing of a shorter one in a cache.
        chance, text = random.Random(size), ""
        for number in islice(count(), size):
            if len(text) >= size:
                break
            text += line(chance, number) + between
        return text[:size].strip()

    return shape


def _name(chance: random.Random) -> str:
    return "".join(chance.choices(_SYLLABLES, k=4)).title()


def _log_line(chance: random.Random, number: int) -> str:
    return (
        f"2026-03-02 09:{number // 60 % 60:02}:{number % 60:02},{chance.randrange(1000):03} "
        f"{chance.choice(['INFO', 'WARN', 'ERROR'])} [worker-{chance.randrange(9)}] request "
        f"{chance.getrandbits(32):08x} to /api/v2/{_name(chance).lower()} took "
        f"{chance.randrange(900)} ms"
    )


SHAPES: dict[str, Shape] = {
    "one word": repeated("a"),
    "one varied word": _lines(lambda chance, _: _name(chance).lower(), ""),
    "spaces": repeated(" ", lead="x"),
    "line breaks": repeated("\n", lead="x"),
    "digits": repeated("1"),
    "numbers": _lines(lambda chance, _: str(chance.randrange(10_000)), " "),
    "quotes": repeated("\"a 'b “c `d "),
    "brackets": repeated("([<{"),
    "markup": repeated("*_~:@#"),
    "stops": repeated(".!"),
    "question marks": repeated("?"),
    "initials": repeated("A. "),
    "accents": repeated("\u0301\u0316", lead="e"),
    "no spaces": _lines(lambda chance, _: chr(0x4E00 + chance.randrange(3000)), ""),
    "labels": repeated("pin code is "),
    "passwords": _lines(lambda chance, n: f"{_name(chance)} password is x{n}yz!", ". "),
    "names": _lines(lambda chance, _: _name(chance), " "),
    "tiny sentences": _lines(lambda chance, _: _name(chance)[:4], ". "),
    "facts": _lines(lambda chance, _: f"{_name(chance)} owns {_name(chance)}", ". "),
    "one slot": _lines(lambda chance, _: f"{_name(chance)} owns Kelp", ". "),
    "a log": _lines(_log_line, "\n"),
}
