"""`cairn map` and `cairn demo`, as real processes."""

import json
import os
import re
import sys
from pathlib import Path

import pytest

from tests.processes import cairn


def test_the_map_is_a_private_file_and_can_be_narrowed_to_a_person():
    said = {"type": "message", "at": "2026-03-02T09:00Z"}
    lines = [
        said | {"id": "1", "channel": "general", "user": "Ben", "text": "Bo | owns | Kelp"},
        said | {"id": "2", "channel": None, "user": "Ana", "text": "Bo | owns | Merger"},
    ]
    cairn("chat", "--jsonl", stdin="\n".join(map(json.dumps, lines)))
    assert "includes private channels" in cairn("map").stderr
    assert "Bo owns Merger" in Path("cairn-map.html").read_text("utf-8")
    assert Path("cairn-map.html").stat().st_mode & 0o077 == 0
    assert cairn("map", "--as", "Ben", "--output", "ben.html").returncode == 0
    page = Path("ben.html").read_text("utf-8")
    assert "Bo owns Kelp" in page
    assert "Merger" not in page
    assert cairn("audit").stdout.count("operator  exported  map") == 2


@pytest.mark.models
def test_the_demo_answers_asks_and_draws_and_touches_nothing_that_is_set_up(tmp_path):
    command = (sys.executable, "-m", "infra.cli")
    elsewhere = f"unix://{tmp_path}/absent.sock"
    done = cairn("demo", command=command, CAIRN_GRAPH_URL=elsewhere, TMPDIR=str(tmp_path))
    assert done.returncode == 0, done.stderr
    for words in ("Dario manages billing migration.", "Replaced Dario with Marta", "Blocked by"):
        assert words in done.stdout
    picture, page = map(Path, re.findall(r"Saved to (.+)", done.stdout))
    assert picture.read_bytes().startswith(b"\x89PNG")
    assert "spring launch" in page.read_text("utf-8")
    assert not Path(os.environ["CAIRN_HOME"]).exists()
    assert not list(tmp_path.glob("cairn-demo-*"))
