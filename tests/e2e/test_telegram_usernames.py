"""The bot is given names where an export has @usernames. Both must mean one message and person."""

from dataclasses import replace

import pytest

from core import upkeep
from core.model.records import derived_id
from core.store.changes import Changes
from core.store.directory import update_directory
from core.store.messages import Lane
from tests.exports import chat, imported, posted, stored_messages, write

pytest_plugins = ["tests.telegram_team"]

# The words of a forward, and those that the bot stored once it knew Bo's username.
FORWARDS = {
    "@bo_tg has the keys": "Bo has the keys",
    "ask @Bo_TG, or else @cy_tg or @nobody": "ask Bo, or else @cy_tg or @nobody",
    "@cairn_bot, see @bo_tg": "see Bo",
}


@pytest.fixture
async def group(crew):
    """A basic group, whose exports number its messages differently."""
    crew.group = await crew.new_group("Small", kind="group")
    await crew.say(crew.bo, "hello there", crew.group)
    return crew


def export_of(team, folder, *texts, **fields):
    messages = [posted(700 + n, team.ana["id"], text, **fields) for n, text in enumerate(texts)]
    return write(folder / "result.json", chat(messages, "private_group", -team.group.id))


async def forwards(workspace):
    return [message.text for message in await stored_messages(workspace) if message.forwarded_by]


@pytest.mark.parametrize("text", FORWARDS)
@pytest.mark.parametrize("fate", ["kept", "deleted", "deleted, and Bo renamed", "format 1"])
async def test_a_forward_with_a_username_is_not_imported_again(group, tmp_path, text, fate):
    workspace, original = group.workspace, {"from": group.cy, "date": 1_700_000_000, "text": text}
    if fate == "format 1":
        channel = f"telegram:{group.group.id}"
        words = derived_id(f"telegram:{group.ana['id']}", FORWARDS[text])
        await workspace.commit(Changes(deleted_messages={f"{channel}:forwarded:{words}": channel}))
    else:
        forward = group.telegram.forward(group.ana, original, group.group)
        await group.settle()
        assert await forwards(workspace) == [FORWARDS[text]]
    if "deleted" in fate:
        await group.say(group.ana, "/delete_that", group.group, reply_to=forward)
    if "renamed" in fate:
        bo = workspace.directory.people[f"telegram:{group.bo['id']}"]
        await update_directory(workspace, people=[replace(bo, name="Robert")])
    await group.say(group.cy, "now my username is known too", group.group)
    before = await forwards(workspace)

    path = export_of(group, tmp_path, text, "other news of @nobody", forwarded_from="Cy")

    assert await imported(workspace, path) == {"imported": 1, "already_stored": 1}
    assert await forwards(workspace) == [*before, "other news of @nobody"]
    assert len(before) == (fate == "kept")


async def test_a_username_in_an_export_is_the_person_whenever_the_bot_meets_them(group, tmp_path):
    texts = ("@bo_tg | manages | Kelp", "@Cy_tg | manages | Reef", "write to it@cy_tg.example")
    await imported(group.workspace, export_of(group, tmp_path, *texts))
    await upkeep.settle(group.workspace, tuple(Lane))

    await group.say(group.cy, "I | owns | Reef", group.group)
    await upkeep.settle(group.workspace, tuple(Lane))
    await group.workspace.sync()

    assert group.values("Kelp", "manager") == ["Bo"]
    (_, manager), (_, owner) = group.facts("Reef", "manager") + group.facts("Reef", "owner")
    assert manager.key == owner.key
    assert texts[2] in [message.text for message in await stored_messages(group.workspace)]
