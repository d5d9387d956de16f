"""The bots as real processes, against the fake platforms."""

import asyncio
import os
import shlex
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path

import aiohttp
import pytest

from tests.fakes.slack import FakeSlack
from tests.fakes.slack_api import BOT
from tests.fakes.telegram import FakeTelegram
from tests.processes import (
    FAKE_MODELS,
    QUESTION,
    ROOT,
    STATEMENT,
    cairn,
    embedded_server,
    free_port,
    message,
    of_type,
    send,
    started,
)
from tests.team import eventually


@asynccontextmanager
async def running(*arguments, **how):
    """The fakes share this event loop, so it must keep turning while the process stops."""
    stack = ExitStack()
    try:
        yield stack.enter_context(started(*arguments, **how))
    finally:
        await asyncio.to_thread(stack.close)


async def healthy(port):
    with suppress(aiohttp.ClientError):
        async with aiohttp.request("GET", f"http://127.0.0.1:{port}/health") as response:
            return response.status == 200


async def learns_and_answers(slack):
    ana = slack.add_user("Ana")
    general = slack.add_channel("general", [ana])
    await eventually(lambda: slack.sockets)
    await slack.say(ana, general, f"<@{BOT}> {STATEMENT}")
    await eventually(lambda: slack.posts)
    await slack.say(ana, general, f"<@{BOT}> {QUESTION}")
    [answer] = await eventually(lambda: slack.posts[1:])
    assert answer["text"].startswith("Dario")


def free_ports(*offsets):
    while True:
        first = free_port()
        with suppress(OSError, OverflowError), ExitStack() as held:
            for offset in offsets:
                held.enter_context(socket.create_server(("127.0.0.1", first + offset)))
            return [first + offset for offset in offsets]


async def test_run_starts_both_bots_and_ctrl_c_stops_everything():
    async with FakeSlack() as slack, FakeTelegram() as telegram:
        variables = slack.environment() | telegram.environment
        async with running("run", CAIRN_METRICS_PORT=str(port := free_port()), **variables) as bot:
            await learns_and_answers(slack)
            await eventually(lambda: telegram.called("getUpdates"))
            assert await healthy(port)
            os.killpg(bot.pid, signal.SIGINT)
            assert await asyncio.to_thread(bot.wait, 60) == 0
    assert embedded_server().pid() is None


async def test_honcho_runs_the_procfile_against_an_external_store(store_url, tmp_path):
    shim = tmp_path / "cairn"
    shim.write_text(f'#!/bin/sh\nexec {shlex.join(FAKE_MODELS)} "$@"\n')
    shim.chmod(0o755)
    ports = free_ports(0, 100, 200, 201)
    honcho = [sys.executable, "-m", "honcho", "-f", ROOT / "Procfile", "start", "-c", "worker=2"]
    async with FakeSlack() as slack, FakeTelegram() as telegram:
        variables = slack.environment() | telegram.environment
        variables |= {"CAIRN_GRAPH_URL": store_url, "CAIRN_REDIS_URL": store_url}
        variables |= {"PORT": str(ports[0]), "PATH": f"{tmp_path}:{os.environ['PATH']}"}
        async with running(command=honcho, **variables):
            await learns_and_answers(slack)
            await eventually(lambda: telegram.called("getUpdates"))
            for port in ports:
                await eventually(lambda port=port: healthy(port))
    assert not any([await healthy(port) for port in ports])
    assert not embedded_server().folder.exists()


async def test_a_refused_token_ends_the_process_with_its_name():
    async with FakeTelegram() as telegram:
        variables = telegram.environment | {"TELEGRAM_BOT_TOKEN": "1:wrong"}
        ended = await asyncio.to_thread(cairn, "run", **variables)
    assert ended.returncode == 1 and "TELEGRAM_BOT_TOKEN" in ended.stderr.splitlines()[-1]
    assert "Traceback" not in ended.stderr and embedded_server().pid() is None


def test_a_full_disk_is_named_and_loses_nothing_that_was_acknowledged(tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    small_disk = [
        "unshare",
        "-rm",
        "sh",
        "-c",
        'mount -t tmpfs -o size=2m x "$0" && exec "$@"',
        home,
    ]
    if sys.platform != "linux" or subprocess.run([*small_disk, "true"], check=False).returncode:
        pytest.skip("needs Linux user namespaces, to mount a small disk of its own")
    with started("chat", "--jsonl", command=[*small_disk, *FAKE_MODELS]) as bot:
        send(bot, message("m1", "Ana", STATEMENT))
        ballast = Path(f"/proc/{bot.pid}/root{home}/ballast")
        with pytest.raises(OSError, match="No space"):
            ballast.write_bytes(bytes(3 * 2**20))
        long = message("m2", "Ana", "Tova | manages | Kelp ;; " + "and so on " * 1000)
        [error] = send(bot, long)
        assert error["type"] == "error" and "disk" in error["text"]
        ballast.unlink()
        while of_type(again := send(bot, long), "error"):
            pass
        assert of_type(again, "extracted")
        assert send(bot, message("m3", "Ana", QUESTION))[0]["values"] == ["Dario"]
