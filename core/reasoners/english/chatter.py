"""Messages that say nothing, and so are worth no model's time."""

import re

_ACKNOWLEDGEMENTS = frozenset(
    {"ok", "okay", "k", "kk", "thanks", "thank", "you", "thx", "ty", "ta", "cheers", "np", "lol"}
    | {"lmao", "haha", "hahaha", "heh", "nice", "cool", "great", "wow", "oof", "hm", "hmm", "oh"}
    | {"ah", "yay", "hi", "hello", "hey", "morning", "night", "bye", "all", "everyone", "noted"}
    | {"yes", "yep", "yeah", "no", "nope", "sure"}
)


def is_chatter(text: str) -> bool:
    """Whether a message is only emoji, punctuation or a bare acknowledgement."""
    return all(word in _ACKNOWLEDGEMENTS for word in re.findall(r"[^\W_]+", _plain(text)))


def _plain(text: str) -> str:
    without_emoji_codes = re.sub(r":[a-z][a-z0-9_+-]*:|\+1\b", " ", text.casefold())
    return re.sub(r"([^\W\d])\1{2,}", r"\1", without_emoji_codes)
