"""`cairn map` and `cairn demo`, as real processes."""

import json
import os
import re
import sys
from pathlib import Path

import pytest

from tests.processes import ROOT, cairn


def say(channel, user, text):
    said = {"type": "message", "at": "2026-03-02T09:00Z", "id": user, "channel": channel}
    cairn("chat", "--jsonl", stdin=json.dumps(said | {"user": user, "text": text}))


def mapped(*options):
    return cairn("map", *options).stderr, Path("cairn-map.html").read_text("utf-8")


def test_the_map_and_the_facts_are_the_public_ones_and_say_how_to_get_the_rest():
    say(None, "Ana", "Bo | owns | Merger")
    table = cairn("export", "--format", "csv")
    for notice, text in (mapped(), (table.stderr, table.stdout)):
        assert "is empty" in notice and "--include-private" in notice
        assert "Merger" not in text
    assert "Merger" in cairn("export", "--format", "csv", "--include-private").stdout

    say("general", "Ben", "Bo | owns | Kelp")
    notice, page = mapped()
    assert "left out" in notice and "Bo owns Kelp" in page and "Merger" not in page
    assert Path("cairn-map.html").stat().st_mode & 0o077 == 0
    assert "Bo owns Merger" in mapped("--include-private")[1]
    assert "Bo owns Merger" in mapped("--as", "Ana")[1]
    assert "Merger" not in mapped("--as", "Ben", "--include-private")[1]
    assert cairn("audit").stdout.count("operator  exported  map") == 5


@pytest.mark.models
def test_the_demo_goes_as_the_readme_shows_and_touches_nothing_that_is_set_up(tmp_path):
    command = (sys.executable, "-m", "infra.cli")
    elsewhere = f"unix://{tmp_path}/absent.sock"
    done = cairn("demo", command=command, CAIRN_GRAPH_URL=elsewhere, TMPDIR=str(tmp_path))
    assert done.returncode == 0, done.stderr
    [exchange] = re.findall(r"(?s)```text\n(.*?)```", (ROOT / "README.md").read_text("utf-8"))
    played = " ".join(done.stdout.split())
    for turn in exchange.split("\n\n"):
        assert " ".join(turn.split()) in played
    assert "Replaced Dario with Marta" in played
    assert "depends on? Cairn Marta manages billing migration." in played
    picture, page = map(Path, re.findall(r"Saved to (.+)", done.stdout))
    assert picture.read_bytes().startswith(b"\x89PNG")
    assert "spring launch" in page.read_text("utf-8")
    assert not Path(os.environ["CAIRN_HOME"]).exists()
    assert not list(tmp_path.glob("cairn-demo-*"))
