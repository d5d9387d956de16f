"""The examples of docs/using.md, put to the local reasoner."""

import re

import pytest

from core.conversation.desk import Trial
from core.reasoners.local.reasoner import LocalReasoner
from core.runtime.settings import Settings
from core.search.embedding import SentenceEmbedder
from core.tools import registry
from tests.processes import ROOT

PAGE = (ROOT / "docs/using.md").read_text("utf-8")
ROWS = [
    (re.findall(r"`(.+?)`", first), re.findall(r"“(.+?)”", second))
    for first, second in re.findall(r"(?m)^\| (`.*?) \|(.*?)\|", PAGE)
]


@pytest.fixture(scope="module")
def reasoner():
    return LocalReasoner(SentenceEmbedder(Settings.model_fields["embedding_model"].default))


def tools_of(command):
    return {found.tool.name for found in registry.parse(command)}


def test_every_command_is_one_and_its_words_can_be_read():
    assert len(ROWS) > 30
    for command in (command for commands, _ in ROWS for command in commands):
        found = registry.parse(command)
        assert found, command
        found[0].tool.parse(next(found[0].readings(1_772_442_000, "UTC")))


@pytest.mark.models
async def test_the_plain_words_reach_the_tool_of_their_row(team, monkeypatch):
    called, run = set(), Trial.run

    async def watched(request, tool, *rest):
        called.add(tool.name)
        return await run(request, tool, *rest)

    monkeypatch.setattr(Trial, "run", watched)
    astray = {}
    for commands, phrases in ROWS:
        for phrase in phrases:
            called.clear()
            await team.tell("Ana", phrase)
            if called.isdisjoint(name for command in commands for name in tools_of(command)):
                astray[phrase] = set(called)
    assert not astray


@pytest.mark.models
async def test_the_conversations_go_as_they_are_shown(team):
    """`Ana:` is overheard, and `Ana>` is said to the bot."""
    conversations = "".join(re.findall(r"(?s)```chat\n(.*?)```", PAGE))
    _, *parts = re.split(r"(?m)^(Ana|Bo|Cy)([:>]) (.*)\n", conversations)
    assert parts
    for who, mark, text, shown in zip(*[iter(parts)] * 4, strict=True):
        posts = await team.say(who, text, addressed=mark == ">")
        assert "\n".join(post.text for post in posts) == shown.strip(), text
