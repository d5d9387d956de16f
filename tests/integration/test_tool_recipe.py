"""The recipe for adding a tool in docs/architecture.md, followed to the letter."""

import re
import sys
import textwrap
import tomllib

import pytest

import core.tools
from core.conversation.program_tools import program_tools
from core.reasoners.english.phrasing import Phrasing, phrasings
from core.tools import registry
from tests.processes import ROOT


def block(language):
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    return textwrap.dedent(re.search(rf"(?s)```{language}\n(.*?) *```", page)[1])


def forget_the_tools():
    for cached in (registry.all_tools, registry.offered, program_tools):
        cached.cache_clear()


@pytest.fixture
def added(tmp_path, monkeypatch):
    (tmp_path / "next_entry.py").write_text(block("python"), "utf-8")
    monkeypatch.setattr(core.tools, "__path__", [*core.tools.__path__, str(tmp_path)])
    for name, table in tomllib.loads(block("toml")).items():
        monkeypatch.setitem(phrasings(), name, Phrasing(**table))
    forget_the_tools()
    yield
    sys.modules.pop("core.tools.next_entry", None)
    forget_the_tools()


async def test_the_new_tool_reaches_chat_help_models_and_mcp(added, team):
    await team.tell("Ana", "add Emma, Dune and Ulysses to the reading list")
    await team.tell("Ana", "tick off Emma")
    assert (await team.ask("Bo", "next on the reading list")).text == "Next is Dune."
    assert "`next on NAME list`" in (await team.ask("Bo", "help all")).text
    assert "next_entry" in [spec.name for spec in registry.offered(changing=False)]
    assert "next_entry" in program_tools()
