"""Time every regular expression of core/ and bots/ on hostile text of the longest size it may get.

Patterns are found in the source, so a new one is checked without being listed. Each is tried, in
the ways that its module uses it, on shapes.py's texts and on repeats of its own words and signs.
"""

import argparse
import ast
import importlib
import json
import re
import signal
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import regex

from core.memory.question_links import LONGEST_QUESTION
from core.model import limits
from core.reasoners.english.phrasing import LONGEST_COMMAND, phrasings
from evals.speed.shapes import SHAPES, Shape, repeated

ROOT = Path(__file__).parents[2]
# Where a caller has cut the text shorter than a message.
_OF_REQUESTS = ("english/readers/", "english/acts.py", "english/serving.py", "local/requests/")
LONGEST_INPUT = dict.fromkeys(
    ("phrasings/", *(f"core/reasoners/{place}" for place in _OF_REQUESTS)), LONGEST_COMMAND
) | {"core/reasoners/local/answering/composing.py": LONGEST_QUESTION}
_ANCHORED = ("match", "fullmatch")
_SCANNING = ("search", "finditer", "findall", "sub", "subn", "split")
_UNITS = (" ", "a", "A", "1", "\n", ".", ",", "-", "a ", "1 ", "1,", "a.", "A ", "a-", "é", "_")
_SYNTAX = re.compile(r"\\[A-Za-z]|\(\?(?:P<\w+>|<?[=!]|[a-z]*:?)|\{[\d,]+\}|(?<!\\)[()|*+?^$]")
_SHOWN = 12
_SCREENING_CHARACTERS = 1000
_GIVE_UP_S = 2.0
_MOST_OWN_PIECES = 12


@dataclass(frozen=True)
class Use:
    place: str
    pattern: Any
    method: str

    def seconds(self, text: str) -> float:
        signal.setitimer(signal.ITIMER_VIRTUAL, _GIVE_UP_S)
        started = time.process_time()
        with suppress(TimeoutError):
            if self.method in _ANCHORED:
                getattr(self.pattern, self.method)(text)
            else:
                self.pattern.findall(text)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        return time.process_time() - started


def uses() -> Iterator[Use]:
    for tool, phrasing in phrasings().items():
        for pattern in phrasing.commands:
            yield Use(f"phrasings/: {tool}", re.compile(pattern, re.I), "fullmatch")
    for path in sorted([*ROOT.glob("core/**/*.py"), *ROOT.glob("bots/**/*.py")]):
        place = path.relative_to(ROOT)
        module = ".".join(place.with_suffix("").parts).removesuffix(".__init__")
        names = vars(importlib.import_module(module))
        yield from uses_in(path.read_text("utf-8"), names, str(place))


def uses_in(source: str, names: dict[str, Any], place: str) -> Iterator[Use]:
    """`names` are the module's. A pattern built from a function's own values can't be found."""
    used = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute) and node.attr in (*_ANCHORED, *_SCANNING):
            pattern = _value(node.value, names)
            if _is_pattern(pattern) and (pattern, node.attr in _SCANNING or node.attr) not in used:
                used |= {pattern, (pattern, node.attr in _SCANNING or node.attr)}
                yield Use(f"{place}:{node.lineno}", pattern, node.attr)
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.args:
            engine, method = _value(node.func.value, names), node.func.attr
            if engine in (re, regex) and method in (*_ANCHORED, *_SCANNING):
                with suppress(TypeError):
                    pattern = engine.compile(_value(node.args[0], names), engine.IGNORECASE)
                    yield Use(f"{place}:{node.lineno}", pattern, method)
    for name, value in names.items():
        if re.search(rf"^{re.escape(name)}\b[^\n=]*= ", source, re.MULTILINE):
            yield from (Use(f"{place}: {name}", p, "search") for p in _held(value) if p not in used)


def _value(node: ast.expr, names: dict[str, Any]) -> Any:
    """What an expression of the module's own names comes to. Nothing is called."""
    if not any(isinstance(part, ast.Call | ast.Await) for part in ast.walk(node)):
        with suppress(NameError, AttributeError, LookupError, TypeError):
            return eval(ast.unparse(node), dict(names))
    return None


def _is_pattern(value: object) -> bool:
    return isinstance(value, re.Pattern | regex.Pattern) and isinstance(value.pattern, str)


def _held(value: object) -> Iterator[Any]:
    if _is_pattern(value):
        yield value
    elif isinstance(value, dict):
        yield from _held([*value, *value.values()])
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _held(each)


def shapes_for(pattern: str) -> dict[str, Shape]:
    pieces = re.findall(r"[^\W\d_]{2,}|[^\w\s\0\\]", _SYNTAX.sub("\0", pattern))
    own = list(dict.fromkeys(pieces))[:_MOST_OWN_PIECES]
    units = [*_UNITS, *own, *(f"{piece} " for piece in own), *(f"{piece}a" for piece in own)]
    return {
        **{f"{unit!r} repeated": repeated(unit, end="x\x01?a") for unit in units},
        **{
            f"{lead!r}, then {unit!r} repeated": repeated(unit, lead, end="x\x01?a")
            for piece in own
            for lead in (piece, f"{piece} ")
            for unit in (" ", "a", "a ", "1", ".")
        },
    }


def slowest(use: Use, size: int, samples: dict[str, str]) -> tuple[float, str]:
    """The time of the shapes that were slowest on a short text, at the full size."""
    shapes = shapes_for(use.pattern.pattern)
    short = samples | {name: shape(_SCREENING_CHARACTERS) for name, shape in shapes.items()}
    ranked = sorted(short, key=lambda name: -use.seconds(short[name]))
    return max((use.seconds((SHAPES | shapes)[name](size)), name) for name in ranked[:4])


def measure(size: int) -> dict[str, object]:
    def give_up(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGVTALRM, give_up)
    samples = {name: shape(_SCREENING_CHARACTERS) for name, shape in SHAPES.items()}
    rows = []
    for use in uses():
        bounds = [n for start, n in LONGEST_INPUT.items() if use.place.startswith(start)]
        seconds, shape = slowest(use, min([size, *bounds]), samples)
        rows.append({"ms": round(seconds * 1000), "place": use.place, "shape": shape})
    rows.sort(key=lambda row: -row["ms"])
    slowest_ms = rows[0]["ms"]
    return {"patterns": len(rows), "slowest_ms": slowest_ms, "slowest": rows[:_SHOWN]}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m evals.speed.patterns", description=__doc__)
    parser.add_argument("--characters", type=int, default=limits.MESSAGE_CHARACTERS)
    print(json.dumps(measure(parser.parse_args().characters), indent=2))


if __name__ == "__main__":
    main()
