"""Payloads that other projects recorded or generated: each is handled or knowingly ignored."""

import json

import pytest

from tests.e2e.slack.office import ANA, GENERAL
from tests.fakes.slack_api import BOT, TEAM
from tests.shared_data import DATA, needs_shared_data

pytestmark = needs_shared_data

JAVA = DATA / "payloads" / "java-slack-sdk"
# The rest are notices, reactions, bots' words, or changes to what was never stored.
STORED = {
    "AppMentionPayload",
    "MessageChangedPayload",
    "MessageFileSharePayload",
    "MessageMePayload",
    "MessagePayload",
    "MessageThreadBroadcastPayload",
    "SlashCommandPayload",
}


def kind_of(body):
    if "command" in body:
        return "slash_commands"
    return "events_api" if "event" in body else "interactive"


def filled(value, slack, key=None):
    """The generated samples have every field, and leave each one blank."""
    if isinstance(value, dict):
        return {name: filled(inner, slack, name) for name, inner in value.items()}
    if isinstance(value, list):
        return [filled(inner, slack) for inner in value]
    if key in ("ts", "event_ts", "deleted_ts"):
        return slack.next_ts()
    known = {"user": ANA, "user_id": ANA, "channel": GENERAL, "channel_id": GENERAL}
    known |= {"team_id": TEAM, "command": "/cairn", "text": f"Said at {slack.next_ts()}"}
    return known.get(key, value) if value == "" else value


@pytest.fixture(autouse=True)
async def running(office):
    await office.start(http=True)


async def test_every_generated_sample_is_acknowledged_and_only_peoples_words_stored(office, slack):
    paths = [*JAVA.glob("events/*.json"), *JAVA.glob("app-backend/*/*.json")]
    stored = set()
    for path in sorted(paths):
        blank = json.loads(path.read_text())
        if "event" in blank:
            blank["type"] = "event_callback"
        before = await office.workspace.messages.count()
        for body in (blank, filled(blank, slack)):
            await office.after(slack.send(kind_of(body), body))
            assert office.result is not None, path.name
        if await office.workspace.messages.count() > before:
            stored.add(path.stem)
    assert stored == STORED


async def test_every_recorded_payload_is_acknowledged_and_mentions_answered(office, slack):
    paths = (DATA / "payloads" / "vercel-chat").rglob("*.json")
    sent = 0
    for path in sorted(path for path in paths if "slack" in str(path.relative_to(DATA))):
        text = path.read_text()
        recording = json.loads(text.replace(json.loads(text)["botUserId"], BOT))
        for name, body in recording.items():
            if not isinstance(body, dict) or not body.keys() & {"type", "command"}:
                continue
            event = body.get("event", {})
            body |= {"authorizations": [{"team_id": TEAM}]} if event else {"team_id": TEAM}
            user, channel = event.get("user") or body.get("user_id"), event.get("channel")
            if user and user != BOT:
                slack.add_user("Pat", user, is_bot="bot_id" in event)
            if channel:
                kind = "im" if event.get("channel_type") == "im" else "public_channel"
                slack.add_channel("recorded", [user], kind, channel=channel)
            await office.after(slack.send(kind_of(body), body))
            assert office.result is not None, (path.name, name)
            sent += 1
            if event.get("type") in ("message", "app_mention"):
                message = await office.stored(event)
                assert (message is None) == ("bot_id" in event), (path.name, name)
                addressed = BOT in event["text"] or event.get("channel_type") == "im"
                assert message is None or message.addressed == addressed
    assert sent > 30


async def test_an_event_for_another_installation_is_ignored(office, slack):
    path = DATA / "payloads" / "vercel-chat" / "slack-multi-workspace" / "team2.json"
    body = json.loads(path.read_text())["mention"]
    body["event"] |= {"channel": GENERAL, "user": ANA}
    assert await slack.send("events_api", body) == {}
    assert await office.stored(body["event"]) is None


async def test_the_fake_answers_only_with_fields_that_slacks_samples_have(slack):
    def unknown(ours, theirs):
        if isinstance(ours, list):
            return [name for item in ours for name in unknown(item, theirs[0])]
        if not isinstance(ours, dict):
            return []
        deeper = [n for key in ours.keys() & theirs.keys() for n in unknown(ours[key], theirs[key])]
        return [*(ours.keys() - theirs.keys()), *deeper]

    arguments = {"user": ANA, "channel": GENERAL, "text": "Hello"}
    for path in JAVA.glob("api/*.json"):
        answer = slack.api.answer(path.stem, arguments)
        assert unknown(answer, json.loads(path.read_text())) == [], path.name
