import re
from pathlib import Path

import pytest

from core.model.placeholders import MASK
from core.privacy.masking import find_secrets, mask_secrets
from core.privacy.secrets.found import Kind

TABLES = Path(__file__).parents[1] / "fixtures" / "secrets"
# Built from parts, so that no scanner takes this file for a leak.
TOKENS = [
    "xoxb-" + "1234-" * 4,
    "sk-ant-" + "a1B2" * 8,
    "123456789:" + "A-b1" * 9,
    "ghp_" + "a1" * 18,
    "AKIA" + "A1" * 8,
    ".".join(["eyJ" + "a1" * 8] * 3),
    "-----BEGIN RSA PRIVATE" + " KEY-----\nabc\n-----END RSA PRIVATE KEY-----",
]


@pytest.mark.parametrize("token", TOKENS)
def test_keys_are_masked(token):
    assert mask_secrets(f"use {token} for now") == "use [masked] for now"


def cases(name):
    """Pairs of a text and its masked form."""
    lines = (TABLES / name).read_text("utf-8").splitlines()
    if name.endswith(".tsv"):
        rows = (line.split("\t") for line in lines[1:])
        return [(text, text.replace(secret, MASK) if secret else text) for secret, text in rows]
    marked = [line.replace("\\n", "\n") for line in lines if line and not line.startswith("//")]
    return [(re.sub("[⟦⟧]", "", text), re.sub("⟦.*?⟧", MASK, text)) for text in marked]


@pytest.mark.parametrize("table", ["sample.tsv", "channel.txt", "aside.txt"])
def test_secrets_are_masked_and_talk_about_them_is_left_alone(table):
    expected = dict(cases(table))
    assert {text: mask_secrets(text) for text in expected} == expected
    assert [mask_secrets(masked) for masked in expected.values()] == list(expected.values())


def test_a_key_that_is_called_a_password_is_still_a_key():
    assert [secret.kind for secret in find_secrets(f"the password is {TOKENS[3]}")] == [Kind.KEY]


@pytest.mark.parametrize(
    ("earlier", "reply", "secret"),
    [
        ("what's the wifi password?", "sunflower42", "sunflower42"),
        ("what's the wifi password?", "it's swordfish", "swordfish"),
        ("anyone know the door code", "try 4711", "4711"),
        ("my PIN is [sealed-bcdfghj]", "sorry, 0043", "0043"),
        ("the password is [masked]", "no, it's swordfish", "swordfish"),
        ("what's the wifi password?", "no idea", None),
        ("what's the wifi password?", "it's on the fridge", None),
        ("who has the password?", "it's Marta", None),
        ("what's the error code?", "5003", None),
        ("which commit broke the password reset page?", "abc1234", None),
        ("the password is [masked]", "AB12CDE", None),
        ("what's the budget?", "4711", None),
    ],
)
def test_a_bare_reply_is_a_secret_only_where_one_was_spoken_of(earlier, reply, secret):
    found = [reply[each.start : each.end] for each in find_secrets(reply, earlier)]
    assert found == ([secret] if secret else [])


@pytest.mark.parametrize(
    ("text", "opens"),
    [
        ("my bank PIN is 0042", "bank"),
        ("the password for the shared drive is Maple88", "shared drive"),
        ("lockbox at mill lane 2207", "mill lane lockbox"),
        ("it got nicked so the studio keypad is 28653", "studio keypad"),
        ("back gate at the yard is code 3318", "yard back gate"),
        ("the password is swordfish", ""),
    ],
)
def test_it_finds_what_a_secret_opens(text, opens):
    assert [secret.opens for secret in find_secrets(text)] == [opens]
