import asyncio
import base64
from dataclasses import replace

import pytest

from bots.telegram import courier as pacing
from bots.telegram.client import open_bot
from bots.telegram.courier import TelegramCourier
from bots.telegram.settings import TelegramSettings
from core.conversation.delivery import Delivery
from core.model.errors import PermanentError
from core.model.replies import Button, say
from core.store.changes import Changes
from core.store.outbox import Destination
from core.store.sending import send
from tests.fakes.telegram import TOKEN

pytest_plugins = ["tests.telegram_team"]

PNG = b"\x89PNG pixels"


@pytest.fixture
async def courier(workspace, telegram):
    async with open_bot(TelegramSettings(bot_token=TOKEN, api_url=telegram.url)) as bot:
        yield TelegramCourier(workspace, bot)


@pytest.fixture
def to(telegram):
    group = telegram.group("Billing", [])
    group.bot_status = "member"
    return Destination(f"telegram:{group.id}")


async def deliver(workspace, courier, to, *replies):
    changes = Changes()
    for position, reply in enumerate(replies):
        send(changes, f"test:{position}", to, reply)
    await workspace.commit(changes)
    delivery = Delivery(workspace, courier)
    while (wait_s := await delivery.drain()) is not None:
        await asyncio.sleep(wait_s)


def attaching(content, filename, *lines):
    return replace(say(*lines), attachment=base64.b64encode(content).decode(), filename=filename)


async def test_a_long_reply_repeats_no_part_after_a_429(workspace, courier, telegram, to):
    lines = [f"{number} {'🎉' * 600}" for number in range(8)]
    telegram.fail("sendMessage", None, 429)
    await deliver(workspace, courier, to, say(*lines, buttons=(Button("a", "More", "help"),)))
    assert "\n".join(sent.text for sent in telegram.sent).splitlines() == lines
    assert [list(sent.buttons) for sent in telegram.sent] == [[], [], ["More"]]


async def test_sends_are_spaced_so_that_none_is_refused(
    workspace, courier, telegram, to, monkeypatch
):
    monkeypatch.undo()
    telegram.flood_limits = True
    assert courier.interval_s(to) == 1
    await deliver(workspace, courier, to, say("one"), say("two"))
    assert len(telegram.called("sendMessage")) == len(telegram.sent) == 2


async def test_a_group_that_has_had_its_minutes_share_waits(courier, to, monkeypatch):
    monkeypatch.setattr(pacing, "GROUP_SENDS_PER_MINUTE", 2)
    await courier.post(to, say("one"))
    assert courier.interval_s(to) == 0
    await courier.post(to, say("two"))
    assert courier.interval_s(to) > 0


async def test_pictures_and_files(workspace, courier, telegram, to):
    await deliver(
        workspace,
        courier,
        to,
        attaching(PNG, "map.png", "Kelp"),
        attaching(PNG, "map.png", "x" * 1025),
        attaching(b"no picture", "map.png"),
        attaching(b"{}", "my-data.json", "Yours"),
    )
    assert [(sent.method, sent.filename, sent.text[:5]) for sent in telegram.sent] == [
        ("sendPhoto", "map.png", "Kelp"),
        ("sendPhoto", "map.png", ""),
        ("sendMessage", None, "xxxxx"),
        ("sendDocument", "map.png", ""),
        ("sendDocument", "my-data.json", "Yours"),
    ]
    assert telegram.sent[0].file == PNG


async def test_a_reply_to_a_deleted_topic_goes_to_general(courier, telegram, to):
    await courier.post(replace(to, thread=f"{to.channel}:77"), say("hello"))
    assert telegram.sent[0].topic is None


async def test_nothing_private_goes_to_a_group_that_stands_in_for_its_admin(courier, telegram, to):
    with pytest.raises(PermanentError):
        await courier.post(replace(to, person=to.channel, direct=True), say("secret"))
    assert telegram.sent == []
