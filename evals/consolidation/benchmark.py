"""FactConsolidation: a list of facts in which later ones overrule earlier, and questions on it."""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

from core import upkeep
from core.consistency.facts import CardinalityPolicy
from core.conversation.once import answer_question
from core.memory.strategy import STRATEGIES
from core.model.text import name_key
from core.services import Services
from core.store.messages import Lane
from core.workspace import Workspace
from evals import play
from evals.retrieval.corpora import Turn
from evals.retrieval.store import request_for, store_turns

SIZES = ("6k", "32k")
_HOPS = {"single_hop": "sh", "multi_hop": "mh"}
_START = 1_767_225_600.0
_GAP_S = 60.0


@dataclass(frozen=True)
class Task:
    size: str
    facts: list[str]
    # For each number of hops: the questions, each with its accepted answers.
    questions: dict[str, list[tuple[str, list[str]]]]

    @property
    def asked_at(self) -> float:
        return _START + (len(self.facts) + 1) * _GAP_S


def load(data: Path, size: str) -> Task:
    rows = json.loads((data / "factconsolidation" / "6k_32k.json").read_text("utf-8"))
    by_source = {row["metadata"]["source"]: row for row in rows}
    chosen = {hops: by_source[f"factconsolidation_{code}_{size}"] for hops, code in _HOPS.items()}
    (context,) = {row["context"] for row in chosen.values()}
    questions = {
        hops: list(zip(row["questions"], row["answers"], strict=True))
        for hops, row in chosen.items()
    }
    return Task(size, re.findall(r"^\d+\. (.+)$", context, re.MULTILINE), questions)


async def learn(services: Services, task: Task) -> Workspace:
    """Each fact is one chat message, without its number, a minute after the last."""
    workspace = await services.workspace(f"consolidation-{task.size}")
    async with workspace.writing() as changes:
        policy = CardinalityPolicy.NEWEST_WINS
        changes.config = replace(workspace.ledger.config, cardinality=policy)
    turns = [
        Turn(id=f"m{n}", channel="facts", speaker="Reader", at=_START + n * _GAP_S, text=text)
        for n, text in enumerate(task.facts)
    ]
    await store_turns(workspace, turns)
    if reason := await upkeep.settle(workspace, tuple(Lane)):
        raise RuntimeError(f"Extraction was paused: {reason}")
    return workspace


async def score(workspace: Workspace, task: Task, strategy: str) -> dict:
    """`right` is judged as in the scripts; `contained` is the benchmark's own substring test."""
    scores = {}
    for hops, questions in task.questions.items():
        right = contained = answered = 0
        for question, answers in questions:
            request = await request_for(workspace, question, task.asked_at)
            values = (await answer_question(request, STRATEGIES[strategy])).data["values"]
            found = any(name_key(a) in name_key(value) for a in answers for value in values)
            right += len(values) == 1 and any(play.same(a, values[0]) for a in answers)
            contained += found
            answered += bool(values)
        counts = {"right": right, "contained": contained, "answered": answered}
        shares = {name: round(count / len(questions), 3) for name, count in counts.items()}
        scores[hops] = {"questions": len(questions), **shares}
    return scores
