"""Walk a JSON file of any size, holding one record at a time, within limits on depth and size."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import ijson

from core.model.text import storable
from core.transfer import limits
from core.transfer.reading.files import InputFile

_OPENERS = {"start_map": dict, "start_array": list}
_CLOSERS = ("end_map", "end_array")


class _Meter:
    """Gives the parser UTF-8, and refuses to feed it one endless record."""

    def __init__(self, file: InputFile, pieces: Iterator[str]) -> None:
        self._file = file
        self._pieces = filter(None, pieces)
        self.record_bytes = 0

    def read(self, size: int) -> bytes:
        chunk = next(self._pieces, "").encode() if size else b""
        self.record_bytes += len(chunk)
        if self.record_bytes > limits.JSON_RECORD_BYTES:
            megabytes = limits.JSON_RECORD_BYTES // limits.MB
            raise self._file.fault(f"holds one record of over {megabytes} MB, which no export does")
        return chunk


class JsonStream:
    """A cursor. `fields` and `items` stop at each value in turn, and skip those left unread."""

    def __init__(self, file: InputFile, pieces: Iterator[str]) -> None:
        self._file = file
        self._meter = _Meter(file, pieces)
        self._events = self._checked_events()
        self._moves = 0
        self._event, self._value = next(self._events)

    @property
    def at_object(self) -> bool:
        return self._event == "start_map"

    @property
    def at_list(self) -> bool:
        return self._event == "start_array"

    def fields(self) -> Iterator[str]:
        if not self.at_object:
            raise self._file.fault("has something else where an object should be")
        self._move()
        while self._event != "end_map":
            key: str = self._move()
            yield from self._stop(key)
        self._move()

    def items(self) -> Iterator[str]:
        if not self.at_list:
            raise self._file.fault("has something else where a list should be")
        self._move()
        while self._event != "end_array":
            yield from self._stop("")
        self._move()

    def values(self) -> Iterator[Any]:
        return (self.value() for _ in self.items())

    def value(self) -> Any:
        return self._build(self._moves + limits.JSON_RECORD_VALUES)

    def _build(self, last_move: int) -> Any:
        if self._moves > last_move:
            raise self._file.fault(
                f"holds one record of over {limits.JSON_RECORD_VALUES:,} values, as no export does"
            )
        if self.at_object:
            self._move()
            members = {}
            while self._event != "end_map":
                key = self._move()
                members[key] = self._build(last_move)
            self._move()
            return members
        if self.at_list:
            self._move()
            elements = []
            while self._event != "end_array":
                elements.append(self._build(last_move))
            self._move()
            return elements
        return self._move()

    def _stop(self, key: str) -> Iterator[str]:
        self._meter.record_bytes, moves = 0, self._moves
        yield key
        if self._moves == moves:
            self._skip()

    def _skip(self) -> None:
        depth = 0
        while True:
            depth += (self._event in _OPENERS) - (self._event in _CLOSERS)
            self._meter.record_bytes = 0
            self._move()
            if not depth:
                return

    def _move(self) -> Any:
        """Step to the next event, and give the value of the one left behind."""
        value = self._value
        self._event, self._value = next(self._events)
        self._moves += 1
        return storable(value) if isinstance(value, str) else value

    def _checked_events(self) -> Iterator[tuple[str, Any]]:
        depth = 0
        try:
            for event, value in ijson.basic_parse(self._meter, use_float=True):
                depth += (event in _OPENERS) - (event in _CLOSERS)
                if depth > limits.JSON_DEPTH:
                    raise self._file.fault(
                        f"is nested over {limits.JSON_DEPTH} levels deep, which no export is"
                    )
                yield event, value
        except (ijson.JSONError, ValueError) as error:
            raise self._file.fault(f"{_describe(error)}. Export it again") from None
        yield "end", None


def _describe(error: Exception) -> str:
    # The parser's later lines quote the file.
    detail = error.args[0] if isinstance(error, ijson.JSONError) else "a character is broken"
    detail = detail.decode(errors="replace") if isinstance(detail, bytes) else str(detail)
    cause = detail.partition("\n")[0].rpartition("error: ")[2].rstrip(".")
    return "is empty or was cut short" if "EOF" in cause else f"is not valid JSON: {cause}"


@contextmanager
def open_json(file: InputFile) -> Iterator[JsonStream]:
    with closing(file.pieces()) as pieces:
        yield JsonStream(file, pieces)


def read_list(file: InputFile) -> Iterator[Any]:
    with open_json(file) as stream:
        yield from stream.values()
