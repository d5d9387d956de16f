import re

import pytest
import telegram
from hypothesis import example, given, settings
from hypothesis import strategies as st

from bots.telegram.inbound import message_of
from bots.telegram.render import keyboard_of, notice_of, parts_of
from core.model.replies import Button, Reply, Span, bold, line, say
from core.tools.registry import commands
from tests.fakes.telegram_world import BOT, Sent, covered, units

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
AWKWARD = [
    "@", "ana_tg", "a", " ", "\n", "\r", "\x00", "\u202e", "\ud83d", "🎉", "<b>", "</a>",
    "&amp;", "*", "[x](tg://user?id=1)", "x" * 4095, "🎉" * 2047, "word " * 500,
]  # fmt: skip
texts = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=4), max_size=6).map("".join)
urls = st.sampled_from(
    [None, "https://t.me/c/1/2", "tg://user?id=1", "javascript:x", "https://a b"]
)
lines = st.lists(st.builds(Span, texts, st.booleans(), urls), max_size=3).map(tuple)


def visible(text):
    return "".join(c for c in text if c.isprintable() and c not in " \u030a\u0333\u033f")


@seeded
@given(st.lists(lines, max_size=4))
@example([line("x" * 4096 + "@ana_tg")])
@example([line("@", "ana_tg"), line("@\rana_tg")])
@example([line(Span("a", True, "https://t.me/c/1/2"))] * 120)
def test_any_reply_fits_keeps_its_words_and_pings_nobody(spans):
    reply = Reply(tuple(spans))
    parts = parts_of(reply)
    assert visible("".join(part.text for part in parts)) == visible(reply.text)
    for part in parts:
        sent = Sent({"text": part.text, "entities": [e.to_dict() for e in part.entities]}, "")
        assert part.text.strip() and units(part.text) <= 4096 and len(part.entities) <= 100
        assert sent.pings == []
        assert set(sent.links) <= {"https://t.me/c/1/2"}
        assert all(units(covered(part.text, e)) == e["length"] > 0 for e in sent.entities)


@seeded
@given(texts)
def test_plain_text_gets_no_formatting_and_a_notice_fits(text):
    assert not any(part.entities for part in parts_of(say(text)))
    assert units(notice_of(text)) <= 200


def test_entities_count_utf_16_and_addresses_stay_whole():
    [part] = parts_of(say("🎉", line("🎉 ", bold("Kelp"), " ana@example.com")))
    assert [(entity.offset, entity.length) for entity in part.entities] == [(6, 4)]
    assert part.text.endswith("ana@example.com")


def test_commands_are_code_and_other_backticks_stay_as_typed():
    [part] = parts_of(say("🎉 Kelp runs `sync_job`, a ` b. See `pending` or `role Bo admin`."))
    assert part.text == "🎉 Kelp runs `sync_job`, a ` b. See pending or role Bo admin."
    marks = [(entity.type, covered(part.text, entity.to_dict())) for entity in part.entities]
    assert marks == [("code", "pending"), ("code", "role Bo admin")]
    assert notice_of("See `pending`.") == "See “pending”."
    summaries = parts_of(say(*(command.summary for command in commands())))
    assert not any("`" in part.text for part in summaries)


def test_short_buttons_share_a_row_and_the_longest_data_fits():
    labels = ["Same", "Different", "Replace with Marta", "Both"]
    buttons = tuple(Button("o" * 20, label) for label in labels)
    rows = keyboard_of(Reply((), buttons, "p" * 32)).inline_keyboard
    assert [[key.text for key in row] for row in rows] == [labels[:2], labels[2:3], labels[3:]]
    assert len(rows[0][0].callback_data.encode()) <= 64


def read(**fields):
    sender = {"id": 5, "is_bot": False, "first_name": "Ana"}
    chat = {"id": -1000000000042, "type": "supergroup", "title": "Billing"}
    payload = {"message_id": 9, "date": 1000, "from": sender, "chat": chat, **fields}
    me = telegram.User.de_json(BOT)
    return message_of(telegram.Message.de_json(payload), "telegram:-1", me, {})


def marked(text, word, kind, **fields):
    place = {"offset": units(text[: text.index(word)]), "length": units(word)}
    return {"text": text, "entities": [{"type": kind, **place, **fields}]}


@pytest.mark.parametrize(
    ("fields", "text", "addressed"),
    [
        (marked("@Cairn_Bot, who owns Kelp?", "@Cairn_Bot", "mention"), "who owns Kelp?", True),
        (
            marked("🎉 who owns Kelp @cairn_bot?", "@cairn_bot", "mention"),
            "🎉 who owns Kelp?",
            True,
        ),
        (marked("Cairn: help", "Cairn", "text_mention", user=BOT), "help", True),
        (marked("ask @cairn_bot2", "@cairn_bot2", "mention"), "ask @cairn_bot2", False),
        (marked("try @cairn_bot", "@cairn_bot", "code"), "try @cairn_bot", False),
        (marked("due Friday Monday", "Friday ", "strikethrough"), "due Monday", False),
    ],
)
def test_inbound_text_is_plain(fields, text, addressed):
    message = read(**fields)
    assert (message.text, message.addressed) == (text, addressed)


def test_a_forward_keeps_its_authors_name_and_date_and_calls_nobody():
    origin = {"type": "hidden_user", "sender_user_name": "Tova", "date": 10}
    message = read(forward_origin=origin, **marked("@cairn_bot hi", "@cairn_bot", "mention"))
    assert (message.author_name, message.at, message.sender) == ("Tova", 10, "telegram:5")
    assert not message.addressed
    assert message.url == "https://t.me/c/42/9"


kinds = st.sampled_from(["mention", "bot_command", "text_link", "text_mention", "strikethrough"])
numbers = st.integers(0, 12)
entities = st.fixed_dictionaries({"type": kinds, "offset": numbers, "length": numbers})


@seeded
@given(texts, st.lists(entities, max_size=4))
def test_entities_that_overlap_or_split_a_character_raise_nothing(text, marks):
    message = read(text=text, entities=marks)
    assert message is None or not re.search("[\ud800-\udfff]", message.text)
