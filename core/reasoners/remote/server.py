"""What Claude and OpenAI-compatible servers have in common: a prompt in, text or calls out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

from core.model.errors import (
    CairnError,
    PermanentError,
    RateLimitedError,
    SetupError,
    TransientError,
)
from core.runtime.certificates import CERTIFICATE_REMEDY, is_untrusted
from core.store.usage import Usage

CUT_OFF = "The model's reply was cut off before its end."
REFUSED = "The model declined to read this text."
UNFINISHED = "The model stopped without a finished reply."
OTHER_MODEL = "Name another in CAIRN_EXTRACTION_MODEL or CAIRN_ANSWER_MODEL."
_RATE_LIMIT_WAIT_S = 20.0
_LONGEST_WAIT_S = 900.0


class OutageError(TransientError):
    """The server is unreachable or overloaded, whatever it is sent."""


class BadReplyError(TransientError):
    """The model replied with something that can't be used. The text never quotes the reply."""


@dataclass(frozen=True, slots=True)
class Function:
    """A tool, as a model is offered it."""

    name: str
    description: str
    schema: dict[str, Any]


@dataclass(frozen=True, slots=True)
class FunctionCall:
    id: str
    name: str
    # None if what the model wrote is no JSON object.
    arguments: dict[str, Any] | None


@dataclass(frozen=True, slots=True)
class FunctionResult:
    call_id: str
    text: str
    failed: bool = False


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    usage: Usage
    # Why the text can't be trusted, if it can't. Its tokens were spent all the same.
    fault: str = ""
    calls: tuple[FunctionCall, ...] = ()
    # The reply in its server's own form, for one that must have its thinking back unchanged.
    blocks: tuple[Any, ...] = ()


@dataclass(frozen=True, slots=True)
class Round:
    """A reply of the model's, and what it is told next."""

    completion: Completion
    # One for each of its calls. If it made none, there is a remark instead.
    results: tuple[FunctionResult, ...] = ()
    remark: str = ""


@dataclass(frozen=True, slots=True)
class Prompt:
    task: str
    # The same from call to call, so that the server can cache it. It holds no chat text.
    instructions: str
    data: str
    # The JSON that the reply must be. A prompt with functions has none.
    schema: dict[str, Any] | None
    # Models that think first spend part of this on thinking.
    max_tokens: int
    functions: tuple[Function, ...] = ()
    # What followed `data`, oldest first.
    rounds: tuple[Round, ...] = ()
    # A picture to show before `data`.
    jpeg: bytes = field(default=b"", repr=False)


class ModelServer(Protocol):
    """Each method makes one request. Retrying is the workers' job."""

    name: str
    extraction_model: str
    answer_model: str

    async def complete(self, model: str, prompt: Prompt, timeout_s: float) -> Completion: ...

    async def check_model(self, model: str, timeout_s: float) -> str:
        """Raise unless the model can be used. Gives a warning with its remedy, or nothing."""

    async def aclose(self) -> None: ...


@runtime_checkable
class BatchServer(ModelServer, Protocol):
    async def send_batch(
        self, model: str, prompts: Mapping[str, Prompt], timeout_s: float
    ) -> str: ...

    async def batch_results(
        self, batch_id: str, timeout_s: float
    ) -> dict[str, Completion] | None: ...

    async def delete_batch(self, batch_id: str, timeout_s: float) -> None: ...


@dataclass(frozen=True, slots=True)
class Faults:
    """Our errors for one server's failures. Its own words are dropped: they may quote the chat."""

    server: str
    key_variable: str
    url_variable: str

    def of_status(self, status: int, headers: Mapping[str, str], model: str) -> CairnError:
        if status in (401, 403):
            return SetupError(f"{self.server} refused the key. Check {self.key_variable}.")
        if status == 402:
            return self.no_credit()
        if status == 404:
            return self.unknown_model(model)
        if status == 429:
            return RateLimitedError(f"{self.server} is limiting requests.", _retry_after_s(headers))
        if status > 500:
            return OutageError(f"{self.server} is down or overloaded (HTTP {status}).")
        if status in (408, 409, 500):
            return TransientError(f"{self.server} failed on this request (HTTP {status}).")
        return PermanentError(
            f"{self.server} rejected the request (HTTP {status}). Check that {model} supports "
            "structured output and tool calls, and has room for the text."
        )

    def unknown_model(self, model: str) -> SetupError:
        return SetupError(
            f"{self.server} has no model {model}. Check CAIRN_EXTRACTION_MODEL, "
            f"CAIRN_ANSWER_MODEL and {self.url_variable}."
        )

    def no_credit(self) -> SetupError:
        return SetupError(f"{self.server} wants payment. Add credit to the account.")

    def spend_limit(self) -> RateLimitedError:
        return RateLimitedError(
            f"{self.server} says that the account's spend limit is reached. Raise it there.",
            _LONGEST_WAIT_S,
        )

    def of_connection(self, error: Exception) -> CairnError:
        # A slow reply may be one long message's doing. Any other failure to connect is not.
        if type(error.__cause__).__name__ == "ReadTimeout":
            return TransientError(
                f"{self.server} took too long. If it is just slow, raise CAIRN_MODEL_TIMEOUT_S."
            )
        if is_untrusted(error):
            return OutageError(f"{self.server}'s certificate is not trusted. {CERTIFICATE_REMEDY}")
        return OutageError(
            f"{self.server} can't be reached. Check the network and {self.url_variable}."
        )

    def not_the_api(self) -> OutageError:
        return OutageError(
            f"{self.server} replied with something other than its API. Check {self.url_variable}."
        )


def _retry_after_s(headers: Mapping[str, str]) -> float:
    try:
        seconds = float(headers.get("retry-after", ""))
    except ValueError:
        return _RATE_LIMIT_WAIT_S
    return min(seconds, _LONGEST_WAIT_S) if seconds >= 1 else 1.0
