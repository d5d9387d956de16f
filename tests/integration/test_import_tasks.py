"""Trackers' exports, sheets made by hand and checkboxes become tasks."""

import os

import pytest

from core import upkeep
from core.model.errors import InputError
from core.model.items import ItemKind
from tests.exports import chat, imported, notices_of, posted, read_all, stored_messages, write
from tests.fakes.reasoner import epoch

JIRA = """\
Summary,Issue key,Issue id,Status,Resolution,Assignee,Due date,Labels,Labels,Description
Invoice screen,PAY-12,10412,In Progress,,"Reyl, Tomas",17/Apr/26 12:00 AM,billing,web,"Two
lines"
Refund emails,PAY-15,10415,Closed,Done,Priya Venn,06/Mar/26 12:00 AM,billing,,
Old API,PAY-16,10416,Closed,Won't Do,Unassigned,,,,
"""
TABLES = {
    "jira": (
        JIRA,
        [
            "PAY-12 Invoice screen: started, Tomas Reyl, 2026-04-17",
            "PAY-15 Refund emails: done, Priya Venn, 2026-03-06",
            "PAY-16 Old API: dropped",
        ],
    ),
    "asana": (
        "Task ID,Completed At,Name,Section/Column,Assignee,Due Date,Projects\n"
        "1209876543210001,2026-02-20,Print flyers,To do,Ines Mota,2026-03-01,Fair\n"
        "1209876543210002,,Print flyers,Doing,,,Fair\n",
        ["Print flyers: done, Ines Mota, 2026-03-01", "Print flyers: started"],
    ),
    "linear": (
        "ID,Title,Status,Assignee,Completed,Canceled,Due Date\n"
        "ENG-7,Rate limits,In Review,bo.lind@example.com,,,Fri Mar 06 2026 00:00:00 GMT+0000\n"
        "ENG-8,Dark mode,Someday,,,2026-02-01T10:00:00.000Z,\n",
        ["ENG-7 Rate limits: started, Bo Lind, 2026-03-06", "ENG-8 Dark mode: dropped"],
    ),
    "trello": (
        "Card ID,Card Name,Members,Due Date,List Name,Archived,Due Complete\n"
        '65f0a1b2c3d4e5f6a7b8c9d0,Get van,"ana, bo",2026-03-06T23:30:00.000Z,Blocked,false,false\n'
        "65f0a1b2c3d4e5f6a7b8c9d1,Buy tape,,,Errands,true,true\n",
        ["Get van: blocked, ana, bo, 2026-03-07T08:30", "Buy tape: done"],
    ),
    "questions": (
        "Fair;;;\nWhat needs doing;Who's doing it;By when;Done?\nHire tent;Gwen & Tom;25/6/26;Y\n",
        ["Hire tent: done, Gwen, Tom, 2026-06-25"],
    ),
    "minutes": (
        "#,Action Items,Responsible Person,Target Completion Date,Task Status\n"
        "1,Raffle,Priya,1-Jul-2026,WIP\n",
        ["Raffle: started, Priya, 2026-07-01"],
    ),
    "rounded ids": ("Task ID,Name,Assignee,Due Date\n1.20988E+15,Food,,\n", ["Food: open"]),
    "shares": (
        'ID,Task,Who,Status,% complete\nOPS-1,A,"Ana, Bo",,50\nOPS-2,B,,Not fixed,0\n,C,,,100\n',
        ["OPS-1 A: started, Ana, Bo", "OPS-2 B: open", "C: done"],
    ),
    "by hand": (
        "Moving house;;;\n\n#;To do;Who?;Due (dd/mm);Done?\n"
        "1;Pack books;Ana & Bo;03/04/2026;✓\n;;;;\n2;Gas;TBD;25/03/2026;no\n3;Keys;Cy;9 Apr\n",
        [
            "Pack books: done, Ana, Bo, 2026-04-03",
            "Gas: open, 2026-03-25",
            "Keys: open, Cy, 2026-04-09",
        ],
    ),
}


def sheet(tmp_path, text, name="tasks.csv", saved="2026-03-01T09:00"):
    path = write(tmp_path / name, text)
    os.utime(path, (epoch(saved), epoch(saved)))
    return path


async def tasks(workspace, kind=ItemKind.TASK, audience=None):
    await workspace.sync()

    def shown(task):
        due = [task.when.precision.write(task.when.start)] if task.when else []
        details = ", ".join([task.state, *(party.name for party in task.people), *due])
        return f"{task.code} {task.title}: {details}".strip()

    view = workspace.view(audience or workspace.directory.public())
    return list(map(shown, view.items.of_kind(kind)))


@pytest.mark.parametrize("name", TABLES)
async def test_each_row_is_a_task(workspace, reasoner, tmp_path, name):
    text, expected = TABLES[name]
    path = sheet(tmp_path, text)
    assert await imported(workspace, path, zone="Asia/Tokyo") == {"imported": len(expected)}
    assert await imported(workspace, path, zone="Asia/Tokyo") == {"already_stored": len(expected)}
    assert await tasks(workspace) == expected
    assert reasoner.requests == []


async def test_it_says_how_the_columns_were_read_and_what_it_could_not(workspace, tmp_path):
    text = "Task,Owner,Status,Due,Notes,Row ID\nA,Bo,Simmering,ASAP,ring first,4\n,Cy,,,,5\n"
    said = await notices_of(workspace, sheet(tmp_path, text))
    for words in (
        "“Task” as the title; “Owner” as who does it; “Due” as the due date; “Status” as the state",
        "Kept as words to search: “Notes”. Left out: “Row ID”.",
        "line 2: the status “Simmering” is unknown",
        "line 2: “ASAP” is no date",
    ):
        assert words in said
    assert await imported(workspace, tmp_path / "tasks.csv") == {"imported": 1, "no_title": 1}
    [message] = await stored_messages(workspace)
    assert message.text == "A.\nOwner: Bo.\nStatus: Simmering.\nDue: ASAP.\nNotes: ring first."


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("Task,Due\nA,2026-03-01\nB,03/04/2026\n", "line 3: .* day or month first"),
        ("Task,Due\nA,25/03/2026\nB,03/25/2026\n", "day first in line 2 and the month .* line 3"),
        ("Task,Due\nA,Apr-26\n", "line 2: .* a month or a day"),
        ("Task,Owner\nA,Bo\nB, and C,Cy\n", "line 3: it has more cells"),
        ('Task,Owner\nA,Bo\n"B,Cy\n', "not valid CSV at line 3"),
        ("Name,Email,Status\nAna,a@example.com,active\n", "no header that Cairn knows"),
        ("Name,Amount,Due Date,Status\nAcme,1200,2026-04-01,Paid\n", "no header that Cairn knows"),
        ("Key,Type,Stage\nPAY,Task,Done\n", "no header that Cairn knows"),
        ("Date,Description,Amount\n2026-03-01,Rent,900\n", "no header that Cairn knows"),
    ],
)
async def test_a_doubtful_table_is_refused_whole(workspace, tmp_path, text, fault):
    with pytest.raises(InputError, match=fault):
        await imported(workspace, sheet(tmp_path, text))
    assert await stored_messages(workspace) == []


async def test_columns_of_any_name_can_be_told(workspace, tmp_path):
    path = sheet(tmp_path, "Aufgabe;Wer;Fällig;Erledigt\nZelt mieten;Jörg;25.06.2026;x\n")
    with pytest.raises(InputError, match="--column title=NAME"):
        await imported(workspace, path)
    with pytest.raises(InputError, match="“Titel” in its header"):
        await imported(workspace, path, columns={"title": "Titel"})
    told = {"title": "Aufgabe", "assignee": "wer", "due": "Fällig", "done": "Erledigt"}
    await imported(workspace, path, columns=told)
    assert await tasks(workspace) == ["Zelt mieten: done, Jörg, 2026-06-25"]


async def test_a_later_export_updates_its_tasks_and_keeps_what_chat_did(team, tmp_path):
    workspace = team.workspace
    await imported(workspace, sheet(tmp_path, JIRA, "Jira.csv"))
    await team.say("Bo", "~PAY-12 | people=I")
    header, *_ = JIRA.splitlines()
    for status in ("Open", "Closed", "Open"):
        row = f"{header}\nRefund letters,PAY-15,10415,{status},,,,,,\n"
        await imported(workspace, sheet(tmp_path, row, "Sprint 2.csv", "2026-03-05T09:00"))
    await upkeep.reextract(workspace)
    await read_all(workspace)
    assert await tasks(workspace) == [
        "PAY-12 Invoice screen: started, Bo, 2026-04-17",
        "PAY-16 Old API: dropped",
        "PAY-15 Refund letters: open",
    ]
    assert len(await stored_messages(workspace)) == 4


async def test_an_older_export_undoes_nothing(workspace, tmp_path):
    for status, day in (("Done", 5), ("Open", 1)):
        text = f"Key,Summary,Status,Updated,Owner\nOPS-1,Backups,{status},2026-03-0{day},Bo\n"
        counts = await imported(workspace, sheet(tmp_path, text))
    assert (counts, await tasks(workspace)) == ({"older": 1}, ["OPS-1 Backups: done, Bo"])


async def test_a_sheet_loses_deleted_rows_but_not_to_another_of_its_name(workspace, tmp_path):
    await imported(workspace, sheet(tmp_path, "Task,Owner\nPack,Ana\nClean,Bo\nKeys,Cy\n"))
    await imported(workspace, sheet(tmp_path, "Task,Owner\nPack,Di\nBake,Di\n", "b/tasks.csv"))
    later = sheet(tmp_path, "Task,Owner\nKeys,Cy\nClean,\n", "tasks (1).csv", "2026-03-02T09:00")
    assert await imported(workspace, later) == {"imported": 1, "already_stored": 1, "removed": 1}
    assert sorted(await tasks(workspace)) == [
        "Bake: open, Di",
        "Clean: open",
        "Keys: open, Cy",
        "Pack: open, Di",
    ]


async def test_a_table_can_be_private_and_keeps_out_secrets_and_the_erased(team, tmp_path):
    await team.channel("#leads", ["Ana"])
    await team.say("Priya Venn", "hello there")
    await team.tell("Priya Venn", "forget me for good", "@Priya Venn")
    text = "Task,Owner\nLog in with password: hunter2!x,Bo\nRefunds,Priya Venn\n"
    counts = await imported(team.workspace, sheet(tmp_path, text), into="leads")
    assert (counts, await tasks(team.workspace)) == ({"imported": 1, "erased": 1}, [])
    [task] = await tasks(team.workspace, audience=team.workspace.directory.of_person("test:Ana"))
    assert "hunter2" not in task + "".join(m.text for m in await stored_messages(team.workspace))


@pytest.mark.parametrize(
    ("entry", "task"),
    [
        ("[x] Cancel the broadband, due 12 June 2027", "Cancel the broadband: done, 2027-06-12"),
        ("[ ] Priya to send the deck by Friday", "send the deck: open, Priya, 2026-03-06"),
        ("[ ] Pay rent 🔁 every month 📅 2026-04-01 ⏫", "Pay rent: open, 2026-04-01"),
        ("[-] @tom renew the domain", "renew the domain: dropped, tom"),
        ("[ ] ping @bo", "ping @bo: open"),
        ("[ ] Print before Thursday's talk", "Print before Thursday's talk: open, 2026-03-05"),
        ("[ ] Write up last Friday", "Write up last Friday: open"),
        ("[ ] Order cake (Ana)", "Order cake: open, Ana"),
        ("[ ] Order cake (Waitrose)", "Order cake (Waitrose): open"),
        ("[ ] Book the hall for 3 May", "Book the hall for 3 May: open"),
        ("[ ] Call Ana tomorrow", "Call Ana tomorrow: open, 2026-03-03"),
        ("[ ] Remember to call the bank", "Remember to call the bank: open"),
    ],
)
async def test_a_checkbox_is_a_task(team, tmp_path, entry, task):
    await team.person("Ana Reis")
    await imported(team.workspace, write(tmp_path / "2026-03-02.md", f"- {entry}\n"))
    await read_all(team.workspace)
    assert await tasks(team.workspace) == [task]


async def test_a_box_that_is_ticked_in_its_note_is_the_same_task(team, reasoner, tmp_path):
    note = "# Fair\n- [{}] Book the van\n- [ ] Print signs\n\n## Shopping\n- [ ] tape\n"
    reasoner.script["Done: Book the van"] = "+task the van again"
    for box in " x":
        await imported(team.workspace, sheet(tmp_path, note.format(box), "Fair.md"))
        await read_all(team.workspace)
        await team.say("Bo", "~van | people=I" if box == " " else "thanks")
    assert sorted(await tasks(team.workspace)) == ["Book the van: done, Bo", "Print signs: open"]
    assert await tasks(team.workspace, ItemKind.ENTRY) == ["tape: open"]
    assert not any("To do" in m.text for request in reasoner.requests for m in request.messages)


async def test_a_telegram_checklist_follows_its_ticks(team, tmp_path):
    answers = [{"id": 1, "text": "Book the van"}, {"id": 2, "text": "Get tea"}]
    tick = {"type": "service", "action": "todo_completions", "actor": "Bo", "actor_id": "user2"}
    messages = [
        posted(1, 1, "", todo_list={"title": "Fair", "answers": answers}),
        posted(2, 2, "", **tick, reply_to_message_id=1, completed=[1, 2]),
        posted(3, 2, "", **tick, reply_to_message_id=1, incompleted=[2]),
    ]
    await imported(team.workspace, write(tmp_path / "result.json", chat(messages)))
    await read_all(team.workspace)
    everything = team.workspace.directory.everything()
    assert await tasks(team.workspace, audience=everything) == [
        "Book the van: done",
        "Get tea: open",
    ]
