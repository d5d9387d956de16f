"""Any server with OpenAI's chat completions API: Ollama, vLLM, llama.cpp."""

import base64
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import openai
from openai.types import CompletionUsage
from openai.types.chat import (
    ChatCompletion,
    ChatCompletionFunctionToolParam,
    ChatCompletionMessage,
    ChatCompletionMessageFunctionToolCallParam,
    ChatCompletionMessageParam,
)

from core.model.errors import PermanentError, SetupError
from core.reasoners.remote.server import (
    CUT_OFF,
    OTHER_MODEL,
    REFUSED,
    UNFINISHED,
    Completion,
    Faults,
    FunctionCall,
    Prompt,
)
from core.reasoners.remote.settings import RemoteSettings
from core.store.usage import Usage

_FAULTS = Faults("The model server", "OPENAI_API_KEY", "OPENAI_BASE_URL")
_STOP_FAULTS = {"stop": "", "tool_calls": "", "length": CUT_OFF, "content_filter": REFUSED}
_MODELS_NAMED = 5
_SPEND_CODES = {"insufficient_quota", "billing_hard_limit_reached"}
# How vLLM and llama.cpp name their context when a request exceeds it.
_CONTEXT = re.compile(r"(?:maximum context length is |max_model_len=\D*|context size \()(\d+)")
_LEAST_CONTEXT = 8_000
_ENOUGH_CONTEXT = 16_000
_MORE_CONTEXT = (
    f"Give it at least {_ENOUGH_CONTEXT:,}, or 40,000 for imports and long messages: "
    "OLLAMA_CONTEXT_LENGTH for Ollama, --max-model-len for vLLM, --ctx-size for llama.cpp."
)
_MOST_CHARACTERS_PER_TOKEN = 6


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
            try:
                reply = await self._ask(model, prompt, prompt.max_tokens, timeout_s)
            except openai.BadRequestError as error:
                if not _CONTEXT.search(error.message):
                    raise
                # vLLM wants room for all of `max_tokens`. Without it, a reply gets what is left.
                reply = await self._ask(model, prompt, openai.omit, timeout_s)
            if read := await self._cut_at(model, prompt, reply, timeout_s):
                raise _too_long(read)
            choice = reply.choices[0]
            fault = _STOP_FAULTS.get(choice.finish_reason, UNFINISHED)
            return Completion(
                choice.message.content or "",
                _usage(reply.usage),
                REFUSED if choice.message.refusal else fault,
                _calls(choice.message, len(prompt.rounds)),
            )

    async def check_model(self, model: str, timeout_s: float) -> str:
        with _our_errors(model):
            served = {m.id: m for m in (await self._client.models.list(timeout=timeout_s)).data}
            found = served.get(model) or served.get(f"{model}:latest")
            # Only vLLM says.
            context = int(getattr(found, "max_model_len", None) or _ENOUGH_CONTEXT)
        if found is None:
            # Only a warning: llama.cpp serves its one model under any name.
            listed = ", ".join(list(served)[:_MODELS_NAMED]) or "none"
            return f"The server does not list {model}, but lists: {listed}. {OTHER_MODEL}"
        small = context < _ENOUGH_CONTEXT
        return f"{model} has a context of {context:,} tokens. {_MORE_CONTEXT}" if small else ""

    async def aclose(self) -> None:
        await self._client.close()

    async def _ask(
        self, model: str, prompt: Prompt, max_tokens: int | openai.Omit, timeout_s: float
    ) -> ChatCompletion:
        # Some servers refuse to force a call, so it is tried only once a model has made none.
        made_no_call = any(not each.completion.calls for each in prompt.rounds)
        return await self._client.chat.completions.create(
            model=model,
            # Its successor, `max_completion_tokens`, is ignored by some servers.
            max_tokens=max_tokens,
            temperature=0,
            messages=_messages(prompt),
            tools=_tools(prompt) or openai.omit,
            tool_choice="required" if made_no_call else openai.omit,
            response_format=(
                {
                    "type": "json_schema",
                    "json_schema": {"name": prompt.task, "schema": prompt.schema},
                }
                if prompt.schema
                else openai.omit
            ),
            timeout=timeout_s,
        )

    async def _cut_at(
        self, model: str, prompt: Prompt, reply: ChatCompletion, timeout_s: float
    ) -> int | None:
        """How many tokens the server read, if it silently dropped the rest, as Ollama does.

        An odd count is only a sign. The proof is that a longer prompt counts no more.
        """
        read = _tokens_read(reply)
        characters = len(prompt.instructions) + len(prompt.data)
        # A cut leaves a round context or half of one, give or take a few tokens.
        is_round = any((read + 1) % step <= 3 for step in (1000, 1024))
        if not read or not (is_round or characters > read * _MOST_CHARACTERS_PER_TOKEN):
            return None
        longer = replace(prompt, data=f"{prompt.data}\nend of data")
        return read if _tokens_read(await self._ask(model, longer, 1, timeout_s)) == read else None


def _tools(prompt: Prompt) -> list[ChatCompletionFunctionToolParam]:
    return [
        {
            "type": "function",
            "function": {"name": f.name, "description": f.description, "parameters": f.schema},
        }
        for f in prompt.functions
    ]


def _messages(prompt: Prompt) -> list[ChatCompletionMessageParam]:
    messages: list[ChatCompletionMessageParam] = [
        {"role": "system", "content": prompt.instructions},
        {"role": "user", "content": prompt.data},
    ]
    if prompt.jpeg:
        url = f"data:image/jpeg;base64,{base64.b64encode(prompt.jpeg).decode()}"
        messages[1] = {
            "role": "user",
            "content": [
                {"type": "image_url", "image_url": {"url": url}},
                {"type": "text", "text": prompt.data},
            ],
        }
    for each in prompt.rounds:
        said = each.completion.text
        if not each.results:
            messages.append({"role": "assistant", "content": said})
            messages.append({"role": "user", "content": each.remark})
            continue
        calls = [_as_sent(call) for call in each.completion.calls]
        messages.append({"role": "assistant", "content": said, "tool_calls": calls})
        for result in each.results:
            text = f"Error: {result.text}" if result.failed else result.text
            messages.append({"role": "tool", "tool_call_id": result.call_id, "content": text})
    return messages


def _as_sent(call: FunctionCall) -> ChatCompletionMessageFunctionToolCallParam:
    # Servers parse the arguments of earlier calls, and refuse the request if they are broken.
    arguments = json.dumps(call.arguments or {}, ensure_ascii=False)
    return {
        "id": call.id,
        "type": "function",
        "function": {"name": call.name, "arguments": arguments},
    }


def _calls(message: ChatCompletionMessage, round_number: int) -> tuple[FunctionCall, ...]:
    # Some servers give no ids. Mistral's templates want nine letters or digits.
    return tuple(
        FunctionCall(
            call.id or f"call{round_number}{place:04}",
            call.function.name,
            _arguments(call.function.arguments),
        )
        for place, call in enumerate(message.tool_calls or ())
        if call.type != "custom"
    )


def _arguments(written: object) -> dict[str, Any] | None:
    """It should be JSON in a string, but some servers send the object, or nothing for none."""
    try:
        found = json.loads(written or "{}") if isinstance(written, str | None) else written
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def _tokens_read(reply: ChatCompletion) -> int:
    return (reply.usage.prompt_tokens if reply.usage else 0) or 0


def _too_long(context: int) -> PermanentError:
    """A context too small for ordinary work pauses reading. Otherwise this text is at fault."""
    kind = SetupError if context < _LEAST_CONTEXT else PermanentError
    return kind(f"The model server reads only {context:,} tokens of a prompt. {_MORE_CONTEXT}")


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
        if {error.code, error.type} & _SPEND_CODES:
            raise _FAULTS.spend_limit() from None
        if error.status_code == 400 and (context := _CONTEXT.search(error.message)):
            raise _too_long(int(context[1])) from None
        raise _FAULTS.of_status(error.status_code, error.response.headers, model) from None
    except openai.APIConnectionError as error:
        raise _FAULTS.of_connection(error) from None
    except (openai.APIError, AttributeError, IndexError, TypeError, ValueError):
        # The SDK does not validate a 200, which may be a proxy's own page.
        raise _FAULTS.not_the_api() from None
