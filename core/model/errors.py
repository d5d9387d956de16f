"""Errors, typed by what the caller should do. Messages name the cause and the remedy."""


class CairnError(Exception):
    """The root. Its text is safe to show a person, and may quote what they typed."""


class TransientError(CairnError):
    """Trying again later may work."""


class RateLimitedError(TransientError):
    """Try again after the delay. Waiting does not count as a failure."""

    def __init__(self, message: str, retry_after_s: float) -> None:
        super().__init__(message)
        self.retry_after_s = retry_after_s


class StoreError(TransientError):
    """The store did not take the request, so nothing may be acknowledged."""


class PermanentError(CairnError):
    """Trying again will not help."""


class InputError(PermanentError):
    """A person's command, file or message was refused."""


class NotUnderstoodError(InputError):
    """A request makes no sense as the one it was taken for, so it may be something else."""


class NotFoundError(InputError):
    """Nobody, or no channel, has the name that was given."""


class TimeError(InputError, ValueError):
    """A time, a zone or a repeat makes no sense. Validators report it, as it is a `ValueError`."""


class SetupError(PermanentError):
    """A setting, a token or the stored format needs the operator's attention."""
