import time
from datetime import UTC, datetime

import pytest

from bots.console.session import person_id
from core.model.errors import InputError
from core.model.records import ChannelKind
from core.privacy import erasure
from tests.exports import imported, read_all, stored_messages, write, write_folder, write_zip

NAME = "WhatsApp Chat with Bakery crew.txt"
ANDROID = """\
3/16/26, 9:02\u202fAM - Messages and calls are end-to-end encrypted. Tap to learn more.
3/16/26, 9:03\u202fAM - Ines Okafor changed the group name from "Bakery" to "Crew: bakery"
3/16/26, 9:05\u202fAM - Ines Okafor: I | manages | Harbour stall
3/16/26, 9:06\u202fAM - Tomas Reyl: <Media omitted>
3/16/26, 9:06\u202fAM - Tomas Reyl: IMG-20260316-WA0001.jpg (file attached)
the new oven
3/16/26, 9:07\u202fAM - Tomas Reyl: Order: flour

[16/03/2026, 08:00:00] Mill: ready <This message was edited>
3/17/26, 4:40\u202fPM - Priya Venn: This message was deleted
3/17/26, 4:41\u202fPM - \u202a+44 7700 900123\u202c: ask @\u2068Ines Okafor\u2069
"""
IPHONE = """\
[16.03.26, 09:02:00] Bakery crew: \u200eNachrichten und Anrufe sind verschlüsselt.
[16.03.26, 09:03:00] Ines Okafor: \u200eInes Okafor hat Tomas Reyl hinzugefügt.
[16.03.26, 09:05:00] Ines Okafor: I | manages | Harbour stall
\u200e[16.03.26, 09:06:00] Tomas Reyl: \u200eBild weggelassen
\u200e[16.03.26, 09:06:00] Tomas Reyl: the new oven \u200e<Anhang: 00000012-PHOTO.jpg>
[16.03.26, 09:07:00] ~\u202fTomas Reyl: Order: flour

[16/03/2026, 08:00:00] Mill: ready \u200e<Diese Nachricht wurde bearbeitet.>
[17.03.26, 16:40:00] Priya Venn: \u200eDiese Nachricht wurde gelöscht.
[17.03.26, 16:41:00] \u202a+44 7700 900123\u202c: ask @\u2068Ines Okafor\u2069
""".replace("\n", "\r\n")


def when(message):
    return f"{datetime.fromtimestamp(message.at, UTC):%F %R}"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (NAME, ANDROID),
        (NAME, ANDROID.encode("utf-16")),
        ("WhatsApp Chat with Bakery crew.zip", {NAME: ANDROID, "recipe.txt": "a", "a.jpg": b"\0"}),
        ("WhatsApp Chat - Bakery crew.zip", {"_chat.txt": IPHONE, "00000013-plan.md": "a"}),
        ("_chat.txt", IPHONE),
    ],
    ids=["android", "utf-16", "android zip", "iphone zip", "iphone"],
)
async def test_each_message_has_its_author_and_time_and_only_members_read_it(
    team, tmp_path, name, content
):
    workspace, namesake = team.workspace, await team.person("Ines Okafor")
    path = (write_zip if name.endswith("zip") else write)(tmp_path / name, content)

    counts = await imported(workspace, path, zone="Europe/Berlin")
    await read_all(workspace)

    assert counts == {"imported": 4, "notice": 2, "empty": 1, "deleted": 1}
    stored = await stored_messages(workspace)
    assert [(when(m), m.author_name, m.text) for m in stored] == [
        ("2026-03-16 08:05", "Ines Okafor", "I | manages | Harbour stall"),
        ("2026-03-16 08:06", "Tomas Reyl", "the new oven"),
        ("2026-03-16 08:07", "Tomas Reyl", "Order: flour\n\n[16/03/2026, 08:00:00] Mill: ready"),
        ("2026-03-17 15:41", "+44 7700 900123", "ask Ines Okafor"),
    ]
    (channel,) = workspace.directory.channels.values()
    assert (channel.name, channel.kind) == ("Bakery crew", ChannelKind.PRIVATE)
    assert workspace.view(workspace.directory.of_person(stored[1].author)).all_facts()
    assert not workspace.directory.of_person(namesake.id).channels


@pytest.mark.parametrize(
    ("stamp", "expected"),
    [
        ("16/03/2026, 21:05 -", "21:05"),
        ("3/16/26, 12:05 AM -", "00:05"),
        ("3/16/26, 12:05 PM -", "12:05"),
        ("[3/16/26, 9:05:07\u202fPM]", "21:05"),
        ("16/3/2026 9:05\xa0p.\xa0m. -", "21:05"),
        ("16/3/26, 9:05 de la noche -", "21:05"),
        ("16.03.26, 9:05 abends -", "21:05"),
        ("16.03.26, 2:05 nachts -", "02:05"),
        ("16-03-2026 21:05 -", "21:05"),
        ("16/03/26 21.05 -", "21:05"),
        ("16.3.2026 klo 21.05 -", "21:05"),
        ("16/03/2026 à 21:05 -", "21:05"),
        ("16.03.26 г., 21:05 ч. -", "21:05"),
        ("16.03.2026 ÖS 9:05 -", "21:05"),
        ("2026-03-16, 9:05 p.m. -", "21:05"),
        ("2026. 03. 16. 21:05 -", "21:05"),
        ("26. 3. 16. 오후 9:05 -", "21:05"),
        ("[2026/3/16 晚上9:05:07]", "21:05"),
        ("2026/3/16 中午12:05 -", "12:05"),
        ("21:05, 16/03/2026 -", "21:05"),
        ("[21:05, 16/03/2026]", "21:05"),
        ("[16/3/2569 BE, 21:05:07]", "21:05"),
        ("16/3/69 21:05 -", "21:05"),
        ("\u200f١٦\u200f/٣\u200f/٢٠٢٦، ٩:٠٥ م -", "21:05"),
        ("16/03/2026 21:05:07:", "21:05"),
    ],
)
async def test_every_locales_stamp_is_read_whatever_the_file_is_called(
    workspace, tmp_path, stamp, expected
):
    await imported(workspace, write(tmp_path / "crew.txt", f"{stamp} Ines: at 4:30 - or so\n"))

    (message,) = await stored_messages(workspace)
    assert when(message) == f"2026-03-16 {expected}"
    assert (message.author_name, message.text) == ("Ines", "at 4:30 - or so")


async def test_a_diary_or_a_log_is_not_taken_for_a_chat(workspace, tmp_path):
    diary = "2026-03-02 09:00 - Rang the mill\n2026-03-02 10:00 - Note: flour is late\n"
    log = "[2026-03-02 09:00:00] INFO: started\n[2026-03-02 09:00:01] ERROR: stopped\n"

    assert await imported(workspace, write(tmp_path / "diary.txt", diary)) == {"imported": 2}
    with pytest.raises(InputError, match="rename it"):
        await imported(workspace, write(tmp_path / "log.txt", log))


def on_days(*days):
    return "".join(f"{day}, 09:00 - Ines: news {n}\n" for n, day in enumerate(days))


@pytest.mark.parametrize(
    ("days", "first"),
    [
        (("02/03/25", "13/03/25"), "2025-03-02"),
        (("02/03/25", "02/13/25"), "2025-02-03"),
        (("11/03/25", "02/04/25"), "2025-03-11"),
        (("02.03.25",), "2025-03-02"),
        (("03/03/25",), "2025-03-03"),
    ],
)
async def test_the_whole_file_tells_the_order_of_its_dates(workspace, tmp_path, days, first):
    await imported(workspace, write(tmp_path / NAME, on_days(*days)))

    assert when((await stored_messages(workspace))[0]) == f"{first} 09:00"


async def test_dates_that_read_two_ways_are_named_and_not_guessed(workspace, tmp_path):
    path = write(tmp_path / NAME, on_days("03/03/25", "04/03/25"))

    with pytest.raises(InputError, match=r"04/03/25 in line 2\. .*--date-order"):
        await imported(workspace, path)
    await imported(workspace, path, date_order="mdy")
    assert when((await stored_messages(workspace))[1]) == "2025-04-03 09:00"

    with pytest.raises(InputError, match="line 2, 14/03/25, that doesn't fit --date-order mdy"):
        await imported(workspace, write(path, on_days("03/03/25", "14/03/25")), date_order="mdy")
    with pytest.raises(InputError, match="can't read in line 1"):
        await imported(workspace, write(path, "16/03/26, 9:05 xyz - Ines: hello"))


async def test_a_later_export_from_another_phone_adds_only_what_is_new(workspace, tmp_path):
    await imported(workspace, write(tmp_path / NAME, ANDROID), console_id=person_id)
    later = IPHONE + "[18.03.26, 10:00:00] Noor: ok\r\n" * 2

    counts = await imported(workspace, write(tmp_path / "_chat.txt", later), console_id=person_id)

    assert (counts["imported"], counts["already_stored"]) == (2, 4)
    (channel,) = workspace.directory.channels.values()
    newcomer = (await stored_messages(workspace))[-1].author
    assert {newcomer, person_id("Noor"), person_id("Ines Okafor")} <= set(channel.members)


async def test_two_peoples_chats_with_one_title_stay_apart(workspace, tmp_path):
    for child in ("Ana", "Bo"):
        text = f"16/03/26, 09:00 - Mum: hello\n16/03/26, 09:01 - {child}: a secret\n"
        await imported(workspace, write(tmp_path / child / "WhatsApp Chat with Mum.txt", text))

    directory = workspace.directory
    reads = {p.name: len(directory.of_person(p.id).channels) for p in directory.people.values()}
    assert reads == {"Mum": 2, "Ana": 1, "Bo": 1}


async def test_a_chat_can_be_given_to_a_channel_whose_people_are_then_its_authors(team, tmp_path):
    await team.channel("#bakery", ["Ines Okafor"])
    await team.person("Tomas Reyl")

    await imported(team.workspace, write(tmp_path / NAME, ANDROID), into="bakery")
    await read_all(team.workspace)

    ines, tomas, *_ = await stored_messages(team.workspace)
    assert ines.author == "test:Ines Okafor" and tomas.author != "test:Tomas Reyl"
    assert team.values("Harbour stall", "manager", "#bakery", "2026-04-01") == ["Ines Okafor"]
    assert not team.workspace.directory.of_person("test:Tomas Reyl").channels


async def test_the_name_of_someone_erased_or_opted_out_stays_out(team, tmp_path):
    workspace, ines = team.workspace, await team.person("Ines Okafor")
    await team.person("Tomas Reyl", opted_out=True)
    async with workspace.writing() as changes:
        await erasure.stage_person(workspace, changes, ines, by="test", at=time.time())
    await erasure.carry_out(workspace)

    counts = await imported(workspace, write(tmp_path / NAME, ANDROID))

    assert (counts["erased"], counts["opted_out"], counts["imported"]) == (1, 2, 1)
    assert "Ines Okafor" not in {person.name for person in workspace.directory.people.values()}


async def test_a_chat_among_notes_and_the_files_sent_in_it_are_not_made_public(workspace, tmp_path):
    sent = "3/18/26, 9:00 AM - Ines Okafor: wages.txt (file attached)\n"
    files = {"crew.txt": ANDROID + sent, "wages.txt": "Ines earns 9", "plan.md": "Kelp is late"}

    counts = await imported(workspace, write_folder(tmp_path / "wiki", files))

    public = workspace.directory.public()
    texts = [m.text for m in await stored_messages(workspace) if public.reads(m.channel)]
    assert texts == ["Kelp is late"]
    assert (counts["imported"], counts["other_file"]) == (5, 1)
