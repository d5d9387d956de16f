import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bots.slack import render
from core.model.replies import Button, Reply, Span, bold, line, say
from tests.fakes.slack_rules import (
    Refusal,
    buttons,
    check_blocks,
    check_message,
    links,
    pings,
    shown_text,
)

PIECES = [
    "<!channel>",
    "<@U1>",
    "@here",
    "<http://x|y>",
    "*",
    "_",
    "`",
    "&",
    "😀",
    "\n",
    "\x01",
    '"',
]
short = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=6).map("".join)
texts = short | st.builds(lambda text, times: text * times, short, st.integers(50, 400))
urls = st.sampled_from([None, "https://a.example/" + "p" * 1900, "javascript:x", "http://a b|c>"])
lines = st.lists(st.builds(Span, texts, st.booleans(), urls), max_size=3).map(tuple)
labels = st.lists(short | short.map(lambda text: text * 20), max_size=30)
replies = st.builds(
    lambda lines, labels: Reply(
        tuple(lines), tuple(Button(str(n), label) for n, label in enumerate(labels)), "p" * 32
    ),
    st.lists(lines, max_size=4),
    labels,
)


def words(text):
    return text.translate({ord(character): None for character in "\n\0`…"})


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(replies)
def test_any_reply_fits_slack_keeps_its_words_and_pings_nobody(reply):
    parts, card = render.messages(reply), render.one_message(reply)
    for message in (*parts, card):
        check_message(message)
        assert pings(message) == set()
        assert all(link.startswith("https://a.example/") for link in links(message))
    assert words("".join(map(shown_text, parts))) == words(reply.text)
    assert len(buttons(card)) == len(buttons(parts[-1])) == min(len(reply.buttons), 25)


def test_bold_links_and_commands_are_drawn():
    link = Span("Ana", url="https://a.example/1")
    reply = say(line(bold("Kelp"), " see `x` ", link, " or `help`"))
    [section] = render.one_message(reply)["blocks"][0]["elements"]
    assert section["elements"] == [
        {"type": "text", "text": "Kelp", "style": {"bold": True}},
        {"type": "text", "text": " see `x` "},
        {"type": "link", "text": "Ana", "url": "https://a.example/1"},
        {"type": "text", "text": " or "},
        {"type": "text", "text": "help", "style": {"code": True}},
    ]


def test_a_home_view_stops_at_slacks_limit():
    view = render.home_view([Reply((line("Card"),), (Button("a", "A"),), "p")] * 60)
    check_blocks(view["blocks"], 100)
    assert view["blocks"][-1]["type"] == "actions"


def test_the_rules_catch_what_a_careless_renderer_would_send():
    section = {"type": "section", "text": {"type": "mrkdwn", "text": "@here"}}
    assert pings({"text": "<!channel>", "blocks": [section]}) == {"<!channel>", "@h"}
    for careless in ({"text": "x" * 4001}, {"blocks": [section] * 51}, {"text": ""}):
        with pytest.raises(Refusal):
            check_message(careless)
