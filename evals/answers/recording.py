"""Play chats once, and keep the evidence that each question was shown, to train and test on."""

import asyncio
import pickle
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from bots.console.jsonl import JsonConsole
from core.reasoners.english.turns import from_evidence
from core.reasoners.interface import AnswerRequest, Composition, Desk, Outcome, Turn
from core.reasoners.local.reasoner import LocalReasoner
from core.runtime.settings import Settings
from core.search.embedding import SentenceEmbedder
from evals import play
from evals.answers.ablations import ConsoleBot
from evals.answers.bench import running_cairn


@dataclass(frozen=True, slots=True)
class Example:
    step: play.Step
    # One for each tier, the widest last.
    evidence: tuple[AnswerRequest, ...]


class _Recorder(LocalReasoner):
    """While `seen` is a list, a message is taken for a plain question."""

    seen: list[AnswerRequest] | None = None
    answers = True

    async def take_turn(self, turn: Turn, desk: Desk) -> Outcome:
        if self.seen is None:
            return await super().take_turn(turn, desk)
        return await from_evidence(desk, self._record)

    async def _record(self, request: AnswerRequest) -> Composition:
        assert self.seen is not None
        self.seen.append(request)
        return await self.compose(request) if request.final and self.answers else Composition(False)


async def record(scripts: Iterable[tuple[str, list[play.Step]]], folder: Path) -> None:
    """One file for each script. Those that have one already are passed over."""
    embedder = SentenceEmbedder(Settings().embedding_model)
    recorder = _Recorder(embedder)
    async with running_cairn("local", embedder=embedder, own=recorder) as services:
        bot = ConsoleBot(JsonConsole(services))
        for name, steps in scripts:
            if not (path := folder / f"{name}.pickle").exists():
                path.write_bytes(pickle.dumps(await _examples(bot, recorder, steps)))


async def _examples(bot: ConsoleBot, recorder: _Recorder, steps: list[play.Step]) -> list[Example]:
    examples = []
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        recorder.seen = [] if step.is_checked else None
        # Only a follow-up needs the answer before it.
        recorder.answers = bool(following and following.is_checked and "source" not in step.expect)
        lines = await bot.play(step.event)
        if recorder.seen:
            examples.append(Example(step, tuple(recorder.seen)))
        elif "text" in step.event and not step.is_checked:
            await asyncio.to_thread(play.score_statement, bot, step, lines, Counter(), False)
    return examples
