"""`cairn run` as a process of its own, with the fake's flood limits on."""

import asyncio
import re

from tests.fakes.telegram import TOKEN, FakeTelegram
from tests.processes import QUESTION, STATEMENT, cairn, started
from tests.team import eventually


async def test_a_paired_bot_answers_what_was_said_while_it_was_dead(store_url, tmp_path):
    log = tmp_path / "log"
    async with FakeTelegram() as telegram:
        ana = telegram.user("Ana")
        store = {"CAIRN_GRAPH_URL": store_url, "CAIRN_REDIS_URL": store_url}
        variables = telegram.environment | store | {"CAIRN_LOG_LEVEL": "debug"}
        with log.open("w") as stderr:
            with started("run", stderr=stderr, **variables) as bot:
                printed = await eventually(lambda: re.search(r"start=(\w+)", log.read_text()))
                code = (await asyncio.to_thread(cairn, "pair", **variables)).stdout.strip()
                assert code != printed[1]
                telegram.say(ana, code)
                telegram.say(ana, STATEMENT)
                await eventually(lambda: any("Noted" in sent.text for sent in telegram.sent))
                bot.kill()
            telegram.say(ana, QUESTION)
            with started("run", stderr=stderr, **variables):
                await eventually(lambda: telegram.sent[-1].text.startswith("Dario"))
    assert telegram.violations == []
    assert TOKEN not in log.read_text()
    assert "Dario" not in log.read_text()
