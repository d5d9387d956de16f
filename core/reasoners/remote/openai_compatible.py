"""Any server with OpenAI's chat completions API: Ollama, vLLM, llama.cpp."""

from collections.abc import Iterator
from contextlib import contextmanager

import openai
from openai.types import CompletionUsage

from core.model.errors import SetupError
from core.reasoners.remote.server import CUT_OFF, REFUSED, UNFINISHED, Completion, Faults, Prompt
from core.reasoners.remote.settings import RemoteSettings
from core.store.usage import Usage

_FAULTS = Faults("The model server", "OPENAI_API_KEY", "OPENAI_BASE_URL")
_STOP_FAULTS = {"stop": "", "length": CUT_OFF, "content_filter": REFUSED}
_MODELS_NAMED = 5


class OpenAICompatible:
    def __init__(self, settings: RemoteSettings) -> None:
        model = settings.extraction_model or settings.answer_model
        # With no default address, chat can't go to a company that the operator never named.
        if settings.openai_base_url is None or model is None:
            raise SetupError(
                "CAIRN_REASONER=openai needs OPENAI_BASE_URL, such as http://localhost:11434/v1, "
                "and the name of one of that server's models in CAIRN_EXTRACTION_MODEL."
            )
        self.name = "openai"
        self.extraction_model = model
        self.answer_model = settings.answer_model or model
        key = settings.openai_api_key
        self._client = openai.AsyncOpenAI(
            api_key=key.get_secret_value() if key else "unused",
            base_url=str(settings.openai_base_url),
            max_retries=0,
        )

    async def complete(self, model: str, prompt: Prompt, timeout_s: float) -> Completion:
        with _our_errors(model):
            reply = await self._client.chat.completions.create(
                model=model,
                # Its successor, `max_completion_tokens`, is ignored by some servers.
                max_tokens=prompt.max_tokens,
                temperature=0,
                messages=[
                    {"role": "system", "content": prompt.instructions},
                    {"role": "user", "content": prompt.data},
                ],
                response_format={
                    "type": "json_schema",
                    "json_schema": {"name": prompt.task, "schema": prompt.schema},
                },
                timeout=timeout_s,
            )
            choice = reply.choices[0]
            fault = _STOP_FAULTS.get(choice.finish_reason, UNFINISHED)
            return Completion(
                choice.message.content or "",
                _usage(reply.usage),
                REFUSED if choice.message.refusal else fault,
            )

    async def check_model(self, model: str, timeout_s: float) -> str:
        with _our_errors(model):
            served = [
                found.id for found in (await self._client.models.list(timeout=timeout_s)).data
            ]
        if model in served or f"{model}:latest" in served:
            return ""
        # Only a warning: llama.cpp serves its one model under any name.
        listed = ", ".join(served[:_MODELS_NAMED]) or "none"
        return f"The server does not list {model}. It lists: {listed}."

    async def aclose(self) -> None:
        await self._client.close()


def _usage(spent: CompletionUsage | None) -> Usage:
    if spent is None:
        return Usage()
    details = spent.prompt_tokens_details
    cached = (details.cached_tokens if details else 0) or 0
    return Usage(
        input_tokens=max(0, (spent.prompt_tokens or 0) - cached),
        cached_tokens=cached,
        output_tokens=spent.completion_tokens or 0,
    )


@contextmanager
def _our_errors(model: str) -> Iterator[None]:
    try:
        yield
    except openai.APIStatusError as error:
        if error.code == "insufficient_quota":
            raise _FAULTS.spend_limit() from None
        raise _FAULTS.of_status(error.status_code, error.response.headers, model) from None
    except openai.APIConnectionError as error:
        raise _FAULTS.of_connection(error) from None
    except (openai.APIError, AttributeError, IndexError, TypeError, ValueError):
        # The SDK does not validate a 200, which may be a proxy's own page.
        raise _FAULTS.not_the_api() from None
