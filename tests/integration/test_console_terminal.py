import io
from contextlib import suppress
from itertools import product

import pytest
import tzlocal
from rich.console import Console

from bots.console.one_question import ask_once
from bots.console.render import Screen
from bots.console.session import Session
from bots.console.terminal import Conversation, starting_zone
from core.model.errors import InputError
from core.model.replies import Span, line, say
from core.runtime.settings import Settings
from core.tools.registry import commands
from infra.cli.common import find_person
from tests.processes import QUESTION, RIVAL, STATEMENT


@pytest.fixture
async def typing(workspace, workers):
    """Type lines, and get what the last one put on the screen."""
    shown = io.StringIO()
    talk = Conversation(Session(workspace), Screen(Console(file=shown)), "Ana")
    await talk.begin()

    async def type_lines(*lines):
        for text in lines:
            start = shown.tell()
            await talk.take(text)
        return shown.getvalue()[start:] + talk.prompt()

    return type_lines


async def test_a_number_presses_a_button(typing):
    card = await typing(STATEMENT, "/as Ben", RIVAL)
    assert "[1] Keep Dario\n  [2] Replace with Marta\n  [3] Both" in card
    assert "from 1 to 3" in await typing("7")
    assert "Only Ben" in await typing("/as Cy", "2")
    assert "Replaced Dario with Marta" in await typing("/as ben", "2")
    assert "Marta" in await typing(QUESTION)


async def test_an_earlier_question_comes_back_once_the_last_is_answered(typing):
    await typing(STATEMENT, RIVAL, "Tova | manages | Kelp", "Ilan | manages | Kelp")
    shown = await typing("1")
    assert shown.index("Kept Tova") < shown.index("[1] Keep Dario")
    assert "Kept Dario" in await typing("1")


async def test_private_places_stay_private(typing):
    await typing("/private board Ben", STATEMENT)
    assert "Dario" not in await typing("/in #general", QUESTION)
    shown = await typing("/as Ben", "/dm", QUESTION)
    assert "privately to Ben" in shown and "Dario" in shown
    assert (await typing("/in board", "/as Cy")).endswith("Cy in direct chat> ")
    assert "Cy is not in it" in await typing("/in board")
    assert "Cy is not in it" in await typing("/private board")
    assert "public channel" in await typing("/private general")


async def test_help_lists_the_bots_commands_and_the_consoles(typing):
    shown = await typing("/help")
    assert "help all" in shown and "/as NAME" in shown


def test_text_is_never_markup_or_a_control_code():
    shown = io.StringIO()
    reply = say(line("[bold]a[/] :smile: \x1b[2J\x9b", Span("Ana", url="https://chat.example/1")))
    Screen(Console(file=shown)).show(reply)
    assert shown.getvalue() == "[bold]a[/] :smile: [2JAna <https://chat.example/1>\n"


async def test_ask_reads_what_the_asker_may_and_stores_nothing(typing, workspace):
    await typing("/as Cy", "/as Ana", "/private board Ben", STATEMENT)
    stored = await workspace.messages.count()

    async def values(name):
        person = name and find_person(workspace, name)
        [reply] = await ask_once(workspace, QUESTION, person)
        return list(reply.data["values"])

    assert [await values(name) for name in (None, "ben", "Cy")] == [["Dario"], ["Dario"], []]
    with pytest.raises(InputError, match="changes nothing"):
        await ask_once(workspace, "/undo", None)
    assert await workspace.messages.count() == stored


async def test_no_command_changes_anything_through_ask(typing, workspace):
    await typing(STATEMENT, "/as Ben", RIVAL)

    async def state():
        await workspace.sync()
        return workspace.ledger.version, [each async for each in workspace.documents.lasting()]

    before, answered = await state(), {}
    for command, argument in product(commands(), ("", "billing migration")):
        for person in (None, find_person(workspace, "Ben")):
            text = f"/{command.command} {argument}".strip()
            with suppress(InputError):
                answered[text] = (await ask_once(workspace, text, person))[0].text
    assert await state() == before
    assert "Dario" in answered["/about billing migration"]


async def test_a_name_must_pick_out_one_person(team, workspace):
    await team.person("Alex/1")
    await team.person("Alex/2")
    with pytest.raises(InputError, match=r"test:Alex/1.*test:Alex/2"):
        find_person(workspace, "alex")
    with pytest.raises(InputError, match="Nobody"):
        find_person(workspace, "Zed")
    assert find_person(workspace, "test:Alex/2").id == "test:Alex/2"


def test_the_chat_starts_in_the_machines_zone_unless_one_is_set(monkeypatch):
    monkeypatch.delenv("CAIRN_TIMEZONE", raising=False)
    monkeypatch.setattr(tzlocal, "get_localzone_name", lambda: "Asia/Tokyo")
    assert starting_zone(Settings(_env_file=None)) == "Asia/Tokyo"
    monkeypatch.setenv("CAIRN_TIMEZONE", "UTC")
    assert starting_zone(Settings(_env_file=None)) == "UTC"


async def test_a_speaker_follows_the_machines_zone_until_they_choose_one(workspace):
    async def zone_in(zone, text="timezone"):
        session = Session(workspace, zone=zone)
        await session.say(f"{zone} {text}", None, "Ana", text, 0, to_bot=True)
        return (await session.collect())[0].reply.text

    assert "Asia/Tokyo" in await zone_in("Asia/Tokyo")
    assert "Europe/Lisbon" in await zone_in("Europe/Lisbon")
    await zone_in("Europe/Lisbon", "timezone EST")
    assert "America/New_York" in await zone_in("")
    assert "America/New_York" in await zone_in("Asia/Dubai")
