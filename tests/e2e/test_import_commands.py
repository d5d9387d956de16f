"""`cairn import`, `cairn export` and `cairn mcp` as real processes."""

import json
import stat
import sys

import pytest
from mcp import Client, StdioServerParameters

from tests.exports import chat, posted, slack_files, write, write_zip
from tests.fakes.anthropic import FakeAnthropic
from tests.processes import FAKE_MODELS, cairn, environment
from tests.shared_data import DATA, needs_shared_data

REAL = (sys.executable, "-m", "infra.cli")
# The real reasoners, with the fast embedder.
REAL_REASONER = (
    sys.executable,
    "-c",
    "import core.services, infra.cli; from tests.fakes.embedder import WordEmbedder; "
    "core.services.SentenceEmbedder = lambda name: WordEmbedder(); infra.cli.main()",
)


@pytest.fixture(autouse=True)
def shared_store(store_url, monkeypatch):
    monkeypatch.setenv("CAIRN_GRAPH_URL", store_url)


async def test_an_import_is_exported_restored_and_served_with_no_bot_running(tmp_path):
    done = cairn("import", write_zip(tmp_path / "export.zip", slack_files()), "--json")
    assert json.loads(done.stdout) == {"imported": 4, "skipped": {"notice": 1, "bot": 1}}
    assert "Bo Lind" in cairn("ask", "Kelp | manager?").stdout

    copy = tmp_path / "copy.json"
    assert cairn("export", "--output", copy).stdout == ""
    assert stat.S_IMODE(copy.stat().st_mode) == 0o600
    done = cairn("import", copy, "--workspace", "copy", CAIRN_EMBEDDING_MODEL="another")
    assert done.stdout == "Imported 4 from a Cairn export.\n"
    table = cairn("export", "--format", "csv", "--as", "Bo", "--workspace", "copy").stdout
    assert "Kelp,,status,delayed" in table and "150000" not in table

    server = StdioServerParameters(
        command=FAKE_MODELS[0],
        args=[*FAKE_MODELS[1:], "mcp", "--as", "Ana", "--workspace", "copy"],
        env=environment(CAIRN_EMBEDDING_MODEL="another"),
    )
    async with Client(server) as client:
        await client.call_tool("remember", {"text": "Kelp | deadline | 2026-04-01"})
        answer = await client.call_tool("ask", {"question": "Kelp | deadline?"})
        entry = await client.call_tool("look_up", {"name": "Kelp"})
    assert answer.structured_content["sources"][0]["author"] == "Ana Reis"
    assert len(entry.structured_content["facts"]) == 4


def test_a_paid_model_is_not_called_until_the_cost_is_agreed(tmp_path):
    path = write(tmp_path / "result.json", chat([posted(1, 1, "Dario | manages | Kelp")]))
    with FakeAnthropic() as claude:
        declined = cairn("import", path, command=REAL_REASONER, stdin="n\n", **claude.environment)
        assert declined.returncode == 1 and "about 1 model call" in declined.stderr
        assert not claude.requests

        agreed = cairn(
            "import", path, "--yes", "--json", command=REAL_REASONER, **claude.environment
        )
        assert json.loads(agreed.stdout) == {"imported": 1, "skipped": {}}
        assert len(claude.requests) == 1


def test_a_whatsapp_chat_is_asked_about_by_its_members_alone(tmp_path):
    path = write(
        tmp_path / "crew.txt", "02/03/25, 09:05 - Zoë: I | manages | Kelp\n".encode("cp1252")
    )

    def asked_by(user):
        said = {"type": "message", "id": user, "channel": None, "user": user}
        said |= {"at": "2026-03-02T09:00Z", "text": "Kelp | manager?"}
        return cairn("chat", "--jsonl", stdin=json.dumps(said)).stdout

    assert "--date-order" in cairn("import", path, "--encoding", "cp1252").stderr
    done = cairn("import", path, "--encoding", "cp1252", "--date-order", "dmy")

    assert done.stdout == "Imported 1 from a WhatsApp export.\n" and "--into" in done.stderr
    assert "I | manages" not in asked_by("Bo") and '"values": ["Zo' in asked_by("Zoë")
    assert "Zoë" in cairn("ask", "Kelp | manager?", "--as", "Zoë").stdout


def test_a_missing_file_is_one_clear_line():
    done = cairn("import", "nowhere.zip")

    assert (done.returncode, done.stderr) == (
        1,
        "cairn: There is no file or folder at nowhere.zip.\n",
    )


@pytest.mark.models
@needs_shared_data
def test_with_no_key_a_real_export_answers_with_the_right_source():
    archive = DATA / "slack_exports" / "slack-export-viewer" / "testarchive.zip"
    assert cairn("import", archive, command=REAL).returncode == 0

    answer = cairn("ask", "How big is the zip file?", command=REAL).stdout

    assert "33 MB" in answer and "archives/C0JL6CGQ2/p1458949486000004" in answer
