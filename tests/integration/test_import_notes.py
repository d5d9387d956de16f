import io
import os
import time
import zipfile
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from core import upkeep
from core.consistency.wording import sentence
from core.conversation import intake
from core.model.items import ItemKind
from core.model.records import Channel, ChannelKind, Message, derived_id
from core.reasoners.local.reasoner import LocalReasoner
from core.store.directory import update_directory
from core.transfer.loading import editions
from tests.exports import (
    DAY,
    imported,
    notices_of,
    read_all,
    stored_messages,
    write,
    write_folder,
    write_zip,
)

pytestmark = pytest.mark.usefixtures("workers")
PAGE_ID = "1f2e3d4c5b6a47988776655443322110"


async def facts(workspace):
    await read_all(workspace)
    view = workspace.view(workspace.directory.public())
    return {sentence(view, fact) for fact in view.all_facts() if fact.holds(time.time())}


async def texts(workspace):
    return [message.text for message in await stored_messages(workspace)]


async def test_markdown_loses_its_markup_and_keeps_its_structure(workspace, tmp_path):
    note = """# The **Kelp** plan

Dario manages [Kelp](https://example.com/k), which the whole team has been waiting
for since spring. It is due ~~Friday~~Monday.
[[Marta]] owns [[Projects/Reef#Scope|the reef]], [[Projects/Tide]] and [[Vega#Costs]]. ^a1b2

> [!warning]- Careful
> Ana owns <Nova>, ==2*3*4== and `[[code]]`.<br>See <b>above</b>.

<aside>
💡 The launch is **close**.

</aside>

<details><summary>More</summary>
Dario owns <i>Vega</i> &amp; <Lyra>.
</details>

\tAn indented line. %% An aside
to myself %%
![[plan.png]] ![Untitled](a.png)

~~All struck out~~

```dataview
LIST
```
"""
    counts = await imported(workspace, write_folder(tmp_path / "wiki", {"a.md": note, "a.png": ""}))

    heading, *rest = await stored_messages(workspace)
    assert await texts(workspace) == [
        "The Kelp plan",
        "Dario manages Kelp (https://example.com/k), which the whole team has been waiting for "
        "since spring. It is due Monday.",
        "Marta owns the reef, Tide and Vega > Costs.",
        "Careful",
        "Ana owns <Nova>, 2*3*4 and [[code]].",
        "See above.",
        "💡 The launch is close.",
        "More",
        "Dario owns Vega & <Lyra>.",
        "An indented line.",
    ]
    assert {(message.thread, message.author_name) for message in rest} == {(heading.id, "a.md")}
    assert counts == {"imported": 10, "embed": 3, "comment": 1, "struck_out": 1, "other_file": 1}


@pytest.mark.parametrize("name", ["a.md", "a.txt"])
async def test_an_unticked_box_is_plain_to_see_and_is_no_fact(workspace, tmp_path, name):
    note = """- [ ] Check that
  Kelp | status | launched
- [x] Print it ;; Orion | status | launched
- [-] Vega | status | launched
    * [/] Lyra | status | launched

☐ Reef | status | launched
"""
    await imported(workspace, write(tmp_path / name, note))
    await upkeep.reextract(workspace)

    assert await facts(workspace) == {"Orion is launched"}
    assert [(m.checkbox, m.text.partition(" |")[0]) for m in await stored_messages(workspace)] == [
        ("open", "To do: Check that Kelp"),
        ("ticked", "Done: Print it ;; Orion"),
        ("dropped", "Dropped: Vega"),
        ("open", "To do: Lyra"),
        ("open", "To do: Reef"),
    ]


async def test_entries_on_lines_of_their_own_are_not_run_together(workspace, tmp_path):
    lines = [
        "cancel the broadband before it renews for another year, due 12 June 2027",
        "pay the deposit, due 1 June,",
        "Book the hall",
    ]
    note = "\n".join(lines) + "\n\x1b[32m[ ] Kelp\0 is launched\x1b[0m"

    await imported(workspace, write(tmp_path / "a.txt", note))

    assert await texts(workspace) == [*lines, "To do: Kelp is launched"]


KELP = {"Ana owns Kelp", "Kelp is due 8 May 2026"}
BOTH = {"Ana owns Kelp", "Bo owns Reef"}


@pytest.mark.parametrize(
    ("name", "note", "expected"),
    [
        ("Kelp.md", "---\nowner: Ana\ndue: 2026-05-08\nempty:\n---", KELP),
        ("a.md", '---\ntitle: Kelp\nOwner: [[Ana]]\ndue_date: "2026-05-08"\n---\n', KELP),
        ("Kelp.md", "---\nowner:\n  - '[[People/Ana]]'\ndue: 8 May 2026\nx: {{y}}\n---", KELP),
        ("Kelp.md", "Owner: Ana\n\nDeadline: 8 May 2026", KELP),
        ("Kelp.txt", "A rewrite of the screen\nOwner: Ana\nDue: May 8, 2026", KELP),
        ("Kelp.md", "# Brief\n## Key facts\n- **Owner:** Ana\n\ndue:: 2026-05-08", KELP),
        ("Kelp/README.md", "Owner: Ana\nDeadline: 2026-05-08", KELP),
        (f"Ke {PAGE_ID}.md", f"# Kelp\n\nOwner: Ana (Ana%20{PAGE_ID}.md)\nDue: @May 8, 2026", KELP),
        (
            f"Kelp {PAGE_ID}.html",
            "<html><head><title>x</title></head><body><h1>Kelp</h1><table><tr><th>Owner</th>"
            "<td>Ana</td></tr></table><table><thead><tr><th>Name</th><th>Due</th></tr></thead>"
            "<tbody><tr><td>Kelp</td><td>2026-05-08</td></tr></tbody></table></body></html>",
            KELP,
        ),
        ("Q2.md", "## Kelp\nOwner: Ana\n## Reef\n### Details\nOwner: Bo", BOTH),
        ("Q2.md", "**Kelp**\n\nOwner: Ana\n\n- Reef\n  - Owner: Bo", BOTH),
        ("Q2.txt", "Kelp\nOwner: Ana\nReef:\n- Owner: Bo", BOTH),
        ("Q2.txt", "Project: Kelp\n\nOwner: Ana\n\nProject: Reef\nOwner: Bo", BOTH),
        ("Q2.md", "| Project | Owner |\n|-|-|\n| Kelp | [[A\\|Ana]] |\n| Reef | Bo |", BOTH),
        ("Kelp.md", "Assigned to: Ana and Bo", {f"{n} is assigned to Kelp" for n in ("Ana", "Bo")}),
        ("Kelp.md", "---\nclient: [Acme]\ncssclasses: wide\n---", {"Kelp's client is Acme"}),
        (
            "Kelp.md",
            "Owner: .\nOwner: TBD\nOwner: maybe Ana\nAna: fine\nBefore: Reef\nDue: Friday",
            set(),
        ),
        ("2026-03-02.md", "---\nmood: fine\n---\nStatus: tired", set()),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else None,
)
async def test_a_property_is_a_statement_about_what_it_stands_under(
    workspace, tmp_path, name, note, expected
):
    await imported(workspace, write(tmp_path / name, note))

    assert await facts(workspace) == expected


async def test_a_secret_in_a_property_is_masked(workspace, tmp_path):
    await imported(workspace, write(tmp_path / "NAS.md", "---\npassword: h4x0r!99\n---"))

    assert "h4x0r" not in str([await texts(workspace), await facts(workspace)])


async def test_an_ambiguous_date_is_named_with_its_line_and_is_no_fact(workspace, tmp_path):
    path = write(tmp_path / "Kelp.md", "---\nowner: Ana\n---\n\nDue: 08/05/2026")

    assert "Kelp.md, line 5" in await notices_of(workspace, path)
    await imported(workspace, path)
    assert await facts(workspace) == {"Ana owns Kelp"}
    await imported(workspace, path, date_order="dmy")
    assert await facts(workspace) == KELP


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("2026-03-02.md", "news"),
        ("Standup 2026_03_02.txt", "news"),
        ("202603020915 An idea.md", "news"),
        ("March 2nd, 2026.md", "news"),
        ("2026/03/02.md", "news"),
        ("a.md", "---\ndate: 2026-03-02T08:00\ncreated: 2020-01-01\n---\nnews"),
        ("a.md", "---\ncreated: 2020-01-01\nupdated: 2026-03-02\n---\nnews"),
        (f"A {PAGE_ID}.md", "# A\n\nCreated: March 2, 2026 9:00 AM\n\nnews"),
        ("a.md", "# Standup\nDate: 2 March 2026\n\nnews"),
        ("a.md", "## 2026-03-01\nolder\n## Monday 2 March 2026\n### Launch on 4 May 2025\nnews"),
        ("a.txt", "2 March 2026\nnews"),
    ],
)
async def test_a_note_is_dated_by_itself_whenever_it_was_copied(workspace, tmp_path, name, note):
    await imported(workspace, write_folder(tmp_path / "vault", {name: note}))

    (news,) = (message for message in await stored_messages(workspace) if message.text == "news")
    assert f"{datetime.fromtimestamp(news.at, UTC):%F}" == "2026-03-02"


async def test_later_lines_win_and_a_day_to_come_dates_nothing(workspace, tmp_path):
    lines = [f"{n}. Kelp | status | {s}" for n, s in enumerate(["delayed", "active", "delayed"])]
    path = write(tmp_path / "2099-01-01.txt", "\n".join(lines))
    os.utime(path, (DAY, DAY))

    await imported(workspace, path)

    assert await facts(workspace) == {"Kelp is delayed"}


@pytest.mark.parametrize("line", ["Kelp | owner | {}", "Owner: {}"])
@pytest.mark.parametrize("moves", [False, True])
async def test_an_edited_note_gives_its_present_state_even_when_a_value_changes_back(
    workspace, tmp_path, monkeypatch, line, moves
):
    monkeypatch.setattr(editions, "_PART_LINES", 1)
    for number, owner in enumerate(["Ana", "Bo", "Ana"]):
        note = f"The invoice screen is rewritten.\n\n{line.format(owner)}"
        counts = await imported(workspace, write(tmp_path / str(number * moves) / "Kelp.md", note))

        assert await facts(workspace) == {f"{owner} owns Kelp"}
    assert counts == {"imported": 1, "already_stored": 1, "removed": 1}
    assert await imported(workspace, write(tmp_path / "0" / "Kelp.md", "")) == {
        "removed": 2,
        "empty": 1,
    }


async def test_a_note_is_the_same_note_alone_in_its_folder_and_zipped(workspace, tmp_path):
    rest = "\n\nThe invoice screen is rewritten."
    await imported(workspace, write_folder(tmp_path / "wiki", {"a/Kelp.md": f"Owner: Ana{rest}"}))

    await imported(workspace, write(tmp_path / "wiki/a/Kelp.md", f"Owner: Bo{rest}"))
    assert await facts(workspace) == {"Bo owns Kelp"}
    files = {"wiki/a/Kelp.md": f"Owner: Cy{rest}"}
    await imported(workspace, write_zip(tmp_path / "wiki (2).zip", files))
    assert await facts(workspace) == {"Cy owns Kelp"}


async def test_another_file_of_the_same_name_replaces_nothing(workspace, tmp_path):
    await imported(workspace, write(tmp_path / "ana" / "notes.txt", "Kelp | owner | Ana"))
    await imported(workspace, write(tmp_path / "bo" / "notes.txt", "Reef | owner | Bo"))

    assert await facts(workspace) == BOTH


async def test_a_line_that_someone_deleted_stays_out_of_later_editions(workspace, tmp_path):
    path = write(tmp_path / "a.txt", "Kelp | owner | Ana")
    await imported(workspace, path)
    (line,) = await stored_messages(workspace)
    await intake.delete(workspace, line.id, line.channel)

    await imported(workspace, write(path, "Reef | owner | Bo\nKelp | owner | Ana"))

    assert await facts(workspace) == {"Bo owns Reef"}


async def test_lines_that_format_1_stored_are_kept_replaced_or_left_deleted(workspace, tmp_path):
    channel = Channel(f"notes:{derived_id('a.txt')[:12]}", "a.txt", ChannelKind.PUBLIC)
    await update_directory(workspace, channels=[channel])
    blank = Message("", channel.id, channel.id, "a.txt", DAY, "")
    kept, _, _, deleted = old = [
        replace(blank, id=f"notes:{derived_id('a.txt', '', text)[:20]}-1", text=text)
        for text in ("Kelp | owner | Ana", "Reef | owner | Cy", "Tide | status | done", "private")
    ]
    await intake.receive_history(workspace, old)
    await intake.delete(workspace, deleted.id, channel.id)
    note = "Kelp | owner | Ana\nReef | owner | Bo\n[ ] Tide | status | done\nprivate"

    counts = await imported(workspace, write(tmp_path / "a.txt", note))

    assert counts == {"imported": 2, "already_stored": 2, "removed": 2}
    assert await facts(workspace) == BOTH
    assert kept.id in await workspace.messages.stored([kept.id])


async def test_notions_zip_of_zips_is_read_and_a_later_export_updates_it(workspace, tmp_path):
    for owner, title in (("Bo", "Old name"), ("Ana", "Kelp")):
        part = io.BytesIO()
        files = {f"{title} {PAGE_ID}.md": f"# {title}\n\nOwner: {owner}", "Tasks_all.csv": "Name"}
        write_zip(part, files, zipfile.ZIP_STORED)
        path = write_zip(tmp_path / f"Export-{owner}.zip", {"Export-Part-1.zip": part.getvalue()})
        counts = await imported(workspace, path)

    assert counts == {"imported": 2, "removed": 2, "other_file": 1}
    assert await facts(workspace) == {"Ana owns Kelp"}
    assert (await stored_messages(workspace))[0].author_name == "Kelp.md"


async def test_notes_can_be_kept_to_a_private_channel(team, tmp_path):
    await team.channel("#leads", ["Ana"])

    await imported(team.workspace, write(tmp_path / "Kelp.md", "Owner: Ana"), into="#leads")

    assert not await facts(team.workspace)
    assert team.values("Kelp", "owner", "#leads", "2099-01-01") == ["Ana"]


async def test_a_deep_outline_is_read_and_what_is_deeper_still_is_counted(workspace, tmp_path):
    note = "".join(f"{'  ' * depth}- level {depth}\n" for depth in range(60))

    counts = await imported(workspace, write(tmp_path / "a.md", note))

    assert counts["imported"] >= 45 and counts["too_deep"]


@pytest.mark.models
class TestWithTheLocalReasoner:
    @pytest.fixture
    def reasoner(self, embedder):
        return LocalReasoner(embedder)

    async def test_a_line_is_about_its_own_task_or_else_the_title(self, workspace, tmp_path):
        note = (
            "Cancel the broadband, due 12 June 2027\nPay the deposit, due 1 June 2026\n"
            "Due on 3 May 2026.\nManaged by Ines."
        )
        files = {"Gannet.txt": note, "2026-03-02.md": "- The Egret report is due tomorrow."}
        files["House.txt"] = "Boiler service\nDue on 5 May 2026\nRoof survey\nDue on 7 July 2026"

        await imported(workspace, write_folder(tmp_path / "vault", files))

        assert await facts(workspace) == {
            "broadband is due 12 Jun 2027",
            "Pay the deposit is due 1 Jun 2026",
            "Gannet is due 3 May 2026",
            "Ines manages Gannet",
            "Boiler service is due 5 May 2026",
            "Roof survey is due 7 Jul 2026",
            "Egret report is due 3 Mar 2026",
        }


async def test_a_row_of_a_notion_database_is_read_once_with_or_without_a_page(workspace, tmp_path):
    table = "\ufeffName,Owner\nKelp,Ana\nReef,Bo\n"
    files = {
        f"Work {PAGE_ID}.csv": "Name,Owner\nKelp,Ana\n",
        f"Work {PAGE_ID}_all.csv": table,
        f"Work/Kelp {PAGE_ID[::-1]}.md": "# Kelp\n\nOwner: Ana\n",
        "Work/rota.ics": "BEGIN:VCALENDAR\nEND:VCALENDAR\n",
    }
    path = write_zip(tmp_path / "Export.zip", files)
    assert "Import by itself: Work/rota.ics." in await notices_of(workspace, path)
    assert await imported(workspace, path) == {"imported": 3, "other_file": 2}
    assert await facts(workspace) == {"Ana owns Kelp", "Bo owns Reef"}


async def test_an_alias_is_another_name_and_a_file_is_nobody(workspace, tmp_path):
    note = "---\naliases: [Pree]\n---\nI | owns | Kelp\n\n+task call the mill | people=I\n"
    await imported(workspace, write(tmp_path / "Priya Venn.md", note))
    assert [fact for fact in await facts(workspace) if "Kelp" in fact] == []
    view = workspace.view(workspace.directory.public())
    assert view.entities.named("Pree") == view.entities.named("Priya Venn") != []
    assert [task.people for task in view.items.of_kind(ItemKind.TASK)] == [()]
