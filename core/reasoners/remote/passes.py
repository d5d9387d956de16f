"""The two passes of a turn, each a short loop of a model's calls and their results."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace
from decimal import Decimal

from pydantic import BaseModel

from core.model import limits
from core.model.errors import CairnError, InputError
from core.model.text import name_key, shorten, storable
from core.reasoners.interface import Call, Composition, Desk, Outcome, ToolResult, ToolSpec, Turn
from core.reasoners.remote.prompts import turn as prompts
from core.reasoners.remote.prompts.functions import parsed
from core.reasoners.remote.prompts.turn import Evidence, Finish, FinishChange, Language, Recall
from core.reasoners.remote.server import (
    BadReplyError,
    Completion,
    FunctionCall,
    FunctionResult,
    Prompt,
    Round,
)

Ask = Callable[[Prompt], Awaitable[Completion]]

# Together they are the most that a turn can cost.
READING_CALLS = 3
CHANGING_CALLS = 2
_MOST_AT_ONCE = 20
_MOST_RECALLED = 3
_RESULT_CHARACTERS = 20_000
_WORDS_CHARACTERS = 3000
_USE_A_TOOL = "The asker sees nothing that is not given to a tool. Call one, or `finish`."
_NOT_RUN = "Not run, since another call was wrong. Send them all again."
_CONFIRM = "Now call `finish` with the results in that language."
_UNUSABLE = "The model made no call that could be used. If this is common, use a larger model."


class ReadingPass:
    """It sees other people's words, and so can only read, answer and ask for the second pass."""

    def __init__(self, ask: Ask, turn: Turn, desk: Desk, evidence: Evidence) -> None:
        self._ask = ask
        self._turn = turn
        self._desk = desk
        self._evidence = evidence
        self._results: list[str] = []
        # Words can't stand for a result that the model has seen only part of.
        self._is_cut = False
        # What the model has said of the message holds for the rest of the pass.
        self._noted = Outcome(is_generated=True)
        # An outcome that drew objections. The core gives the plain facts in its place.
        self._doubted: Outcome | None = None

    async def run(self) -> Outcome:
        prompt = prompts.reading_prompt(self._turn, self._evidence)
        for _ in range(READING_CALLS):
            completion = await self._ask(prompt)
            step = await self._serve(completion) if completion.calls else self._read(completion)
            if isinstance(step, Outcome):
                return step
            prompt = replace(prompt, rounds=(*prompt.rounds, step))
        if self._doubted or self._results or self._noted.remember or self._noted.change:
            return self._doubted or self._noted
        raise BadReplyError(_UNUSABLE)

    def _read(self, completion: Completion) -> Outcome | Round:
        """Bare words can put results into the asker's language. "Noted!" would keep nothing."""
        text = _words(completion.text)
        if not text:
            raise BadReplyError(_UNUSABLE)
        if not self._results:
            return Round(completion, remark=_USE_A_TOOL)
        ended = self._end(Finish(kind="answer", text=text))
        return ended if isinstance(ended, Outcome) else Round(completion, remark=ended)

    async def _serve(self, completion: Completion) -> Outcome | Round:
        specs = (prompts.FINISH, prompts.RECALL, *self._turn.reading_tools)
        good, told = _checked(completion.calls, specs, self._turn)
        finishes = [(call, given) for call, given in good if isinstance(given, Finish)]
        reads = [(call, given) for call, given in good if not isinstance(given, Finish | Recall)]
        told += [
            await self._recall(call, given) for call, given in good if isinstance(given, Recall)
        ]
        results = await self._desk.call([_call(*read) for read in reads])
        is_informed = not (told or results)
        # The model hasn't seen them yet, so it is asked again unless each has something to show.
        can_show = not (told or any(result.is_refused or result.is_empty for result in results))
        for call, finish in finishes:
            self._note(finish)
            if results and can_show and finish.kind in ("results", "nothing"):
                return self._noted
            ended = self._end(finish) if is_informed else "Read the other results, then finish."
            if isinstance(ended, Outcome):
                return ended
            told.append(FunctionResult(call.id, ended, failed=True))
        for (call, _), result in zip(reads, results, strict=True):
            text = await self._desk.whole(result)
            self._results += [text] * (result.number is not None)
            self._is_cut |= len(text) > _RESULT_CHARACTERS
            told.append(_told(call, replace(result, text=text)))
        return _round(completion, told)

    async def _recall(self, call: FunctionCall, recall: Recall) -> FunctionResult:
        names = [shorten(storable(name), limits.NAME_CHARACTERS) for name in recall.names]
        self._evidence.request = await self._desk.evidence(names[:_MOST_RECALLED])
        return FunctionResult(call.id, self._evidence.unseen() or "Nothing more.")

    def _note(self, finish: Finish) -> None:
        noted = self._noted
        # A request that is declined in part is not done in part.
        change = (noted.change or finish.change) and finish.kind != "decline"
        self._noted = replace(noted, remember=noted.remember or finish.remember, change=change)

    def _end(self, finish: Finish) -> Outcome | str:
        """The outcome, or what the model must mend."""
        text, turn = _words(finish.text), self._turn
        if finish.kind in ("answer", "decline") and not text:
            return "`text` is needed."
        if finish.kind == "results" and not self._results:
            return "No tool has given a result."
        outcome = self._outcome(finish, text)
        objections = self._desk.objections(outcome)
        has_grounds = self._results or turn.thread or any(past.replied for past in turn.history)
        if outcome.answers and not has_grounds:
            objections.append("Cite the evidence that says it, or finish with not_known.")
            outcome = replace(self._noted, answer=Composition(False))
        if objections and self._doubted is None:
            self._doubted = outcome
            return " ".join(objections)
        return outcome

    def _outcome(self, finish: Finish, text: str) -> Outcome:
        noted = replace(self._noted, terms=tuple(Decimal(f"{term:.15g}") for term in finish.terms))
        values = tuple(filter(None, (" ".join(storable(v).split()) for v in finish.values)))
        facts, messages = self._evidence.places(finish.sources)
        match finish.kind:
            case "answer" if self._is_cut:
                return noted
            case "answer" if facts or messages:
                answer = Composition(True, text, values, facts, messages)
                return replace(noted, answer=replace(answer, worked_out="\n".join(self._results)))
            case "answer":
                return replace(noted, words=text, values=values, answers=True)
            case "not_known":
                return replace(noted, answer=self._not_known(finish, text))
            case "decline":
                return replace(noted, words=text)
            case "chat" if not (noted.remember or noted.change):
                return replace(noted, words=text)
            case "results":
                return noted
            case _:
                return replace(noted, show=())

    def _not_known(self, finish: Finish, text: str) -> Composition:
        request = self._evidence.request
        names = [entity.name for entity in request.entities]
        names += [name for fact in request.facts for name in (fact.holder, fact.value.text)]
        shown = {name_key(name): name for name in names}
        candidates = tuple(shown[key] for key in map(name_key, finish.candidates) if key in shown)
        return Composition(
            False,
            text,
            unknown_name=finish.unknown_name,
            ambiguous_name=finish.ambiguous_name,
            candidates=candidates,
        )


async def changing_pass(ask: Ask, turn: Turn, desk: Desk) -> Outcome:
    """A result may quote other people. So arguments are mended before any tool is run, and once
    one has been, no further call is."""
    prompt = prompts.changing_prompt(turn)
    specs = (prompts.FINISH_CHANGE, prompts.CONFIRM_IN, *turn.changing_tools)
    for calls_left in reversed(range(CHANGING_CALLS)):
        completion = await ask(prompt)
        good, faults = _checked(completion.calls, specs, turn)
        writes = [(c, given) for c, given in good if not isinstance(given, FinishChange | Language)]
        if faults:
            waiting = (FunctionResult(call.id, _NOT_RUN, failed=True) for call, _ in good)
            step = _round(completion, [*faults, *waiting])
        elif writes:
            results = await desk.call([_call(*write) for write in writes])
            if not (calls_left and any(isinstance(given, Language) for _, given in good)):
                return Outcome()
            told = [_told(call, result) for (call, _), result in zip(writes, results, strict=True)]
            told += [FunctionResult(c.id, _CONFIRM) for c, g in good if (c, g) not in writes]
            return await _translated(ask, replace(prompt, rounds=(_round(completion, told),)), turn)
        elif finish := _finish_among(good):
            words = "" if finish.remember else _words(finish.text)
            return Outcome(words=words, remember=finish.remember, is_generated=True)
        elif good:
            step = _round(completion, [FunctionResult(c.id, _USE_A_TOOL, True) for c, _ in good])
        elif _words(completion.text):
            step = Round(completion, remark=_USE_A_TOOL)
        else:
            break
        prompt = replace(prompt, rounds=(*prompt.rounds, step))
    return Outcome()


async def _translated(ask: Ask, prompt: Prompt, turn: Turn) -> Outcome:
    """If this fails, the tools' own confirmation will do."""
    try:
        completion = await ask(prompt)
    except CairnError:
        return Outcome()
    finish = _finish_among(_checked(completion.calls, [prompts.FINISH_CHANGE], turn)[0])
    text = finish.text if finish else "" if completion.calls else completion.text
    return Outcome(words=_words(text), is_generated=True)


def _finish_among(good: Iterable[tuple[FunctionCall, BaseModel]]) -> FinishChange | None:
    return next((given for _, given in good if isinstance(given, FinishChange)), None)


def _checked(
    calls: Sequence[FunctionCall], specs: Iterable[ToolSpec], turn: Turn
) -> tuple[list[tuple[FunctionCall, BaseModel]], list[FunctionResult]]:
    """The sound calls with their arguments, and an error for each of the others."""
    shapes = {spec.name: spec.arguments for spec in specs}
    good, faults = [], []
    for place, call in enumerate(calls):
        try:
            if place >= _MOST_AT_ONCE:
                raise InputError(f"At most {_MOST_AT_ONCE} calls can be made at once.")
            if call.name not in shapes:
                is_change = any(spec.name == call.name for spec in turn.changing_tools)
                raise InputError(
                    "There is no such tool." + " Set `change` in `finish`." * is_change
                )
            good.append((call, parsed(shapes[call.name], call.arguments, turn.question.timezone)))
        except InputError as error:
            faults.append(FunctionResult(call.id, str(error), failed=True))
    return good, faults


def _call(call: FunctionCall, given: BaseModel) -> Call:
    return Call(call.name, given.model_dump(exclude_unset=True))


def _told(call: FunctionCall, result: ToolResult) -> FunctionResult:
    text = result.text or "Nothing."
    if len(text) > _RESULT_CHARACTERS:
        text = f"{text[:_RESULT_CHARACTERS]}\n(Cut off. The asker is shown it as it is.)"
    return FunctionResult(call.id, storable(text), result.is_refused)


def _round(completion: Completion, results: Iterable[FunctionResult]) -> Round:
    order = [call.id for call in completion.calls]
    return Round(completion, tuple(sorted(results, key=lambda result: order.index(result.call_id))))


def _words(text: str) -> str:
    """A server that doesn't set thinking apart leaves it in the text."""
    return storable(text.rpartition("</think>")[2]).strip()[:_WORDS_CHARACTERS]
