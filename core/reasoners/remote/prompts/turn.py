"""What a model is shown in each pass of a turn. Its instructions are `turn.md` and `change.md`."""

from dataclasses import replace
from functools import lru_cache
from importlib.resources import files
from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from core.model.arguments import Arguments
from core.model.clock import local_time
from core.model.records import Message
from core.reasoners.interface import AnswerRequest, KnownFact, PastTurn, ToolSpec, Turn
from core.reasoners.remote.prompts import framing
from core.reasoners.remote.prompts.framing import ANY_CASE, quoted
from core.reasoners.remote.prompts.functions import function_of, glossary
from core.reasoners.remote.server import Function, Prompt

_MAX_TOKENS = 4000
_THREAD_CHARACTERS = 1200


class Finish(Arguments):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    kind: Annotated[
        Literal["answer", "results", "not_known", "decline", "chat", "nothing"], ANY_CASE
    ] = Field(
        description="answer: `text` answers it, wholly or in part. results: show the tools' own "
        "output, which is English. not_known: nothing answers it. decline: you can't do what is "
        "asked, or must ask what is meant. chat: a pleasantry. nothing: no words are needed."
    )
    remember: bool = Field(False, description="The message states something to keep.")
    change: bool = Field(False, description="The message asks for one of the Changes.")
    sources: tuple[int, ...] = Field(
        (),
        description="Numbers of the evidence that the answer rests on, ending with what holds it. "
        "Cite a fact, and its message too if you use a detail of that. None for a tool's result.",
    )
    text: str = Field("", description="What the asker reads. None for results or nothing.")
    values: tuple[str, ...] = Field(
        (),
        description="For an answer: just what was asked for, one item each, with no steps on the "
        "way. Names and words as the sources spell them, dates as YYYY-MM-DD (MM-DD if yearly), "
        'bare digits for amounts, "yes" or "no".',
    )
    terms: tuple[float, ...] = Field(
        (),
        max_length=50,
        description="If the answer adds up numbers that the sources give: each of them, "
        "negative to subtract.",
    )
    unknown_name: str = Field(
        "", description="With not_known: a name in the message that the evidence never mentions."
    )
    ambiguous_name: str = Field(
        "", description="With not_known: words of the message that fit several things equally."
    )
    candidates: tuple[str, ...] = Field((), description="The names of those things.")


class FinishChange(Arguments):
    text: str = Field("", description="What the asker reads.")
    remember: bool = False


class Language(Arguments):
    language: str = ""


class Recall(Arguments):
    names: tuple[str, ...] = Field(min_length=1, description="Up to three names or phrases.")


FINISH = ToolSpec("finish", "End the turn.", Finish, changes=False)
FINISH_CHANGE = ToolSpec("finish", "End the turn with words alone.", FinishChange, changes=False)
CONFIRM_IN = ToolSpec(
    "confirm_in", "Call it beside the others if the message is not in English.", Language, False
)
RECALL = ToolSpec("recall", "More numbered evidence, about other things.", Recall, changes=False)


class Evidence:
    """Numbers facts and messages as they are shown. A number lasts when more is recalled."""

    def __init__(self, turn: Turn, request: AnswerRequest) -> None:
        self.request = request
        self._turn = turn
        self._numbered: list[KnownFact | Message] = []

    def unseen(self) -> str:
        """Each slot's history together and chat by time, which reads better than rank."""
        turn, request = self._turn, self.request
        facts = sorted(request.facts, key=lambda f: (f.holder, f.relation, f.said_at, f.value.text))
        messages = sorted(request.messages, key=lambda message: message.order)
        return framing.sections(
            facts=[
                f"{self._number(fact)}. {_fact_line(fact, turn.question.timezone)}"
                for fact in facts
                if fact not in self._numbered
            ],
            messages=[
                f"{self._number(m)}. {_message_line(turn, m, m.id in request.superseded)}"
                for m in messages
                if m not in self._numbered
            ],
        )

    def places(self, numbers: tuple[int, ...]) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """Those facts' and messages' positions in the request. Any other number is left out."""
        cited = [self._numbered[n - 1] for n in numbers if 0 < n <= len(self._numbered)]
        facts, messages = self.request.facts, self.request.messages
        return (
            tuple(facts.index(each) for each in cited if each in facts),
            tuple(messages.index(each) for each in cited if each in messages),
        )

    def _number(self, shown: KnownFact | Message) -> int:
        self._numbered.append(shown)
        return len(self._numbered)


def reading_prompt(turn: Turn, evidence: Evidence) -> Prompt:
    earlier = evidence.request.question.earlier
    lately = (*earlier.subjects, *earlier.values) if earlier else ()
    around = framing.sections(
        names_in_message=framing.entity_lines(evidence.request.entities),
        thread=(_message_line(turn, _cut(message)) for message in turn.thread),
        lately_about=map(quoted, lately),
        awaited=[f"You asked to be told about {quoted(turn.awaited)}."] * bool(turn.awaited),
        as_a_command=[f"It failed: {quoted(turn.failed_command)}"] * bool(turn.failed_command),
    )
    data = "\n".join(filter(None, [evidence.unseen(), around, _own_words(turn)]))
    instructions, functions = _reading_brief(turn.reading_tools, turn.changing_tools)
    return Prompt("turn", instructions, data, None, _MAX_TOKENS, functions)


def changing_prompt(turn: Turn) -> Prompt:
    instructions, functions = _changing_brief(turn.changing_tools)
    return Prompt("change", instructions, _own_words(turn), None, _MAX_TOKENS, functions)


@lru_cache(maxsize=8)
def _reading_brief(
    reading: tuple[ToolSpec, ...], changing: tuple[ToolSpec, ...]
) -> tuple[str, tuple[Function, ...]]:
    changes = "\n".join(f"- {spec.name.replace('_', ' ')}: {spec.description}" for spec in changing)
    parts = [_instructions("turn.md"), f"# Changes\n\n{changes or 'None.'}", glossary(reading)]
    return "\n\n".join(parts).strip(), tuple(map(function_of, (FINISH, RECALL, *reading)))


@lru_cache(maxsize=8)
def _changing_brief(changing: tuple[ToolSpec, ...]) -> tuple[str, tuple[Function, ...]]:
    instructions = f"{_instructions('change.md')}\n\n{glossary(changing)}".strip()
    return instructions, tuple(map(function_of, (FINISH_CHANGE, CONFIRM_IN, *changing)))


def _instructions(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8").strip()


def _own_words(turn: Turn) -> str:
    question = turn.question
    zone = question.timezone
    year, week, _ = local_time(question.now, zone).isocalendar()
    setting = [
        f"{framing.moment(question.now, zone)} ({year}-W{week:02}, {zone})",
        f"from {quoted(question.asker_name)} {_place(turn.place)}",
        *["in a thread"] * turn.is_in_thread,
        *["by a way that only asks"] * turn.only_asks,
    ]
    return framing.sections(
        earlier_turns=(line for past in turn.history for line in _past_lines(past)),
        message=[f"{', '.join(setting)}: {quoted(question.text)}"],
    )


def _past_lines(past: PastTurn) -> list[str]:
    return [
        f"asker: {quoted(past.asked)}",
        *(f"you called {c.tool}: {framing.inert(dict(c.arguments))}" for c in past.calls),
        *[f"you: {quoted(past.replied)}"] * bool(past.replied),
    ]


def _place(channel_name: str) -> str:
    return f"in {quoted(f'#{channel_name}')}" if channel_name else "in a direct chat"


def _message_line(turn: Turn, message: Message, is_superseded: bool = False) -> str:
    said = f"{framing.moment(message.at, turn.question.timezone)} {quoted(message.author_name)}"
    place = _place(turn.channel_names.get(message.channel, ""))
    return f"{said} {place}{' (superseded)' * is_superseded}: {quoted(message.text)}"


def _cut(message: Message) -> Message:
    is_long = len(message.text) > _THREAD_CHARACTERS
    return replace(message, text=f"{message.text[:_THREAD_CHARACTERS]}…") if is_long else message


def _fact_line(fact: KnownFact, zone: str) -> str:
    parts = [f"{framing.triple(fact.holder, fact.relation, fact.value)} {fact.state}"]
    if fact.author_name:
        parts.append(f"said by {quoted(fact.author_name)} {framing.moment(fact.said_at, zone)}")
    if fact.start is not None and fact.start != fact.said_at:
        parts.append(f"from {framing.moment(fact.start, zone)}")
    if fact.end is not None and fact.state != "rejected":
        parts.append(f"until {framing.moment(fact.end, zone)}")
    return ", ".join(parts)
