"""What a reasoner may draw on during one pass of a turn. Nothing here is committed."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from core.conversation.answers import Enquiry
from core.conversation.citations import checked
from core.conversation.grounds import Grounds
from core.model.arguments import Arguments
from core.model.errors import InputError, NotUnderstoodError
from core.model.replies import Reply, say
from core.model.text import listed
from core.reasoners.interface import AnswerRequest, Call, Outcome, ToolResult, Turn
from core.store.changes import Changes
from core.tools.definition import Effect, Tool
from core.tools.registry import all_tools, parse
from core.tools.request import Request

_MOST_CALLS = 24
_MOST_PAGES = 8
_MOST_ASIDE_PAGES = 3
_MOST_NAMED = 8
_SENT_PRIVATELY = "The result goes to the asker alone, as it is."


@dataclass(slots=True)
class Trial:
    """One run of a tool, on changes of its own."""

    tool: Tool[Any]
    number: int
    arguments: Arguments = field(default_factory=Arguments)
    replies: list[Reply] = field(default_factory=list)
    changes: Changes = field(default_factory=Changes)
    refusal: InputError | None = None
    # The further pages that a reasoner has read.
    pages: list["Trial"] = field(default_factory=list)

    @classmethod
    async def run(
        cls, request: Request, tool: Tool[Any], arguments: dict[str, object], number: int = 0
    ) -> "Trial":
        trial = cls(tool, number)
        try:
            tool.check_role(request.person)
            trial.arguments = tool.parse(arguments)
            own = replace(request, changes=trial.changes, call_number=number)
            trial.replies = await tool.run(own, trial.arguments)
        except InputError as error:
            trial.refusal = error
        return trial

    @property
    def is_understood(self) -> bool:
        return not isinstance(self.refusal, NotUnderstoodError)

    @property
    def is_empty(self) -> bool:
        return any(reply.data.get("known") is False for reply in self.replies)

    @property
    def needs_lease(self) -> bool:
        return self.tool.effect is not Effect.READS or bool(self.changes.logged)

    async def make(self, request: Request) -> list[Reply]:
        """For real. A write is worked out again, since another may have come first."""
        if not self.needs_lease:
            request.changes.absorb(self.changes)
            return self.replies
        return await self.tool.run(replace(request, call_number=self.number), self.arguments)


def with_pages(trials: Sequence[Trial]) -> list[Trial]:
    return [each for trial in trials for each in (trial, *trial.pages)]


class TurnDesk:
    def __init__(self, request: Request, turn: Turn, enquiry: Enquiry) -> None:
        self.trials: list[Trial] = []
        self.enquiry = enquiry
        self._request = request
        self._turn = turn
        # The numbers of the refused calls whose tool a later batch called again.
        self._retried: set[int] = set()
        self._asides: list[Trial] = []

    async def evidence(
        self, look_up: Sequence[str] = (), *, tier: int | None = None
    ) -> AnswerRequest:
        if self._turn.may_change:
            return AnswerRequest(self._turn.question, (), (), ())
        return await self.enquiry.evidence(look_up, tier)

    async def call(self, calls: Sequence[Call]) -> list[ToolResult]:
        turn = self._turn
        allowed = {s.name for s in (turn.changing_tools if turn.may_change else turn.reading_tools)}
        if turn.may_change and self.trials:
            # A result may quote other people, so nothing new can be asked for after reading one.
            allowed = {trial.tool.name for trial in self.unmended}
        again = allowed & {call.tool for call in calls}
        self._retried |= {trial.number for trial in self.unmended if trial.tool.name in again}
        return [await self._call(call, allowed) for call in calls]

    async def whole(self, result: ToolResult) -> str:
        if result.number is None or result.is_refused:
            return result.text
        first = self.trials[result.number]
        first.pages = await self._pages_from(first, "more", _MOST_PAGES - 1)
        # What a recap took for small talk may be news, above all in another language.
        asides = await self._pages_from(first, "asides", _MOST_ASIDE_PAGES)
        self._asides += asides
        further = (reply.text for page in (*first.pages, *asides) for reply in page.replies)
        return "\n".join([result.text, *further])

    @property
    def unmended(self) -> list[Trial]:
        """The refused calls whose tool was not called again."""
        return [t for t in self.trials if t.refusal and t.number not in self._retried]

    @property
    def grounds(self) -> Grounds:
        trials = [*with_pages(self.trials), *self._asides]
        results = [reply for trial in trials for reply in trial.replies if not reply.private]
        results += [say(str(trial.refusal)) for trial in trials if trial.refusal]
        return Grounds(self._turn, None if self._turn.may_change else self.enquiry.shown, results)

    def objections(self, outcome: Outcome) -> list[str]:
        if outcome.is_generated and (lacking := self.grounds.lacks(outcome)):
            named = listed([f"“{words}”" for words in lacking[:_MOST_NAMED]])
            return [
                f"Neither what you cited, a tool's result nor the message has {named}. "
                "Cite what says it, correct it or leave it out."
            ]
        answer, shown = outcome.answer, self.enquiry.shown
        if answer and answer.known and not (shown and checked(answer, shown).known):
            return ["The evidence that you cited doesn't say that."]
        return self.grounds.misreadings(answer) if answer and outcome.is_generated else []

    async def _call(self, call: Call, allowed: set[str]) -> ToolResult:
        if call.tool not in allowed or len(self.trials) >= _MOST_CALLS:
            return ToolResult(None, "That can't be called now.", True, is_understood=False)
        number = len(self.trials)
        trial = await Trial.run(self._request, all_tools()[call.tool], dict(call.arguments), number)
        self.trials.append(trial)
        if trial.refusal:
            return ToolResult(number, str(trial.refusal), True, trial.is_understood)
        public = [reply for reply in trial.replies if not reply.private]
        texts = [_SENT_PRIVATELY if reply.private else reply.text for reply in trial.replies]
        values = tuple(value for reply in public for value in reply.data.get("values", ()))
        return ToolResult(number, "\n".join(texts), values=values, is_empty=trial.is_empty)

    async def _pages_from(self, trial: Trial, option: str, most: int) -> list[Trial]:
        """What pressing that button would show, and then each More."""
        request, pages = self._request, list[Trial]()
        while len(pages) < most and trial.replies and not trial.needs_lease:
            reply = trial.replies[-1]
            button = next((each for each in reply.buttons if each.option == option), None)
            if button is None or reply.private:
                break
            [command] = parse(button.command)
            arguments = next(command.readings(request.now, request.zone))
            trial, option = await Trial.run(request, command.tool, arguments, trial.number), "more"
            pages += [trial] * (not trial.refusal)
        return pages
