"""A short, seeded run of the fault harness, and proof that it can fail."""

import asyncio
import copy
from dataclasses import replace

from evals.faults.checking import findings
from evals.faults.disturbances import BRIEF, choose_faults
from evals.faults.playing import Plan, play
from evals.faults.restarts import StoreLostError
from evals.faults.stories import Edit, Press, invent_stories

STORIES = invent_stories(messages=100, rooms=12, seed=7)


async def test_nothing_is_lost_or_done_twice_among_faults():
    plan = Plan(STORIES, choose_faults(BRIEF, len(BRIEF), seed=7), seed=7, patience_s=90)
    calm, disturbed = await asyncio.gather(play(replace(plan, faults=())), play(plan))
    assert findings(calm) == {}
    assert findings(disturbed, calm) == {}
    done = disturbed.summary()
    assert min(done[kind] for kind in ("acknowledged", "edits", "deletions", "presses", "facts"))
    assert {"slack: kill", "telegram: kill", "worker: kill", "store: kill", "store: stop"} <= set(
        disturbed.faults
    )

    # The checks can fail.
    for action in ("taught", "decided", "undid"):
        doubled = copy.deepcopy(calm)
        doubled.store.effects.update(effect for effect in calm.store.effects if action in effect)
        assert list(findings(doubled, calm)) == ["twice"]
    short = copy.deepcopy(calm)
    del short.store.effects[next(effect for effect in calm.store.effects if "decided" in effect)]
    short.store.facts.pop()
    assert list(findings(short, calm)) == ["lost", "facts"]


async def test_a_store_that_forgets_what_it_acknowledged_is_noticed():
    stories = [s for s in STORIES if not any(isinstance(step, Press) for step in s.steps)]
    outcome = await play(Plan(stories[:10], sabotage=True, patience_s=3))
    assert any("(acknowledged) should read" in loss for loss in findings(outcome)["lost"])


async def test_a_store_that_replays_its_log_wrongly_is_noticed():
    edited = [
        s for s in invent_stories(300, 12, 7) if isinstance(s.steps[2:3] and s.steps[2], Edit)
    ]
    plan = Plan(edited[:16], unsafe_log=True, patience_s=60)
    noticed = []
    try:
        noticed = findings(await play(plan)).get("restarts")
    except* StoreLostError as lost:
        noticed = lost.exceptions
    assert noticed
