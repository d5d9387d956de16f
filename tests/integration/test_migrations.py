"""What format 1 stored opens whole."""

import itertools
import json
from pathlib import Path

import pytest

from bots.console.session import Session
from core.model.errors import InputError
from core.model.records import FORMAT_VERSION
from core.model.when_wording import describe
from core.schedule import reminders
from core.store.changes import Changes
from core.store.messages import Progress
from core.store.reminders import Reminder
from core.store.schema import prepare
from core.store.subscriptions import Alerts, Digest
from infra.backups import restore_workspace
from tests.exports import imported, write
from tests.fakes.reasoner import epoch
from tests.team import Team

# Written by release 0.1.0 on 2 March 2026, with Ana in Tokyo.
EXPORT = Path(__file__).parents[1] / "fixtures/format-1/schedule-export.json"
BACKUP = EXPORT.with_name("schedule-backup.zip")


async def test_no_change_of_progress_loses_a_property(team):
    await team.say("Ana", "Kelp | status | paused")
    workspace, id_ = team.workspace, team.last.id
    states = [Progress("x", reread=True, attempts=1), Progress.parked("why"), Progress.read()]
    for progress in itertools.chain.from_iterable(itertools.permutations(states)):
        await workspace.commit(Changes(progress={id_: progress}))
        [[held]] = await workspace.graph.read("MATCH (m:Message) RETURN properties(m)")
        assert {name: held.get(name) for name in progress.state()} == progress.state()
        assert {"revision", "stored_at", "data", "at", "author"} <= held.keys()


async def test_a_message_that_lost_properties_gets_them_back(team):
    await team.say("Ana", "Kelp | status | paused")
    graph = team.workspace.graph
    await graph.write("MATCH (m:Message) SET m.revision = NULL WITH m SET m.learnable = NULL")
    await graph.write("MATCH (w:Workspace) SET w.format = 1, w.steps = NULL")
    await prepare(graph)
    assert await graph.read("MATCH (m:Message) RETURN m.revision, m.learnable") == [[0, True]]
    assert await graph.read("MATCH (w:Workspace) RETURN w.format") == [[FORMAT_VERSION]]


async def from_export(services):
    await imported(await services.workspace("default"), EXPORT)


async def from_backup(services):
    await restore_workspace(services, BACKUP, "default")


async def from_store(services):
    await from_export(services)
    workspace, old = services.handle("default"), json.loads(EXPORT.read_text())
    await workspace.graph.write("MATCH (d:Document) DELETE d")
    await workspace.documents.restore(
        [(d["kind"], json.dumps(d["data"])) for d in old["documents"]]
    )
    for person in old["people"]:
        query = "MATCH (p:Person {id: $id}) SET p.data = $data"
        await workspace.graph.write(query, id=person["id"], data=json.dumps(person))
    await workspace.graph.write(
        "MATCH (w:Workspace) SET w.format = 1, w.steps = NULL, w.epoch = ''"
    )


@pytest.mark.parametrize("opened", [from_store, from_backup, from_export])
async def test_reminders_and_subscriptions_keep_their_times(services, opened):
    await opened(services)
    workspace, now = await services.workspace("default"), epoch("2026-03-02T10:00")
    await workspace.sync()
    # Her own choice outranks the zone of the machine that she now chats on.
    await Session(workspace, zone="Europe/Lisbon").enter(None, "Ana")

    waiting = [r for r in await workspace.documents.find(Reminder) if r.due_at]
    assert {r.text: (describe(r.when, now, "UTC"), r.is_fixed) for r in waiting} == {
        "water the plants": (
            "every Monday and Thursday at 08:00 (Asia/Tokyo); next Thu 5 Mar",
            False,
        ),
        "send the invoice": ("Fri 6 Mar at 15:00 (Asia/Tokyo)", False),
        "move the car": ("Wed 4 Mar at 00:04 (Asia/Tokyo)", True),
    }
    places = [*await workspace.documents.find(Digest), *await workspace.documents.find(Alerts)]
    assert sorted(place.next_at(workspace) for place in places) == [
        epoch(f"2026-03-{at}") for at in ("03T00:00", "03T08:30", "06T07:00")
    ]
    await reminders.send_due(workspace, epoch("2026-03-06T06:00"))
    assert len(await workspace.outbox.waiting("console", 10)) == 3
    [again] = [r for r in await workspace.documents.find(Reminder) if r.due_at]
    assert again.due_at == epoch("2026-03-08T23:00")


async def test_an_export_with_an_unusable_time_is_refused(workspace, tmp_path):
    export = json.loads(EXPORT.read_text())
    next(d for d in export["documents"] if d["kind"] == "digest")["data"]["clock"] = "soon"
    with pytest.raises(InputError, match="the digest has no usable time"):
        await imported(workspace, write(tmp_path / "export.json", export))


@pytest.mark.parametrize("name", ["tracking-export.json", "tracking-backup.zip"])
async def test_what_format_1_tracked_is_still_shown_beside_new_tasks(services, workers, name):
    path = EXPORT.with_name(name)
    if path.suffix == ".zip":
        await restore_workspace(services, path, "default")
    else:
        await imported(await services.workspace("default"), path)
    team = Team(await services.workspace("default"))
    team.now = epoch("2026-03-02T10:00")
    await team.say("Marek", "+task print the menus | people=I | when=2026-03-04")
    for asked, shown in (
        ("mine", ["invoice screen", "menus"]),
        ("due", ["invoice screen", "Marek", "Fri 6 Mar", "menus"]),
        ("overdue", ["audit", "Ilan"]),
        ("blocked", ["tax API"]),
        ("agenda next week", ["offsite"]),
    ):
        text = (await team.ask("Marek", asked)).text
        assert [words for words in shown if words not in text] == [], text
    assert await team.workspace.graph.read("MATCH (w:Workspace) RETURN w.format") == [[2]]
