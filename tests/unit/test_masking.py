import pytest

from core.privacy.masking import mask_secrets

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


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("the wifi password is hunter2", "the wifi password is [masked]"),
        ("password for staging: swordfish", "password for staging: [masked]"),
        ('DB_PASSWORD="two words"', "DB_PASSWORD=[masked]"),
        ("postgres://app:s3cret@db/main", "postgres://app:[masked]@db/main"),
    ],
)
def test_passwords_are_masked(text, masked):
    assert mask_secrets(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "the password is expired",
        "The secret is patience",
        "Our secretary is Anne-Marie",
        "risk-assessment-for-the-whole-quarter",
    ],
)
def test_talk_about_secrets_is_left_alone(text):
    assert mask_secrets(text) == text
