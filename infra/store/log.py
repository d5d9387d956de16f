"""Read the embedded server's append-only log: its commands, and FalkorDB 4.16's binary effects."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import IO, Any

Command = list[bytes]
Value = str | int | float | bool | None


class DamagedLogError(Exception):
    """The bytes are not what the server writes."""


def log_files(folder: Path) -> tuple[Path | None, list[Path]]:
    """The snapshot that the log starts from, and the files of commands that follow it."""
    base, following = None, []
    for row in (folder / "appendonly.aof.manifest").read_text().splitlines():
        words = row.split()
        fields = dict(zip(words[::2], words[1::2], strict=False))
        if fields.get("type") == "b":
            base = folder / fields["file"]
        elif fields.get("type") == "i":
            following.append(folder / fields["file"])
    return base, following


def commands(path: Path) -> Iterator[Command]:
    """A command or a transaction that a crash cut short was never acknowledged, and is left out."""
    transaction: list[Command] | None = None
    with path.open("rb") as file:
        while command := _read_command(file):
            name = command[0].upper()
            if name == b"MULTI":
                transaction = []
            elif name == b"EXEC":
                yield from transaction or ()
                transaction = None
            elif transaction is None:
                yield command
            else:
                transaction.append(command)


def _read_command(file: IO[bytes]) -> Command | None:
    command = []
    try:
        for _ in range(_read_length(file, b"*")):
            length = _read_length(file, b"$")
            if len(part := file.read(length + 2)) < length + 2:
                raise EOFError
            command.append(part[:-2])
    except EOFError:
        return None
    return command


def _read_length(file: IO[bytes], mark: bytes) -> int:
    row = file.readline(32)
    if row[:1] not in (mark, b""):
        raise DamagedLogError
    if not row.endswith(b"\r\n"):
        raise EOFError
    if not row[1:-2].isdigit():
        raise DamagedLogError
    return int(row[1:-2])


@dataclass(frozen=True, slots=True)
class NameAdded:
    """A new label or property name. `effect` is this step alone, as the server takes it."""

    effect: bytes


@dataclass(frozen=True, slots=True)
class NodeCreated:
    label: int
    values: dict[int, Value]


@dataclass(slots=True)
class NodeUpdated:
    node: int
    # Whether its other properties go.
    replaces: bool
    values: dict[int, Value]


@dataclass(frozen=True, slots=True)
class NodeDeleted:
    node: int


@dataclass(frozen=True, slots=True)
class EdgeChanged:
    created: bool
    type: int
    source: int
    target: int


Step = NameAdded | NodeCreated | NodeUpdated | NodeDeleted | EdgeChanged

_VERSION = b"\x01"
_ALL_PROPERTIES = 0xFFFE
_NULL, _STRING = 0x8000, 0x800
_FIXED_SIZE_VALUES = {0x1000: "?", 0x2000: "q", 0x4000: "d"}


def steps_of(effect: bytes) -> list[Step]:
    """Labels, edge types and property names are numbers, in the order that the graph met them."""
    if effect[:1] != _VERSION:
        raise DamagedLogError
    reader = _Reader(effect[1:])
    steps: list[Step] = []
    try:
        while reader.tell() < len(effect) - 1:
            match steps[-1:], reader.step():
                case [NodeUpdated() as last], NodeUpdated(node, False, more) if node == last.node:
                    last.values |= more
                case _, step if step:
                    steps.append(step)
    except (struct.error, KeyError, UnicodeDecodeError):
        raise DamagedLogError from None
    return steps


class _Reader(BytesIO):
    def step(self) -> Step | None:
        start = self.tell()
        match self._take("I")[0]:
            case 1:
                node, name = self._take("QH")
                value, replaces = self._value(), name == _ALL_PROPERTIES
                return NodeUpdated(node, replaces, {} if replaces else {name: value})
            case 2:
                # An edge's properties follow from its claim.
                self._take("QiQQH")
                self._value()
                return None
            case 3:
                return NodeCreated(self._take("Hi")[1], self._values())
            case 4:
                _, *edge = self._take("HiQQ")
                self._values()
                return EdgeChanged(True, *edge)
            case 5:
                return NodeDeleted(*self._take("Q"))
            case 6:
                return EdgeChanged(False, *self._take("QiQQ")[1:])
            case 9:
                self._take("I")
                self._string()
            case 10:
                self._string()
            case _:
                raise DamagedLogError
        return NameAdded(_VERSION + self.getbuffer()[start : self.tell()].tobytes())

    def _take(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(f"<{layout}", self.read(struct.calcsize(f"<{layout}")))

    def _string(self) -> str:
        return self.read(self._take("Q")[0])[:-1].decode()

    def _value(self) -> Value:
        [kind] = self._take("I")
        if kind == _NULL:
            return None
        return self._string() if kind == _STRING else self._take(_FIXED_SIZE_VALUES[kind])[0]

    def _values(self) -> dict[int, Value]:
        return {self._take("H")[0]: self._value() for _ in range(self._take("H")[0])}
