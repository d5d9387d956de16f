"""Settings, read from the environment or `.env`. Adapters and reasoners add their own groups."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, Self

from dotenv import dotenv_values
from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import (
    BaseSettings,
    EnvSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from core.model.clock import check_zone
from core.model.errors import InputError, SetupError
from core.runtime.decoding import decoded

ENV_FILE = Path(".env")


def env_file_values() -> dict[str, str | None]:
    if not (ENV_FILE.is_file() or ENV_FILE.is_fifo()):
        return {}
    try:
        text = "".join(decoded([ENV_FILE.read_bytes()], ENV_FILE.name, remedy="Save it as UTF-8"))
    except OSError as error:
        raise SetupError(f"{ENV_FILE} can't be read: {error.strerror}.") from None
    except InputError as error:
        raise SetupError(str(error)) from None
    return dotenv_values(stream=io.StringIO(text, newline=None))


class _EnvFile(EnvSettingsSource):
    """Pydantic's own reader of `.env` must be told the encoding beforehand."""

    def _load_env_vars(self) -> Mapping[str, str | None]:
        return {name.lower(): value for name, value in env_file_values().items() if value}


class EnvSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="CAIRN_",
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
        populate_by_name=True,
    )

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, _EnvFile(settings_cls)

    @classmethod
    def load(cls) -> Self:
        """Read the settings, naming each bad variable without repeating its value."""
        try:
            return cls()
        except ValidationError as error:
            faults = [
                f"{cls.variable(str(fault['loc'][0])) if fault['loc'] else 'Settings'}: "
                f"{fault['msg']}"
                for fault in error.errors()
            ]
            raise SetupError(f"{'; '.join(faults)}. Mend it in the environment or .env.") from None

    @classmethod
    def variable(cls, field: str) -> str:
        """The environment variable behind a field."""
        if field not in cls.model_fields:
            return field
        alias = cls.model_fields[field].validation_alias
        return alias if isinstance(alias, str) else (cls.model_config["env_prefix"] + field).upper()


class Settings(EnvSettings):
    home: Path = Field(
        default_factory=lambda: user_data_path("cairn"),
        description="The folder that holds the embedded store. By default, the user's data "
        "folder: `~/.local/share/cairn` on Linux.",
    )
    workspace: str = Field("default", description="The workspace that bots and commands use.")
    graph_url: SecretStr | None = Field(None, description="An external FalkorDB server.")
    redis_url: SecretStr | None = Field(
        None, description="An external Redis 8 server, for vectors and queues."
    )
    reasoner: Literal["auto", "local", "claude", "openai"] = Field(
        "auto", description="`auto` is Claude when a key is set, and otherwise local."
    )
    embedding_model: str = Field(
        "intfloat/e5-small-v2", description="A sentence-transformers model name or folder."
    )
    rerank_model: str = Field(
        "",
        description="A cross-encoder that reorders search results, such as "
        "cross-encoder/ms-marco-MiniLM-L6-v2. Slower, and off when empty.",
    )
    speech_model: str = Field(
        "openai/whisper-base",
        description="The Whisper model, by name or folder, that transcribes voice notes.",
    )
    conda_channel: str = Field(
        "conda-forge",
        description="Where the English parser is fetched from: conda-forge, or a mirror's address.",
    )
    evidence_tokens: int = Field(
        2500, ge=200, description="How much evidence a reasoner is shown for one answer, in tokens."
    )
    retention_days: int | None = Field(
        None, ge=1, description="Delete messages, and their facts, once they are this old."
    )
    timezone: str = Field(
        "UTC",
        description="The zone of people whose own is not known, such as Europe/Lisbon or UTC+3. "
        "Unless it is set, the terminal chat uses the machine's.",
    )
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        "info", description="The least severe event that is logged."
    )
    log_format: Literal["auto", "text", "json"] = Field(
        "auto", description="`auto` is text on a terminal, and otherwise JSON."
    )

    @property
    def store_urls(self) -> tuple[str, str]:
        """The graph's and Redis's. If only one is set, it serves for both."""
        graph_url, redis_url = self.graph_url or self.redis_url, self.redis_url or self.graph_url
        if graph_url is None or redis_url is None:
            raise SetupError("No store is set. Set CAIRN_GRAPH_URL and CAIRN_REDIS_URL.")
        return graph_url.get_secret_value(), redis_url.get_secret_value()

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().resolve()

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, zone: str) -> str:
        return check_zone(zone)
