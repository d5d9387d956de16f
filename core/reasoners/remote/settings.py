"""Settings of the remote reasoners."""

from typing import Literal

from pydantic import Field, HttpUrl, SecretStr, field_validator

from core.runtime.settings import EnvSettings

CLAUDE_EXTRACTION_MODEL = "claude-haiku-5-5"
CLAUDE_ANSWER_MODEL = "claude-sonnet-5-6"
Effort = Literal["low", "medium", "high", "xhigh", "max"]


class RemoteSettings(EnvSettings):
    anthropic_api_key: SecretStr | None = Field(
        None, validation_alias="ANTHROPIC_API_KEY", description="Makes Claude the reasoner."
    )
    anthropic_workspace_id: str | None = Field(
        None,
        validation_alias="ANTHROPIC_WORKSPACE_ID",
        pattern=r"^[A-Za-z0-9_-]+$",
        description="The `wrkspc_` id to bill, for a key that isn't tied to one workspace.",
    )
    anthropic_base_url: HttpUrl | None = Field(
        None,
        validation_alias="ANTHROPIC_BASE_URL",
        description="A gateway to use in place of Anthropic's API, without `/v1`.",
    )
    openai_base_url: HttpUrl | None = Field(
        None,
        validation_alias="OPENAI_BASE_URL",
        description="The server of `CAIRN_REASONER=openai`, with `/v1`.",
    )
    openai_api_key: SecretStr | None = Field(
        None, validation_alias="OPENAI_API_KEY", description="That server's key, if it wants one."
    )
    extraction_model: str | None = Field(
        None, description=f"The model that reads messages. For Claude, `{CLAUDE_EXTRACTION_MODEL}`."
    )
    answer_model: str | None = Field(
        None, description=f"The model that answers questions. For Claude, `{CLAUDE_ANSWER_MODEL}`."
    )
    claude_effort: Effort = Field(
        "medium", description="How long Claude thinks. A model that lacks the level uses its own."
    )
    model_timeout_s: float = Field(
        120,
        gt=0,
        allow_inf_nan=False,
        description="The longest wait for a model. A person's question waits a quarter of it.",
    )
    gathering_s: float = Field(
        5,
        ge=0,
        le=60,
        description="How long an overheard message waits for others, to be read in one call.",
    )
    import_batches: bool = Field(
        False,
        description="Claude reads imports through Message Batches: half the price, in hours.",
    )
    daily_token_budget: int | None = Field(
        None, ge=0, description="Extraction pauses for the rest of the UTC day at this many tokens."
    )

    @field_validator("anthropic_api_key", "openai_api_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        text = key.get_secret_value().strip() if key else ""
        if not (text.isascii() and text.isprintable()):
            raise ValueError("the key holds a character that no key has; copy it again")
        return SecretStr(text) if text else None
