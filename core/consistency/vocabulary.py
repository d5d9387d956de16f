"""The keys of names, by their words. Keys that lose their last claim linger, and find nothing."""

from collections.abc import Iterable

from core.model.text import name_words


class Vocabulary:
    def __init__(self, keys: Iterable[str] = ()) -> None:
        self.keys_by_word: dict[str, set[str]] = {}
        self._words_by_end: dict[tuple[str, str], set[str]] = {}
        self.add(keys)

    def add(self, keys: Iterable[str]) -> None:
        for key in keys:
            for word in name_words(key):
                if word not in self.keys_by_word:
                    for end in _ends(word):
                        self._words_by_end.setdefault(end, set()).add(word)
                self.keys_by_word.setdefault(word, set()).add(key)

    def like(self, word: str) -> set[str]:
        """Words with its first or last two letters: in five or more, one slip spares a pair."""
        return set[str]().union(*(self._words_by_end.get(end, ()) for end in _ends(word)))


def _ends(word: str) -> tuple[tuple[str, str], ...]:
    return ("first", word[:2]), ("last", word[-2:])
