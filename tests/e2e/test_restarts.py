"""The main job on real input, across a clean stop and a kill."""

import json
import os
import signal

from tests.processes import (
    ROOT,
    cairn,
    embedded_server,
    message,
    of_type,
    send,
    started,
    wait_until,
)
from tests.shared_data import DATA, needs_shared_data

ARCHIVE = DATA / "slack_exports" / "slack-export-viewer" / "testarchive.zip"
EDITS = (ROOT / "tests" / "fixtures" / "restart" / "edits.jsonl").read_text()
SOURCE = "slack:C0JL6CGQ2:1458949486.000004"


def ask_across_restarts(question, **how):
    """Gives the answer after the stop, and the one after the kill."""
    assert cairn("import", ARCHIVE, **how).returncode == 0
    played = cairn("chat", "--jsonl", stdin=EDITS, **how)
    assert (played.returncode, '"error"' in played.stdout) == (0, False)
    server, answers = embedded_server(), []
    assert server.pid() is None, "the last command stops the store"
    for id_ in ("m1", "m2"):
        with started("chat", "--jsonl", **how) as bot:
            asking = message(id_, "Zed", question, to_bot=True) | {"id": f"question-{id_}"}
            answers += of_type(send(bot, asking), "answer")
            if id_ == "m1":
                store = server.pid()
                bot.kill()
                bot.wait()
                os.kill(store, signal.SIGKILL)
                wait_until(lambda: server.pid() is None)
    exported = json.loads(cairn("export", **how).stdout)
    texts = {each["message"]["id"]: each["message"]["text"] for each in exported["messages"]}
    last = {f"console:{e['id']}": e["text"] for e in map(json.loads, EDITS.splitlines())}
    assert last.items() <= texts.items()
    return answers


@needs_shared_data
def test_an_archive_is_still_found_after_edits_a_stop_and_a_kill():
    answers = ask_across_restarts("search 33MB")
    assert [answer["cites"] for answer in answers] == [[SOURCE], [SOURCE]]
