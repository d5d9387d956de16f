"""The tools that a program gets: those of the registry that list things, and three of its own."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from pydantic import BaseModel, Field

from core.consistency.facts import Fact, State
from core.consistency.wording import sentence
from core.conversation.assistant import Assistant
from core.conversation.once import answer_once
from core.conversation.worded import next_page
from core.model import limits
from core.model.arguments import Arguments
from core.model.clock import iso_time
from core.model.errors import InputError
from core.model.records import Claim, Message
from core.model.replies import Reply
from core.privacy.sealing import filled
from core.tools import registry
from core.tools.arguments import find_entity
from core.tools.calendar_file import calendar_file
from core.tools.definition import Effect, Group, Tool, tool
from core.tools.request import Request

_MOST_FACTS = 100
_MOST_SOURCES = 3
_LISTING = (Group.TASKS, Group.CALENDAR, Group.LISTS, Group.CATCHING_UP)


class Source(BaseModel):
    author: str
    at: str
    url: str | None


class Answer(BaseModel):
    known: bool = Field(description="False when the memory holds no answer.")
    text: str
    sources: list[Source]


class Listing(Answer):
    cursor: str = Field(description="If it is not empty, give it to `more` for the next page.")


class KnownFact(BaseModel):
    text: str
    state: State = Field(description="Only `current` facts hold now. `pending` awaits a decision.")
    sources: list[Source]


class Entry(BaseModel):
    name: str
    type: str
    aliases: list[str]
    facts: list[KnownFact] = Field(description=f"Current ones first; at most {_MOST_FACTS}.")


class Receipt(BaseModel):
    read: bool = Field(description="False if the note is stored and will be read later.")
    facts: list[KnownFact]
    notice: str = Field(description="What was masked or left out, if anything. Pass it on.")


class Asking(Arguments):
    question: str


class LookUp(Arguments):
    name: str


class Note(Arguments):
    text: str
    share: bool = False


class Cursor(Arguments):
    cursor: str


@tool(Group.ASKING)
async def ask(request: Request, arguments: Asking) -> list[Reply]:
    """Ask the team's memory one self-contained question, in plain words."""
    return await answer_once(
        request.workspace, arguments.question, request.person, request.audience
    )


@tool(Group.ASKING)
async def look_up(request: Request, arguments: LookUp) -> list[Reply]:
    """List the facts about one project, person or thing, with its history and sources."""
    entity = find_entity(request, arguments.name[: limits.NAME_CHARACTERS])
    facts = _facts(request, request.view.facts_about(entity.id))
    entry = Entry(name=entity.name, type=entity.type, aliases=list(entity.aliases), facts=facts)
    return [Reply((), data=entry.model_dump(mode="json"))]


@tool(Group.ASKING, effect=Effect.WRITES)
async def remember(request: Request, arguments: Note) -> list[Reply]:
    """Store a note under the person's name. Write short sentences that name their subject.

    The note is theirs alone unless `share` is true, which shows it to the whole team: set it
    only when they ask you to, and never for what you learned from their private chats.
    """
    assistant = Assistant(request.workspace, request.person.id)
    note = await assistant.remember(request.person, arguments.text, share=arguments.share)
    # A first note opens a channel, which widens the audience.
    facts = _facts(assistant.request(request.person), note.facts)
    receipt = Receipt(read=note.read, facts=facts, notice=note.notice)
    return [Reply((), data=receipt.model_dump(mode="json"))]


@tool(Group.CATCHING_UP)
async def more(request: Request, arguments: Cursor) -> list[Reply]:
    """The next page of a list."""
    for command in registry.parse(arguments.cursor):
        if command.tool in _listing_tools() and isinstance(command.given, dict):
            command.tool.check_role(request.person)
            return await command.tool.run(request, command.tool.parse(command.given))
    raise InputError("That is no cursor. Give the `cursor` of an earlier result, unchanged.")


_SHAPES: dict[str, type[BaseModel]] = {
    ask.name: Answer,
    look_up.name: Entry,
    remember.name: Receipt,
}


@cache
def program_tools() -> dict[str, Tool[Any]]:
    """A program has no chat to keep its place in, so its own `more` replaces the registry's."""
    tools: list[Tool[Any]] = [ask, look_up, remember, *_listing_tools(), more]
    return {each.name: each for each in tools}


def result_shape(name: str) -> type[BaseModel]:
    return _SHAPES.get(name, Listing)


async def call(assistant: Assistant, name: str, arguments: dict[str, Any]) -> BaseModel:
    """What a tool stages is dropped, and no sealed value is put in."""
    if (called := program_tools().get(name)) is None:
        raise InputError(f"There is no such tool. There are: {', '.join(program_tools())}.")
    request = assistant.request(await assistant.admit())
    called.check_role(request.person)
    replies = await called.run(request, called.parse(arguments))
    replies, shape = [filled(reply, {}) for reply in replies], result_shape(name)
    if not issubclass(shape, Answer):
        return shape.model_validate(replies[0].data)
    cites = dict.fromkeys(id_ for reply in replies for id_ in reply.data.get("cites", ()))
    following = next_page(replies[-1]) if replies else None
    return shape.model_validate(
        {
            "known": all(reply.data.get("known", True) for reply in replies),
            "text": "\n".join(reply.text for reply in replies),
            "sources": list(map(_source, await request.memory.messages(cites))),
            "cursor": following.command if following else "",
        }
    )


def _listing_tools() -> list[Tool[Any]]:
    return [
        each
        for each in registry.all_tools().values()
        if each.offered and each.effect is Effect.READS and each.group in _LISTING
        if each.name not in (calendar_file.name, more.name)
    ]


def _facts(request: Request, facts: Iterable[Fact]) -> list[KnownFact]:
    ranked = sorted(facts, key=lambda fact: (not fact.holds(request.now), -fact.sources[0].at))
    return [
        KnownFact(
            text=sentence(request.view, fact),
            state=fact.state(request.now),
            sources=list(map(_source, fact.sources[:_MOST_SOURCES])),
        )
        for fact in ranked[:_MOST_FACTS]
    ]


def _source(said: Claim | Message) -> Source:
    return Source(author=said.author_name, at=iso_time(said.at), url=said.url)
