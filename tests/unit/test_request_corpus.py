"""The request corpus, its acts and the tools agree."""

import random
from pathlib import Path

import pytest

from core.reasoners.english.acts import acts
from core.reasoners.english.phrasing import phrasings
from core.tools.registry import all_tools
from evals.play import parse
from evals.requests.corpus import HELD_OUT, lines_in, text_of, training_lines, written

LIFE = Path(__file__).parents[3] / "shared/dialogues/life"
WITHOUT_A_TOOL = {
    *("ask", "tell", "chatter", "greeting", "never_mind", "cannot", "unclear", "foreign"),
    *("again", "move", "cancel_that"),
}


def messages(lines):
    return [written(line, random.Random(0)) for line in lines]


def test_every_act_is_taught_and_served():
    taught = {piece.act for example in messages(training_lines()) for piece in example if piece.act}
    assert taught == {*acts(), *WITHOUT_A_TOOL}


def test_every_act_fills_arguments_that_its_tool_has():
    for name, act in acts().items():
        tool = all_tools()[act.with_slots or act.tool]
        assert tool.offered, name
        # A reader may take slots that are no argument.
        if not (act.tool in phrasings() and phrasings()[act.tool].reader):
            assert {*act.slots.values(), *act.given} <= set(tool.arguments.model_fields), name


def test_no_notation_is_left_in_a_message():
    texts = map(text_of, messages([*training_lines(), *lines_in(HELD_OUT)]))
    assert [text for text in texts if set(text) & set("{}|[]")] == []


@pytest.mark.skipif(not LIFE.exists(), reason="needs the shared dialogues")
def test_no_line_is_a_sentence_of_the_scripts_that_it_is_judged_on():
    def plain(text):
        return text.casefold().strip("?.! ")

    said = {plain(s.event.get("text", "")) for path in LIFE.glob("*.chat") for s in parse(path)}
    taught = {plain(text_of(example)) for example in messages(training_lines())}
    # There are only so many ways to say the shortest things.
    assert {text for text in said & taught if len(text.split()) > 5} == set()
