"""Play a script once, and take the suite's counts and those of the ablations on the way."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Collection
from pathlib import Path

from bots.console.jsonl import JsonConsole
from bots.console.session import console_id
from core.cards import governance
from core.consistency.facts import CardinalityPolicy
from core.memory.strategy import HYBRID, STRATEGIES
from core.model.embedder import Embedder
from core.model.records import OPERATOR, Message
from core.services import Services
from evals import play
from evals.answers.ablations import ConsoleBot, answer_by
from evals.suite.identity import Mentions, would_ask
from evals.suite.tuples import score_tuples

# For each part and variant, such as ("policies", "keep-all"): what was counted.
Counts = dict[tuple[str, str], Counter[str]]
SUITE = ("suite", "")
SPELLING_ALONE = "spelling alone"
_OTHER_POLICIES = (CardinalityPolicy.NEWEST_WINS, CardinalityPolicy.KEEP_ALL)
_NEED_A_QUESTION = ("cardinality", "identity", "logical")


class _CountingBot(ConsoleBot):
    """It counts the questions with buttons that the bot asks, those that follow a press too."""

    cards = 0

    async def play(self, event: dict) -> list[dict]:
        lines = await super().play(event)
        self.cards += sum("options" in line and line["type"] != "reply" for line in lines)
        return lines


class Player:
    def __init__(
        self, services: Services, script: Path, parts: Collection[str], models: list[Embedder]
    ) -> None:
        """`models` are those that the `identity` part compares."""
        self._services, self._parts, self._models = services, parts, models
        self._name, self._steps = script.stem, play.parse(script)
        self._bot = _CountingBot(JsonConsole(services))
        policies = _OTHER_POLICIES if "policies" in parts else ()
        self._rivals = {policy: _CountingBot(JsonConsole(services)) for policy in policies}
        self._mentions = Mentions()
        self._counts: Counts = defaultdict(Counter)

    async def run(self) -> Counts:
        for policy in self._rivals:
            workspace = await self._services.workspace(f"{self._name} {policy}")
            async with workspace.writing() as changes:
                governance.set_policy(workspace, changes, policy, OPERATOR)
        for index, step in enumerate(self._steps):
            self._counts[SUITE]["turns"] += step.event["type"] == "message"
            if step.is_question:
                await self._ask(step, self._steps[:index])
            else:
                await self._tell(step)
        self._counts[SUITE]["cards"] = self._bot.cards
        for policy, bot in {CardinalityPolicy.ASK: self._bot, **self._rivals}.items():
            self._counts["policies", policy.value]["cards"] = bot.cards
        # Workers sweep every workspace that exists, which would slow each later script.
        for name in (self._name, *(f"{self._name} {policy}" for policy in self._rivals)):
            await self._services.handle(name).graph.drop()
        return self._counts

    async def _tell(self, step: play.Step) -> None:
        count, lines = self._counts[SUITE], await self._send(step)
        if "text" in step.event:
            message = await self._message(step)
            if message and "identity" in self._parts:
                await self._compare_models(step, message)
            await _score_and_press(self._bot, step, lines, count)
            golds = step.expect.get("fact", [])
            facts = [
                fact for line in lines if line["type"] == "extracted" for fact in line["facts"]
            ]
            count.update(score_tuples(golds, facts))
            count["ambiguities"] += sum(c.startswith(_NEED_A_QUESTION) for c in _conflicts(step))
            if message:
                workspace = await self._services.workspace(self._name)
                claims = list(workspace.ledger.index.claims("message", message.id))
                entities = workspace.view_from(message.channel).entities
                count.update(self._mentions.score(step, claims, entities))
        for policy, bot in self._rivals.items():
            moved = self._under(policy, step)
            await _score_and_press(bot, moved, await bot.play(moved.event), Counter())

    async def _ask(self, step: play.Step, earlier: list[play.Step]) -> None:
        hidden = play.hidden_from(step.event, [before.event for before in earlier])

        def score(lines: list[dict], *variant: str) -> None:
            play.score_request(step, lines, hidden, self._counts[variant])

        for name, strategy in STRATEGIES.items() if "recall" in self._parts else ():
            if strategy != HYBRID:
                score(await answer_by(self._services, step.event, strategy), "recall", name)
        lines = await self._send(step)
        score(lines, *SUITE)
        score(lines, "recall", "hybrid")
        if is_contested(step, earlier):
            score(lines, "policies", CardinalityPolicy.ASK.value)
            for policy, bot in self._rivals.items():
                score(await bot.play(self._under(policy, step).event), "policies", policy.value)

    async def _compare_models(self, step: play.Step, message: Message) -> None:
        workspace = await self._services.workspace(self._name)
        wanted = sum(conflict.startswith("identity") for conflict in _conflicts(step))
        variants = {SPELLING_ALONE: self._models[0]} | {m.model_name: m for m in self._models}
        for name, model in variants.items():
            asked = await would_ask(workspace, message, model, by_meaning=name != SPELLING_ALONE)
            self._counts["identity", name].update(
                doubtful=wanted, caught=min(asked, wanted), needless=max(asked - wanted, 0)
            )

    async def _send(self, step: play.Step) -> list[dict]:
        lines = await self._bot.play(step.event)
        self._counts[SUITE]["errors"] += sum(line["type"] == "error" for line in lines)
        return lines

    async def _message(self, step: play.Step) -> Message | None:
        id_ = console_id(step.event["id"])
        workspace = await self._services.workspace(self._name)
        stored = (await workspace.messages.stored([id_])).get(id_)
        return stored and stored.message

    def _under(self, policy: CardinalityPolicy, step: play.Step) -> play.Step:
        event = step.event | {"workspace": f"{self._name} {policy}"}
        return play.Step(step.where, event, step.expect)


def is_contested(question: play.Step, earlier: list[play.Step]) -> bool:
    """Whether a question or its labels name an end of a fact that raised a cardinality conflict."""
    labels = [*question.values("answer"), *question.values("not")]
    named = play.words(" ".join([question.event["text"], *labels]))
    return any(
        play.words(spelling) <= named
        for step in earlier
        if any(conflict.startswith("cardinality") for conflict in _conflicts(step))
        for fact in step.expect.get("fact", [])
        for end in fact.split("|")[:3:2]
        for spelling in end.split(" / ")
    )


def _conflicts(step: play.Step) -> list[str]:
    return step.expect.get("conflict", [])


async def _score_and_press(
    bot: ConsoleBot, step: play.Step, lines: list[dict], count: Counter[str]
) -> None:
    await asyncio.to_thread(play.score_statement, bot, step, lines, count, True)
