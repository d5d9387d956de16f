"""Erasure and the operator's settings, through the real command and the embedded store."""

import json
import os
from pathlib import Path

from tests.processes import cairn, message, send, started


def on_disk(*words):
    files = [path for path in Path(os.environ["CAIRN_HOME"]).rglob("*") if path.is_file()]
    data = b"".join(path.read_bytes() for path in files).lower()
    return [word for word in words if word.encode() in data]


def test_erased_words_leave_the_data_folder_while_the_bot_runs():
    words = ("quentin", "xylophon", "marimba", "zither", "ocarina")
    with started("chat", "--jsonl") as bot:
        send(bot, message("m1", "Quentin", "I | plays | Xylophone"))
        send(bot, message("m2", "Quentin", "Marimba | owner?", channel=None))
        send(bot, message("m3", "Ana", "Zither | status | tuned", channel="band"))
        send(bot, message("m4", "Ana", "Ocarina | status | lost"))
        assert on_disk(*words) == list(words)
        assert cairn("backup", "cairn.zip").returncode == 0

        [question] = send(bot, message("m5", "Quentin", "forget me", to_bot=True))
        press = {"type": "press", "user": "Quentin", "decision": question["id"], "option": "yes"}
        [done] = send(bot, press | {"at": "2026-03-02T09:06:00Z"})
        assert "What remains" in done["text"]
        assert on_disk(*words) == ["zither", "ocarina"]

        assert "--yes" in cairn("erase", "--channel", "band").stderr
        assert "What remains" in cairn("erase", "--channel", "band", "--yes").stdout
        assert on_disk(*words) == ["ocarina"]

        assert "Restored" in cairn("restore", "cairn.zip", "--yes").stdout
        assert on_disk(*words) == ["ocarina"]
        assert send(bot, message("m6", "Ana", "Ocarina | status?"))[0]["known"]

        assert cairn("erase", "--workspace", "default", "--yes").returncode == 0
        assert "left as it is" in cairn("restore", "cairn.zip", "--yes").stderr
        assert on_disk(*words) == []
        assert not send(bot, message("m7", "Ana", "Ocarina | status?"))[0]["known"]
    trail = [json.loads(line) for line in cairn("audit", "--json").stdout.splitlines()]
    assert [entry["action"] for entry in trail].count("erased") == 3


def test_deleted_and_edited_words_leave_the_data_folder_at_the_next_round():
    words, at = ("zither", "marimba", "ocarina"), {"at": "2026-03-02T09:06:00Z"}
    with started("chat", "--jsonl") as bot:
        send(bot, message("m1", "Ana", "Zither | status | tuned"))
        send(bot, message("m2", "Ana", "Marimba | status | lost"))
        send(bot, {"type": "delete", "id": "m1"} | at)
        send(bot, {"type": "edit", "id": "m2", "text": "Ocarina | status | lost"} | at)
        assert on_disk(*words) == list(words)
        send(bot, {"type": "tick"} | at)
        assert on_disk(*words) == ["ocarina"]


def test_rules_can_be_printed_edited_and_loaded(tmp_path):
    file = tmp_path / "rules.toml"
    file.write_text(cairn("rules").stdout + '\n[[relation]]\nname = "feeds"\nacyclic = true\n')
    assert cairn("rules", file).stdout == "Relations added or changed: 1.\n"
    with started("chat", "--jsonl") as bot:
        assert send(bot, message("m1", "Ana", "Kelp | feeds | Kelp"))[-1]["kind"] == "logical"
