"""A process that starts while its store is down."""

from tests.fakes.telegram import FakeTelegram
from tests.processes import started
from tests.team import eventually


async def test_a_bot_waits_for_its_store(store_url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("s")
    socket, log = folder / "sock", folder / "log"
    async with FakeTelegram() as telegram:
        variables = telegram.environment | {"CAIRN_GRAPH_URL": f"unix://{socket}"}
        with log.open("w") as stderr, started("telegram", stderr=stderr, **variables) as bot:
            await eventually(lambda: "can't be reached" in log.read_text())
            socket.symlink_to(store_url.removeprefix("unix://"))
            await eventually(lambda: telegram.called("getUpdates") or bot.poll() is not None)
            assert bot.poll() is None
