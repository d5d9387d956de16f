"""Play the stories to a running installation, with faults among them, and see what it keeps."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import structlog

from core import upkeep
from core.conversation.revisions import Revision
from core.model.errors import StoreError
from core.runtime.tasks import stop
from core.workspace import Workspace
from evals.faults.checking import Outcome, Said, read_store
from evals.faults.disturbances import Deployment, Fault
from evals.faults.platforms import Json, SlackTeam, Team, TelegramTeam
from evals.faults.restarts import log_either_way, restart
from evals.faults.stories import Delete, Edit, Press, Say, Story, Undo
from evals.installation import installation, until
from tests.fakes.anthropic import FakeAnthropic

log = structlog.get_logger()

_STORY_EVERY_S = 0.1
_LONGEST_PAUSE_S = 0.3
# More stories wait until the bot is no further behind than this many events.
_MOST_UNDELIVERED = 150


@dataclass(frozen=True)
class Plan:
    stories: Sequence[Story]
    faults: Sequence[Fault] = ()
    seed: int = 0
    webhooks: bool = False
    # Lose messages on purpose, to show that a loss is noticed.
    sabotage: bool = False
    # Let the store log queries, to show that a faulty replay is noticed.
    unsafe_log: bool = False
    # How long nothing may change before what is still awaited counts as lost.
    patience_s: float = 180


@dataclass
class _Actors:
    teams: dict[str, Team]
    chance: random.Random
    # Waits until the message of this id may be edited.
    before_edit: Callable[[str], Awaitable[None]] = lambda _: asyncio.sleep(0)
    said: dict[str, Said] = field(default_factory=dict)
    messages: dict[str, tuple[Team, Json]] = field(default_factory=dict)
    # The step that each unfinished story has reached.
    reached: dict[int, str] = field(default_factory=dict)
    steps_done: int = 0

    async def act(self, story: Story) -> None:
        team, cards = self.teams[story.platform], {}
        for place, step in enumerate(story.steps):
            self.reached[story.number] = f"{story.platform} story {story.number}, at {step}"
            label = f"{story.number}.{getattr(step, 'step', place)}"
            match step:
                case Say(text, to_bot):
                    await self._say(story, label, text, to_bot=to_bot)
                case Undo():
                    message = await self._say(story, label, "undo", to_bot=True)
                    self.said[label].undoes = True
                    await until(lambda message=message: team.replies_to(message))
                case Edit(_, text):
                    await self.before_edit(self.said[label].id)
                    self.said[label].text = text
                    self.said[label].edits += 1
                    await team.reword(self.messages[label][1], text)
                case Delete():
                    self.said[label].text = None
                    await team.delete(self.messages[label][1])
                case Press(_, button, decides):
                    message = self.messages[label][1]
                    while not (card := cards.get(label) or team.card_for(message)):
                        await asyncio.sleep(0.1)
                    cards[label] = card
                    await team.choose(story, card, button)
                    self.said[label].presses += 1
                    self.said[label].deciding_presses += decides
            self.steps_done += 1
            await asyncio.sleep(self.chance.uniform(0, _LONGEST_PAUSE_S))
        del self.reached[story.number]

    async def _say(self, story: Story, label: str, text: str, *, to_bot: bool) -> Json:
        team = self.teams[story.platform]
        message = await team.speak(story, text, to_bot=to_bot)
        self.messages[label] = team, message
        self.said[label] = Said(team.id_of(message), text, to_bot)
        return message

    @property
    def undelivered(self) -> int:
        return sum(team.undelivered for team in self.teams.values())

    def take_stock(self) -> None:
        acknowledged = set().union(*(team.acknowledged_ids() for team in self.teams.values()))
        for label, (team, message) in self.messages.items():
            self.said[label].acknowledged = self.said[label].id in acknowledged
            self.said[label].replies = len(team.replies_to(message))


async def play(plan: Plan, logs: Path | None = None) -> Outcome:
    started = time.monotonic()
    slack = SlackTeam([s for s in plan.stories if s.platform == "slack"], plan.seed)
    telegram = TelegramTeam([s for s in plan.stories if s.platform == "telegram"], plan.seed)
    actors = _Actors({"slack": slack, "telegram": telegram}, random.Random(plan.seed))
    with FakeAnthropic() as model:
        async with slack, telegram, installation(logs) as installed:
            workspace = await installed.services.workspace()
            if plan.unsafe_log:
                # However slow the machine: only an edit that removes claims frees node ids.
                actors.before_edit = partial(_until_read, workspace)
            deployment = Deployment(installed, slack, telegram, model, webhooks=plan.webhooks)
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(deployment.supervise())]
                mixing = [group.create_task(log_either_way(installed))] if plan.unsafe_log else []
                await deployment.ready()
                await telegram.admit_rooms(workspace)
                await _perform(
                    plan, actors, deployment, lambda act: tasks.append(group.create_task(act))
                )
                await deployment.ready()
                retried = await _wind_down(plan, actors, workspace)
                await stop(mixing)
                if plan.faults or plan.unsafe_log:
                    deployment.changed_by_restarts += await restart(installed, clean=True)
                await stop([*tasks, *slack.post.in_flight, *telegram.post.in_flight])
            actors.take_stock()
            return Outcome(
                said=actors.said,
                store=await read_store(workspace),
                unfinished=list(actors.reached.values()),
                violations=[*slack.violations, *telegram.violations, *model.violations],
                faults=deployment.injected(),
                sends_cut_short=sum(fault.may_repeat_a_send for fault in plan.faults),
                retried=retried,
                exits=deployment.exits,
                changed_by_restarts=deployment.changed_by_restarts,
                seconds=round(time.monotonic() - started),
            )


async def _until_read(workspace: Workspace, id_: str) -> None:
    while not (stored := (await workspace.messages.stored([id_])).get(id_)) or stored.todo:
        await asyncio.sleep(0.1)


async def _perform(
    plan: Plan,
    actors: _Actors,
    deployment: Deployment,
    start: Callable[[Coroutine[None, None, None]], None],
) -> None:
    """Each fault strikes in the thick of its own share of the stories, however slow the machine."""
    share = len(plan.stories) / (len(plan.faults) + 1)
    strikes = [(int((n + 0.8) * share), fault) for n, fault in enumerate(plan.faults)]
    for number, story in enumerate(plan.stories):
        for fault in (fault for n, (_, fault) in enumerate(strikes) if int(n * share) == number):
            await deployment.ready(fault.target)
        with suppress(TimeoutError):
            await until(lambda: actors.undelivered <= _MOST_UNDELIVERED, plan.patience_s)
        start(actors.act(story))
        await asyncio.sleep(_STORY_EVERY_S)
        for fault in (fault for at, fault in strikes if at == number):
            log.info("fault", fault=str(fault), messages=len(actors.said))
            await deployment.inject(fault)
        if plan.sabotage and number == len(plan.stories) // 2:
            deployment.sabotage()
    if plan.sabotage:
        await until(lambda: not actors.undelivered)
        await deployment.inject(Fault("store", "crash"))


async def _wind_down(plan: Plan, actors: _Actors, workspace: Workspace) -> int:
    """Wait for the end. Gives how much was set aside as failing, which an operator then retries."""
    slack, retried = actors.teams["slack"], 0
    last, changed_at = None, time.monotonic()
    while time.monotonic() - changed_at < plan.patience_s:
        await asyncio.sleep(0.5)
        with suppress(StoreError):
            busy = bool(actors.reached or actors.undelivered)
            backlog, unsent = await workspace.messages.backlog(), await workspace.outbox.counts()
            if backlog.parked or "failed" in unsent:
                retried += await upkeep.retry_failed(workspace)
            state = (actors.steps_done, len(slack.acknowledged), backlog, unsent)
            waiting = unsent or backlog.unread or backlog.unindexed or backlog.unanswered
            waiting = waiting or await workspace.documents.find(Revision)
            if state != last:
                last, changed_at = state, time.monotonic()
            elif not (busy or waiting) and await _is_caught_up(actors, workspace):
                break
    return retried


async def _is_caught_up(actors: _Actors, workspace: Workspace) -> bool:
    """Whether what Slack gave up sending has come from its history, which shows in no queue."""
    missed = set()
    for body in actors.teams["slack"].unacknowledged:
        if event := body.get("event"):
            ts = event.get("deleted_ts") or event.get("message", event)["ts"]
            missed.add(f"slack:{event['channel']}:{ts}")
    stored = await workspace.messages.stored(missed)
    return all(
        said.text == (stored[said.id].message.text if said.id in stored else None)
        for said in actors.said.values()
        if said.id in missed
    )
