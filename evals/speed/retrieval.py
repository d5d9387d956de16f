"""Retrieval in a workspace ten times larger, and indexing beside the bare embedder.

`python -m evals.speed.retrieval` prints ratios from one run. Systems take turns at each question,
and every ratio is given in wall time and in CPU time, which other load moves less.
"""

import argparse
import asyncio
import json
import random
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from core.memory.evidence import Gathering, gather
from core.memory.strategy import HYBRID
from core.model.clock import DAY_S
from core.model.embedder import Embedder, Vectors
from core.model.records import Claim, Term, entity_id
from core.search.embedding import embed_question, vectors_to_index
from core.search.indexing import catch_up
from core.search.retrieval import search_messages
from core.services import Services
from core.workspace import Workspace
from evals.retrieval.corpora import Turn, team_chat
from evals.retrieval.measuring import Stopwatch, machine
from evals.retrieval.store import message_of, request_for, services_in, store_turns

RESULTS = Path(__file__).parents[1] / "results" / "speed-retrieval.json"
_START, _SPAN_S = 1_704_067_200.0, 730 * DAY_S
_CHANNELS, _SPEAKERS = 40, 60
_MESSAGES_PER_FACT = 5
_MEASURED = ("embedding", "search", "first_tier", "retrieval")
_SYLLABLES = ("ba", "ko", "ri", "lu", "men", "ta", "vor", "zi", "del", "nu", "pa", "sho")
# A relation, how it is stated, and how it is asked for.
_RELATIONS = (
    ("owner", "{1} owns the {0}", "Who owns the {0}?"),
    ("manager", "{1} manages the {0}", "What did {1} say about the {0} in March 2025?"),
    ("assignee", "{1} is working on the {0}", "What is {1} working on?"),
    ("depends on", "The {0} depends on the {1}", "Who manages the thing that the {0} depends on?"),
)


@dataclass(frozen=True, slots=True)
class History:
    turns: list[Turn]
    # By turn id: the subject, relation and object.
    facts: dict[str, tuple[str, str, str]]
    questions: list[str]


class BlendingEmbedder:
    """Fills a store quickly, with blends of real vectors: as clustered as real ones, none alike."""

    def __init__(self, real: Embedder, samples: Sequence[str]) -> None:
        self.model_name = real.model_name
        self._samples = real.encode(samples)
        self._random = np.random.default_rng(0)

    def encode(self, texts: Sequence[str], *, queries: bool = False) -> Vectors:
        chosen = self._random.integers(len(self._samples), size=(len(texts), 3))
        shares = self._random.dirichlet([1, 1, 1], size=len(texts))[:, :, None]
        blends = (self._samples[chosen] * shares).sum(axis=1)
        return (blends / np.linalg.norm(blends, axis=1, keepdims=True)).astype(np.float32)


def invent_history(size: int, chat: Sequence[str]) -> History:
    """Two years of chat. Its vocabulary hardly grows, so each word's postings grow with it."""
    chance = random.Random(size)
    people = [invented_name(number) for number in range(_SPEAKERS)]
    history = History([], {}, [])
    for number in range(size):
        text = " ".join(chance.sample(chat, 2))
        if number % _MESSAGES_PER_FACT == 0:
            project, which = divmod(number // _MESSAGES_PER_FACT, len(_RELATIONS))
            relation, statement, question = _RELATIONS[which]
            # Projects depend on earlier ones, so there is no cycle.
            earlier = _project(chance.randrange(-1, project))
            ends = _project(project), earlier if relation == "depends on" else chance.choice(people)
            history.facts[f"m{number}"] = ends[0], relation, ends[1]
            history.questions.append(question.format(*ends))
            text = statement.format(*ends)
        at, channel = _START + number * _SPAN_S / size, f"channel-{number // 20 % _CHANNELS}"
        history.turns.append(Turn(f"m{number}", chance.choice(people), at, text, channel))
    chance.shuffle(history.questions)
    return history


async def fill(workspace: Workspace, history: History) -> None:
    await store_turns(workspace, history.turns)
    await catch_up(workspace)
    stating = [turn for turn in history.turns if turn.id in history.facts]
    for start in range(0, len(stating), 500):
        async with workspace.writing() as changes:
            for turn in stating[start : start + 500]:
                claim = _claim(workspace, turn, *history.facts[turn.id])
                changes.claims[claim.message_id] = [claim]


async def measure_retrieval(services: Services, messages: int, questions: int) -> dict[str, object]:
    """`search` is the message search. `first_tier` adds linking and the nearest facts, which is all
    that most questions need. `retrieval` adds every tier, and the ratios are its.
    """
    dialogues = team_chat()
    chat = [turn.text for corpus in dialogues for turn in corpus.turns]
    general = [question.text for corpus in dialogues for question in corpus.questions]
    real, asked = services.embedder, {}
    services.embedder = BlendingEmbedder(real, chat[::4])
    for size in (messages // 10, messages):
        history = invent_history(size, chat)
        await fill(await services.workspace(str(size)), history)
        pairs = zip(history.questions, general, strict=False)
        asked[size] = [question for pair in pairs for question in pair][: questions + 1]
    services.embedder = real

    times: dict[tuple[int, str], Stopwatch] = defaultdict(Stopwatch)
    for number, round_ in enumerate(zip(*asked.values(), strict=False)):
        for size, question in zip(asked, round_, strict=True):
            request = await request_for(services.handle(str(size)), question, _START + _SPAN_S)
            workspace, audience = request.workspace, request.audience
            # The first round only warms up.
            watch = {name: times[size, name] if number else Stopwatch() for name in _MEASURED}
            async with watch["embedding"].lap(services):
                await embed_question(real, question)
            # Before the others, which would fold its facts for it.
            async with watch["retrieval"].lap(services):
                await gather(request)
            async with watch["first_tier"].lap(services):
                await (await Gathering.begin(request, HYBRID)).evidence()
            async with watch["search"].lap(services):
                await search_messages(workspace, audience, question, now=request.now)

    small, large = ({name: times[size, name].summary() for name in _MEASURED} for size in asked)
    return {
        "sizes": [
            {"messages": size, "facts": -(-size // _MESSAGES_PER_FACT), **figures}
            for size, figures in zip(asked, (small, large), strict=True)
        ],
        "p95_large_over_small": _ratios(large["retrieval"], small["retrieval"], "p95"),
        "median_over_embedding": _ratios(large["retrieval"], large["embedding"], "median"),
    }


async def measure_indexing(services: Services, messages: int) -> dict[str, object]:
    """From storing imported messages until they are searchable, against embedding their text."""
    every = (replace(t, id=f"{c.name}-{t.id}") for c in team_chat() for t in c.turns)
    turns = list(every)[:messages]
    workspace, bare, indexing = await services.workspace("import"), Stopwatch(), Stopwatch()
    vectors_to_index(services.embedder, ["ready"])
    for start in range(0, len(turns), 500):
        part = turns[start : start + 500]
        async with bare.lap(services):
            vectors_to_index(services.embedder, [turn.text for turn in part])
        async with indexing.lap(services):
            await store_turns(workspace, part)
            await catch_up(workspace)
    return {
        "messages": len(turns),
        "bare_per_s": round(len(turns) / sum(bare.wall_s), 1),
        "indexed_per_s": round(len(turns) / sum(indexing.wall_s), 1),
        "rate_over_embedding": {
            "wall": round(sum(bare.wall_s) / sum(indexing.wall_s), 2),
            "cpu": round(sum(bare.cpu_s) / sum(indexing.cpu_s), 2),
        },
    }


async def measure(messages: int = 100_000, questions: int = 200) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as home:
        async with services_in(Path(home)) as services:
            return {
                "indexing": await measure_indexing(services, min(messages, 1500)),
                "retrieval": await measure_retrieval(services, messages, questions),
                "machine": machine(),
            }


def invented_name(number: int) -> str:
    digits = np.base_repr(number, len(_SYLLABLES)).zfill(3)
    return "".join(_SYLLABLES[int(digit, len(_SYLLABLES))] for digit in digits).title()


def _project(number: int) -> str:
    kind = ("migration", "launch", "audit", "service", "report")[number % 5]
    return f"{invented_name(_SPEAKERS + 1 + number)} {kind}"


def _claim(workspace: Workspace, turn: Turn, subject: str, relation: str, object_: str) -> Claim:
    message, namespace = message_of(turn), workspace.ledger.namespace
    ends = [Term(name, entity=entity_id(namespace, name)) for name in (subject, object_)]
    said = {name: getattr(message, name) for name in ("channel", "author", "author_name", "at")}
    return Claim(message.id, ends[0], relation, ends[1], position=0, learned_at=turn.at, **said)


def _ratios(over: dict[str, float], under: dict[str, float], name: str) -> dict[str, float]:
    keys = {"wall": f"{name}_ms", "cpu": f"{name}_cpu_ms"}
    return {clock: round(over[key] / under[key], 2) for clock, key in keys.items()}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m evals.speed.retrieval", description=__doc__)
    parser.add_argument("--messages", type=int, default=100_000, help="in the larger workspace")
    parser.add_argument("--questions", type=int, default=200)
    parser.add_argument("--output", type=Path, default=RESULTS)
    options = parser.parse_args()
    if options.messages < 100 or options.questions < 1:
        parser.error("It takes at least 100 messages and 1 question.")
    text = json.dumps(asyncio.run(measure(options.messages, options.questions)), indent=2)
    print(text)
    options.output.write_text(text + "\n")


if __name__ == "__main__":
    main()
