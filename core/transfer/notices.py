"""What an operator should know about the lines of a file, each thing said once."""

from collections.abc import Iterator

_MOST = 20


class Notices:
    def __init__(self, file_name: str) -> None:
        self._file_name = file_name
        # Each with its first line, and how many lines it is true of.
        self._found: dict[str, tuple[int, int]] = {}
        self._unsaid = 0

    def add(self, line: int, words: str) -> None:
        if words in self._found or len(self._found) < _MOST:
            first, count = self._found.get(words, (line, 0))
            self._found[words] = first, count + 1
        else:
            self._unsaid += 1

    def __iter__(self) -> Iterator[str]:
        for words, (line, count) in self._found.items():
            more = f" and {count - 1:,} more" * (count > 1)
            yield f"{self._file_name}, line {line}{more}: {words}."
        if self._unsaid:
            yield f"{self._unsaid:,} more lines are like those."
