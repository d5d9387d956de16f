import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.transfer.slack_markup import (
    Site,
    escaped,
    skip_reason,
    to_messages,
    to_person,
    to_plain,
    user_ids,
)

SITE = Site(
    {"U1": "Ana", "U2": "Alex", "U3": "Alex"}, {"C1": "general"}, "https://t.example/", "UB"
)
SAID = {"user": "U1", "ts": "1700000000.000100"}
seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)
PIECES = [*"<>@#!|*_~`&;: \n", "&amp;", "&lt;", "<@U1>", "<@UB>", "```", "a", "я", "http://x"]
markup = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=30).map("".join)


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("<@UB>: who is <@U1>?", "who is Ana?"),
        ("hey <@UB>, help", "hey, help"),
        ("<@U9|sam> and <@U8>", "sam and U8"),
        ("<#C1> <#C2|ops> <#C3|>", "#general #ops #C3"),
        ("<!here> <!subteam^S1|@design> <!date^1^{date}|1 Jan>", "@here @design 1 Jan"),
        ("<http://a.io|a.io> <mailto:a@b.io|a@b.io>", "a.io a@b.io"),
        ("<https://a.io/_x_?a=1&amp;b|the plan>", "the plan (https://a.io/_x_?a=1&b)"),
        ("a &lt;@U1&gt; &amp;lt;", "a <@U1> &lt;"),
        ("*Kelp* is _very *late*_", "Kelp is very late"),
        ("~Dario~ Marta has ~5 to ~10 days", "Marta has ~5 to ~10 days"),
        ("sync_job_2 __init__ 2*3*4 :_a_:", "sync_job_2 __init__ 2*3*4 :_a_:"),
        ("`*a*` and ```_b_\n~c~```", "`*a*` and ```_b_\n~c~```"),
    ],
)
def test_markup_becomes_plain_text(text, plain):
    assert to_plain(text, SITE).text == plain


def test_two_mentioned_people_with_one_name_get_two_names():
    plain = to_plain("<@U2> pairs with <@U3>, says <@U2>", SITE)
    assert plain.text == "Alex pairs with Alex (2), says Alex"
    assert plain.mentions == {"Alex": "slack:U2", "Alex (2)": "slack:U3"}


def test_a_reply_keeps_its_thread_link_and_edit_time():
    payload = SAID | {"text": "<@UB> hi", "thread_ts": "1.2", "edited": {"ts": "1700000009.0"}}
    [message] = to_messages(payload, "C1", SITE)
    assert (message.id, message.thread) == ("slack:C1:1700000000.000100", "slack:C1:1.2")
    assert message.url == "https://t.example/archives/C1/p1700000000000100?thread_ts=1.2&cid=C1"
    assert (message.addressed, message.edited_at) == (True, 1700000009)
    assert to_messages(SAID | {"thread_ts": SAID["ts"]}, "C1", SITE)[0].thread is None


def test_a_message_of_blocks_alone_is_read():
    parts = [{"type": "user", "user_id": "U2"}, {"type": "text", "text": " owns <Kelp>"}]
    blocks = [{"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": parts}]}]
    [message] = to_messages(SAID | {"text": "", "blocks": blocks}, "C1", SITE)
    assert (message.text, message.mentions) == ("Alex owns <Kelp>", {"Alex": "slack:U2"})


def test_a_tables_cells_are_read_and_a_previewed_table_is_not():
    parts = [
        {"type": "text", "text": "Tova ", "style": {"strike": True}},
        {"type": "user", "user_id": "U2"},
    ]
    rich = {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": parts}]}
    row = [{"type": "raw_text", "text": "<Kelp>"}, rich, None, {"type": "raw_number", "value": 0}]
    blocks = [{"type": "table", "rows": [row]}]
    preview = {"from_url": "https://example.com", "blocks": blocks}
    fields = {"text": "", "blocks": blocks, "attachments": [preview]}
    [message] = to_messages(SAID | fields, "C1", SITE)
    assert (message.text, message.mentions) == ("<Kelp> | Alex |  | 0", {"Alex": "slack:U2"})


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"subtype": "thread_broadcast"}, None),
        ({"bot_id": "B1"}, "bot"),
        ({"user": "USLACKBOT"}, "bot"),
        ({"user": "USLACK"}, "bot"),
        ({"subtype": "tombstone", "user": "USLACKBOT"}, "deleted"),
        ({"subtype": "channel_join"}, "notice"),
        ({"ts": "nan"}, "malformed"),
        ({"user": None}, "malformed"),
    ],
)
def test_only_peoples_words_are_kept(fields, reason):
    assert skip_reason(SAID | fields) == reason


@pytest.mark.parametrize(
    ("fields", "outsider"),
    [
        ({}, False),
        ({"is_ultra_restricted": True}, True),
        ({"deleted": True}, True),
        ({"team_id": "T2"}, True),
        ({"team_id": "T2", "enterprise_user": {"teams": ["T1", "T2"]}}, False),
    ],
)
def test_guests_and_strangers_are_outsiders_and_never_admins(fields, outsider):
    person = to_person({"id": "U1", "is_admin": True, "tz": "Mars/Base"} | fields, "T1")
    assert (person.outsider, person.platform_admin, person.timezone) == (outsider, not outsider, "")


@seeded
@given(markup)
def test_escaped_text_mentions_nobody_and_keeps_its_characters(text):
    plain = to_plain(escaped(text), SITE)
    assert (plain.mentions, plain.mentions_bot) == ({}, False)
    if not set(text) & set("*_~"):
        assert plain.text == text.strip()


KEYS = [
    "text",
    "blocks",
    "elements",
    "type",
    "attachments",
    "is_share",
    "author_id",
    "edited",
    "ts",
]
KEYS += ["thread_ts", "user_profile", "real_name", "subtype", "user_id", "url", "rows", "style"]
values = st.recursive(
    st.none() | st.booleans() | st.integers() | markup | st.sampled_from(["user", "table", "1.5"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=8,
)


@seeded
@given(st.dictionaries(st.sampled_from(KEYS), values, max_size=5))
def test_any_payload_is_read_or_skipped(fields):
    payload = fields | SAID
    if skip_reason(payload) is None:
        named = {f"slack:{user}" for user in user_ids(payload)}
        for message in to_messages(payload, "C1", SITE):
            assert {message.author, *message.mentions.values()} <= named
