"""Mask pasted keys and passwords before a message is stored or shown to a model."""

import re

MASK = "[masked]"
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{1,50}-----|\Z)",
    re.DOTALL,
)
_TOKENS = re.compile(
    r"""(?<![\w-])(?:
    (?:xox[a-z]|xapp)-[\w.-]{10,}                   # Slack
    |\d{6,12}:[\w-]{30,}                            # Telegram
    |sk-[\w-]{20,}|[srp]k_(?:live|test)_\w{10,}     # Anthropic, OpenAI, Stripe
    |gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}
    |(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}       # AWS, Google
    |(?:hf|npm|whsec)_\w{20,}|pypi-[\w-]{30,}|SG\.[\w-]{16,}\.[\w-]{16,}
    |eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}             # JSON web tokens
    |https://hooks\.slack\.com/\S+
    )""",
    re.VERBOSE,
)
_URL_PASSWORD = re.compile(r"(://[^\s/:@]{0,100}:)[^\s/@]{1,200}(?=@)")
_BEARER = re.compile(r"(\bBearer\s+)[\w.~+/=-]{16,}")
_LABELLED = re.compile(
    r"""(?P<label>(?:pass(?:word|phrase|code|wd)|\bpwd?\b|\bpin\b|secret(?!ar)|token(?!i)
    |(?:api|access)[ _-]?key)\w{0,20}["']?(?:\ (?:for|to|on|of)(?:\ [\w.-]{1,30}){1,4}?)?
    (?:\s{0,3}(?P<assigned>[:=])|\ is(?:\ now)?:?(?=\s))\s{0,3})
    (?P<value>"[^"\n]{1,200}"|'[^'\n]{1,200}'|`[^`\n]{1,200}`|\S{4,})""",
    re.IGNORECASE | re.VERBOSE,
)
# Words that follow "the password is" without being the password.
_DESCRIPTIONS = re.compile(
    r"(?:\w+(?:ed|ing)|wrong|weak|strong|same|different|still|there|here|with|empty|blank"
    r"|invalid|incorrect|correct|fine|also|just|only|what|broken|under|kept|written)\W*",
    re.IGNORECASE,
)


def mask_secrets(text: str) -> str:
    text = _TOKENS.sub(MASK, _PRIVATE_KEY.sub(MASK, text))
    text = _BEARER.sub(rf"\1{MASK}", _URL_PASSWORD.sub(rf"\1{MASK}", text))
    return _LABELLED.sub(_mask_labelled, text)


def _mask_labelled(match: re.Match[str]) -> str:
    label, value = match["label"], match["value"]
    is_word = value.rstrip(".,!?;").isalpha()
    if label.casefold().startswith(("pass", "pw")):
        secret = not is_word or bool(match["assigned"]) or not _DESCRIPTIONS.fullmatch(value)
    else:
        # "The secret is patience" gives nothing away.
        secret = not is_word or len(value) >= 16
    return label + MASK if secret else match[0]
