"""Nothing confirmed is lost and nothing counts twice, by polling and by webhook."""

import asyncio
import json
import logging
import random

import aiohttp
import pytest

from bots.telegram import app, doctor
from bots.telegram.settings import TelegramSettings
from core.conversation import intake
from core.model.errors import SetupError, StoreError
from tests.fakes.network import socks_proxy, untrusted_server
from tests.fakes.telegram import TOKEN
from tests.fakes.telegram_world import Chat
from tests.processes import free_port
from tests.shared_data import DATA, needs_shared_data
from tests.team import eventually

pytest_plugins = ["tests.telegram_team"]

OWNER = "Tova | owns | Kelp"
SECRET = "a-long-secret"


async def use_webhook(crew):
    port = free_port()
    url = f"http://127.0.0.1:{port}/telegram"
    await crew.stop()
    await crew.start(webhook_url=url, webhook_secret=SECRET, webhook_port=port)
    return url


@pytest.mark.parametrize("webhook", [False, True], ids=["polling", "webhook"])
async def test_an_update_is_confirmed_only_once_stored(crew, telegram, monkeypatch, webhook):
    if webhook:
        await use_webhook(crew)
    receive, attempts = intake.receive, []

    async def full_disk(workspace, message):
        attempts.append(message.id)
        raise StoreError("The disk is full.")

    monkeypatch.setattr(intake, "receive", full_disk)
    telegram.say(crew.bo, OWNER, crew.group)
    await eventually(lambda: len(attempts) > 1)
    assert len(telegram.pending) == 1

    monkeypatch.setattr(intake, "receive", receive)
    await crew.settle()
    assert crew.values("Kelp", "owner") == ["Tova"]


async def test_a_stop_in_the_middle_of_a_batch_loses_nothing(crew, telegram, monkeypatch):
    receive, reached = intake.receive, asyncio.Event()

    async def stuck_on_the_second(workspace, message):
        if "Reef" in message.text and not reached.is_set():
            reached.set()
            await asyncio.Event().wait()
        return await receive(workspace, message)

    monkeypatch.setattr(intake, "receive", stuck_on_the_second)
    for name in ("Kelp", "Reef", "Slate"):
        telegram.say(crew.bo, f"Tova | owns | {name}", crew.group)
    await reached.wait()
    await crew.stop()
    await crew.start()
    await crew.settle()
    for name in ("Kelp", "Reef", "Slate"):
        [(_, fact)] = crew.facts(name, "owner")
        assert len(fact.sources) == 1


async def test_double_delivery_changes_and_answers_once(crew, telegram):
    telegram.deliver_twice = True
    await crew.say(crew.ana, OWNER, crew.group)
    await crew.ask(crew.ana, "help", crew.group)
    [card] = await crew.say(crew.bo, "Ilan | owns | Kelp", crew.group)
    await crew.press(crew.bo, card, "Replace with Ilan")
    press = telegram.confirmed[-1]
    [(_, fact)] = crew.facts("Kelp", "owner")
    assert (fact.value.text, len(fact.sources)) == ("Ilan", 1)

    await crew.say(crew.bo, "/undo", crew.group)
    telegram.push(press)
    await crew.settle()
    assert crew.values("Kelp", "owner") == ["Tova"]


async def test_polling_outlasts_faults_and_an_unreadable_update(crew, telegram):
    telegram.fail("getUpdates", 409, "lose", None, 502)
    telegram.push({"message": {"message_id": "?"}})
    await crew.say(crew.bo, OWNER, crew.group)
    assert crew.values("Kelp", "owner") == ["Tova"]


async def test_updates_numbered_afresh_after_a_quiet_week_are_not_discarded(
    crew, telegram, monkeypatch
):
    monkeypatch.setattr("bots.telegram.polling._LONG_POLL_S", 0)
    await crew.say(crew.bo, "morning", crew.group)
    polls = len(telegram.called("getUpdates"))
    await eventually(lambda: len(telegram.called("getUpdates")) > polls + 1)
    telegram.next_update_id = 7
    await crew.say(crew.bo, OWNER, crew.group)
    assert crew.values("Kelp", "owner") == ["Tova"]


async def test_a_reply_is_sent_once_through_refusals_and_a_late_pop_up_loses_no_press(
    crew, telegram
):
    await crew.say(crew.ana, OWNER, crew.group)
    telegram.fail("sendMessage", 500, 429)
    [card] = await crew.say(crew.bo, "Ilan | owns | Kelp", crew.group)
    telegram.fail("answerCallbackQuery", 400)
    telegram.fail("editMessageText", "lose")
    telegram.press(crew.bo, card, "Replace with Ilan")
    assert await crew.settle() == []
    assert card.text.startswith("✓ Replaced")
    assert await crew.workspace.outbox.counts() == {}


async def test_the_webhook_wants_its_secret_and_takes_updates_in_any_order(crew, telegram):
    url = await use_webhook(crew)
    forged = {
        "update_id": 1,
        "message": telegram.say(crew.ana, "Eve | owns | Tide", telegram.group("G", [])),
    }
    forged["message"]["chat"] = crew.ana | {"type": "private"}
    header = "X-Telegram-Bot-Api-Secret-Token"
    async with aiohttp.ClientSession() as session:
        for headers in ({}, {header: "wrong"}, {header: "é"}):
            assert (await session.post(url, json=forged, headers=headers)).status == 403
        for body in (b"", b"[]", b"{}", b"\xff", b"[" * 100_000):
            assert (await session.post(url, data=body, headers={header: SECRET})).status == 400
    await crew.settle()
    assert crew.values("Tide", "owner", crew.ana) == []

    telegram.shuffle, telegram.deliver_twice = random.Random(1), True
    for name in ("Kelp", "Reef", "Slate"):
        telegram.edit(
            telegram.say(crew.bo, f"Ilan | owns | {name}", crew.group), f"Tova | owns | {name}"
        )
    await crew.settle()
    assert [crew.values(name, "owner") for name in ("Kelp", "Reef", "Slate")] == [["Tova"]] * 3


async def test_the_token_is_in_no_log_and_no_error(crew, telegram, services, caplog, capsys):
    caplog.set_level(logging.DEBUG)
    telegram.fail("sendMessage", "drop")
    await crew.ask(crew.ana, "hello, swordfish?")
    wrong = TOKEN[:-1] + "x"
    with pytest.raises(SetupError, match="TELEGRAM_BOT_TOKEN") as refused:
        await app.run(services, TelegramSettings(bot_token=wrong, api_url=telegram.url))
    output = capsys.readouterr()
    assert "send failed" in output.out + output.err
    assert TOKEN[:-1] not in caplog.text + output.out + output.err + str(
        refused.getrepr(funcargs=False)
    )


async def test_the_doctor_names_a_remedy_for_each_fault(telegram):
    async def findings(**settings):
        checks = await doctor.check(TelegramSettings(api_url=telegram.url, **settings))
        return [(check.outcome, check.remedy) for check in checks if check.outcome != "ok"]

    assert await findings(bot_token=None) == [("skipped", "")]
    assert await findings(bot_token=TOKEN) == []
    [(outcome, remedy)] = await findings(bot_token="1:wrong")
    assert (outcome, "BotFather" in remedy) == ("failed", True)
    telegram.fail("getMe", "drop")
    assert "network" in (await findings(bot_token=TOKEN))[0][1]

    telegram.privacy_mode, telegram.webhook = True, ("https://other.example/", SECRET)
    privacy, webhook = await findings(bot_token=TOKEN)
    assert (privacy[0], "/setprivacy" in privacy[1]) == ("warning", True)
    assert "another copy" in webhook[1]


async def test_a_socks_proxy_is_used_and_a_mistyped_one_is_named(telegram, monkeypatch):
    settings = TelegramSettings(bot_token=TOKEN, api_url=telegram.url)
    for name in ("no_proxy", "http_proxy", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    async with socks_proxy(int(telegram.url.rpartition(":")[2])) as (address, uses):
        monkeypatch.setenv("ALL_PROXY", address)
        assert {check.outcome for check in await doctor.check(settings)} == {"ok"}
    assert uses
    monkeypatch.setenv("ALL_PROXY", address.replace("socks5", "socks"))
    [check] = await doctor.check(settings)
    assert "socks5://" in check.remedy


async def test_an_untrusted_certificate_is_named(tmp_path):
    async with untrusted_server(tmp_path) as url:
        [check] = await doctor.check(TelegramSettings(bot_token=TOKEN, api_url=url))
    assert "SSL_CERT_FILE" in check.remedy


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("TELEGRAM_BOT_TOKEN", "half a token"),
        ("TELEGRAM_WEBHOOK_URL", "https://bot.example/no-secret"),
        ("TELEGRAM_WEBHOOK_SECRET", "has spaces"),
        ("TELEGRAM_API_URL", "no.scheme"),
    ],
)
def test_a_bad_setting_is_named_and_not_repeated(monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(SetupError, match=variable) as refused:
        TelegramSettings.load()
    assert value not in str(refused.value)


# The rest hold no words from a person to this bot: service messages, media with no caption,
# broadcast channels, payments, reactions, business and inline updates, and other bots' talk.
STORED_PAYLOADS = {
    "command", "command_message", "command_with_parameters", "edited_message", "entities", "food",
    "message", "message_different_topic", "message_different_topic_reply", "message_forward_origin",
    "message_general_topic", "message_general_topic_reply", "message_topic", "not_command", "photo",
    "text", "followUp", "mention", "checklist", "contact", "location", "message_poll", "venue",
}  # fmt: skip


@needs_shared_data
async def test_every_public_payload_is_handled_or_knowingly_ignored(crew, telegram, monkeypatch):
    folder = DATA / "payloads"
    payloads = {path.stem: json.loads(path.read_text()) for path in folder.glob("nutgram/*.json")}
    recorded = json.loads((folder / "vercel-chat" / "telegram.json").read_text())
    payloads |= {name: recorded[name] for name in ("mention", "followUp")}
    skipped, numbers = [], {}

    async def admitted(*_):
        return True

    monkeypatch.setattr("core.privacy.admission.is_admitted", admitted)
    monkeypatch.setattr("bots.telegram.dispatch.log.error", lambda *_, **f: skipped.append(f))
    for number, (name, update) in enumerate(sorted(payloads.items()), 10**6):
        if message := update.get("message") or update.get("edited_message"):
            message["message_id"], numbers[name] = number, message
            telegram.chats[message["chat"]["id"]] = Chat(message["chat"], bot_status="member")
        telegram.push(update)
    await crew.settle()

    assert skipped == []
    assert {
        name for name, message in numbers.items() if await crew.stored(message)
    } == STORED_PAYLOADS
    entities = await crew.stored(numbers["entities"])
    assert entities.text == "test bold underline 😆👍 look here (http://google.it/)"
    await eventually(lambda: len(telegram.called("answerCallbackQuery")) == 4)
