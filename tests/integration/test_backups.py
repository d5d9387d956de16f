import asyncio
import json
from zipfile import ZipFile

import pytest

from core import upkeep
from core.model.errors import InputError, StoreError
from core.model.records import AuditEntry
from core.search.indexing import check_index
from core.store.messages import Lane
from core.store.snapshots import read_snapshot
from infra.backups import restore_workspace, workspaces_in, write_backup
from tests.processes import QUESTION, RIVAL, STATEMENT


async def contents(workspace):
    """The graph but for its ids, and what a restore is meant to change."""
    nodes, edges = {}, []
    for part in await read_snapshot(workspace.connections, workspace.name):
        if part.kind == "edges":
            edges += [(nodes[a], part.label, str(values), nodes[b]) for a, b, values in part.rows]
            continue
        for id_, values in part.rows:
            if values.get("kind") == AuditEntry.KIND:
                continue
            kept = {k: v for k, v in values.items() if k not in ("epoch", "revision")}
            nodes[id_] = json.dumps([part.label, kept], sort_keys=True)
    assert edges
    return sorted([*nodes.values(), *map(str, edges)])


async def test_a_restore_puts_everything_back_under_a_running_bot(team, workspace, tmp_path):
    team.now += 0.123456
    await team.say("Ana", STATEMENT)
    first = team.last
    await team.say("Ana", 'Маяк | owner | Tova ;; "quotes" \\ and\nlines 😀', thread=first.id)
    [card] = await team.say("Ben", RIVAL)
    before, file = await contents(workspace), tmp_path / "cairn.zip"
    await write_backup(workspace.services, file)
    assert file.stat().st_mode & 0o077 == 0
    await team.press("Ben", card, "replace")
    await team.say("Ana", "Ilan | manages | Kelp")
    trail = set(await workspace.documents.find(AuditEntry))

    await restore_workspace(workspace.services, file, workspace.name)
    await upkeep.settle(workspace, tuple(Lane))
    await team.settle()
    assert card.options == ["keep", "replace", "both"]
    assert await contents(workspace) == before
    changed = trail ^ set(await workspace.documents.find(AuditEntry))
    assert [entry.action for entry in changed] == ["restored"]
    everyone = workspace.directory.everything()
    assert await workspace.messages.between(everyone, first.channel, first.at, first.at, 1)
    assert team.values("Kelp", "manager") == []
    assert (await team.ask("Ana", QUESTION)).text.startswith("Dario")
    assert (await check_index(workspace)).outcome == "ok"
    await team.press("Ben", card, "both")
    assert team.values("billing migration", "manager") == ["Dario", "Marta"]


async def test_a_backup_is_audited_in_each_workspace_that_it_holds(services, workspace, tmp_path):
    other = await services.workspace("other")
    await write_backup(services, tmp_path / "all.zip")
    await write_backup(services, tmp_path / "one.zip", "other")
    with pytest.raises(InputError):
        await write_backup(services, tmp_path / "no" / "folder.zip")
    for each, count in ((workspace, 1), (other, 2)):
        trail = [(e.actor, e.action, e.target) for e in await each.documents.find(AuditEntry)]
        assert trail == [("operator", "exported", "backup")] * count


async def test_a_store_that_refuses_writes_can_still_be_backed_up(workspace, tmp_path, monkeypatch):
    async def refuse(*_, **__):
        raise StoreError("The store's disk or memory is full.")

    monkeypatch.setattr(workspace.graph, "write", refuse)
    await write_backup(workspace.services, tmp_path / "cairn.zip")
    assert workspaces_in(tmp_path / "cairn.zip") == [workspace.name]


async def test_a_backup_is_of_one_moment(workspace, tmp_path):
    async def write_pairs():
        for _ in range(150):
            await workspace.graph.write("CREATE (:Left)-[:REPLIES_TO]->(:Right)")

    writing = asyncio.create_task(write_pairs())
    while not writing.done():
        sizes = dict.fromkeys(("Left", "REPLIES_TO", "Right"), 0)
        for part in await read_snapshot(workspace.connections, workspace.name):
            sizes[part.label] = len(part.rows)
        assert sizes["Left"] == sizes["REPLIES_TO"] == sizes["Right"]
    await writing


@pytest.mark.parametrize(
    "ending",
    [
        b"{",
        b'{"kind": "nodes", "label": "A) DELETE n //", "rows": []}',
        b'{"kind": "edges", "label": "A", "rows": [[998, 999, {}]]}',
    ],
)
async def test_a_damaged_backup_changes_nothing(team, workspace, tmp_path, ending):
    await write_backup(workspace.services, tmp_path / "whole.zip")
    with ZipFile(tmp_path / "whole.zip") as whole, ZipFile(tmp_path / "bad.zip", "w") as bad:
        for name in whole.namelist():
            bad.writestr(name, whole.read(name) + (ending if name.endswith(".jsonl") else b""))
    await team.say("Ana", STATEMENT)
    with pytest.raises(InputError, match="damaged"):
        await restore_workspace(workspace.services, tmp_path / "bad.zip", workspace.name)
    await workspace.sync()
    assert team.values("billing migration", "manager") == ["Dario"]
    assert not await workspace.connections.graph.keys("cairn-restoring:*")


async def test_wrong_files_and_names_are_refused(services, workspace, tmp_path):
    notes, file = tmp_path / "notes.txt", tmp_path / "cairn.zip"
    notes.write_text("mine")
    for path, name, cause in [
        (notes, None, "not a backup"),
        (tmp_path / "no" / "folder.zip", None, "can't be written"),
        (file, "typo", "no workspace called"),
    ]:
        with pytest.raises(InputError, match=cause):
            await write_backup(services, path, name)
    assert notes.read_text() == "mine"
    for _ in range(2):
        await write_backup(services, file)
    with ZipFile(tmp_path / "later.zip", "w") as later:
        later.writestr("cairn-backup.json", '{"format": 99}')
    for path, name, cause in [
        (notes, None, "not from `cairn backup`"),
        (tmp_path / "absent.zip", None, "can't be read"),
        (tmp_path / "later.zip", None, "Upgrade"),
        (file, "typo", f"It has: {workspace.name}"),
    ]:
        with pytest.raises(InputError, match=cause):
            workspaces_in(path, name)
