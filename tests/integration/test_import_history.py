import time
import unicodedata
from dataclasses import replace

import pytest

from core import upkeep
from core.consistency.wording import sentence
from core.conversation import intake
from core.conversation.turn import respond
from core.model.errors import InputError
from core.model.items import ItemKind
from core.model.records import AuditEntry, Channel, ChannelKind, DecisionKind, Message, Person
from core.privacy import erasure
from core.store.directory import update_directory
from core.store.upgrades import record_upgrade
from core.transfer.importing import open_source, run_import
from tests.exports import (
    DAY,
    USERS,
    as_bytes,
    chat,
    imported,
    posted,
    read_all,
    said,
    slack_files,
    stored_messages,
    write,
    write_folder,
    write_zip,
)
from tests.shared_data import DATA, needs_shared_data

SUPERGROUP = "telegram:-1000000000055"


def known_to(workspace, person):
    view = workspace.view(workspace.directory.of_person(person))
    return {sentence(view, fact) for fact in view.all_facts()}


async def test_a_slack_export_keeps_authors_times_threads_and_privacy(workspace, workers, tmp_path):
    counts = await imported(workspace, write_zip(tmp_path / "export.zip", slack_files()))
    await read_all(workspace)

    assert counts == {"imported": 4, "notice": 1, "bot": 1}
    first, reply, *_ = await stored_messages(workspace)
    assert (first.author_name, first.at) == ("Ana Reis", DAY + 1.0001)
    assert first.mentions == {"Bo Lind": "slack:U2"}
    assert reply.thread == first.id == f"slack:C1:{DAY + 1}.000100"
    public = {"Bo Lind manages Kelp", "Kelp is delayed"}
    assert len(known_to(workspace, "slack:U1") - public) == 1
    assert known_to(workspace, "slack:U2") == public | {"Gus owns Reef"}
    assert known_to(workspace, "slack:U3") == {"Gus owns Reef"}
    assert "imported" in {entry.action for entry in await workspace.documents.find(AuditEntry)}


async def test_a_private_channels_members_lapse_and_a_direct_chats_do_not(
    workspace, tmp_path, monkeypatch
):
    await imported(workspace, write_folder(tmp_path / "export", slack_files()))
    next_month = time.time() + 30 * 86_400
    monkeypatch.setattr(time, "time", lambda: next_month)

    assert workspace.directory.of_person("slack:U1").channels == {"slack:C1"}
    assert workspace.directory.of_person("slack:U3").channels == {"slack:D1"}


def in_a_folder(files):
    return {f"Acme export/{name}": content for name, content in files.items()}


def from_a_mac(files):
    forks = {f"__MACOSX/x/._{name}": b"\0\5\26\7" for name in files}
    decomposed = {unicodedata.normalize("NFD", name): content for name, content in files.items()}
    return decomposed | forks | {".DS_Store": b"\0", "leads/._2026-01-05.json": b"\0"}


def with_marks(files):
    return {name: b"\xef\xbb\xbf" + as_bytes(content) for name, content in files.items()}


def misdecoded(files):
    return {name.encode().decode("cp437"): content for name, content in files.items()}


def with_backslashes(files):
    return {name.replace("/", "\\"): content for name, content in files.items()}


def from_grid(files):
    return {name.replace("users", "org_users"): content for name, content in files.items()}


@pytest.mark.parametrize("pack", [write_zip, write_folder])
@pytest.mark.parametrize(
    "mangle", [in_a_folder, from_a_mac, with_marks, misdecoded, with_backslashes, from_grid]
)
async def test_exports_as_people_have_them_import_like_clean_ones(services, tmp_path, pack, mangle):
    files = slack_files(general="équipe-общий-開発")
    clean, untidy = await services.workspace("clean"), await services.workspace("untidy")

    expected = await imported(clean, write_zip(tmp_path / "clean.zip", files))

    assert await imported(untidy, pack(tmp_path / "untidy", mangle(files))) == expected
    assert await stored_messages(untidy) == await stored_messages(clean)
    assert untidy.directory.people == clean.directory.people
    assert expected["imported"] == 4


async def test_without_users_json_names_come_from_the_messages(workspace, tmp_path):
    day = [said("U1", 1, "hello there", user_profile={"real_name": "Ana Reis"})]
    files = {"channels.json": [{"id": "C1", "name": "general"}], "general/2026-01-05.json": day}
    files["unlisted/2026-01-05.json"] = day

    counts = await imported(workspace, write_folder(tmp_path / "export", files))

    assert counts == {"imported": 1, "unlisted_channel": 1}
    assert workspace.directory.people["slack:U1"] == Person("slack:U1", "Ana Reis", outsider=True)


async def test_a_stopped_import_resumes_and_a_repeat_adds_nothing(workspace, tmp_path):
    path = write(tmp_path / "result.json", chat([posted(n, 1, f"note {n}") for n in range(1, 451)]))

    def stop(_):
        raise KeyboardInterrupt

    with open_source(path) as source, pytest.raises(KeyboardInterrupt):
        await run_import(workspace, source, stop)
    kept = await workspace.messages.count()

    assert 0 < kept < 450
    assert await imported(workspace, path) == {"imported": 450 - kept, "already_stored": kept}
    assert await imported(workspace, path) == {"already_stored": 450}


async def test_what_the_bot_saw_or_deleted_is_left_as_it_is(workspace, tmp_path):
    live = Channel("slack:C1", "general", ChannelKind.PRIVATE, ("slack:U1",))
    await update_directory(workspace, channels=[live])
    seen = Message(f"slack:C1:{DAY + 1}.000100", live.id, "slack:U1", "Ana", DAY + 1, "edited")
    await intake.receive(workspace, seen)
    await intake.delete(workspace, f"slack:C1:{DAY + 2}.000100", live.id)

    counts = await imported(workspace, write_zip(tmp_path / "export.zip", slack_files()))

    assert counts["already_stored"] == 2
    assert [m for m in await stored_messages(workspace) if m.channel == live.id] == [seen]
    assert workspace.directory.channels[live.id] == live


async def test_conflicts_wait_and_ping_nobody(workspace, workers, tmp_path):
    messages = [posted(1, 1, "Dario | manages | Kelp"), posted(2, 2, "Marta | manages | Kelp")]
    await imported(workspace, write(tmp_path / "result.json", chat(messages)))
    await read_all(workspace)
    await upkeep.tick(workspace, time.time())

    assert len(workspace.ledger.index.decisions("open", DecisionKind.CARDINALITY)) == 1
    assert await workspace.outbox.counts() == {}


async def test_an_erased_person_does_not_come_back(workspace, workers, tmp_path):
    files = slack_files()
    await imported(workspace, write_zip(tmp_path / "old.zip", files))
    await read_all(workspace)
    async with workspace.writing() as changes:
        bo = workspace.directory.people["slack:U2"]
        await erasure.stage_person(workspace, changes, bo, by="test", at=time.time())
    await erasure.carry_out(workspace)
    later = [said("U2", 10, "Reef | status | done"), said("U1", 11, "<@U2> | likes | tea")]

    counts = await imported(
        workspace, write_zip(tmp_path / "new.zip", files | {"general/2026-01-06.json": later})
    )
    await read_all(workspace)

    assert (counts["erased"], counts["imported"]) == (2, 1)
    assert "slack:U2" not in {message.author for message in await stored_messages(workspace)}
    assert not workspace.view(workspace.directory.everything()).entities.named("Bo Lind")
    assert "Bo Lind" not in {person.name for person in workspace.directory.people.values()}


async def test_the_estimate_counts_only_new_messages(workspace, reasoner, tmp_path):
    reasoner.is_paid = True
    path = write(tmp_path / "result.json", chat([posted(n, 1, f"note {n}") for n in range(1, 46)]))
    with open_source(path) as source:
        before = await source.survey(workspace)
        assert await workspace.messages.count() == 0
        await run_import(workspace, source)
        after = await source.survey(workspace)

    assert (before.total, before.cost.calls, after.cost.calls) == (45, 3, 0)


async def test_a_telegram_forum_keeps_topics_replies_mentions_and_forwards(workspace, tmp_path):
    spans = [
        {"type": "mention_name", "text": "Bo", "user_id": 2},
        " is due ",
        {"type": "strikethrough", "text": "Friday "},
        {"type": "text_link", "text": "Monday", "href": "https://example.com/plan"},
    ]
    messages = [
        {"id": 1, "type": "service", "action": "topic_created"},
        posted(2, 1, spans, reply_to_message_id=1),
        posted(3, 2, "yes it is", reply_to_message_id=2),
        posted(4, 2, "old news", forwarded_from="Cy", forwarded_from_id="user3"),
        posted(5, 99, "Noted: the bot's own words"),
        posted(6, 1, None, rich_message={"blocks": [{"text": "One"}, {"text": ["T", "wo"]}]}),
        {"id": 7, "type": "unsupported"},
    ]

    counts = await imported(workspace, write(tmp_path / "a.json", chat(messages)), telegram_bot=99)

    assert counts == {"imported": 4, "notice": 2, "bot": 1}
    post, reply, forward, rich = await stored_messages(workspace)
    assert post.text == "Bo is due Monday (https://example.com/plan)"
    assert (post.mentions, post.url) == ({"Bo": "telegram:2"}, "https://t.me/c/55/1/2")
    assert (post.thread, post.reply_to) == (f"{SUPERGROUP}:1", None)
    assert (reply.thread, reply.reply_to) == (f"{SUPERGROUP}:1", f"{SUPERGROUP}:2")
    assert (forward.author, forward.forwarded_by) == ("telegram:3", "telegram:2")
    assert rich.text == "One\nTwo"
    assert not workspace.directory.of_person("telegram:1").channels


async def test_a_basic_group_is_matched_to_live_messages_despite_other_numbers(workspace, tmp_path):
    group = Channel("telegram:-55", "Crew", ChannelKind.PRIVATE)
    await update_directory(workspace, channels=[group])
    heard = Message("telegram:-55:2", group.id, "telegram:1", "Name 1", DAY + 1.0, "first")
    forward = replace(heard, id="telegram:-55:3", at=DAY - 500.0, text="old news")
    await intake.receive(workspace, heard)
    await intake.receive(
        workspace, replace(forward, author="telegram:3", forwarded_by="telegram:1")
    )
    messages = [
        posted(1, 1, "@cairn_bot first"),
        posted(2, 2, "second"),
        posted(3, 1, "old news", forwarded_from="Cy"),
    ]
    another_members = [message | {"id": message["id"] + 700} for message in messages]

    own = await imported(workspace, write(tmp_path / "a.json", chat(messages, "private_group")))
    other = await imported(
        workspace, write(tmp_path / "b.json", chat(another_members, "private_group"))
    )

    assert (own, other) == ({"imported": 1, "already_stored": 2}, {"already_stored": 3})


async def test_what_a_basic_group_had_deleted_or_paused_stays_out(workspace, tmp_path):
    group = Channel("telegram:-55", "Crew", ChannelKind.PRIVATE)
    await update_directory(workspace, people=[Person("telegram:1", "Name 1")], channels=[group])
    script = ["secret", "/delete_that", "/pause", "off the record", "/resume"]
    for second, text in enumerate(script, 1):
        said_live = Message(f"{group.id}:{second}", group.id, "telegram:1", "A", DAY + second, text)
        said_live = replace(said_live, addressed=text[0] == "/", reply_to=f"{group.id}:1")
        if await intake.receive(workspace, said_live):
            await respond(workspace, said_live.id)
    messages = [posted(n, 1, text, id=700 + n) for n, text in enumerate([*script, "new"], 1)]

    counts = await imported(workspace, write(tmp_path / "a.json", chat(messages, "private_group")))

    assert counts == {"imported": 1, "already_stored": 5}
    assert {"secret", "off the record"}.isdisjoint(m.text for m in await stored_messages(workspace))


@pytest.mark.parametrize("commands", [("", "/delete_that"), ("/pause", "/resume")])
async def test_a_forward_that_a_basic_group_did_not_keep_stays_out(workspace, tmp_path, commands):
    group = Channel("telegram:-55", "Crew", ChannelKind.PRIVATE)
    await update_directory(workspace, people=[Person("telegram:1", "Name 1")], channels=[group])
    words = "The password is hunter22"
    # The bot is told when the original was written, and the export when it was forwarded.
    forward = Message(f"{group.id}:2", group.id, "telegram:3", "Cy", DAY - 500.0, words)
    forward = replace(forward, forwarded_by="telegram:1")
    before, after = (
        Message(f"{group.id}:{n}", group.id, "telegram:1", "A", DAY + n, text, addressed=True)
        for n, text in zip((1, 3), commands, strict=True)
    )
    for said_live in (before, forward, replace(after, reply_to=forward.id)):
        if await intake.receive(workspace, said_live):
            await respond(workspace, said_live.id)
    messages = [
        posted(2, 1, words, forwarded_from="Cy"),
        posted(4, 1, "other news", forwarded_from="Cy"),
    ]

    counts = await imported(workspace, write(tmp_path / "a.json", chat(messages, "private_group")))

    assert counts == {"imported": 1, "already_stored": 1}
    assert [m.text for m in await stored_messages(workspace) if m.forwarded_by] == ["other news"]


async def test_an_upgraded_group_keeps_one_memory(workspace, tmp_path):
    await update_directory(
        workspace, channels=[Channel("telegram:-7", "Crew", ChannelKind.PRIVATE)]
    )
    await record_upgrade(workspace, "telegram:-7", SUPERGROUP)

    await imported(
        workspace, write(tmp_path / "a.json", chat([posted(-9, 1, "a"), posted(10, 1, "b")]))
    )

    assert [message.channel for message in await stored_messages(workspace)] == ["telegram:-7"] * 2


async def test_two_peoples_personal_chats_with_a_third_stay_apart(workspace, tmp_path):
    for user in (1, 2):
        personal = chat([posted(1, user, "secret"), posted(2, 9, "reply")], "personal_chat", 9)
        await imported(workspace, write(tmp_path / f"{user}.json", personal))

    one, two, third = (workspace.directory.of_person(f"telegram:{n}").channels for n in (1, 2, 9))
    assert one.isdisjoint(two) and len(third) == 2
    assert "telegram:9" not in workspace.directory.channels


async def test_only_the_chosen_chats_of_an_account_are_imported(workspace, tmp_path):
    personal = chat([posted(1, 1, "private")], "personal_chat", 9, "Mum")
    codes = chat([posted(1, 777000, "Login code: 12345")], "personal_chat", 777000, "Telegram")
    account = {
        "chats": {"list": [personal, codes, chat([posted(1, 1, "work")])]},
        "left_chats": {"list": [chat([posted(1, 1, "old work")], id_=56, name="Old crew")]},
    }
    path = write_zip(tmp_path / "account.zip", {"DataExport/result.json": account})

    with pytest.raises(InputError, match=r"(?s)3 chats.*--chat.*55  Crew"):
        await imported(workspace, path)
    with pytest.raises(InputError, match="No chat is called 'Crow'"):
        await imported(workspace, path, chats=["Crow"])
    await imported(workspace, path, chats=["crew", "56"])

    assert {message.text for message in await stored_messages(workspace)} == {"work", "old work"}
    assert await imported(workspace, path, chats=["all"]) == {"imported": 1, "already_stored": 2}


async def test_an_old_telegram_export_is_read_in_the_configured_zone(workspace, tmp_path):
    old = {"id": 1, "type": "message", "date": "2020-01-01T09:00:00", "from_id": 7, "text": "hi"}

    await imported(workspace, write(tmp_path / "a.json", chat([old])), zone="Asia/Tokyo")

    assert (await stored_messages(workspace))[0].at == 1_577_836_800


def checklist(number, user, title, *entries):
    answers = [{"text": text, "id": place} for place, text in enumerate(entries, 1)]
    return posted(number, user, "", todo_list={"title": title, "answers": answers})


def update(number, user, action, **fields):
    actor = {"actor": f"Name {user}", "actor_id": f"user{user}", "action": f"todo_{action}"}
    return {"id": number, "type": "service", "date_unixtime": str(DAY + number)} | actor | fields


@pytest.mark.parametrize("type_", ["private_supergroup", "private_group"])
@pytest.mark.parametrize("link", [{"reply_to_message_id": 1}, {}])
async def test_each_checklist_entry_and_tick_is_a_message_of_whoever_made_it(
    workspace, workers, tmp_path, type_, link
):
    messages = [
        checklist(1, 1, "Jobs", "Kelp | status | launched", "Book the van", "Get the projector"),
        update(2, 2, "append_tasks", items=[{"text": "Get the projector", "id": 3}], **link),
        update(3, 3, "completions", completed=[2, 3], incompleted=[], **link),
        update(4, 1, "completions", completed=[9], incompleted=[3], **link),
    ]
    path = write(tmp_path / "a.json", chat(messages, type_))

    assert await imported(workspace, path) == {"imported": 7, "empty": 1}
    await read_all(workspace)

    stored = await stored_messages(workspace)
    assert [(m.author, m.text, m.checkbox) for m in stored] == [
        ("telegram:1", "Jobs", None),
        ("telegram:1", "To do: Kelp | status | launched", "open"),
        ("telegram:1", "To do: Book the van", "open"),
        ("telegram:2", "To do: Get the projector", "open"),
        ("telegram:3", "Done: Book the van", "ticked"),
        ("telegram:3", "Done: Get the projector", "ticked"),
        ("telegram:1", "To do: Get the projector", "open"),
    ]
    assert [m.reply_to for m in stored[1:]] == [stored[n].id for n in (0, 0, 0, 2, 3, 3)]
    view = workspace.view(workspace.directory.everything())
    assert not list(view.all_facts())
    assert {task.title: task.state for task in view.items.of_kind(ItemKind.TASK)} == {
        "Kelp | status | launched": "open",
        "Book the van": "done",
        "Get the projector": "open",
    }
    assert (await imported(workspace, path))["imported"] == 0


async def test_the_entries_of_a_deleted_checklist_stay_out(workspace, tmp_path):
    await intake.delete(workspace, f"{SUPERGROUP}:1", SUPERGROUP)

    path = write(tmp_path / "a.json", chat([checklist(1, 1, "Jobs", "Book the van")]))

    assert await imported(workspace, path) == {"already_stored": 2}


async def test_a_shared_place_is_its_name_and_address(workspace, tmp_path):
    place = posted(1, 1, "", place_name="Osteria Marlowe", address="14 Example Quay")

    await imported(workspace, write(tmp_path / "a.json", chat([place])))

    assert (await stored_messages(workspace))[0].text == "Osteria Marlowe, 14 Example Quay"


async def test_a_persons_post_through_an_app_is_theirs(workspace, tmp_path):
    day = [said(user, n, f"post {n}", bot_id="B1") for n, user in enumerate(["U1", "UB", "U9"])]
    files = {"users.json": USERS, "channels.json": [{"id": "C1", "name": "eng"}]}

    counts = await imported(
        workspace, write_folder(tmp_path / "export", files | {"eng/2026-01-05.json": day})
    )

    assert counts == {"imported": 1, "bot": 2}
    assert [message.author_name for message in await stored_messages(workspace)] == ["Ana Reis"]


@needs_shared_data
async def test_every_public_export_imports(services):
    slack, telegram = DATA / "slack_exports", DATA / "telegram_exports"
    paths = [*slack.glob("*/*.zip"), slack / "slack2md/export", *telegram.rglob("*.json")]
    results = {}
    for number, path in enumerate(paths):
        chats = ["all"] if telegram in path.parents else []
        results[path] = await imported(await services.workspace(f"w{number}"), path, chats=chats)

    assert len(results) == 22
    assert not any(counts["malformed"] or counts["unlisted_channel"] for counts in results.values())
    assert results[slack / "slack-export-viewer/testarchive.zip"]["imported"] == 52
    assert results[telegram / "langchain/telegram.json"] == {"imported": 3}
