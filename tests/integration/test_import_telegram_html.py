from dataclasses import replace

import pytest

from core.conversation import intake
from core.model.errors import InputError
from core.model.records import Channel, ChannelKind, Message, Person
from core.privacy.suppression import tombstones_of
from core.store.changes import Changes
from core.store.directory import update_directory
from core.transfer.telegram_usernames import note_own_account
from tests.exports import (
    DAY,
    html_checklist,
    html_notice,
    html_page,
    html_said,
    imported,
    notices_of,
    stored_messages,
    write,
    write_folder,
    write_zip,
)

VENUE = """<div class="media_wrap"><a class="media media_venue" href="https://maps.example/?q=1">
<div class="body"><div class="title bold">Osteria Marlowe</div>
<div class="description">14 Example Quay</div></div></a></div>"""
PHOTO = '<div class="media media_photo"><div class="title bold">Photo</div></div>'
MARKED = (
    '<strong>Kelp</strong> &amp; co<br>is due <s>Friday </s><a href="https://example.com/p">Monday'
    '</a>, <a href="https://t.me/bo_tg">@bo_tg</a>'
)


async def test_pages_are_read_in_order_with_authors_times_replies_and_forwards(workspace, tmp_path):
    files = {
        "messages.html": html_page(
            html_notice(-1, "5 January 2026"),
            html_notice(1, "Ana invited Bo"),
            html_said(2, "Ana", MARKED),
            html_said(3, "", "", media=VENUE),
            html_said(4, "Bo via @gif", "", media=PHOTO),
        ),
        "messages2.html": html_page(html_said(5, "Bo", "yes it is", reply_to=2)),
        "messages10.html": html_page(html_said(6, "", "old news", forwarded="Cy")),
        "files/notes.txt": "sent in the chat",
    }
    path = write_zip(tmp_path / "a.zip", {f"ChatExport/{n}": text for n, text in files.items()})

    assert await imported(workspace, path) == {"imported": 4, "notice": 1, "empty": 1}

    forward, post, place, reply = await stored_messages(workspace)
    assert post.text == "Kelp & co\nis due Monday (https://example.com/p), @bo_tg"
    assert (post.author_name, post.at) == ("Ana", DAY + 2)
    assert (place.author, place.text) == (post.author, "Osteria Marlowe, 14 Example Quay")
    assert (reply.author_name, reply.reply_to) == ("Bo", post.id)
    assert (forward.author_name, forward.forwarded_by) == ("Cy", reply.author)
    assert (forward.at, forward.forwarded_at) == (DAY - 500, DAY + 6)
    (channel,) = workspace.directory.channels.values()
    assert (channel.name, channel.kind) == ("Crew", ChannelKind.PRIVATE)
    assert set(channel.members) == {post.author, reply.author}
    assert (await imported(workspace, path))["already_stored"] == 4


async def test_a_checklist_keeps_who_added_and_who_ticked(workspace, tmp_path):
    link = '<a href="#go_to_message1">this todo list</a>'
    page = html_page(
        html_said(1, "Ana", "", media=html_checklist("Jobs", "Book the van", "Get tea")),
        html_notice(2, "Bo added tasks: &quot;Get tea&quot;"),
        html_notice(3, f"Cy marked 2 as done and 1 as not done yet in {link}."),
    )

    await imported(workspace, write(tmp_path / "messages.html", page))

    assert {(m.author_name, m.text) for m in await stored_messages(workspace)} == {
        ("Ana", "Jobs"),
        ("Ana", "To do: Book the van"),
        ("Bo", "To do: Get tea"),
        ("Cy", "Done: Get tea"),
        ("Cy", "To do: Book the van"),
    }


async def test_one_page_of_several_says_that_there_are_more(workspace, tmp_path):
    page = html_page(html_said(1, "Ana", "hello"), next_page="messages2.html")

    assert "messages2.html" in await notices_of(workspace, write(tmp_path / "messages.html", page))


async def test_only_the_chosen_chats_of_an_account_are_imported(workspace, tmp_path):
    titles = ["Crew", "Mum", "Telegram"]
    files = {
        f"chats/chat_00{n}/messages.html": html_page(html_said(1, "Ana", title), title=title)
        for n, title in enumerate(titles)
    }
    path = write_folder(tmp_path / "DataExport", files | {"export_results.html": "<html>"})

    with pytest.raises(InputError, match=r"(?s)2 chats.*--chat.*chat_001  Mum"):
        await imported(workspace, path)
    await imported(workspace, path, chats=["crew"])
    assert [message.text for message in await stored_messages(workspace)] == ["Crew"]
    assert await imported(workspace, path, chats=["all"]) == {"imported": 1, "already_stored": 1}


@pytest.fixture(params=["telegram:-55", "telegram:-1000000000055"])
async def live_group(request, workspace):
    """The bot heard messages 1 and 2, of which Ana then deleted the second."""
    group = Channel(request.param, "Crew", ChannelKind.PRIVATE, ("telegram:1", "telegram:2"))
    people = [Person("telegram:1", "Ana Reis"), Person("telegram:2", "Bo")]
    await update_directory(workspace, people=people, channels=[group])
    await note_own_account(workspace, "telegram:99", "Cairn")
    url = "https://t.me/c/55/1" if len(group.id) > 20 else None
    heard = Message(f"{group.id}:1", group.id, "telegram:1", "Ana Reis", DAY + 1, "first", url=url)
    await intake.receive(workspace, heard)
    deleted = replace(heard, id=f"{group.id}:2", at=DAY + 2)
    await workspace.commit(Changes(deleted_messages=tombstones_of(deleted)))
    return group


async def test_an_export_of_a_live_group_joins_it_and_brings_nothing_back(
    workspace, live_group, tmp_path
):
    said = [("Ana (work)", "first"), ("", "deleted"), ("Cairn", "the bot's"), ("Bo", "missed")]
    page = html_page(*(html_said(n, *message) for n, message in enumerate(said, 1)))

    counts = await imported(workspace, write(tmp_path / "messages.html", page))

    assert counts == {"imported": 1, "already_stored": 2, "bot": 1}
    new = (await stored_messages(workspace))[-1]
    assert (new.channel, new.author, new.text) == (live_group.id, "telegram:2", "missed")
    assert list(workspace.directory.channels.values()) == [live_group]


async def test_a_title_alone_does_not_give_a_chat_to_a_live_group(workspace, live_group, tmp_path):
    path = write(tmp_path / "messages.html", html_page(html_said(7, "Bo", "another crew's")))

    assert "--into" in await notices_of(workspace, path)
    await imported(workspace, path)
    assert (await stored_messages(workspace))[-1].channel != live_group.id
    assert workspace.directory.of_person("telegram:2").channels == {live_group.id}

    await imported(workspace, path, into=live_group.id)
    assert sum(m.channel == live_group.id for m in await stored_messages(workspace)) == 2
