"""Claude, through Anthropic's Messages API."""

from collections.abc import Iterator
from contextlib import contextmanager

import anthropic

from core.model.errors import SetupError
from core.reasoners.remote.server import (
    CUT_OFF,
    REFUSED,
    UNFINISHED,
    Completion,
    Faults,
    OutageError,
    Prompt,
)
from core.reasoners.remote.settings import (
    CLAUDE_ANSWER_MODEL,
    CLAUDE_EXTRACTION_MODEL,
    RemoteSettings,
)
from core.store.usage import Usage

_FAULTS = Faults("Anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL")
# The JSON can be trusted on `end_turn` alone.
_STOP_FAULTS = {
    "end_turn": "",
    "max_tokens": CUT_OFF,
    "model_context_window_exceeded": CUT_OFF,
    "refusal": REFUSED,
}


class Claude:
    def __init__(self, settings: RemoteSettings) -> None:
        if settings.anthropic_api_key is None:
            raise SetupError("Claude needs a key. Set ANTHROPIC_API_KEY, or CAIRN_REASONER=local.")
        self.name = "claude"
        self.extraction_model = settings.extraction_model or CLAUDE_EXTRACTION_MODEL
        self.answer_model = settings.answer_model or CLAUDE_ANSWER_MODEL
        self._client = anthropic.AsyncAnthropic(
            api_key=settings.anthropic_api_key.get_secret_value(),
            base_url=str(settings.anthropic_base_url or "https://api.anthropic.com"),
            # The SDK's own retries would sleep for as long as `retry-after` says, with no cap.
            max_retries=0,
        )

    async def complete(self, model: str, prompt: Prompt, timeout_s: float) -> Completion:
        with _our_errors(model):
            # No thinking, effort or sampling option is sent: each is refused by some model.
            reply = await self._client.messages.create(
                model=model,
                max_tokens=prompt.max_tokens,
                system=[
                    {
                        "type": "text",
                        "text": prompt.instructions,
                        "cache_control": {"type": "ephemeral"},
                    }
                ],
                messages=[{"role": "user", "content": prompt.data}],
                output_config={"format": {"type": "json_schema", "schema": prompt.schema}},
                timeout=timeout_s,
            )
            spent = reply.usage
            return Completion(
                "".join(block.text for block in reply.content if block.type == "text"),
                Usage(
                    input_tokens=spent.input_tokens + (spent.cache_creation_input_tokens or 0),
                    cached_tokens=spent.cache_read_input_tokens or 0,
                    output_tokens=spent.output_tokens or 0,
                ),
                _STOP_FAULTS.get(reply.stop_reason or "", UNFINISHED),
            )

    async def check_model(self, model: str, timeout_s: float) -> str:
        with _our_errors(model):
            found = await self._client.models.retrieve(model, timeout=timeout_s)
            lifecycle = found.lifecycle
        if lifecycle == "retired":
            raise _FAULTS.unknown_model(model)
        return f"Anthropic will retire {model}." if lifecycle == "deprecated" else ""

    async def aclose(self) -> None:
        await self._client.close()


@contextmanager
def _our_errors(model: str) -> Iterator[None]:
    try:
        yield
    except anthropic.APIStatusError as error:
        if "enforced_spend_limit_reached" in str(error.body):
            raise _FAULTS.spend_limit() from None
        if error.status_code == 500:
            # Unlike a self-hosted server's, Anthropic's 500 says nothing about the request.
            raise OutageError("Anthropic is failing (HTTP 500).") from None
        raise _FAULTS.of_status(error.status_code, error.response.headers, model) from None
    except anthropic.APIConnectionError as error:
        raise _FAULTS.of_connection(error) from None
    except (anthropic.APIError, AttributeError, TypeError, ValueError):
        # The SDK does not validate a 200, which may be a proxy's own page.
        raise _FAULTS.not_the_api() from None
