"""The story, and the life of the processes, through the real command and the embedded server."""

import os
import signal
import sys

from tests.processes import (
    QUESTION,
    RIVAL,
    STATEMENT,
    cairn,
    embedded_server,
    message,
    play_story,
    send,
    started,
)


def test_the_story_survives_a_restart():
    play_story()
    assert embedded_server().pid() is None


def test_with_no_tokens_run_is_a_chat():
    typed = [STATEMENT, "/as Ben", RIVAL, "2", QUESTION, "/quit", "never read"]
    chat = cairn("run", stdin="\n".join(typed))
    assert chat.returncode == 0, chat.stderr
    card, _, rest = chat.stdout.partition("Ben in #general> 2\n")
    assert "[2] Replace with Marta" in card
    assert "Replaced Dario with Marta" in rest and "never read" not in rest
    assert rest.partition(QUESTION)[2].split()[:2] == ["Cairn", "Marta"]


def test_after_a_kill_nothing_is_lost_and_ctrl_c_leaves_nothing_running():
    with started("chat", "--jsonl") as bot:
        send(bot, message("m1", "Ana", STATEMENT))
        bot.kill()
        os.kill(embedded_server().pid(), signal.SIGKILL)
    with started("chat", "--jsonl") as bot:
        assert send(bot, message("m2", "Ana", QUESTION))[0]["values"] == ["Dario"]
        bot.kill()
    orphan = embedded_server().pid()
    with started("chat", "--jsonl") as bot:
        assert send(bot, message("m3", "Ana", QUESTION))[0]["values"] == ["Dario"]
        assert embedded_server().pid() == orphan
        os.killpg(bot.pid, signal.SIGINT)
        assert bot.wait(60) == 0
    assert embedded_server().pid() is None


def test_other_commands_share_the_running_server(tmp_path):
    file = tmp_path / "cairn.zip"
    with started("chat", "--jsonl") as bot:
        send(bot, message("m1", "Ana", STATEMENT))
        assert cairn("backup", file).returncode == 0
        send(bot, message("m2", "Ben", "Marta | manages | billing migration | change"))
        refused = cairn("restore", file)
        assert refused.returncode == 1 and "--yes" in refused.stderr
        assert send(bot, message("m3", "Ana", QUESTION))[0]["values"] == ["Marta"]
        assert cairn("restore", file, "--yes").returncode == 0
        [answer] = send(bot, message("m4", "Ana", QUESTION))
        assert (answer["values"], answer["evidence"]) == (["Dario"], ["m1"])
    assert cairn("ask", "--as", "Ana", QUESTION).stdout.startswith("Dario")


def test_a_changed_embedding_model_stops_the_start_until_a_reindex():
    cairn("chat", stdin=STATEMENT)
    refused = cairn("run", CAIRN_EMBEDDING_MODEL="another")
    assert refused.returncode == 1 and "cairn reindex" in refused.stderr
    assert cairn("reindex", CAIRN_EMBEDDING_MODEL="another").stdout == "Messages indexed: 1.\n"
    assert "Dario" in cairn("chat", stdin=QUESTION, CAIRN_EMBEDDING_MODEL="another").stdout


def test_ctrl_c_does_not_wait_for_a_download():
    script = (
        "import asyncio, threading; from infra.cli.common import run;"
        "run(asyncio.to_thread(lambda: print('downloading') or threading.Event().wait()))"
    )
    with started("-c", script, command=[sys.executable]) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130


def test_help_imports_no_model_and_no_sdk():
    traced = cairn("--help", command=(sys.executable, "-X", "importtime", "-m", "infra.cli"))
    imported = {line.rpartition("|")[2].strip() for line in traced.stderr.splitlines()}
    assert "doctor" in traced.stdout and "typer" in imported
    heavy = {
        "torch",
        "sentence_transformers",
        "spacy",
        "anthropic",
        "slack_bolt",
        "telegram",
        "mcp",
    }
    assert not imported & heavy
