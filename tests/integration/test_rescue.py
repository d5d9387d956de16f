"""Stores that format 1 left, whose logs the server can't replay.

`rewritten-home` had its log rewritten half-way, and holds in `expected.json` the graph as it was
when its server stopped.
"""

import json
import tarfile
from collections import Counter
from pathlib import Path

import pytest
import redis
from falkordb import Graph

from core.model.errors import SetupError
from infra.store import rescue
from infra.store.embedded import EmbeddedServer

FIXTURES = Path(__file__).parents[1] / "fixtures" / "restart"


def unpacked(name, home):
    with tarfile.open(FIXTURES / name) as archive:
        archive.extractall(home, filter="data")
    return EmbeddedServer(home)


def rows(server, query):
    with redis.Redis.from_url(server.url) as client:
        return Graph(client, "cairn:default").ro_query(query).result_set


def texts(server):
    return sorted(
        json.loads(data)["text"] for [data] in rows(server, "MATCH (m:Message) RETURN m.data")
    )


def last_texts():
    events = map(json.loads, (FIXTURES / "edits.jsonl").read_text().splitlines())
    return sorted({event["id"]: event["text"] for event in events}.values())


def test_a_broken_store_opens_with_every_message_at_its_last_text(tmp_path):
    server = unpacked("broken-home.tar.gz", tmp_path)
    for _ in range(2):
        with server.in_use():
            assert texts(server) == last_texts()
    assert [path.name for path in server.folder.iterdir() if path.is_dir()] == ["appendonlydir"]
    assert not any(b"GRAPH.QUERY" in path.read_bytes() for path in server.folder.rglob("*.aof"))


def test_decisions_reminders_and_deletions_come_back_as_they_stood(tmp_path):
    def comparable(row):
        # These only say whether a card is to be drawn again.
        if row[0] == "Outgoing":
            row = [row[0], {k: v for k, v in row[1].items() if k not in ("revision", "waiting")}]
        return json.dumps(row, sort_keys=True)

    server = unpacked("rewritten-home.tar.xz", tmp_path)
    expected = [json.loads(row) for row in json.loads((tmp_path / "expected.json").read_text())]
    with server.in_use():
        nodes = rows(server, "MATCH (n) RETURN labels(n)[0], properties(n)")
        edges = rows(
            server,
            "MATCH (a)-[e]->(b) "
            "RETURN coalesce(a.id, a.data), type(e), e.role, coalesce(b.id, b.data)",
        )
    nodes = [[label, {k: v for k, v in values.items() if k != "seq"}] for label, values in nodes]
    assert Counter(map(comparable, nodes + edges)) == Counter(map(comparable, expected))
    assert {"reminder", "Decision"} <= {values.get("kind", label) for label, values in nodes}


def test_a_write_that_was_cut_short_is_left_out(tmp_path):
    server = unpacked("broken-home.tar.gz", tmp_path)
    [log] = server.folder.rglob("*.incr.aof")
    with log.open("ab") as file:
        file.write(
            b"*1\r\n$5\r\nMULTI\r\n*2\r\n$3\r\nDEL\r\n$13\r\ncairn:default\r\n*2\r\n$3\r\nDE"
        )
    with server.in_use():
        assert texts(server) == last_texts()


def test_the_damaged_files_stay_until_the_rescue_is_verified(tmp_path, monkeypatch):
    server = unpacked("broken-home.tar.gz", tmp_path)
    [log] = server.folder.rglob("*.incr.aof")
    before = log.read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(rescue, "_is_sound", lambda *_: False)
        with pytest.raises(SetupError, match="can't be rebuilt"), server.in_use():
            pass
    assert log.read_bytes() == before
    # As if killed between moving the old files away and the new ones in.
    log.parent.rename(server.folder / "damaged")
    with server.in_use():
        assert texts(server) == last_texts()
