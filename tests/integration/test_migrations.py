"""What format 1 stored opens whole."""

import itertools

from core.model.records import FORMAT_VERSION
from core.store.changes import Changes
from core.store.messages import Progress
from core.store.schema import prepare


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
