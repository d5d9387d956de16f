"""Claude, through Anthropic's Messages API."""

import base64
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import anthropic
from anthropic.types import (
    ImageBlockParam,
    Message,
    MessageParam,
    ModelInfo,
    OutputConfigParam,
    ToolParam,
    ToolResultBlockParam,
)
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from anthropic.types.messages.batch_create_params import Request as BatchRequest

from core.model.errors import CairnError, SetupError
from core.reasoners.remote.server import (
    CUT_OFF,
    OTHER_MODEL,
    REFUSED,
    UNFINISHED,
    Completion,
    Faults,
    FunctionCall,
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
_LOOK_UP_S = 3.0
_NO_BATCHES = "ANTHROPIC_BASE_URL has no Message Batches. Unset CAIRN_IMPORT_BATCHES."
# After any other stop, JSON or a call's arguments may be incomplete.
_STOP_FAULTS = {
    "end_turn": "",
    "tool_use": "",
    "max_tokens": CUT_OFF,
    "model_context_window_exceeded": CUT_OFF,
    "refusal": REFUSED,
}
# These come as HTTP 400, though no request of the account's can succeed.
_ACCOUNT_CODES = (
    "organization_on_hold",
    "organization_type_not_supported",
    "inference_geo_required",
    "claude_code_key_creator_not_member",
    "cmek_key_disabled",
    "cmek_key_network_blocked",
    "cmek_not_approved",
)


class Claude:
    def __init__(self, settings: RemoteSettings) -> None:
        if settings.anthropic_api_key is None:
            raise SetupError("Claude needs a key. Set ANTHROPIC_API_KEY, or CAIRN_REASONER=local.")
        self.name = "claude"
        self.extraction_model = settings.extraction_model or CLAUDE_EXTRACTION_MODEL
        self.answer_model = settings.answer_model or CLAUDE_ANSWER_MODEL
        self._effort = settings.claude_effort
        self._takes_effort: dict[str, bool] = {}
        workspace = settings.anthropic_workspace_id
        self._client = anthropic.AsyncAnthropic(
            api_key=settings.anthropic_api_key.get_secret_value(),
            base_url=str(settings.anthropic_base_url or "https://api.anthropic.com"),
            default_headers={"anthropic-workspace-id": workspace} if workspace else None,
            # The SDK's own retries would sleep for as long as `retry-after` says, with no cap.
            max_retries=0,
        )

    async def complete(self, model: str, prompt: Prompt, timeout_s: float) -> Completion:
        params = await self._params(model, prompt)
        with _our_errors(model):
            return _completion(await self._client.messages.create(**params, timeout=timeout_s))

    async def send_batch(self, model: str, prompts: Mapping[str, Prompt], timeout_s: float) -> str:
        requests = [
            BatchRequest(custom_id=key, params=await self._params(model, prompt))
            for key, prompt in prompts.items()
        ]
        batches = self._client.messages.batches
        with _our_errors(model):
            try:
                return (await batches.create(requests=requests, timeout=timeout_s)).id
            except anthropic.NotFoundError:
                raise SetupError(_NO_BATCHES) from None

    async def batch_results(self, batch_id: str, timeout_s: float) -> dict[str, Completion] | None:
        """None until it has ended. A request that failed, expired or was cancelled is left out."""
        batches = self._client.messages.batches
        with _our_errors(self.extraction_model):
            try:
                batch = await batches.retrieve(batch_id, timeout=timeout_s)
                if batch.processing_status != "ended":
                    return None
                return {
                    each.custom_id: _completion(each.result.message)
                    async for each in await batches.results(batch_id, timeout=timeout_s)
                    if each.result.type == "succeeded"
                }
            except anthropic.NotFoundError:
                # It was deleted, or belongs to an earlier key's workspace.
                return {}

    async def delete_batch(self, batch_id: str, timeout_s: float) -> None:
        with _our_errors(self.extraction_model):
            await self._client.messages.batches.delete(batch_id, timeout=timeout_s)

    async def check_model(self, model: str, timeout_s: float) -> str:
        with _our_errors(model):
            lifecycle = (await self._client.models.retrieve(model, timeout=timeout_s)).lifecycle
            if lifecycle == "retired":
                raise _FAULTS.unknown_model(model)
            # Only a real request meets a spend limit or an empty balance.
            await self._client.messages.create(
                model=model,
                max_tokens=1,
                messages=[{"role": "user", "content": "Hello"}],
                timeout=timeout_s,
            )
        return f"Anthropic will retire {model}. {OTHER_MODEL}" if lifecycle == "deprecated" else ""

    async def aclose(self) -> None:
        await self._client.close()

    async def _params(self, model: str, prompt: Prompt) -> MessageCreateParamsNonStreaming:
        """No thinking, sampling or `tool_choice` option is sent: each is refused by some model."""
        params: MessageCreateParamsNonStreaming = {
            "model": model,
            "max_tokens": prompt.max_tokens,
            # The cache point covers the tools too, which come before the instructions.
            "system": [
                {
                    "type": "text",
                    "text": prompt.instructions,
                    "cache_control": {"type": "ephemeral"},
                }
            ],
            "messages": _messages(prompt),
        }
        output: OutputConfigParam = {}
        if prompt.schema:
            output["format"] = {"type": "json_schema", "schema": prompt.schema}
        if await self._knows_effort(model):
            output["effort"] = self._effort
        if output:
            params["output_config"] = output
        if prompt.functions:
            params["tools"] = _tools(prompt)
        return params

    async def _knows_effort(self, model: str) -> bool:
        """A model refuses a level that it lacks. A gateway may not say, and then none is sent."""
        if model not in self._takes_effort:
            try:
                with _our_errors(model):
                    found = await self._client.models.retrieve(model, timeout=_LOOK_UP_S)
                    self._takes_effort[model] = _supports(found, self._effort)
            except CairnError:
                return False
        return self._takes_effort[model]


def _completion(reply: Message) -> Completion:
    spent = reply.usage
    return Completion(
        "".join(block.text for block in reply.content if block.type == "text"),
        Usage(
            input_tokens=spent.input_tokens + (spent.cache_creation_input_tokens or 0),
            cached_tokens=spent.cache_read_input_tokens or 0,
            output_tokens=spent.output_tokens or 0,
        ),
        _STOP_FAULTS.get(reply.stop_reason or "", UNFINISHED),
        tuple(
            FunctionCall(block.id, block.name, dict(block.input))
            for block in reply.content
            if block.type == "tool_use"
        ),
        tuple(block for block in reply.content if block.type != "text" or block.text.strip()),
    )


def _tools(prompt: Prompt) -> list[ToolParam]:
    # Not `strict`, which allows 20 tools and 24 optional arguments in all. Code checks them.
    return [
        {"name": each.name, "description": each.description, "input_schema": each.schema}
        for each in prompt.functions
    ]


def _messages(prompt: Prompt) -> list[MessageParam]:
    messages: list[MessageParam] = [{"role": "user", "content": prompt.data}]
    if prompt.jpeg:
        data = base64.b64encode(prompt.jpeg).decode()
        picture: ImageBlockParam = {
            "type": "image",
            "source": {"type": "base64", "media_type": "image/jpeg", "data": data},
        }
        messages = [{"role": "user", "content": [picture, {"type": "text", "text": prompt.data}]}]
    for each in prompt.rounds:
        results: list[ToolResultBlockParam] = [
            {
                "type": "tool_result",
                "tool_use_id": r.call_id,
                "content": r.text,
                "is_error": r.failed,
            }
            for r in each.results
        ]
        messages.append({"role": "assistant", "content": each.completion.blocks})
        messages.append({"role": "user", "content": results or each.remark})
    return messages


def _supports(model: ModelInfo, effort: str) -> bool:
    level = getattr(getattr(model.capabilities, "effort", None), effort, None)
    return bool(level and level.supported)


def _account_fault(error: anthropic.APIStatusError) -> CairnError | None:
    """Some have no code, and only the start of their words is safe: the rest may quote the chat."""
    code, words = error.error_code or "", str(error.api_message)
    if code.endswith("spend_limit_reached") or words.startswith("You have reached your specified"):
        return _FAULTS.spend_limit()
    if words.startswith("Your credit balance is too low"):
        return _FAULTS.no_credit()
    if words.startswith("anthropic-workspace-id"):
        return SetupError(
            "Anthropic must be told which workspace the key acts in. Set ANTHROPIC_WORKSPACE_ID "
            "to its id, from Settings, Workspaces in the Claude Console."
        )
    if code in _ACCOUNT_CODES or words.startswith("This organization has been disabled"):
        reason = code if code in _ACCOUNT_CODES else "disabled"
        return SetupError(f"Anthropic refuses this account ({reason}). See the Claude Console.")
    return None


@contextmanager
def _our_errors(model: str) -> Iterator[None]:
    try:
        yield
    except anthropic.APIStatusError as error:
        if fault := _account_fault(error):
            raise fault from None
        if error.status_code == 500:
            # Unlike a self-hosted server's, Anthropic's 500 says nothing about the request.
            raise OutageError("Anthropic is failing (HTTP 500).") from None
        raise _FAULTS.of_status(error.status_code, error.response.headers, model) from None
    except anthropic.APIConnectionError as error:
        raise _FAULTS.of_connection(error) from None
    except (anthropic.APIError, AttributeError, TypeError, ValueError):
        # The SDK does not validate a 200, which may be a proxy's own page.
        raise _FAULTS.not_the_api() from None
