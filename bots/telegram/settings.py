"""The Telegram bot's settings."""

import re
from typing import Self
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, field_validator, model_validator
from pydantic_settings import SettingsConfigDict

from core.runtime.settings import EnvSettings


class TelegramSettings(EnvSettings):
    model_config = SettingsConfigDict(env_prefix="TELEGRAM_")

    bot_token: SecretStr | None = Field(None, description="The token that BotFather gave.")
    api_url: str = Field("https://api.telegram.org", description="The Bot API server.")
    webhook_url: str | None = Field(
        None, description="The public address that Telegram posts to. Without it, the bot polls."
    )
    webhook_secret: SecretStr | None = Field(
        None, description="What Telegram must send with each post. A webhook needs one."
    )
    webhook_host: str = Field("127.0.0.1", description="The address that the webhook listens on.")
    webhook_port: int = Field(
        8081, ge=1, le=65535, description="The port that the webhook listens on."
    )

    @property
    def configured(self) -> bool:
        return self.bot_token is not None

    @field_validator("bot_token")
    @classmethod
    def _token(cls, token: SecretStr | None) -> SecretStr | None:
        if token and not re.fullmatch(r"[0-9]+:[A-Za-z0-9_-]+", token.get_secret_value()):
            raise ValueError("copy the whole token from BotFather: digits, a colon, then letters")
        return token

    @field_validator("webhook_secret")
    @classmethod
    def _secret(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret and not re.fullmatch(r"[A-Za-z0-9_-]{1,256}", secret.get_secret_value()):
            raise ValueError("use at most 256 letters, digits, underscores and hyphens")
        return secret

    @field_validator("api_url", "webhook_url")
    @classmethod
    def _address(cls, url: str | None) -> str | None:
        if url and not (urlsplit(url).scheme in ("http", "https") and urlsplit(url).hostname):
            raise ValueError("give a whole address, such as https://bot.example.com/telegram")
        return url

    @model_validator(mode="after")
    def _webhook_has_a_secret(self) -> Self:
        if self.webhook_url and not self.webhook_secret:
            raise ValueError("TELEGRAM_WEBHOOK_URL needs TELEGRAM_WEBHOOK_SECRET too")
        return self
