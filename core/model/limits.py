"""Limits on input, set above what people really bring. docs/operations.md lists them."""

# Slack's own ceiling.
MESSAGE_CHARACTERS = 40_000
ID_CHARACTERS = 300
NAME_CHARACTERS = 120
VALUE_CHARACTERS = 300
CLAIMS_PER_MESSAGE = 200
REQUESTS_PER_MINUTE = 30
CARDS_PER_DAY = 5
REMINDERS_PER_PERSON = 100
