"""Turn a file's bytes into text. A byte-order mark is honoured, and nothing is guessed."""

import codecs
from collections.abc import Iterable, Iterator
from itertools import chain

import webencodings

from core.model.errors import InputError

DEFAULT_ENCODING = "utf-8"
_REMEDY = "Save it as UTF-8, or name its encoding, as in --encoding cp1252"


def decoded(
    chunks: Iterable[bytes], name: str, encoding: str = DEFAULT_ENCODING, remedy: str = _REMEDY
) -> Iterator[str]:
    """The text of the file called `name`, in pieces."""
    decoder, line = webencodings.IncrementalDecoder(_lookup(encoding), errors="strict"), 1

    def refusal(line: int) -> InputError:
        tried = decoder.encoding.name.upper()
        return InputError(f"{name} is not {tried} text: see line {line}. {remedy}.")

    for chunk in chain(chunks, [b""]):
        try:
            text: str = decoder.decode(chunk, final=not chunk)
        except UnicodeDecodeError as error:
            raise refusal(line + error.object.count(b"\n", 0, error.start)) from None
        # UTF-16 with no mark would pass for UTF-8, but for its NULs. A stray one is dropped.
        if text.count("\0") > max(1, len(text) // 50):
            raise refusal(line + text.count("\n", 0, text.index("\0")))
        line += text.count("\n")
        yield text.replace("\0", "")


def _lookup(label: str) -> webencodings.Encoding:
    """By its name on the web or in Python."""
    try:
        if known := webencodings.lookup(label):
            return known
        "text".encode(label)
        return webencodings.Encoding(label, codecs.lookup(label))
    except (LookupError, ValueError):
        raise InputError(
            f"{label!r} is not an encoding. Give one such as cp1252, cp1251 or shift_jis."
        ) from None
