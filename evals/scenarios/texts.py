"""The public texts as conversations, with the questions of questions.toml."""

import csv
import tomllib
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from xml.etree import ElementTree

from core.model.clock import DAY_S
from evals.retrieval.corpora import Turn

FOLDERS = ("pepys", "fairytaleqa", "medquad")
_QUESTIONS = tomllib.loads((Path(__file__).parent / "questions.toml").read_text("utf-8"))
_XHTML = "{http://www.w3.org/1999/xhtml}"
# January to March 1665.
_DIARY_CHAPTERS = (61, 62, 63)
_CONDITIONS = 40
_START = datetime(2026, 1, 5, 9, tzinfo=UTC).timestamp()
_TURN_S = 60


@dataclass(frozen=True, slots=True)
class Question:
    plain: str
    described: str
    # Its spellings, joined by " / ".
    answer: str
    # The id of the turn that holds the answer.
    source: str


@dataclass(frozen=True, slots=True)
class Scenario:
    name: str
    # A sitting is a day's entry, a story, or the questions and answers on one condition.
    sittings: list[list[Turn]]
    questions: list[Question]

    @property
    def turns(self) -> list[Turn]:
        return [turn for sitting in self.sittings for turn in sitting]


def scenarios(data: Path) -> list[Scenario]:
    diary, others = pepys(data), [fairytaleqa(data), medquad(data)]
    return [diary, *others, interleaved(diary, others)]


def pepys(data: Path) -> Scenario:
    """Each entry is one message, on the evening of its day."""
    entries = []
    for chapter in _DIARY_CHAPTERS:
        page = ElementTree.parse(data / "pepys" / f"chapter-{chapter}.xhtml")
        for footnote in page.iter(f"{_XHTML}a"):
            footnote.text = ""
        for entry in page.iter(f"{_XHTML}article"):
            day = next(entry.iter(f"{_XHTML}time")).attrib["datetime"]
            at = datetime.fromisoformat(f"{day}T22:00Z").timestamp()
            text = _one_line("".join(entry.itertext()))
            entries.append([Turn(entry.attrib["id"], "Samuel Pepys", at, text)])
    return Scenario("pepys", entries, [Question(**q) for q in _QUESTIONS["pepys"]])


def fairytaleqa(data: Path) -> Scenario:
    """Each section is one message, and a story is told a day."""
    folder = data / "fairytaleqa"
    stories, questions = {}, []
    for item in _QUESTIONS["fairytaleqa"]:
        story, number = item["question"].split(":")
        sections = _rows(folder / "section-stories" / "test" / f"{story}-story.csv")
        stories[story] = [
            Turn(f"{story}-{row['section']}", "Narrator", 0, _one_line(row["text"]))
            for row in sections
        ]
        asked = _rows(folder / "questions" / "test" / f"{story}-questions.csv")
        (row,) = (row for row in asked if row["question_id"] == number)
        answer = f"{row['answer1']} / {row['answer4']}"
        source = f"{story}-{row['cor_section']}"
        questions.append(Question(row["question"], item["described"], answer, source))
    return Scenario("fairytaleqa", _daily(list(stories.values())), questions)


def medquad(data: Path) -> Scenario:
    """One person asks the set's questions and another gives its answers, a condition a day."""
    conditions = []
    for path in sorted((data / "medquad" / "6_NINDS_QA").glob("*.xml"))[:_CONDITIONS]:
        turns = []
        for pair in ElementTree.parse(path).iter("QAPair"):
            question, answer = next(pair.iter("Question")), pair.findtext("Answer", "")
            id_ = question.attrib["qid"]
            turns.append(Turn(f"{id_}-asked", "Visitor", 0, _one_line(question.text or "")))
            turns.append(Turn(id_, "Adviser", 0, _one_line(answer)))
        conditions += [turns] if turns else []
    return Scenario("medquad", _daily(conditions), [Question(**q) for q in _QUESTIONS["medquad"]])


def interleaved(diary: Scenario, others: list[Scenario]) -> Scenario:
    """The others' sittings are spread evenly between the diary's entries, in the same channel."""
    first, last = diary.turns[0].at, diary.turns[-1].at
    sittings = list(diary.sittings)
    for hour, other in enumerate(others, 1):
        for number, sitting in enumerate(other.sittings):
            day = (last - first) * number / len(other.sittings) // DAY_S
            sittings.append(_from(first + day * DAY_S + hour * 3600, sitting))
    questions = [question for part in (diary, *others) for question in part.questions]
    return Scenario("interleaved", sorted(sittings, key=lambda turns: turns[0].at), questions)


def _daily(sittings: list[list[Turn]]) -> list[list[Turn]]:
    return [_from(_START + day * DAY_S, sitting) for day, sitting in enumerate(sittings)]


def _from(start: float, sitting: list[Turn]) -> list[Turn]:
    return [replace(turn, at=start + n * _TURN_S) for n, turn in enumerate(sitting)]


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _one_line(text: str) -> str:
    return " ".join(text.split())
