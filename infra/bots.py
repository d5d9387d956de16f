"""The chat platforms. Only a bot that is to run, or be checked, has its SDK imported."""

from dataclasses import dataclass
from importlib import import_module

from bots.slack.settings import SlackSettings
from bots.telegram.settings import TelegramSettings
from core.runtime.checks import Check
from core.services import Services


@dataclass(frozen=True, slots=True)
class Bot:
    # Its folder under bots/, and its page under docs/.
    name: str
    token_variable: str
    settings: SlackSettings | TelegramSettings

    async def run(self, services: Services) -> None:
        await import_module(f"bots.{self.name}.app").run(services, self.settings)

    async def check(self) -> list[Check]:
        checks: list[Check] = await import_module(f"bots.{self.name}.doctor").check(self.settings)
        return checks


def slack_bot() -> Bot:
    return Bot("slack", "SLACK_BOT_TOKEN", SlackSettings.load())


def telegram_bot() -> Bot:
    return Bot("telegram", "TELEGRAM_BOT_TOKEN", TelegramSettings.load())
