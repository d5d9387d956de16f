import asyncio
import base64
import json
import tempfile

import pytest

from bots.console.jsonl import JsonConsole
from bots.console.lines import LONGEST_LINE_BYTES
from bots.console.session import channel_id, person_id
from core.learning import consolidation
from core.model.errors import PermanentError, RateLimitedError
from core.model.replies import Button, Reply, line, say
from core.store.changes import Changes
from core.store.outbox import Destination
from core.store.sending import send
from tests.processes import QUESTION, RIVAL, STATEMENT, message, of_type, press

LATER = "2026-03-02T10:00:00Z"


@pytest.fixture
def console(services, workers):
    console = JsonConsole(services)

    async def play(event):
        raw = event if isinstance(event, bytes) else json.dumps(event).encode()
        *lines, done = await console.handle(raw)
        assert done == {"type": "done"}
        return json.loads(json.dumps(lines))

    return play


async def values(console, id_, user, question, **fields):
    [answer] = await console(message(id_, user, question, **fields))
    return answer["values"]


def members(channel, users, **fields):
    return {"type": "members", "channel": channel, "private": True, "users": users} | fields


async def test_a_statement_is_narrated_and_not_answered(console):
    [extracted] = await console(message("m1", "Ana", "Kelp | due | 2026-04-01 | uncertain"))
    [fact] = extracted["facts"]
    assert set(fact) == {"subject", "relation", "object", "modality", "negated", "confidence"}
    assert (fact["subject"], fact["object"], fact["modality"]) == (
        "Kelp",
        "2026-04-01",
        "uncertain",
    )


async def test_a_blank_line_gets_its_done(console):
    assert await console(b"\n") == []


async def test_two_consoles_each_get_their_own_replies(console, services):
    other = JsonConsole(services)
    await console(message("m1", "Ana", STATEMENT))

    async def ask_elsewhere():
        for id_ in ("m3", "m4", "m5"):
            outputs = await other.handle(json.dumps(message(id_, "Cy", QUESTION)).encode())
            assert [output["type"] for output in outputs] == ["answer", "done"]

    rival, _ = await asyncio.gather(console(message("m2", "Ben", RIVAL)), ask_elsewhere())
    assert [output["type"] for output in rival] == ["extracted", "decision"]


async def test_a_repeated_line_changes_nothing(console):
    await console(message("m1", "Ana", STATEMENT))
    await console(message("m2", "Ana", QUESTION))
    assert await console(message("m1", "Ana", STATEMENT)) == []
    assert await console(message("m2", "Ana", QUESTION)) == []


async def test_edits_and_deletes_apply(console):
    await console(message("m1", "Ana", STATEMENT))
    await console({"type": "edit", "id": "m1", "at": LATER, "text": RIVAL})
    assert await values(console, "m2", "Ana", QUESTION) == ["Marta"]
    for _ in range(2):
        assert await console({"type": "delete", "id": "m1", "at": LATER}) == []
    [answer] = await console(message("m3", "Ana", QUESTION))
    assert (answer["known"], answer["evidence"]) == (False, [])


async def test_workspaces_share_nothing(console):
    await console(message("m1", "Ana", STATEMENT, workspace="a: b/é"))
    assert await values(console, "m2", "Ana", QUESTION, workspace="other") == []
    assert await values(console, "m2", "Ana", QUESTION, workspace="a: b/é") == ["Dario"]


@pytest.mark.parametrize(("name", "other"), [("", None), ("w" * 500, "w" * 501), ("a\0b", "ab")])
async def test_any_string_names_a_workspace_of_its_own(console, services, name, other):
    await console(message("m1", "Ana", STATEMENT, workspace=name))
    [stored_as] = await services.connections.workspaces()
    assert await values(console, "m2", "Ana", QUESTION, workspace=name) == ["Dario"]
    for elsewhere in (other, stored_as):
        assert await values(console, "m2", "Ana", QUESTION, workspace=elsewhere) == []


async def test_a_private_channel_is_read_by_its_members_while_they_are_members(console):
    await console(members("board", ["Ana"]))
    await console(message("m1", "Ana", STATEMENT, channel="board"))
    assert await values(console, "m2", "Ana", QUESTION) == []
    assert await values(console, "m3", "Ben", QUESTION, channel=None) == []
    assert await values(console, "m4", "Ana", QUESTION, channel=None) == ["Dario"]
    await console(members("board", ["Ben"]))
    assert await values(console, "m5", "Ana", QUESTION, channel=None) == []


async def test_a_guest_gets_nothing_public_wherever_they_ask(console):
    await console(message("m1", "Ana", STATEMENT))
    await console(members("vendor", ["Ana"], guests=["Gus"]))
    await console(members("other", ["Gus"]))
    for number, channel in enumerate(["vendor", None, "random"], 2):
        assert await values(console, f"m{number}", "Gus", QUESTION, channel=channel) == []


async def test_only_the_people_involved_and_admins_may_press(console):
    await console(members("general", ["Cy", "Di"], private=False, admins=["Di"]))
    await console(message("m1", "Ana", STATEMENT))
    [card] = of_type(await console(message("m2", "Ben", RIVAL)), "decision")
    assert of_type(await console(press(card, "keep", user="Cy")), "error")
    assert of_type(await console(press(card, "perhaps")), "error")
    [outcome] = await console(press(card, "both", user="Di"))
    assert (outcome["type"], outcome["options"]) == ("reply", ["always-both"])
    [again] = await console(press(card, "keep"))
    assert again == {"type": "reply", "text": "Already decided by Di."}


async def test_a_redrawn_card_is_not_a_new_question(console):
    await console(message("m1", "Ana", STATEMENT))
    await console(message("m2", "Ben", RIVAL))
    assert not of_type(await console(message("m3", "Cy", RIVAL)), "decision")


async def test_only_a_tick_passes_a_waiting_card_on(console):
    await console(message("m1", "Ana", STATEMENT))
    await console(message("m2", "Ben", RIVAL))
    later = await console(message("m3", "Cy", "ok", at="2026-03-05T09:00:00Z"))
    assert not of_type(later, "decision")
    [card] = of_type(await console({"type": "tick", "at": "2026-03-05T09:01:00Z"}), "decision")
    assert card["user"] == "Ana"


async def test_a_logical_conflict_has_options(console):
    await console(message("m1", "Ana", "Kelp | depends on | Reef"))
    [conflict] = of_type(
        await console(message("m2", "Ana", "Reef | depends on | Kelp")), "conflict"
    )
    assert (conflict["kind"], conflict["options"]) == ("logical", ["1", "2"])
    assert not of_type(await console(press(conflict, "2")), "error")


async def test_a_reply_may_bring_a_file_and_buttons(console, workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    await console(message("m1", "Ana", "ok"))
    to = Destination(channel_id("general", "Ana"), person=person_id("Ana"))
    changes, content = Changes(), base64.b64encode(b"data").decode()
    send(changes, "file", to, Reply((line("Here."),), attachment=content, filename="../a.txt"))
    send(changes, "menu", to, say("More?", buttons=(Button("more", "More", "help"),)))
    await workspace.commit(changes)
    file, menu = await console({"type": "tick", "at": LATER})
    [path] = tmp_path.glob("cairn-*/a.txt")
    assert file["text"] == f"Here.\nSaved to {path}"
    assert (path.name, path.read_bytes(), path.parent.stat().st_mode & 0o077) == (
        "a.txt",
        b"data",
        0,
    )
    [helped] = await console(press(menu, "more"))
    assert "help all" in helped["text"]


async def test_it_says_when_a_message_could_not_be_read(console, reasoner, monkeypatch):
    monkeypatch.setattr(consolidation, "_BACKOFF_S", ())
    reasoner.failures = [PermanentError("No."), RateLimitedError("The budget is spent.", 600)]
    [failed] = await console(message("m1", "Ana", STATEMENT))
    assert "cairn retry" in failed["text"]
    [paused] = await console(message("m2", "Ana", RIVAL))
    assert "The budget is spent." in paused["text"]


async def test_bad_lines_are_refused_by_name_and_later_lines_work(console):
    good = message("m1", "Ana", STATEMENT)
    for event, named in [
        (b"{", "JSON"),
        (b"\xff\xfe", "JSON"),
        (b"[]", "object"),
        (b"[" * 100_000, "JSON"),
        (b" " * (LONGEST_LINE_BYTES + 1), "bytes"),
        ({"type": "shout"}, "shout"),
        ({"type": "message"}, "id: Field required"),
        (good | {"at": "yesterday"}, "ISO 8601"),
        (good | {"to_bot": "no"}, "to_bot"),
        (good | {"user": " "}, "name"),
        (good | {"id": "a\nb"}, "printable"),
        (good | {"text": "x" * 40_001}, "40,000"),
        (good | {"workspace": []}, "workspace"),
        ({"type": "edit", "id": "m9", "at": LATER, "text": "x"}, "m9"),
        (press({"user": "Ana", "id": "nothing"}, "keep"), "expired"),
    ]:
        [error] = await console(event)
        assert error["type"] == "error" and named in error["text"], event
    await console(good | {"unknown_field": 1})
    assert await values(console, "m2", "Ana", QUESTION) == ["Dario"]
