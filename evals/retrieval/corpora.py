"""Conversations with questions whose evidence is known."""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from core.model.clock import DAY_S
from evals import play

DIALOGUES = Path(__file__).parents[1] / "dialogues"
TUNING, HELD_OUT = (1, 2), (3, 4, 5)
_MEETING_START = datetime(2026, 1, 5, 9, tzinfo=UTC).timestamp()
_TURN_S = 5


@dataclass(frozen=True, slots=True)
class Turn:
    id: str
    speaker: str
    at: float
    text: str
    channel: str = "general"


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    evidence: frozenset[str]
    kind: str = ""


@dataclass(frozen=True, slots=True)
class Corpus:
    name: str
    turns: list[Turn]
    questions: list[Question]

    @property
    def asked_at(self) -> float:
        return max(turn.at for turn in self.turns) + DAY_S


def locomo(data: Path, numbers: tuple[int, ...]) -> list[Corpus]:
    """Categories 1 to 4. The fifth holds questions that have no answer."""
    kinds = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
    samples = json.loads((data / "locomo" / "locomo_first5.json").read_text(encoding="utf-8"))
    corpora = []
    for number in numbers:
        sample = samples[number - 1]
        turns = _locomo_turns(sample["conversation"])
        ids = frozenset(turn.id for turn in turns)
        questions = [
            Question(item["question"], evidence, kinds[item["category"]])
            for item in sample["qa"]
            if item["category"] in kinds
            and (evidence := ids.intersection(re.findall(r"D\d+:\d+", " ".join(item["evidence"]))))
        ]
        corpora.append(Corpus(f"locomo-{number}", turns, questions))
    return corpora


def qmsum(data: Path) -> list[Corpus]:
    """A query's evidence is every turn of its marked spans that has any words."""
    corpora = []
    lines = (data / "qmsum" / "product_val.jsonl").read_text(encoding="utf-8").splitlines()
    for number, meeting in enumerate(map(json.loads, lines), 1):
        turns = [
            Turn(f"t{n}", turn["speaker"], _MEETING_START + n * _TURN_S, text)
            for n, turn in enumerate(meeting["meeting_transcripts"])
            if re.search(r"\w", text := " ".join(re.sub(r"\{\w+\}", " ", turn["content"]).split()))
        ]
        ids = frozenset(turn.id for turn in turns)
        questions = [
            Question(item["query"], evidence)
            for item in meeting["specific_query_list"]
            if (evidence := ids & _spanned(item["relevant_text_span"]))
        ]
        corpora.append(Corpus(f"qmsum-{number}", turns, questions))
    return corpora


def team_chat() -> list[Corpus]:
    """The dialogue scripts' public messages, which people write about each other, not themselves.

    A question's evidence is the messages with a gold fact that joins its answer to its words.
    """
    paths = (path for part in ("open", "own") for path in sorted(DIALOGUES.glob(f"{part}/*.chat")))
    return [_dialogue(path) for path in paths]


def _locomo_turns(conversation: dict) -> list[Turn]:
    turns = []
    for name, session in conversation.items():
        if re.fullmatch(r"session_\d+", name):
            written = f"{conversation[f'{name}_date_time']} +0000"
            start = datetime.strptime(written, "%I:%M %p on %d %B, %Y %z").timestamp()
            for n, turn in enumerate(session):
                caption = f" [shares {turn['blip_caption']}]" if turn.get("blip_caption") else ""
                text = turn["text"].strip() + caption
                turns.append(Turn(turn["dia_id"], turn["speaker"], start + n * _TURN_S, text))
    return turns


def _spanned(spans: list[list[str]]) -> set[str]:
    return {f"t{n}" for first, last in spans for n in range(int(first), int(last) + 1)}


def _dialogue(path: Path) -> Corpus:
    steps = play.parse(path)
    private = {step.event["channel"] for step in steps if step.event["type"] == "members"}
    changed = {step.event["id"] for step in steps if step.event["type"] in ("edit", "delete")}
    turns, facts, questions = [], [], []
    for step in steps:
        event = step.event
        if event["type"] != "message" or event["channel"] in private or event["id"] in changed:
            continue
        if step.is_question:
            asked = play.words(event["text"])
            evidence = frozenset(
                id_
                for id_, one, other in facts
                if play.words(other) & asked
                and any(play.same(answer, one) for answer in step.values("answer"))
            )
            if evidence:
                questions.append(Question(event["text"], evidence, step.expect["tag"][0]))
        elif step.expect.get("fact") or not event["to_bot"]:
            at = datetime.fromisoformat(event["at"]).timestamp()
            turns.append(
                Turn(event["id"], event["user"], at, event["text"], event["channel"] or "dm")
            )
            for fact in step.expect.get("fact", []):
                subject, _, object_, *_ = (part.split(" / ")[0].strip() for part in fact.split("|"))
                facts += [(event["id"], subject, object_), (event["id"], object_, subject)]
    return Corpus(path.stem, turns, questions)
