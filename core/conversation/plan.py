"""What a turn has come to, ready to be committed in one step."""

from dataclasses import dataclass, field, replace

from core.conversation.answers import Enquiry
from core.conversation.desk import Trial, TurnDesk, with_pages
from core.conversation.intake import refusal
from core.conversation.notices import first_time
from core.conversation.worded import worded
from core.memory.exchanges import last_exchange
from core.model.replies import Reply, line, say
from core.reasoners.interface import Composition, Outcome
from core.store.messages import Lane, Progress
from core.tools.definition import Effect
from core.tools.request import Request

_NOT_REMEMBERED = {
    "opted_out": "I haven't remembered that: I'm paused here, or you opted out. Say `resume`.",
    "read_only": "Your role is read-only, so I haven't remembered that.",
}
_UNABLE = "I can't help with that. `help` lists what I can do."
_UNCHANGED = "Nothing has changed."
_UNCLEAR = "I can't tell what to change, so I changed nothing. `help` lists what I can do."


@dataclass(slots=True)
class Plan:
    answer: tuple[Enquiry, Composition] | None = None
    # The calls to make, and whose replies to give.
    trials: list[Trial] = field(default_factory=list)
    # The calls whose results the reasoner put into its own words.
    behind: list[Trial] = field(default_factory=list)
    # Replies that depend on nothing more.
    said: list[Reply] = field(default_factory=list)
    # The reasoner's wording of the one write's echo.
    echo: str = ""
    # Its wording of "I don't know".
    not_known: str = ""
    remembers: bool = False
    # Said after an answer.
    note: str = ""
    # Said last, unless this chat has had it.
    notice: str = ""

    @property
    def needs_lease(self) -> bool:
        return any(trial.needs_lease for trial in self.trials)

    def take_reading(self, desk: TurnDesk, outcome: Outcome) -> None:
        """Take in the first pass. Words that draw an objection give way to the plain facts."""
        self.remembers, self.notice = outcome.remember, outcome.notice
        worked = [trial for trial in desk.trials if not trial.refusal]
        answer, words, show = outcome.answer, outcome.words, outcome.show
        if outcome.is_generated and desk.objections(outcome):
            answer = None if worked or not answer else desk.grounds.plain_facts(answer)
            words, show = "", None
            if outcome.words and not (worked or outcome.answers):
                self.said.append(say(_UNABLE))
            elif not (worked or answer):
                answer = Composition(False)
        if answer:
            self.answer = desk.enquiry, answer
            self.not_known = answer.text if outcome.is_generated and not answer.known else ""
        if show is None and (words or answer):
            show = ()
        elif show is None:
            fell_back = outcome.remember or outcome.change
            found = [t for t in worked if not t.is_empty] if outcome.is_generated else []
            unmended = () if fell_back else desk.unmended
            show = tuple(trial.number for trial in found or worked or unmended)
        shown = [t for t in desk.trials if t.number in show or _must_be_shown(t)]
        self.trials += [trial for trial in shown if not trial.refusal]
        if words:
            self.behind = [trial for trial in worked if trial not in shown]
            pages = with_pages(self.behind)
            self.said.append(worded(outcome, [reply for page in pages for reply in page.replies]))
        self.said += [say(str(trial.refusal)) for trial in shown if trial.refusal]

    def take_changes(self, desk: TurnDesk, outcome: Outcome) -> None:
        """Take in the second pass. If any part is refused, none is done."""
        self.remembers |= outcome.remember
        refused = [t for t in desk.unmended if t.is_understood or not outcome.remember]
        worked = [trial for trial in desk.trials if not trial.refusal]
        words = "" if desk.objections(outcome) else outcome.words
        # A model's words are never the only sign that nothing was done.
        own = words.splitlines() if outcome.is_generated else []
        if refused:
            rest = ["So I have done none of it."] if worked else []
            reasons = dict.fromkeys(str(trial.refusal) for trial in refused)
            self.said.append(say(*own, *reasons, *rest))
            return
        waiting = [t for t in worked if t.tool.asks_first or t.tool.effect is Effect.DESTROYS]
        self.trials += [trial for trial in worked if trial not in waiting]
        self.said += map(_confirmation, waiting)
        if len(worked) == 1 and not waiting and len(worked[0].replies) == 1:
            self.echo = words
        elif words and not waiting:
            self.said.append(say(*words.splitlines(), *[_UNCHANGED] * bool(own and not worked)))
        elif not (worked or outcome.remember):
            self.said.append(say(_UNCLEAR))

    async def carry_out(self, request: Request) -> list[Reply]:
        replies = []
        if self.answer:
            reply = await self.answer[0].reply(request, self.answer[1])
            lines = say(*self.not_known.splitlines()).lines or reply.lines
            notes = [line(self.note)] if self.note else []
            replies.append(replace(reply, lines=(*lines, *notes)))
        for trial in with_pages(self.behind):
            # So that `more` and `why` follow on from the words.
            if not trial.needs_lease:
                await trial.make(request)
        for trial in self.trials:
            made = await trial.make(request)
            if self.echo and trial.tool.effect is not Effect.READS and made == trial.replies:
                made = [replace(made[0], lines=say(*self.echo.splitlines()).lines)]
            replies += made
        if self.remembers and request.message.id not in request.changes.messages:
            replies += await _remember(request, is_all=not (replies or self.said))
        return [*replies, *self.said, *await first_time(request, self.notice)]


def _must_be_shown(trial: Trial) -> bool:
    """No wording can stand for a file, a card or a private reply."""
    return any(r.private or r.attachment or r.prompt_id for r in trial.replies)


def _confirmation(trial: Trial) -> Reply:
    button = trial.tool.button("yes", "Do it", **trial.arguments.model_dump())
    final = ["There is no undo."] if trial.tool.effect is Effect.DESTROYS else []
    lines = [spans for reply in trial.replies if not reply.private for spans in reply.lines]
    return say(
        "Nothing has changed yet. If you press the button:", *lines, *final, buttons=(button,)
    )


async def _remember(request: Request, *, is_all: bool) -> list[Reply]:
    """Reading it gives the echo."""
    message, changes = request.message, request.changes
    if reason := refusal(request.workspace, message):
        return [say(_NOT_REMEMBERED[reason])]
    exchange = await last_exchange(request.workspace, message.channel, message.sender)
    if is_all and exchange and exchange.topic:
        changes.put(replace(exchange, topic=None, topic_relation=None))
        if exchange.awaits_reply_at(message.at):
            changes.messages[message.id] = exchange.answered_by(message)
    changes.progress[message.id] = Progress.unread(message, Lane.LIVE)
    return []
