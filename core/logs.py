"""Logs hold events and ids: no message text, no tokens, and no error text, which may quote both."""

import asyncio
import logging
import re
import sys
import traceback
from pathlib import Path

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from core.model.placeholders import MASK
from core.privacy.masking import mask_secrets
from core.runtime.settings import Settings

# Telegram's token is part of every URL that it serves.
_TOKEN_IN_URL = re.compile(r"(?<!\d)\d{5,}(?::|%3A)[\w-]{20,}")


def configure_logging(settings: Settings, *, quiet: bool = False) -> None:
    """Log to standard error. `quiet` leaves a terminal to the command that is using it."""
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    if quiet and "log_level" not in settings.model_fields_set:
        level = logging.WARNING
    as_text = settings.log_format == "text" or (
        settings.log_format == "auto" and sys.stderr.isatty()
    )
    shared: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", utc=True),
        _describe_error,
        _mask,
    ]
    renderer = structlog.dev.ConsoleRenderer() if as_text else structlog.processors.JSONRenderer()
    structlog.configure(
        processors=[*shared, renderer],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.PrintLoggerFactory(sys.stderr),
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processor=renderer, foreign_pre_chain=[_withhold_library_text, *shared]
        )
    )
    handler.addFilter(_is_no_shutdown)
    logging.basicConfig(level=max(level, logging.WARNING), handlers=[handler], force=True)


def _is_no_shutdown(record: logging.LogRecord) -> bool:
    """ARQ logs an error for each job that is cancelled as its worker stops."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


def _withhold_library_text(_: WrappedLogger, __: str, event: EventDict) -> EventDict:
    """SDKs write whole payloads into their warnings, so only the place is kept."""
    record: logging.LogRecord = event["_record"]
    event["event"] = "library event"
    event["where"] = f"{record.name}:{record.funcName}:{record.lineno}"
    return event


def _describe_error(_: WrappedLogger, __: str, event: EventDict) -> EventDict:
    error = event.pop("exc_info", None)
    if error is True:
        error = sys.exception()
    elif isinstance(error, tuple):
        error = error[1]
    if isinstance(error, BaseException):
        event["error"] = type(error).__name__
        frames = traceback.extract_tb(error.__traceback__)[-6:]
        event["stack"] = [f"{Path(f.filename).name}:{f.lineno} {f.name}" for f in frames]
    return event


def _mask(_: WrappedLogger, __: str, event: EventDict) -> EventDict:
    return {
        key: _TOKEN_IN_URL.sub(MASK, mask_secrets(value)) if isinstance(value, str) else value
        for key, value in event.items()
    }
