"""Find the keys, card numbers and passwords in a text, and put something else in their place."""

from collections.abc import Callable

from core.model.placeholders import MASK, PLACEHOLDER
from core.model.records import Message
from core.privacy.secrets.found import Secret
from core.privacy.secrets.labels import by_label, by_question
from core.privacy.secrets.shapes import by_shape


def find_secrets(text: str, earlier: str = "") -> list[Secret]:
    """In order, and none inside another. `earlier` is what the text may be a reply to."""
    found = [*by_shape(text), *by_label(text), *by_question(text, earlier)]
    # A key stays a key, even when it is called a password.
    found.sort(key=lambda s: (s.start, s.kind.is_sealable, -s.end, s.doubtful))
    apart: list[Secret] = []
    for secret in found:
        if not apart or secret.start >= apart[-1].end:
            apart.append(secret)
    return apart


def replace_secrets(text: str, secrets: list[Secret], stand_in: Callable[[Secret], str]) -> str:
    pieces, done = [], 0
    for secret in secrets:
        pieces += [text[done : secret.start], stand_in(secret)]
        done = secret.end
    return "".join([*pieces, text[done:]])


def mask_secrets(text: str) -> str:
    certain = [secret for secret in find_secrets(text) if not secret.doubtful]
    return replace_secrets(text, certain, lambda _: MASK)


def text_as_told(message: Message) -> str:
    """With its sealed values back in place: to compare, never to store or show."""
    values = {sealed.tag: sealed.value for sealed in message.sealed}
    return PLACEHOLDER.sub(lambda match: values.get(match["tag"], match[0]), message.text)
