"""A restore, or an older export, undoes none of the choices that people have made since."""

import pytest

from core import upkeep
from core.conversation import intake, revisions
from core.model.records import OPERATOR, ChannelKind, Person, Role
from core.privacy import accounts, admission, erasure
from core.restoring.restore import ErasedSinceError
from core.search.indexing import check_index
from core.store.changes import Changes
from core.store.directory import update_directory
from core.store.messages import Lane
from core.store.snapshots import Stage
from infra.backups import restore_workspace, write_backup
from tests.exports import imported, write
from tests.integration.test_export import exported


@pytest.fixture
def back_up(team, tmp_path):
    async def back_up(name="cairn.zip"):
        await write_backup(team.workspace.services, tmp_path / name, team.workspace.name)

    return back_up


@pytest.fixture
def restore(team, tmp_path):
    async def restore(name="cairn.zip", **options):
        workspace = team.workspace
        kept = await restore_workspace(
            workspace.services, tmp_path / name, workspace.name, **options
        )
        await upkeep.settle(workspace, tuple(Lane))
        await team.settle()
        return kept

    return restore


@pytest.fixture
def swapped_in(workspace, monkeypatch):
    """All that the graph holds at the moment when it can first be read."""
    seen, swap_in = [], Stage.swap_in

    async def watched(stage):
        await swap_in(stage)
        seen.append(str(await workspace.graph.read("MATCH (n) RETURN properties(n)")).lower())

    monkeypatch.setattr(Stage, "swap_in", watched)
    return lambda *words: [word for word in words if word in seen[-1]]


async def test_what_was_erased_deleted_or_edited_away_is_never_readable(
    team, back_up, restore, swapped_in, reasoner
):
    workspace = team.workspace
    await team.say("Phoenix Lee/1", "I | plays | marimba")
    await team.tell(
        "Phoenix Lee/1", "remind me tomorrow at 9 to tune the ocarina", "@Phoenix Lee/1"
    )
    await team.say("Tova", "Dario | owns | Phoenix")
    reasoner.script["He moved."] = "Phoenix Lee | location | Oslo"
    await team.say("Tova", "He moved.")
    await team.say("Tova", "Zither | status | tuned", "#band")
    await team.say("Tova", "Kelp | status | embarrassing")
    deleted = team.last
    await team.say("Tova", "Reef | owner | Ilan ;; Reef | sponsor | Quince")
    edited = team.last
    await back_up()
    await team.tell("Phoenix Lee/1", "forget me for good")
    async with workspace.writing() as changes:
        band = workspace.directory.channels["test:#band"]
        erasure.stage_channel(workspace, changes, band, by=OPERATOR, at=team.now)
    await erasure.carry_out(workspace)
    await team.delete(deleted)
    await team.edit(edited, "Reef | owner | Ilan")
    reads = len(reasoner.requests)

    kept = await restore()
    assert (kept.erasures, kept.deleted, kept.edited) == (2, 4, 1)
    assert swapped_in("marimba", "ocarina", "oslo", "zither", "embarrassing", "quince", "ilan") == [
        "ilan"
    ]
    assert workspace.directory.name_of("test:Phoenix Lee/1") == "someone"
    assert (team.values("Phoenix", "owner"), team.values("Reef", "owner")) == (["Dario"], ["Ilan"])
    assert len(reasoner.requests) == reads
    await upkeep.reextract(workspace)
    await upkeep.settle(workspace, tuple(Lane))
    await team.settle()
    assert team.values("Phoenix Lee", "location") == []


async def test_a_deletion_that_was_only_acknowledged_counts(team, back_up, restore):
    await team.say("Tova", "Kelp | status | paused")
    await back_up()
    await revisions.note_deletion(team.workspace, [team.last.id], team.last.channel)
    await restore()
    assert team.values("Kelp", "status") == []


async def test_retractions_hold_and_undone_ones_do_not(team, back_up, restore):
    await team.say("Tova", "Kelp | status | paused ;; Seaweed | location | Oslo")
    await team.say("Tova", "Reef | status | done")
    await team.tell("Ilan", "forget Reef")
    await back_up()
    await team.tell("Ilan", "undo")
    await team.tell("Tova", "merge Seaweed into Kelp")
    await team.tell("Tova", "forget Kelp")
    assert (await restore()).retractions == 1
    assert team.values("Kelp", "status") == team.values("Seaweed", "location") == []
    assert team.values("Reef", "status") == ["done"]


async def test_opt_outs_pauses_and_roles_stay_as_they_are(team, back_up, restore):
    await team.person("Root", platform_admin=True)
    await team.person("Former", platform_admin=True)
    await team.say("Ana", "Kelp | status | paused")
    await team.tell("Bo", "opt out")
    await team.tell("Ana", "pause", "#old")
    await back_up()
    for name, text, where in [
        ("Ana", "opt out", "#general"),
        ("Newcomer", "opt out", "#general"),
        ("Bo", "opt in", "#general"),
        ("Bo", "resume", "#old"),
        ("Root", "make Bo read-only", "#general"),
        ("Root", "pause", "#general"),
    ]:
        await team.tell(name, text, where)
    await team.person("Former", platform_admin=False)
    await team.say("Root", "Reef | status | secret")
    in_the_pause = team.last

    await restore()
    people, channels = team.workspace.directory.people, team.workspace.directory.channels
    assert {p.name for p in people.values() if p.opted_out} == {"Ana", "Newcomer"}
    assert {c.name for c in channels.values() if c.opted_out} == {"general"}
    assert (people["test:Bo"].role, people["test:Former"].role) == (Role.READ_ONLY, Role.MEMBER)
    await team.tell("Root", "resume")
    assert (await intake.receive_history(team.workspace, [in_the_pause]))["imported"] == 0


async def test_who_may_read_what_stays_as_it_is(team, back_up, restore):
    workspace = team.workspace
    await team.channel("#leads", ["Ana", "Bo"])
    await team.say("Ana", "Kelp | budget | 150", "#leads")
    await team.say("Ana", "Reef | budget | 120", "#plans")
    await team.tell("Bo", "help", "@Bo")
    await back_up()
    await team.channel("#leads", ["Ana"])
    await team.channel("#plans", ["Ana"])
    await restore()
    assert workspace.directory.of_person("test:Bo").channels == {"test:@Bo"}
    assert workspace.directory.channels["test:#plans"].kind is ChannelKind.PRIVATE
    assert team.values("Kelp", "budget", "#leads") == ["150"]


async def linked_and_admitted(team):
    """Root is an admin, and Ana has a second account, which is admitted."""
    workspace = team.workspace
    await team.person("Root", platform_admin=True)
    ana, phone = await team.person("Ana"), Person("telegram:7", "Ana T", outsider=True)
    await update_directory(workspace, people=[phone])
    code_changes = Changes()
    code = accounts.issue_code(code_changes, ana)
    await workspace.commit(code_changes)
    async with workspace.writing() as changes:
        await accounts.redeem(workspace, changes, phone, code)
    await team.tell("Root", "admit 7")
    assert await admission.is_admitted(workspace, phone.id)


async def test_unlinking_and_unadmitting_hold(team, back_up, restore):
    await linked_and_admitted(team)
    await back_up()
    await team.tell("Ana", "unlink")
    await team.tell("Root", "unadmit 7")
    await restore()
    assert not any(person.linked for person in team.workspace.directory.people.values())
    assert not await admission.is_admitted(team.workspace, "telegram:7")


async def test_an_older_export_undoes_no_later_choice(team, tmp_path):
    await linked_and_admitted(team)
    await team.say("Tova", "Kelp | status | paused")
    await team.say("Tova", "Reef | status | done ;; Slate | status | done")
    await team.tell("Bram Jansen/1", "rename Slate to Bram Jansen")
    await team.tell("Tova", "forget Kelp")
    file = write(tmp_path / "old.json", await exported(team.workspace))
    for name, text in [("Tova", "undo"), ("Tova", "forget Reef"), ("Ana", "unlink")]:
        await team.tell(name, text)
    await team.tell("Root", "unadmit 7")
    await team.tell("Ana", "opt out")
    await team.tell("Bram Jansen/1", "forget me for good")

    await imported(team.workspace, file)
    await team.settle()
    assert (team.values("Kelp", "status"), team.values("Reef", "status")) == (["paused"], [])
    assert [entity.name for entity in team.view().entities.named("Slate")] == ["Slate"]
    ana = await team.person("Ana")
    assert ana.opted_out and not ana.linked
    assert not await admission.is_admitted(team.workspace, "telegram:7")


async def test_a_store_that_was_begun_afresh_keeps_the_choices_of_both(team, back_up, restore):
    workspace = team.workspace
    await team.say("Bo Lind", "I | likes | tea")
    await team.say("Cy", "Bo Lind | location | Oslo ;; Kelp | status | paused")
    await team.tell("Ana", "opt out")
    await back_up()
    await workspace.graph.drop()
    await workspace.sync()
    await team.say("Ana", "Reef | status | done")
    await team.tell("Cy", "opt out")
    await team.tell("Bo Lind", "forget me for good")

    await restore()
    assert {p.name for p in workspace.directory.people.values() if p.opted_out} == {"Ana", "Cy"}
    assert [entity.name for entity in team.view().entities.all()] == ["Kelp"]


async def test_an_older_copy_of_the_store_does_not_overrule_a_newer_backup(team, back_up, restore):
    await team.channel("#leads", ["Ana", "Bo"])
    await team.tell("Ana", "opt out")
    await back_up("old.zip")
    await team.tell("Ana", "opt in")
    await team.channel("#leads", ["Ana"])
    await back_up("new.zip")
    await team.workspace.graph.drop()
    await restore("old.zip")
    assert (await team.person("Ana")).opted_out

    await restore("new.zip")
    assert not (await team.person("Ana")).opted_out
    assert team.workspace.directory.channels["test:#leads"].members == ("test:Ana",)


async def test_an_erased_workspace_returns_only_on_purpose(team, back_up, restore):
    await team.say("Ana", "Kelp | status | paused")
    await back_up()
    await erasure.order_workspace(team.workspace, by=OPERATOR)
    await erasure.carry_out(team.workspace)
    await team.say("Ana", "Reef | status | done")
    with pytest.raises(ErasedSinceError, match="--bring-back"):
        await restore()
    assert (team.values("Kelp", "status"), team.values("Reef", "status")) == ([], ["done"])

    await team.tell("Ana", "opt out")
    await restore(bring_back=True)
    assert team.values("Kelp", "status") == ["paused"]
    assert (await team.person("Ana")).opted_out


async def test_a_kill_after_the_swap_leaves_search_to_the_sweeper(
    team, back_up, restore, monkeypatch
):
    class Killed(BaseException):
        pass

    async def swap_and_die(stage):
        await swap_in(stage)
        raise Killed

    await team.say("Ana", "The zither is in the attic")
    kept = team.last
    await back_up()
    await team.say("Ana", "The zither was sold")
    swap_in = Stage.swap_in
    monkeypatch.setattr(Stage, "swap_in", swap_and_die)
    with pytest.raises(Killed):
        await restore()

    await upkeep.sweep(team.workspace)
    await upkeep.settle(team.workspace, tuple(Lane))
    assert (await check_index(team.workspace)).detail == "It holds 1 messages."
    assert (await team.ask("Bo", "Where is the zither?")).data["evidence"] == [kept.id]
