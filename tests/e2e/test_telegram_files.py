"""Voice notes and files, from Telegram through a worker to the reply."""

import asyncio
import time

import pytest

from core import upkeep
from core.attachments import speech
from core.attachments.uploads import Upload
from core.privacy import erasure, retention
from tests.documents import REMINDER, passages, pdf
from tests.team import eventually

pytest_plugins = ["tests.telegram_team"]

LEASE = pdf("Lease of Flat 2", "The deposit is 1,450 euros.", "")


@pytest.fixture
def settings(settings):
    return settings.model_copy(update={"speech_model": "openai/whisper-tiny"})


@pytest.fixture
def voice(telegram, monkeypatch):
    """A voice note that is heard as the given words, with no model."""

    async def transcribe(_, recording):
        return recording.decode()

    monkeypatch.setattr(speech, "transcribe", transcribe)
    return lambda words, **fields: telegram.upload(words.encode(), **{"duration": 3} | fields)


@pytest.mark.models
async def test_a_spoken_reminder_is_shown_and_set(crew, telegram):
    note = telegram.upload(REMINDER, duration=4, mime_type="audio/ogg")
    heard, _ = await crew.say(crew.ana, "", voice=note)
    assert heard.text.casefold().startswith("i heard: “remind me to call the dentist tomorrow at")
    listed = (await crew.ask(crew.ana, "/reminders")).text
    assert "call the dentist" in listed and "09:00" in listed


async def test_speech_is_read_once_masked_and_safe_from_an_empty_edit(crew, telegram, voice):
    telegram.deliver_twice = True
    heard, *_ = await crew.say(crew.ana, "", voice=voice("My card is 4111 1111 1111 1111"))
    assert heard.text == "I heard: “My card is [masked]”"
    assert len(telegram.called("getFile")) == 1
    telegram.edit(crew.last, "")
    await crew.settle()
    assert (await crew.stored(crew.last)).text == "My card is [masked]"


async def test_only_ones_own_voice_can_ask_for_anything(crew, telegram, voice):
    origin = {"type": "user", "sender_user": crew.bo, "date": int(time.time())}
    await crew.say(crew.ana, "", voice=voice("opt out"), forward_origin=origin)
    await crew.say(crew.ana, "", audio=voice("opt out", file_name="call.mp3"))
    text = telegram.upload(b"opt out\nTova | owns | Kelp", file_name="notes.txt")
    [reply] = await crew.say(crew.ana, "", document=text)
    assert reply.text.startswith("I've read notes.txt")
    assert crew.values("Kelp", "owner", crew.ana) == []
    ana = f"telegram:{crew.ana['id']}"
    assert not crew.workspace.directory.people[ana].opted_out
    await crew.say(crew.ana, "", voice=voice("opt out"))
    assert crew.workspace.directory.people[ana].opted_out
    assert "opted out" in (await crew.ask(crew.ana, "", document=text)).text


async def test_a_group_s_files_are_read_only_when_sent_to_the_bot_or_turned_on(
    crew, telegram, voice
):
    lease = telegram.upload(LEASE, file_name="lease.pdf")
    assert await crew.say(crew.bo, "", crew.group, document=lease) == []
    assert telegram.called("getFile") == []
    reply = await crew.ask(crew.bo, "", crew.group, document=lease)
    assert "lease.pdf (3 pages)" in reply.text and "no words on page 3" in reply.text

    assert "admin role" in (await crew.ask(crew.bo, "files on", crew.group)).text
    await crew.ask(crew.ana, "files on", crew.group)
    assert await crew.say(crew.bo, "", crew.group, document=lease) == []
    assert len(await passages(crew.workspace)) == 4
    assert await crew.say(crew.bo, "news", crew.group, voice=voice("Tova | owns | Kelp")) == []
    assert (await crew.stored(crew.last)).text == "news\nTova | owns | Kelp"
    await crew.ask(crew.ana, "files off", crew.group)
    await crew.say(crew.bo, "", crew.group, document=lease)
    assert len(await passages(crew.workspace)) == 4


@pytest.mark.parametrize(
    ("kind", "fields", "why"),
    [
        ("voice", {"duration": 601}, "that voice note: it is over 10 minutes long."),
        ("document", {"file_name": "a.pdf", "file_size": 2**25}, "a.pdf: it is over 20 MB."),
        ("document", {"file_name": "a.xlsx"}, "a.xlsx: I read text, Markdown, PDF and Word"),
        ("video", {}, "that video: I read text"),
    ],
)
async def test_what_cannot_be_read_gets_one_sentence_and_no_download(crew, kind, fields, why):
    reply = await crew.ask(crew.ana, "", **{kind: crew.telegram.upload(b"x", **fields)})
    assert reply.text.startswith(f"I can't read {why}")
    assert crew.telegram.called("getFile") == []


async def test_a_download_that_fails_for_a_while_is_tried_again(crew, telegram):
    telegram.fail("getFile", 502)
    telegram.say(crew.ana, "", document=telegram.upload(LEASE, file_name="lease.pdf"))
    await eventually(lambda: telegram.called("getFile"))
    await upkeep.sweep(crew.workspace)
    await crew.settle()
    assert telegram.sent[-1].text.startswith("I've read lease.pdf")


@pytest.mark.parametrize("how", ["delete", "delete the last", "erase", "retention"])
async def test_a_file_goes_with_its_message_its_sender_or_its_age(crew, telegram, how):
    workspace, lease = crew.workspace, telegram.upload(LEASE, file_name="lease.pdf")
    await crew.say(crew.bo, "@cairn_bot what is the deposit?", crew.group, document=lease)
    assert [p.author_name for p in await passages(workspace)][1] == "lease.pdf, page 2"
    if how == "delete":
        await crew.say(crew.bo, "/delete_that", crew.group, reply_to=crew.last)
    elif how == "delete the last":
        await crew.say(crew.bo, "/delete_that", crew.group)
    elif how == "erase":
        await erase(workspace, crew.bo)
    else:
        workspace.services.settings = workspace.settings.model_copy(update={"retention_days": 1})
        await retention.expire(workspace, time.time() + 2 * 86_400)
    assert await passages(workspace) == []


async def test_an_erasure_during_the_reading_leaves_nothing(crew, telegram, monkeypatch):
    began, erased = asyncio.Event(), asyncio.Event()

    async def transcribe(*_):
        began.set()
        await erased.wait()
        return "The deposit is 1,450 euros."

    monkeypatch.setattr(speech, "transcribe", transcribe)
    telegram.say(crew.bo, "@cairn_bot", crew.group, audio=telegram.upload(b"x", duration=1))
    await began.wait()
    await erase(crew.workspace, crew.bo)
    erased.set()
    lease = f"uploads:telegram:{crew.group.id}"

    async def finished():
        return not await crew.workspace.coordination.is_leased(lease)

    await eventually(finished)
    assert await passages(crew.workspace) == await crew.workspace.documents.find(Upload) == []
    assert await crew.settle() == []


async def erase(workspace, user):
    async with workspace.writing() as changes:
        person = workspace.directory.people[f"telegram:{user['id']}"]
        await erasure.stage_person(workspace, changes, person, by="operator", at=time.time())
    await erasure.carry_out(workspace)
