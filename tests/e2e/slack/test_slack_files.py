"""Files and audio clips in Slack."""

from bots.slack import working
from core.attachments import speech
from tests.documents import passages, pdf
from tests.e2e.slack.office import ADMIN, ANA, GENERAL
from tests.fakes.slack_api import BOT
from tests.team import eventually

LEASE = pdf("Lease of Flat 2", "The deposit is 1,450 euros.")


async def test_a_clip_is_its_senders_message_and_the_bot_shows_that_it_works(
    office, slack, monkeypatch
):
    async def transcribe(_, recording):
        await eventually(lambda: slack.reactions)
        return recording.decode()

    monkeypatch.setattr(speech, "transcribe", transcribe)
    monkeypatch.setattr(working, "NOTICEABLE_S", 0.01)
    await office.start()
    clip = slack.file("audio_message.mp4", b"help", "video/mp4", subtype="slack_audio")
    heard, answer = await office.after(slack.share_files(ANA, slack.direct_chat(ANA), "", clip))
    assert (heard["text"], "Tell me" in answer["text"]) == ("I heard: “help”", True)
    assert "thread_ts" not in heard and "thread_ts" not in answer
    assert slack.reactions == []

    message = office.result
    await office.after(slack.delete_file(message, clip))
    assert await office.stored(message) is None


async def test_a_file_goes_when_it_or_its_message_is_deleted(office, slack):
    await office.start()
    files = [slack.file(name, LEASE) for name in ("a.pdf", "b.pdf", "c.pdf")]
    replies = await office.after(slack.share_files(ANA, GENERAL, f"<@{BOT}>", *files))
    message = office.result
    assert [reply["thread_ts"] for reply in replies] == [message["ts"]] * 3

    async def names():
        return {passage.author_name[0] for passage in await passages(office.workspace)}

    assert {p.url for p in await passages(office.workspace)} == {slack.permalink(message)}
    await office.after(slack.delete_file(message, files[0]))
    assert await names() == {"b", "c"}
    await office.stop()
    slack.delivering = False
    await slack.delete_file(message, files[1])
    slack.delivering = True
    await office.start()
    assert await names() == {"c"}
    await office.after(slack.delete(message))
    assert await names() == set()


async def test_a_file_in_a_shared_channel_is_looked_up_and_an_outside_one_is_not_fetched(
    office, slack
):
    await office.start()
    bare = {"id": slack.file("lease.pdf", LEASE)["id"], "file_access": "check_file_info"}
    outside = slack.file("plan.pdf", LEASE, is_external=True)
    read, refused = await office.after(slack.share_files(ANA, GENERAL, f"<@{BOT}>", bare, outside))
    assert read["text"].startswith("I've read lease.pdf (2 pages)")
    assert refused["text"] == "I can't read plan.pdf: it is kept outside Slack, so upload a copy."


async def test_without_the_scope_an_admin_is_told_once_and_the_caption_is_answered(office, slack):
    slack.scopes.remove("files:read")
    await office.start()
    for _ in range(2):
        file = slack.file("lease.pdf", LEASE)
        await office.after(slack.share_files(ANA, slack.direct_chat(ANA), "help", file))
    told = [post["channel"] for post in slack.posts if "files:read" in post["text"]]
    assert sorted(told) == [slack.direct_chat(user) for user in (ANA, ANA, ADMIN)]
    assert sum("Tell me" in post["text"] for post in slack.posts) == 2
