"""Score the local extractor on dialogue scripts, with no store and no workers.

python -m evals.extraction.score [-v]
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import fields, replace
from datetime import datetime
from pathlib import Path

from rapidfuzz import fuzz

from core.model.items import ItemKind, ItemReading
from core.model.records import Message, Statement, Term, TermKind
from core.reasoners.interface import ExtractionRequest, KnownEntity, KnownFact
from core.reasoners.local.extraction import LocalExtractor
from core.reasoners.local.extraction.board import Board
from evals.play import Step, parse, same_fact, words

DIALOGUES = Path(__file__).parents[1] / "dialogues"
_CONTEXT_MESSAGES = 8
_TYPO_SIMILARITY = 88


def scripts(split: str) -> list[Path]:
    """Every third open script from the first, and our odd-numbered ones, are for tuning."""

    def is_for_tuning(path: Path) -> bool:
        return int(path.name[1:3]) % (3 if path.parent.name == "open" else 2) == 1

    paths = sorted([*DIALOGUES.glob("open/*.chat"), *DIALOGUES.glob("own/*.chat")])
    return [path for path in paths if is_for_tuning(path) == (split == "tune")]


class Replay:
    """Feeds messages to an extractor, standing in for the core's context and name linking."""

    def __init__(self, extractor: LocalExtractor) -> None:
        self._extractor = extractor
        self._channels: dict[str, list[Message]] = defaultdict(list)
        self._statements: list[Statement] = []
        self._people: set[str] = set()
        self._names: list[str] = []
        self._board = Board(())
        self.readings: list[str] = []

    def hear(self, message: Message) -> list[Statement]:
        """Its facts. What it did to the items is left in `readings`."""
        earlier = [m for m in self._channels[message.channel] if m.id != message.id]
        context = tuple(m for m in earlier if m.order < message.order)[-_CONTEXT_MESSAGES:]
        self._people.add(message.author_name)
        ids = {m.id for m in context}
        request = ExtractionRequest(
            "replay",
            (message,),
            context,
            tuple(s for s in self._statements if s.message_id in ids),
            tuple(KnownEntity(name, "person") for name in self._people),
            facts=tuple(KnownFact(s.subject.text, s.relation, s.object) for s in self._statements),
            items=tuple(self._board.open(*ItemKind, closed_too=True)[::-1]),
        )
        read = self._extractor.extract(request)
        found = [
            replace(s, subject=self._link(s.subject), object=self._link(s.object))
            for s in read
            if isinstance(s, Statement)
        ]
        self.readings = [self._apply(message, r) for r in read if isinstance(r, ItemReading)]
        self._channels[message.channel] = sorted([*earlier, message], key=lambda m: m.order)
        self._statements = [s for s in self._statements if s.message_id != message.id] + found
        return found

    def _apply(self, message: Message, reading: ItemReading) -> str:
        said = {f.name: v for f in fields(reading.fields) if (v := getattr(reading.fields, f.name))}
        details = "; ".join(f"{name}: {value}" for name, value in said.items())
        if item := self._board.get(reading.number):
            self._board.update(message, item, reading.fields)
            return f"{item.kind} “{item.fields.title or item.fields.code}” -> {details}"
        self._board.add(message, reading.kind, reading.fields)
        return f"new {reading.kind}: {details}"

    def _link(self, term: Term) -> Term:
        if term.kind is not TermKind.ENTITY:
            return term
        own = words(term.text)
        known = [name for name in self._names if words(name) == own] or [
            name
            for name in self._names
            if own < words(name) or fuzz.ratio(name.lower(), term.text.lower()) >= _TYPO_SIMILARITY
        ]
        if len(known) == 1:
            return replace(term, text=known[0])
        self._names.append(term.text)
        return term


def messages(path: Path) -> Iterator[tuple[Step, Message]]:
    sent: dict[str, Message] = {}
    for step in parse(path):
        event = step.event
        if step.is_question or "text" not in event:
            continue
        if event["type"] == "edit":
            sent[event["id"]] = replace(sent[event["id"]], text=event["text"])
        else:
            at = datetime.fromisoformat(event["at"]).timestamp()
            user, channel = event["user"], event["channel"] or f"dm {event['user']}"
            sent[event["id"]] = Message(
                event["id"], channel, user, user, at, event["text"], event.get("thread")
            )
        yield step, sent[event["id"]]


def score(extractor: LocalExtractor, paths: list[Path], verbose: bool = False) -> dict[str, float]:
    n: Counter[str] = Counter()
    for path in paths:
        replay = Replay(extractor)
        for step, message in messages(path):
            found = replay.hear(message)
            n["found"] += len(found)
            faults = []
            for gold in step.expect.get("fact", []):
                n["facts"] += 1
                if match := next((s for s in found if same_fact(gold, _as_printed(s))), None):
                    found.remove(match)
                    n["right"] += 1
                else:
                    faults.append(f"missed {gold}")
            faults += [f"extra {describe(statement)}" for statement in found]
            if verbose and faults:
                print(f"{message.author_name}: {message.text}", *faults, sep="\n    ")
    return {
        "scripts": len(paths),
        "facts": n["facts"],
        "precision": round(n["right"] / max(n["found"], 1), 3),
        "recall": round(n["right"] / max(n["facts"], 1), 3),
        "f1": round(2 * n["right"] / max(n["facts"] + n["found"], 1), 3),
    }


def _as_printed(statement: Statement) -> dict[str, object]:
    return {
        "subject": statement.subject.text,
        "object": statement.object.text,
        "modality": statement.modality.value,
        "negated": statement.negated,
    }


def describe(statement: Statement) -> str:
    flags = [flag for flag in ("negated", "change", "past") if getattr(statement, flag)]
    triple = f"{statement.subject.text} | {statement.relation} | {statement.object.text}"
    return f"{triple} ({', '.join([statement.modality, *flags, str(statement.confidence)])})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("-v", "--verbose", action="store_true", help="print the tuning faults")
    args = parser.parse_args()
    extractor = LocalExtractor()
    for split in ("tune", "held-out"):
        scores = score(extractor, scripts(split), args.verbose and split == "tune")
        print(json.dumps({"split": split, **scores}))


if __name__ == "__main__":
    main()
