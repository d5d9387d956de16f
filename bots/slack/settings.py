"""Slack's settings, under the names that Slack's own guides use."""

from pydantic import Field, SecretStr
from pydantic_settings import SettingsConfigDict

from core.runtime.settings import EnvSettings


class SlackSettings(EnvSettings):
    model_config = SettingsConfigDict(env_prefix="SLACK_")

    bot_token: SecretStr | None = Field(
        default=None, description="The bot's `xoxb-` token. Setting it turns Slack on."
    )
    app_token: SecretStr | None = Field(
        default=None, description="The app-level `xapp-` token, for Socket Mode."
    )
    signing_secret: SecretStr | None = Field(
        default=None, description="For signed HTTP, which is used when there is no app token."
    )
    host: str = Field(default="127.0.0.1", description="The address that signed HTTP listens on.")
    port: int = Field(
        default=3000, ge=1, le=65535, description="The port that signed HTTP listens on."
    )
    api_url: str = Field(
        default="https://slack.com/api/",
        pattern=r"^https?://\S+$",
        description="Where Slack's Web API is.",
    )
    public_imports: str = Field(
        default="",
        pattern=r"^([CG][A-Z0-9]+[, ]*)*$",
        description="The ids of imported channels that everyone may read though Slack doesn't "
        "show them to the bot, such as `C024BE91L,C03QX7F2K`.",
    )

    @property
    def public_import_ids(self) -> frozenset[str]:
        return frozenset(self.public_imports.replace(",", " ").split())

    @property
    def configured(self) -> bool:
        return self.bot_token is not None
